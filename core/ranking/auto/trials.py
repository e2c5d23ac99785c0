"""Every family on every fold, with the extra tasks and without."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from core.arrays import Floats, Ints
from core.parallel import parallel_map
from core.progress import Progress
from core.ranking.auto.blend import Member
from core.ranking.auto.choice import BlendCandidate
from core.ranking.auto.distillation import Distillation, prepare_distillations, sample_rows
from core.ranking.auto.families import ESSENTIAL, FAMILIES
from core.ranking.auto.features import Features
from core.ranking.cohort import Cohort
from core.ranking.metrics import Metric, has_both_classes
from core.ranking.scorer import in_blocks
from core.splits import Fold

PREPARATION_COST = 2.0  # on the scale of the families' costs


@dataclass(frozen=True)
class Trials:
    learned: list[Ints]  # per fold, the rows that its members learned from
    features: list[Features]  # per fold
    members: dict[BlendCandidate, list[Member]]  # per fold
    scores: dict[BlendCandidate, Floats]  # out of fold


def run_trials(
    cohort: Cohort,
    folds: list[Fold],
    *,
    most_rows: int,
    deadline: float,
    metric: Metric,
    seed: int,
    progress: Progress,
    families: Sequence[str] = tuple(FAMILIES),
) -> Trials:
    """A family that has not begun on every fold by the `deadline` is left out, unless essential."""
    sides = (True, False) if cohort.tasks.levels else (False,)
    jobs = list(product(families, sides, range(len(folds))))
    costs = [PREPARATION_COST] * len(folds) + [FAMILIES[name].cost for name, *_ in jobs]
    parts = progress.split(costs)
    learned = [f.train[sample_rows(cohort.outcome[f.train], most_rows, seed)] for f in folds]

    def prepare(k: int) -> tuple[Distillation, ...]:
        prepared = prepare_distillations(cohort.take(learned[k]), seed)
        parts[k].reach(1.0)
        return prepared

    progress.begin("Encoding the folds")
    distillations = parallel_map(prepare, range(len(folds)))
    features = [plain.encoded.features for plain, *_ in distillations]

    known = cohort.target.known[folds[-1].test]
    watched = cohort.outcome[folds[-1].test][known]
    so_far: list[Floats] = []

    def trace(scores: Floats) -> None:
        """The validation curve: on one fold, the plain mean of the members tried so far."""
        so_far.append(scores[known])
        if has_both_classes(watched):
            progress.trace(metric.error(watched, np.mean(so_far, axis=0)))

    def attempt(job: int) -> list[tuple[Member, Floats]]:
        name, with_tasks, k = jobs[job]
        results = []
        if name in ESSENTIAL or time.monotonic() < deadline:
            progress.begin(f"Trying the {name.replace('_', ' ')}")
            tested = cohort.inputs.values[folds[k].test]
            for member in FAMILIES[name].fit(distillations[k][with_tasks], seed):
                results.append((member, _predict(features[k], member, tested)))
                if k == len(folds) - 1:
                    trace(results[-1][1])
        parts[len(folds) + job].reach(1.0)
        return results

    results = dict(zip(jobs, parallel_map(attempt, range(len(jobs))), strict=True))
    unfinished = {name for (name, *_), sizes in results.items() if not sizes}
    trials = Trials(learned, features, {}, {})
    for (name, with_tasks, k), sizes in results.items():
        for size, (member, scores) in enumerate(sizes if name not in unfinished else ()):
            candidate = BlendCandidate(name, with_tasks, size)
            trials.members.setdefault(candidate, []).append(member)
            trials.scores.setdefault(candidate, np.full(len(cohort), np.nan))
            trials.scores[candidate][folds[k].test] = scores
    return trials


def _predict(features: Features, member: Member, values: Floats) -> Floats:
    return in_blocks(lambda block: member.predict(features.by_feature(block)), values)
