"""`additive`: train the blend on each fold, and have it teach a table of points."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import logit
from threadpoolctl import threadpool_limits

from core.arrays import Floats, Ints
from core.parallel import parallel_map
from core.progress import Progress
from core.ranking.additive.student import Student
from core.ranking.auto.distillation import sample_rows
from core.ranking.auto.estimator import HORIZON_SHARES, AutoRanker
from core.ranking.cohort import Cohort
from core.ranking.contract import AUROC, CrossFit, RiskMethod, Selection, plan_folds
from core.ranking.metrics import Metric
from core.ranking.scorer import Scorer
from core.splits import Fold

STUDENT_ROWS = 50_000  # a teacher's scores have no noise, so more would hardly move a curve
FEWEST_STEPS, FURTHER_STEPS = 12, 4  # that the report shows: in all, and beyond `most_inputs`
MOST_STEPS = 24  # that are validated; later inputs add too little to tell apart
SHARES = (0.85, 0.15)  # of the time: the blend, and then its students


class AdditiveRanker(RiskMethod):
    """`time_limit` is the blend's, which takes most of the time."""

    def __init__(
        self,
        *,
        most_inputs: int | None = None,
        time_limit: float | None = None,
        metric: Metric = AUROC,
        seed: int = 0,
    ) -> None:
        super().__init__(metric=metric, seed=seed)
        self.most_inputs = most_inputs
        self.time_limit = time_limit

    def fit_scorer(self, cohort: Cohort, progress: Progress) -> Scorer:
        return self.cross_fit(cohort, plan_folds(cohort, self.seed), progress).scorer

    def for_two_horizons(self) -> tuple[RiskMethod, RiskMethod]:
        limits = (self.time_limit and self.time_limit * share for share in HORIZON_SHARES)
        first, last = (AdditiveRanker(**self.get_params() | {"time_limit": t}) for t in limits)
        return first, last

    def cross_fit(self, cohort: Cohort, folds: list[Fold], progress: Progress) -> CrossFit:
        return self._cross_fit(cohort, folds, progress, None)

    def cross_fit_like(
        self, first: CrossFit, cohort: Cohort, folds: list[Fold], progress: Progress
    ) -> CrossFit:
        assert first.selection
        return self._cross_fit(cohort, folds, progress, first.selection.kept)

    def _cross_fit(
        self,
        cohort: Cohort,
        folds: list[Fold],
        progress: Progress,
        settled: Sequence[Collection[int]] | None,
    ) -> CrossFit:
        """`settled` has the inputs of each fold's model and then of the served one, if known."""
        blending, teaching = progress.split(SHARES)
        auto = AutoRanker(time_limit=self.time_limit, metric=self.metric, seed=self.seed)
        blend = auto.cross_fit(cohort, folds, blending)
        teaching.begin("Fitting the curves")
        teachers = [*blend.members, blend.scorer]
        learned = [*(fold.train for fold in folds), np.arange(len(cohort))]
        tested = [*(fold.test for fold in folds), np.arange(0)]
        parts, count = teaching.split([1.0] * len(teachers)), len(cohort.inputs.lead.levels)
        steps = min(count, max(FEWEST_STEPS, (self.most_inputs or 0) + FURTHER_STEPS))
        by_step = np.full((0 if settled else min(steps, MOST_STEPS), len(cohort)), np.nan)
        out_of_fold = np.full(len(cohort), np.nan)

        def fit(k: int) -> tuple[Scorer, tuple[int, ...], tuple[int, ...]]:
            student = self._student(cohort, learned[k], teachers[k])
            order, values = student.order(0 if settled else steps), cohort.inputs.values[tested[k]]
            for step, scores in enumerate(by_step, 1):
                scores[tested[k]] = student.model(order[:step]).score(values)
            # A model needs one input, even where none tells anything.
            chosen = (order[: self.most_inputs] or [0]) if self.most_inputs else range(count)
            kept = tuple(settled[k] if settled else chosen)
            model = student.model(kept)
            out_of_fold[tested[k]] = model.score(values)
            parts[k].reach(1.0)
            return model, kept, tuple(order)

        with threadpool_limits(1):  # BLAS rounds differently on different numbers of threads.
            models, kept, orders = zip(*parallel_map(fit, range(len(teachers))), strict=True)
        summary = {
            "inputs_offered": count,
            "inputs_kept": len(kept[-1]),
            "taught_by": blend.summary["members"],
            "cut_short_by_time_limit": blend.summary["cut_short_by_time_limit"],
        }
        selection = Selection(kept, orders, by_step, blend.out_of_fold)
        return CrossFit(models[-1], models[:-1], out_of_fold, summary, selection=selection)

    def _student(self, cohort: Cohort, rows: Ints, teacher: Scorer) -> Student:
        """It sees no outcome, so it cannot know its patients much better than the teacher does."""
        rows = rows[sample_rows(cohort.outcome[rows], STUDENT_ROWS, self.seed)]
        inputs = cohort.inputs.take(rows)
        log_odds: Floats = teacher.score(inputs.values) + logit(cohort.target.take(rows).rate)
        return Student(inputs, cohort.directions or (0,) * len(inputs.lead.levels), log_odds)
