"""How well scores order the rows, with each row's influence on every figure."""

import numpy as np

from core.arrays import Flags, Floats, Ints, Json
from core.evidence.intervals import Figure, Interval, Sampling, interval
from core.privacy import FEWEST_ROWS, spaced_cuts

LOWEST_FRACTIONS = (0.1, 0.2, 0.3, 0.4, 0.5)
CURVE_POINTS = 50


class Ordering:
    """Rows in blocks of equal score, lowest first. All but `lowest` need both classes."""

    def __init__(self, outcome: Flags, scores: Floats, weights: Floats | None = None) -> None:
        self.outcome = outcome
        self.weights = np.ones(len(outcome)) if weights is None else weights
        _, self.block, self.rows = np.unique(scores, return_inverse=True, return_counts=True)
        self.events = np.bincount(self.block, self.weights * outcome)
        self.others = np.bincount(self.block, self.weights * ~outcome)

    def auroc(self) -> Figure:
        """With DeLong's placement values as the influence."""
        events, others = self.events, self.others
        beaten = (np.cumsum(others) - others / 2) / others.sum()
        beating = 1 - (np.cumsum(events) - events / 2) / events.sum()
        area = float((events * beaten).sum() / events.sum())
        of_event, of_other = (beaten - area) / events.sum(), (beating - area) / others.sum()
        return Figure(area, self._by_row(of_event, of_other), self.outcome)

    def average_precision(self) -> Figure:
        flagged = np.cumsum((self.events + self.others)[::-1])[::-1].clip(1e-9)
        precision = np.cumsum(self.events[::-1])[::-1] / flagged
        total = self.events.sum()
        mean = float((self.events * precision).sum() / total)
        # A row changes the precision at every event that scores no higher than it does.
        of_other = -np.cumsum(self.events * precision / flagged)
        of_event = of_other + np.cumsum(self.events / flagged) + precision - mean
        return Figure(mean, self._by_row(of_event, of_other) / total, self.outcome)

    def lowest(self, fraction: float) -> Floats:
        """Each row's weight in the lowest-risk `fraction`; a tie across its edge is shared."""
        room = fraction * len(self.outcome) - (np.cumsum(self.rows) - self.rows)
        return np.asarray(np.clip(room / self.rows, 0, 1)[self.block])

    def roc(self) -> list[Json]:
        rows, events, others = map(np.cumsum, (self.rows, self.events, self.others))
        blocks = np.searchsorted(rows, np.linspace(0, rows[-1], CURVE_POINTS + 1)[1:])
        return [
            {
                "sensitivity": float(1 - events[k] / events[-1]),
                "specificity": float(others[k] / others[-1]),
            }
            for k in blocks[spaced_cuts(rows[blocks], rows[-1])]
        ]

    def _by_row(self, of_event: Floats, of_other: Floats) -> Floats:
        return self.weights * np.where(self.outcome, of_event[self.block], of_other[self.block])


def auroc_within(
    outcome: Flags, scores: Floats, scored_by: Ints, weights: Floats | None = None
) -> Figure:
    """The AUROC over pairs of rows from the same fold, or over all pairs if there are none.

    A fold with more than its share of events is scored by a model that saw fewer, so pairs across
    folds understate the AUROC.
    """
    weights = np.ones(len(outcome)) if weights is None else weights
    counts = np.bincount(2 * scored_by + outcome, weights, 2 * scored_by.max() + 2).reshape(-1, 2)
    pairs = counts.prod(axis=1)
    if not pairs.any():
        return Ordering(outcome, scores, weights).auroc()
    shares, areas = pairs / pairs.sum(), np.zeros(len(pairs))
    influence = np.zeros(len(outcome))
    for k in np.flatnonzero(pairs):
        rows = scored_by == k
        part = Ordering(outcome[rows], scores[rows], weights[rows]).auroc()
        areas[k], influence[rows] = part.estimate, part.influence
    area = float(min(1.0, shares @ areas))
    # A row also adds to the weight of its own fold.
    alike = counts[scored_by, outcome.astype(np.int64)]
    influence += weights * (areas - area)[scored_by] / alike.clip(1e-9)
    return Figure(area, shares[scored_by] * influence, outcome)


def discrimination(outcome: Flags, scores: Floats, scored_by: Ints, sampling: Sampling) -> Json:
    ordering = Ordering(outcome, scores, sampling.weights(len(outcome)))
    area = sampling.around(auroc_within(outcome, scores, scored_by, ordering.weights), "logit")
    lowest = np.empty((len(LOWEST_FRACTIONS), len(outcome)))
    for k in np.unique(scored_by):  # Within folds, for the same reason as the AUROC.
        rows = scored_by == k
        part = Ordering(outcome[rows], scores[rows])
        lowest[:, rows] = [part.lowest(fraction) for fraction in LOWEST_FRACTIONS]
    return {
        "auroc": area,
        "rank_sum_error": interval(1 - area["estimate"], 1 - area["high"], 1 - area["low"]),
        "average_precision": sampling.around(ordering.average_precision(), "logit"),
        "lowest_risk": [
            {"fraction": fraction, "rate": _rate(outcome, weights, sampling)}
            for fraction, weights in zip(LOWEST_FRACTIONS, lowest, strict=True)
            if fraction * len(outcome) >= FEWEST_ROWS
        ],
        "roc": ordering.roc(),
    }


def shared_training_inflation(
    outcome: Flags, scores: Floats, parameters: int, weights: Floats | None = None
) -> float:
    """How much more an out-of-fold figure varies than its rows' influence alone suggests.

    Each row also trains the models that score the others, so the part of a score that is
    fitted noise counts twice. That part is about `parameters` over the signal's chi-square.
    """
    area = Ordering(outcome, scores, weights).auroc()
    noise = parameters * Sampling().variance(area)
    signal = max(0.0, area.estimate - 0.5) ** 2
    return 2.0 if noise >= signal else 1.0 + noise / signal


def _rate(outcome: Flags, weights: Floats, sampling: Sampling) -> Interval:
    within = weights > 0
    return sampling.take(within).proportion(outcome[within], weights[within])
