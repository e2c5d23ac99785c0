"""`auto`: try every member on every fold, choose a blend, and fit that blend to all the rows."""

import math
import time
from dataclasses import replace
from typing import ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from core.arrays import Floats, Json
from core.parallel import available_cores, parallel_map
from core.progress import Progress
from core.ranking.auto.blend import Blend, Member
from core.ranking.auto.choice import BlendCandidate, Judge, Weights, choose, mix
from core.ranking.auto.distillation import ADDITIVE_ROWS, prepare_distillations, sample_rows
from core.ranking.auto.families import (
    EMBEDDER,
    ESSENTIAL,
    FAMILIES,
    NETS,
    prior_shares,
    task_weight,
)
from core.ranking.auto.features import Features
from core.ranking.auto.restraint import restrain, restrain_coordinates
from core.ranking.auto.trials import Trials, run_trials
from core.ranking.cohort import Cohort
from core.ranking.contract import AUROC, CrossFit, RiskMethod, plan_folds
from core.ranking.metrics import Metric
from core.ranking.scorer import Scorer
from core.splits import Fold

FOLD_ROWS = 100_000  # that one fold's members learn from; the served ones learn from all
CELLS_A_SECOND = 100_000  # rows × columns that one core takes through the whole method
ROW_COLUMNS = 20  # the work that a row takes however narrow it is, as columns
FEWEST_ROWS = 1_000  # that a time limit leaves
TRIAL_SHARE = 0.7  # of a time limit, after which no more families are tried
HORIZON_SHARES = (0.7, 0.3)  # of a time limit


class AutoRanker(RiskMethod):
    """`time_limit`, in seconds, is met by learning from fewer rows and trying fewer families."""

    families: ClassVar[tuple[str, ...]] = tuple(FAMILIES)

    def __init__(
        self, *, time_limit: float | None = None, metric: Metric = AUROC, seed: int = 0
    ) -> None:
        super().__init__(metric=metric, seed=seed)
        self.time_limit = time_limit

    def fit_scorer(self, cohort: Cohort, progress: Progress) -> Scorer:
        return self.cross_fit(cohort, plan_folds(cohort, self.seed), progress).scorer

    def for_two_horizons(self) -> tuple[RiskMethod, RiskMethod]:
        first, last = (self.time_limit and self.time_limit * share for share in HORIZON_SHARES)
        return (
            AutoRanker(time_limit=first, metric=self.metric, seed=self.seed),
            _LastHorizonRanker(time_limit=last, metric=self.metric, seed=self.seed),
        )

    def cross_fit(self, cohort: Cohort, folds: list[Fold], progress: Progress) -> CrossFit:
        deadline = time.monotonic() + TRIAL_SHARE * (self.time_limit or math.inf)
        rows = sample_rows(cohort.outcome, self._affordable_rows(cohort), self.seed)
        trying, fitting = progress.split([min(len(rows), FOLD_ROWS) * 6, len(rows)])
        # BLAS rounds differently on different numbers of threads.
        with threadpool_limits(1):
            trials = run_trials(
                cohort,
                folds,
                families=self.families,
                most_rows=min(len(rows), FOLD_ROWS),
                deadline=deadline,
                metric=self.metric,
                seed=self.seed,
                progress=trying,
            )
            blends, *twins = self._choose(cohort, folds, trials)
            members, out_of_fold, free = self._validate(cohort, folds, trials, blends)
            twin = self._validate(cohort, folds, trials, twins[0])[1] if twins else None
            served, learned = blends[-1], cohort if len(rows) == len(cohort) else cohort.take(rows)
            chosen = self._fit_blend(learned, served, fitting)
            scorer = restrain(chosen, cohort, rows, free, self.seed)
            scorer = restrain_coordinates(scorer, cohort, rows, free, self.seed)
        summary = _describe(scorer, served, len(cohort.tasks.levels)) | {
            "rows": len(rows),
            "cut_short_by_time_limit": len(rows) < len(cohort) or len(served) < len(self.families),
            "held_back_for_privacy": scorer is not chosen,
        }
        return CrossFit(_trim(scorer), members, out_of_fold, summary, twin)

    def _affordable_rows(self, cohort: Cohort) -> int:
        if self.time_limit is None:
            return len(cohort)
        columns = ROW_COLUMNS + len(cohort.inputs.levels) + len(cohort.tasks.levels)
        cells = CELLS_A_SECOND * available_cores() * self.time_limit
        return int(min(len(cohort), max(FEWEST_ROWS, cells / columns)))

    def _choose(self, cohort: Cohort, folds: list[Fold], trials: Trials) -> list[list[Weights]]:
        """The blends of all the candidates, then, as a twin, of those that had no extra tasks."""
        tests = [fold.test[cohort.target.known[fold.test]] for fold in folds]
        judge = Judge(cohort.outcome, tests, self.metric)
        plain = {c: scores for c, scores in trials.scores.items() if not c.with_tasks}
        shares = prior_shares(cohort)
        fields = [trials.scores, plain] if cohort.tasks.levels else [plain]
        return parallel_map(lambda scores: choose(scores, shares, judge, self.seed), fields)

    def _validate(
        self, cohort: Cohort, folds: list[Fold], trials: Trials, blends: list[Weights]
    ) -> tuple[tuple[Blend, ...], Floats, Floats]:
        """The folds' models, held back as the served one is, and their scores after and before."""
        free = np.full(len(cohort), np.nan)
        for fold, blend in zip(folds, blends, strict=False):
            free[fold.test] = mix(blend, trials.scores, fold.test)
        out_of_fold = free.copy()

        def hold_back(k: int) -> Blend:
            test, others = folds[k].test, free.copy()
            others[test] = np.nan
            fitted = {candidate: trials.members[candidate][k] for candidate in blends[k]}
            chosen = _assemble(trials.features[k], blends[k], fitted)
            model = restrain(chosen, cohort, trials.learned[k], others, self.seed)
            if model is not chosen:
                out_of_fold[test] = model.score(cohort.inputs.values[test])
            return _trim(model)

        models = tuple(parallel_map(hold_back, range(len(folds))))
        return models, out_of_fold, free

    def _fit_blend(self, cohort: Cohort, blend: Weights, progress: Progress) -> Blend:
        progress.begin("Fitting the chosen blend")
        wanted = [c for c, weight in blend.items() if weight or c.family in ESSENTIAL]
        wanted.sort(key=lambda candidate: -FAMILIES[candidate.family].cost)
        parts = progress.split([FAMILIES[candidate.family].cost for candidate in wanted])
        taught = any(candidate.with_tasks for candidate in wanted)
        distillations = prepare_distillations(
            cohort if taught else cohort.without_tasks(), self.seed
        )

        def fit(k: int) -> Member:
            family, with_tasks, size = wanted[k]
            member = FAMILIES[family].fit(distillations[with_tasks], self.seed)[size]
            parts[k].reach(1.0)
            return member

        members = dict(zip(wanted, parallel_map(fit, range(len(wanted))), strict=True))
        return _assemble(distillations[0].encoded.features, blend, members)


class _LastHorizonRanker(AutoRanker):
    """The other families would double its time, and add next to nothing."""

    families = ESSENTIAL


def additive_scorer(cohort: Cohort, seed: int) -> Scorer:
    """The additive member alone, fitted once: for a score that only guards another."""
    rows = sample_rows(cohort.outcome, ADDITIVE_ROWS, seed)
    with threadpool_limits(1):
        (distillation,) = prepare_distillations(cohort.without_tasks().take(rows), seed)
        (member,) = FAMILIES["additive"].fit(distillation, seed)
    return Blend(distillation.encoded.features, {"additive": member}, {"additive": 1.0}, "additive")


def _assemble(features: Features, blend: Weights, members: dict[BlendCandidate, Member]) -> Blend:
    by_family = {candidate.family: member for candidate, member in members.items()}
    weights = {candidate.family: weight for candidate, weight in blend.items() if weight}
    return Blend(features, by_family, weights, EMBEDDER)


def _trim(model: Blend) -> Blend:
    """Without the members that nothing reads, which an export would still give away."""
    read = {*model.weights, model.embedder}
    return replace(model, members={n: member for n, member in model.members.items() if n in read})


def _describe(scorer: Blend, chosen: Weights, tasks: int) -> Json:
    total = sum(scorer.weights.values())
    blend = {candidate: scorer.weights.get(candidate.family, 0.0) / total for candidate in chosen}
    members = [
        {
            "name": candidate.family,
            "weight": round(weight, 3),
            "extra_tasks": candidate.with_tasks,
            "size": scorer.members[candidate.family].size,
        }
        for candidate, weight in blend.items()
        if weight
    ]
    taught = [candidate for candidate in blend if candidate.with_tasks and blend[candidate]]
    in_nets = any(candidate.family in NETS for candidate in taught)
    return {
        "members": members,
        "features": len(scorer.features.encoder),
        "extra_tasks_share": round(sum(blend[candidate] for candidate in taught), 3),
        "task_weight": round(task_weight(tasks), 3) if in_nets else 0.0,
    }
