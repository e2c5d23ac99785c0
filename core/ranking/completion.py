"""A cohort with a yes or a no for every patient, as the paper's methods need."""

from dataclasses import replace

import numpy as np

from core.arrays import Coded
from core.ranking.auto.distillation import ADDITIVE_ROWS, sample_rows
from core.ranking.auto.encoding import encode
from core.ranking.auto.hazards import Hazards
from core.ranking.auto.labels import times_around
from core.ranking.cohort import Cohort
from core.targets.target import Target


def completed(cohort: Cohort, seed: int) -> Cohort:
    """A lost patient's outcome is drawn by its chance. Outcomes at other times are extra tasks."""
    target = cohort.target
    outcome = target.events
    if not target.known.all():
        encoded, rows = encode(cohort, seed), sample_rows(outcome, ADDITIVE_ROWS, seed)
        (chances,) = Hazards(encoded, target, rows).given_all(np.array([target.horizon]))
        outcome = np.random.default_rng(seed).random(len(target)) < chances
    others = [target.at(time) for time in np.setdiff1d(times_around(target)[::2], target.horizon)]
    masked = [np.where(other.known, other.events, np.nan) for other in others]
    tasks = Coded(
        np.column_stack([cohort.tasks.values, *masked]), cohort.tasks.levels + (2,) * len(others)
    )
    return replace(cohort, target=Target.of(outcome), tasks=tasks)
