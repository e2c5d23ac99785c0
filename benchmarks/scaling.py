"""`auto`'s time and peak memory on 100,000 and 1,000,000 simulated rows of 30 inputs.

python -m benchmarks.scaling [--tasks 33]  (Linux: it reads the peak from getrusage)
"""

import argparse
import resource
import time

import numpy as np

from benchmarks.ranking import train
from core.arrays import Coded
from core.ranking.cohort import Cohort
from core.ranking.metrics import auroc
from core.targets.target import Target

INPUTS = 30


def simulate(rows: int, tasks: int, seed: int) -> Cohort:
    """Every input is a number with missing cells, which is the widest that 30 inputs encode to."""
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(rows, INPUTS))
    severity = inputs[:, :8].sum(axis=1) / 3 + inputs[:, 8] * inputs[:, 9] / 2
    severity += np.abs(inputs[:, 10]) + random.logistic(size=rows)
    later = random.normal(size=(rows, tasks))
    later += severity[:, None] / 5
    inputs[random.random(inputs.shape) < 0.05] = np.nan
    return Cohort(
        Coded(inputs, (0,) * INPUTS), Target.of(severity > 3.6), Coded(later, (0,) * tasks)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", type=int, default=33)
    tasks = parser.parse_args().tasks
    new = simulate(50_000, tasks, seed=1)
    train(simulate(300, tasks, seed=0))  # compiling is not training
    print("| Rows | Seconds | Peak GB, with the cohort | Test AUROC |")
    for rows in (100_000, 1_000_000):
        cohort = simulate(rows, tasks, seed=0)
        start = time.perf_counter()
        scorer = train(cohort).scorer
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        figure = auroc(new.outcome, scorer.score(new.inputs.values))
        print(f"| {rows:,} | {seconds:.0f} | {peak:.2f} | {figure:.4f} |", flush=True)


if __name__ == "__main__":
    main()
