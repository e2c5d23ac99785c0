"""The contract that every ranking method keeps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from core.arrays import Coded, Floats, Json
from core.errors import InputError
from core.parallel import parallel_map
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.completion import completed
from core.ranking.metrics import Metric
from core.ranking.scorer import Average, Scorer
from core.splits import Fold
from core.targets.target import Target

FOLDS = 5
AUROC = Metric()


@dataclass(frozen=True)
class Selection:
    """How a method chose among the inputs: for each fold's model, and last for the served one."""

    kept: tuple[tuple[int, ...], ...]
    orders: tuple[tuple[int, ...], ...]  # the first inputs, as each was added
    by_step: Floats  # (steps, rows): out of fold, with one input, with two, and so on
    blend: Floats  # out of fold, by the blend of all the inputs


@dataclass(frozen=True)
class CrossFit:
    scorer: Scorer  # what is served
    members: tuple[Scorer, ...]  # per fold, the model that scored its test rows
    out_of_fold: Floats  # on the scorer's scale; NaN where a row was never tested
    summary: Json = field(default_factory=dict)  # what the model is made of, for the report
    without_tasks: Floats | None = None  # the same without extra tasks, where that came free
    selection: Selection | None = None


def plan_folds(cohort: Cohort, seed: int) -> list[Fold]:
    """The job's one split plan. Every fold trains on at least two rows of each class."""
    folds = [
        fold
        for fold in cohort.design.folds(FOLDS, seed)
        if np.bincount(cohort.outcome[fold.train], minlength=2).min() >= 2
    ]
    if not folds:
        raise InputError(
            "too_few_events",
            "No split of these rows leaves both outcomes to learn from and other rows to validate"
            " on. Add patients, or check the group and time columns.",
        )
    return folds


class RiskMethod(BaseEstimator, ABC):  # type: ignore[misc]
    """A way to learn a ranking. Its options are the constructor's keywords, stored unchanged.

    Their ranges are in `schemas.risk`, which checks every job, and are not checked again here.
    """

    def __init__(self, *, metric: Metric = AUROC, seed: int = 0) -> None:
        self.metric = metric
        self.seed = seed

    @abstractmethod
    def fit_scorer(self, cohort: Cohort, progress: Progress) -> Scorer:
        """Learn from these rows alone. Runs on several threads at once, so leaves `self` be."""

    def options(self) -> Json:
        """The keywords that a job's `options` may set, with their values."""
        return {k: v for k, v in self.get_params().items() if k not in ("metric", "seed")}

    def for_two_horizons(self) -> tuple["RiskMethod", "RiskMethod"]:
        """The methods that learn the first horizon and the last."""
        return self, self

    def summarise(self, scorers: list[Scorer]) -> Json:
        """What the report should say of the folds' models."""
        return {"models": len(scorers)}

    def cross_fit(self, cohort: Cohort, folds: list[Fold], progress: Progress) -> CrossFit:
        """Fit one model a fold, score each row by the one that did not see it, serve their mean."""
        parts = progress.split([len(fold.train) for fold in folds])
        out_of_fold = np.full(len(cohort), np.nan)

        def fit_fold(k: int) -> Scorer:
            scorer = self.fit_scorer(completed(cohort.take(folds[k].train), self.seed), parts[k])
            out_of_fold[folds[k].test] = scorer.score(cohort.inputs.values[folds[k].test])
            parts[k].reach(1.0)
            return scorer

        scorers = parallel_map(fit_fold, range(len(folds)))
        members = tuple(scorers)
        return CrossFit(Average(members), members, out_of_fold, self.summarise(scorers))

    def cross_fit_like(
        self, first: CrossFit, cohort: Cohort, folds: list[Fold], progress: Progress
    ) -> CrossFit:
        """For a later horizon, whose models may read no input that those of the `first` don't."""
        return self.cross_fit(cohort, folds, progress)

    def fit(self, X: ArrayLike, y: ArrayLike, tasks: Coded | None = None) -> Self:
        """scikit-learn's `fit`, on numbers with NaN for missing. The greater class is the event."""
        values, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(f"y must have 2 classes, but has {len(self.classes_)}")
        cohort = Cohort(
            Coded(values, (0,) * values.shape[1]),
            Target.of(labels == self.classes_[1]),
            Coded.empty(len(values)) if tasks is None else tasks,
        )
        self.scorer_ = self.fit_scorer(cohort, Progress())
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(
            self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan"
        )
        return self.scorer_.score(values)
