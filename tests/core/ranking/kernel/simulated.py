"""A simulated cohort in which the extra tasks show which inputs matter."""

import numpy as np

from core.arrays import Coded
from core.ranking.cohort import Cohort
from core.targets.target import Target


def cohort_with_telling_tasks(rows, seed=0, inputs=12):
    """Inputs 0 and 1 drive the outcome, through much noise, and the tasks, through little."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, inputs))
    outcome = values[:, :2].sum(axis=1) + 1.5 * rng.normal(size=rows) > 2
    tasks = values[:, [0, 1, 0, 1]] + 0.5 * rng.normal(size=(rows, 4))
    tasks[rng.random(tasks.shape) < 0.2] = np.nan
    return Cohort(Coded(values, (0,) * inputs), Target.of(outcome), Coded(tasks, (0,) * 4))
