"""What a study asks for, and the sizes and splits that a cohort allows."""

from dataclasses import dataclass, field

import numpy as np

from core.arrays import Ints, Json
from core.errors import InputError
from core.ranking.cohort import Cohort
from core.ranking.contract import RiskMethod
from core.ranking.metrics import Metric
from core.ranking.net.heads import task_heads
from core.ranking.registry import METHODS
from core.ranking.sampling import stratified_order
from core.splits import Fold

NET_TASK_WEIGHTS = (0.03, 0.1, 0.3, 0.5, 0.8)
TASK_WEIGHTS = {
    "kernel": (0.05, 0.2, 0.5, 0.8, 1.0),
    "net": NET_TASK_WEIGHTS,
    "rankprop": NET_TASK_WEIGHTS,
}
PAPERS_SIZE = 1_000
TEST_ROWS = 4_000
FEWEST_PATIENTS = 5  # of each outcome, in every training sample and every test set


@dataclass(frozen=True, kw_only=True)
class StudySpec:
    """Sizes count training and halt rows together. What is left empty adapts to the cohort."""

    method: str = "kernel"
    options: Json = field(default_factory=dict)  # the method's; `task_weight` is the λ on trial
    metric: Metric = field(default_factory=Metric)
    trials: int = 20
    size: int | None = None  # of the curve against λ, the control and the conclusion
    sizes: tuple[int, ...] = ()  # of the curve against size
    task_weights: tuple[float, ...] = ()  # of the curve against λ
    seed: int = 0

    def build(self, seed: int, **changes: float) -> RiskMethod:
        return METHODS[self.method](**(self.options | changes), metric=self.metric, seed=seed)


@dataclass(frozen=True)
class StudyPlan:
    size: int
    sizes: tuple[int, ...]  # rising, `size` among them
    task_weight: float
    task_weights: tuple[float, ...]  # rising, 0 and `task_weight` among them


def plan_study(cohort: Cohort, spec: StudySpec) -> StudyPlan:
    """Raises every `InputError` that can be known before training."""
    method = spec.build(spec.seed)
    task_weight = float(method.get_params()["task_weight"])
    task_weights = sorted({0.0, task_weight, *(spec.task_weights or TASK_WEIGHTS[spec.method])})
    _require(task_weight > 0, "`task_weight` is the λ to compare with 0, so it must be above 0.")
    _require(
        all(
            0 <= weight < 1 or (weight == 1 and spec.method == "kernel") for weight in task_weights
        ),
        "Each task weight must be from 0 to below 1; the kernel also takes 1.",
    )
    if not task_heads(cohort.tasks, 1.0):
        raise InputError(
            "no_extra_tasks",
            "A study measures what extra tasks add, so `extra_tasks` must name a column whose"
            " values vary.",
        )
    least, most = _size_range(cohort, spec)
    for asked in spec.sizes if spec.size is None else (spec.size, *spec.sizes):
        _require(
            least <= asked <= most,
            f"This cohort allows training sizes from {least} to {most} rows, not {asked}: smaller"
            f" ones lack {FEWEST_PATIENTS} patients of each outcome, and larger ones a test set.",
        )
    # By default there is room to double the size, so that a gain can be told in patients.
    size = spec.size or max(least, min(PAPERS_SIZE, most // 2))
    if spec.sizes and not spec.size:
        size = min(spec.sizes, key=lambda asked: abs(asked - size))
    return StudyPlan(
        size,
        tuple(sorted({size, *(spec.sizes or _doublings(size, least, most))})),
        task_weight,
        tuple(map(float, task_weights)),
    )


def draw_trial(cohort: Cohort, seed: int) -> Fold:
    """A test set, and the other rows in an order whose every start is a sample of patients."""
    folds = cohort.design.folds(3, seed)
    if not folds:
        raise _too_few()
    fold, random = folds[-1], np.random.default_rng(seed)
    test = fold.test[stratified_order(cohort.outcome[fold.test], random)[:TEST_ROWS]]
    _, patient = np.unique(_patients(cohort, fold.train), return_inverse=True)
    had_event = np.bincount(patient, cohort.outcome[fold.train]) > 0
    turn = np.argsort(stratified_order(had_event, random))
    return Fold(fold.train[np.argsort(turn[patient], kind="stable")], test)


def trial_seeds(spec: StudySpec) -> list[int]:
    seeds: list[int] = np.random.default_rng(spec.seed).integers(2**31, size=spec.trials).tolist()
    return seeds


def _size_range(cohort: Cohort, spec: StudySpec) -> tuple[int, int]:
    """The least and the most rows that every trial can train on."""
    # Without groups, trials differ in which rows they hold but not in how many of each class.
    seeds = trial_seeds(spec)[: 1 if cohort.groups is None else None]
    least, most = 0, len(cohort)
    for seed in seeds:
        trial = draw_trial(cohort, seed)
        _rows_for_both_outcomes(cohort, trial.test)
        least = max(least, _rows_for_both_outcomes(cohort, trial.train))
        most = min(most, len(trial.train))
    if least > most:
        raise _too_few()
    return least, most


def _rows_for_both_outcomes(cohort: Cohort, rows: Ints) -> int:
    """How many of these rows, in this order, hold enough patients of each outcome."""
    needed = 0
    for side in (False, True):
        places = np.flatnonzero(cohort.outcome[rows] == side)
        _, firsts = np.unique(_patients(cohort, rows[places]), return_index=True)
        if len(firsts) < FEWEST_PATIENTS:
            raise _too_few()
        needed = max(needed, int(np.sort(places[firsts])[FEWEST_PATIENTS - 1]) + 1)
    return needed


def _doublings(size: int, least: int, most: int) -> list[int]:
    sizes = [rows for rows in (size // 4, size // 2, size) if rows >= least]
    for rows in (min(2 * size, most), min(4 * size, most)):
        if rows >= 1.25 * sizes[-1]:  # closer than that, two points show only noise
            sizes.append(rows)
    return sizes


def _patients(cohort: Cohort, rows: Ints) -> Ints:
    return rows if cohort.groups is None else cohort.groups[rows]


def _require(kept: bool, detail: str) -> None:
    if not kept:
        raise InputError("invalid_option", detail)


def _too_few() -> InputError:
    return InputError(
        "too_few_events",
        f"A study needs at least {FEWEST_PATIENTS} patients of each outcome to train on, and as"
        " many to test on, in every trial. Add patients, or check the group and time columns.",
    )
