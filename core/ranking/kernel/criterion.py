"""MTL_ERF = (1 - λ) MAIN_ERF + λ Σ ERF(t), on leave-one-out predictions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.arrays import Coded, Flags, Floats, Floats32, Ints
from core.ranking.kernel.sums import KernelSums
from core.ranking.net.heads import build_objective, task_heads

MainLoss = Callable[[Flags, Floats], tuple[float, Floats]]


@dataclass(frozen=True)
class Point:
    weights: Floats
    loss: float
    by_sums: Floats  # what the gradient needs, kept so that a rejected step costs only its loss


class Criterion:
    """The loss of the first `queries` rows, each predicted from the rows outside its group.

    ERF(t) is a task's sum of squared errors, per row. A missing cell is neither predicted nor
    used to predict, so each pattern of missing cells has a denominator of its own.
    """

    def __init__(
        self,
        features: Floats32,
        outcome: Flags,
        targets: Floats32,  # (rows, targets), NaN where unknown
        groups: Ints,
        *,
        queries: int,
        main_loss: MainLoss,
        task_weight: float,
    ) -> None:
        known = np.column_stack([np.ones(len(outcome), dtype=bool), ~np.isnan(targets)])
        targets = np.nan_to_num(targets)
        _, firsts, pattern = np.unique(
            [column.tobytes() for column in np.packbits(known.T, axis=1)],
            return_index=True,
            return_inverse=True,
        )
        values = np.column_stack([outcome, targets, known[:, firsts]]).astype(np.float32)
        self._sums = KernelSums(features, values, groups, queries)
        self._uses = np.eye(len(firsts))[pattern]  # (1 + targets, patterns)
        self._pattern = pattern
        self._outcome = outcome[:queries]
        self._targets = targets[:queries]
        self._importance = known[:queries, 1:] * (task_weight / queries)
        self._main_loss = main_loss
        self._main_weight = 1.0 - task_weight

    def at(self, weights: Floats) -> Point:
        numerators, totals = np.hsplit(self._sums.at(weights), [len(self._pattern)])
        # A row with nobody to learn a task from predicts 0, whatever the weights.
        inverse = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
        inverse = inverse[:, self._pattern]
        predictions = numerators * inverse
        main, by_main = self._main_loss(self._outcome, predictions[:, 0])
        errors = predictions[:, 1:] - self._targets
        weighted = self._importance * errors
        loss = self._main_weight * main + float(np.einsum("it,it->", weighted, errors))

        by_numerators = np.column_stack([self._main_weight * by_main, 2 * weighted]) * inverse
        by_totals = -(by_numerators * predictions) @ self._uses
        return Point(weights, loss, np.hstack([by_numerators, by_totals]))

    def gradient(self, point: Point) -> Floats:
        return self._sums.gradient(point.weights, point.by_sums)


def squared_error_loss(outcome: Flags, scores: Floats) -> tuple[float, Floats]:
    """The paper's baseline for the main task: 0/1 targets, scaled like one extra task."""
    errors, scale = scores - outcome, len(outcome) * float(outcome.var())
    return float(errors @ errors) / scale, 2 * errors / scale


def task_targets(tasks: Coded) -> Floats32:
    """The net's targets for the extra tasks, scaled so that each task has a variance of 1."""
    columns = [np.empty((len(tasks), 0), dtype=np.float32)]
    for head in task_heads(tasks, 1.0):
        targets = build_objective([head]).targets
        spread = np.sqrt(np.nanvar(targets, axis=0).sum())
        columns.append((targets - np.nanmean(targets, axis=0)) / spread)
    return np.hstack(columns)
