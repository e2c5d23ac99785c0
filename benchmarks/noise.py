"""`auto`'s out-of-fold AUROC on simulated inputs that are pure noise, where 0.5 is honest.

python -m benchmarks.noise
"""

import numpy as np

from benchmarks.ranking import train
from core.arrays import Coded
from core.parallel import parallel_map
from core.ranking.cohort import Cohort
from core.ranking.metrics import auroc
from core.targets.target import Target

ROWS, INPUTS, REPEATS = 500, 10, 100


def out_of_fold_auroc(seed: int) -> float:
    """One extra task is the outcome itself, and the other is the severity behind it."""
    random = np.random.default_rng(seed)
    severity = random.normal(size=ROWS)
    outcome = severity > 0.8
    inputs = Coded(random.normal(size=(ROWS, INPUTS)), (0,) * INPUTS)
    cohort = Cohort(inputs, Target.of(outcome), Coded(np.column_stack((outcome, severity)), (2, 0)))
    return auroc(outcome, train(cohort).out_of_fold)


def main() -> None:
    figures = np.array(parallel_map(out_of_fold_auroc, range(REPEATS)))
    print(f"{figures.mean():.4f}, standard error {figures.std(ddof=1) / REPEATS**0.5:.4f}")


if __name__ == "__main__":
    main()
