"""Simulated cohorts whose truth is known."""

import numpy as np

from core.arrays import Coded
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.contract import plan_folds
from core.ranking.metrics import auroc
from core.targets.target import Target

LEVELS = (0, 0, 0, 0, 0, 0, 4, 2)


def simulate(rows, seed=0, *, signal=1.0, rate=0.2):
    """Six numbers and two categories with missing cells, and three tasks that measure severity."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, len(LEVELS)))
    values[:, 6], values[:, 7] = random.integers(4, size=rows), random.integers(2, size=rows)
    known = values[:, 0] + 0.8 * np.abs(values[:, 1]) + (values[:, 6] == 2) - 0.5 * values[:, 7]
    severity = signal * known + random.normal(size=rows)
    tasks = np.column_stack(
        (
            np.exp(severity + 0.3 * random.normal(size=rows)),
            severity + random.normal(size=rows) > 0.5,
            np.digitize(severity + random.normal(size=rows), [0, 1]),
        )
    )
    values[random.random(values.shape) < 0.05] = np.nan
    tasks[random.random(tasks.shape) < 0.1] = np.nan
    outcome = severity > np.quantile(severity, 1 - rate)
    return Cohort(Coded(values, LEVELS), Target.of(outcome), Coded(tasks, (0, 2, 3)))


def numbers_only(values, outcome):
    return Cohort(
        Coded(values, (0,) * values.shape[1]), Target.of(outcome), Coded.empty(len(values))
    )


def cross_fit(method, cohort):
    return method.cross_fit(cohort, plan_folds(cohort, 0), Progress())


def auroc_on(cohort, scorer):
    return auroc(cohort.outcome, scorer.score(cohort.inputs.values))
