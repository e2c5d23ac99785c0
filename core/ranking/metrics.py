"""Rank metrics. Equal scores share their credit, so no figure depends on the order of rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.arrays import Flags, Floats

MetricName = Literal["auroc", "average_precision", "lowest_risk_rate"]


def has_both_classes(outcome: Flags) -> bool:
    return bool(outcome.any() and not outcome.all())


def _tie_blocks(outcome: Flags, scores: Floats) -> tuple[Floats, Floats]:
    """The number of events and of rows at each distinct score, lowest score first."""
    order = np.argsort(scores)
    ordered = scores[order]
    starts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))
    events = np.add.reduceat(outcome[order].astype(np.float64), starts)
    return events, np.diff(starts, append=len(scores)).astype(np.float64)


def rank_sum_error(outcome: Flags, scores: Floats) -> float:
    """The sum of the survivors' ranks, scaled so that perfect is 0 and chance is 0.5."""
    events, rows = _tie_blocks(outcome, scores)
    mean_rank = np.cumsum(rows) - (rows - 1) / 2
    survivors = float((rows - events).sum())
    least = survivors * (survivors + 1) / 2
    return float((((rows - events) * mean_rank).sum() - least) / (survivors * events.sum()))


def auroc(outcome: Flags, scores: Floats) -> float:
    return 1.0 - rank_sum_error(outcome, scores)


def average_precision(outcome: Flags, scores: Floats) -> float:
    events, rows = (counts[::-1] for counts in _tie_blocks(outcome, scores))
    return float((events * np.cumsum(events) / np.cumsum(rows)).sum() / events.sum())


def lowest_risk_rate(outcome: Flags, scores: Floats, fraction: float) -> float:
    """The event rate among the lowest-risk `fraction` of the rows (the papers' FOP error)."""
    events, rows = (np.concatenate(([0], np.cumsum(c))) for c in _tie_blocks(outcome, scores))
    taken = fraction * len(scores)
    return float(np.interp(taken, rows, events) / taken)


@dataclass(frozen=True)
class Metric:
    """The goal of a job, which drives halting and blending."""

    name: MetricName = "auroc"
    fraction: float = 0.3  # of `lowest_risk_rate`

    def error(self, outcome: Flags, scores: Floats) -> float:
        """The metric as something to minimise. Both classes must be present."""
        if self.name == "lowest_risk_rate":
            return lowest_risk_rate(outcome, scores, self.fraction)
        if self.name == "average_precision":
            return 1.0 - average_precision(outcome, scores)
        return rank_sum_error(outcome, scores)
