"""The kernel model's memory, and the speed of its loss and gradient, on simulated rows.

python -m benchmarks.kernel  (Linux: it sets its own CPU affinity)
"""

import os
import resource
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from threadpoolctl import threadpool_limits

from core.arrays import Coded
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.contract import plan_folds
from core.ranking.kernel.criterion import Criterion, task_targets
from core.ranking.kernel.estimator import KernelRanker
from core.ranking.kernel.sums import TILE
from core.ranking.metrics import Metric
from core.ranking.soft_ranks import soft_rank_loss
from core.targets.target import Target

ROWS, INPUTS, TASKS = 14_199, 30, 34  # the paper's; the main task is one of the 34
ROUNDS = 10

Work = Callable[[], object]


def simulate(rows: int, missing: float = 0.0) -> Cohort:
    random = np.random.default_rng(0)
    inputs = random.normal(size=(rows, INPUTS))
    tasks = inputs[:, :5] @ random.normal(size=(5, TASKS)) + random.normal(size=(rows, TASKS))
    outcome = tasks[:, 0] > np.quantile(tasks[:, 0], 0.89)
    extra = np.where(random.random((rows, TASKS - 1)) < missing, np.nan, tasks[:, 1:])
    return Cohort(
        Coded(inputs, (0,) * INPUTS), Target.of(outcome), Coded(extra, (0,) * (TASKS - 1))
    )


def loss_and_gradient(cohort: Cohort) -> Work:
    criterion = Criterion(
        cohort.inputs.values.astype(np.float32),
        cohort.outcome,
        task_targets(cohort.tasks),
        np.arange(len(cohort)),
        queries=len(cohort),
        main_loss=partial(soft_rank_loss, metric=Metric()),
        task_weight=0.5,
    )
    return lambda: criterion.gradient(criterion.at(np.ones(INPUTS)))


def four_products(cohort: Cohort) -> Work:
    """For every ordered pair: distances, predictions, and the gradient through each."""
    inputs = cohort.inputs.values.astype(np.float32)
    tasks = np.column_stack([cohort.outcome, cohort.tasks.values]).astype(np.float32)
    blocks = [slice(start, start + TILE) for start in range(0, len(cohort), TILE)]

    def work() -> None:
        for rows in blocks:
            for columns in blocks:
                (inputs[rows] @ inputs[columns].T) @ tasks[columns]
                (tasks[rows] @ tasks[columns].T) @ inputs[columns]

    return work


def nca(cohort: Cohort) -> Work:
    """One call of the function that scikit-learn's optimiser minimises. It has one task."""
    model = NeighborhoodComponentsAnalysis()
    model.n_iter_ = 1
    same = cohort.outcome[:, None] == cohort.outcome
    return lambda: model._loss_grad_lbfgs(np.eye(INPUTS).ravel(), cohort.inputs.values, same)


def seconds(work: Work, cores: int) -> float:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    with threadpool_limits(cores):
        start = time.perf_counter()
        work()
        elapsed = time.perf_counter() - start
    os.sched_setaffinity(0, allowed)
    return elapsed


def report_memory() -> None:
    """Runs first and in rising order, since a process's peak never falls."""
    print("| Rows | Peak of the process, MB | Queries a fold |\n|---|---|---|")
    for rows in (1_000, 25_000, 50_000, 100_000):
        cohort = simulate(rows, missing=0.2)
        fit = KernelRanker(steps=2).cross_fit(cohort, plan_folds(cohort, 0), Progress())
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {rows:,} | {peak:.0f} | {fit.summary['queries'][0]:,} |", flush=True)


def report_speed() -> None:
    cohort = simulate(ROWS)
    ours = loss_and_gradient(cohort)
    entries = {
        "Loss and gradient": (ours, 1),
        "The same on two cores": (ours, 2),
        "The same with 20% of task cells missing": (loss_and_gradient(simulate(ROWS, 0.2)), 1),
        "The four matrix products alone": (four_products(cohort), 1),
    }
    rounds = [[seconds(*entry) for entry in entries.values()] for _ in range(ROUNDS)]
    times = dict(zip(entries, np.min(rounds, axis=0), strict=True))
    times["scikit-learn's NCA, one task"] = min(seconds(nca(cohort), 1) for _ in range(2))
    print("\n| Work | Seconds | ns a pair | Over the first row |\n|---|---|---|---|")
    for name, taken in times.items():
        ratio = taken / times["Loss and gradient"]
        print(f"| {name} | {taken:.2f} | {taken / ROWS**2 * 1e9:.2f} | {ratio:.2f} |")


if __name__ == "__main__":
    report_memory()
    report_speed()
