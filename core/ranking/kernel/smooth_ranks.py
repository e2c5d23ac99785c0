"""A smoother alternative to soft ranks, in which a score is compared with all the others.

A rank is a sum of sigmoids of the differences between scores. With the Laplace distribution's
sigmoid, that sum over all pairs is two running sums over the sorted scores.
"""

import numpy as np

from core.arrays import Flags, Floats
from core.ranking.metrics import Metric
from core.ranking.soft_ranks import rank_loss

WIDTH = 0.25  # of the sigmoid, in standard deviations of the scores


def smooth_rank_loss(outcome: Flags, scores: Floats, metric: Metric) -> tuple[float, Floats]:
    """The metric's error on smooth ranks, and its gradient with respect to the scores."""
    spread = float(scores.std()) or 1.0
    order = np.argsort(scores)
    standard = (scores[order] - scores.mean()) / spread
    below, above = _nearby(standard / WIDTH, np.ones(len(scores)))
    ranks = np.arange(1, len(scores) + 1) + (above - below) / 2
    loss, by_rank = rank_loss(outcome[order], ranks, metric)

    by_rank = by_rank - by_rank.min()  # only differences matter, and logarithms need no negatives
    by_standard = (by_rank * (below + above) - sum(_nearby(standard / WIDTH, by_rank))) / WIDTH / 2
    gradient = np.empty(len(scores))
    gradient[order] = (by_standard - standard * np.mean(by_standard * standard)) / spread
    return loss, gradient


def _nearby(places: Floats, amounts: Floats) -> tuple[Floats, Floats]:
    """Σ_j amounts[j] exp(-|places[i] - places[j]|) over j ≤ i and over j ≥ i, for sorted places."""
    with np.errstate(divide="ignore"):
        logs = np.log(amounts)
    below = np.logaddexp.accumulate(logs + places) - places
    above = np.logaddexp.accumulate((logs - places)[::-1])[::-1] + places
    return np.exp(below), np.exp(above)
