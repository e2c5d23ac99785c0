"""Caruana's soft ranks, and the rank metrics as losses on them.

    SR(i) = TR(Prev(i)) + 0.5 + (V(i) - V(Prev(i))) / (V(Post(i)) - V(Prev(i)))

Three cases that the formula leaves open are decided here:

- The lowest and highest values keep the ranks 1 and n, as in the paper's example. Their ranks
  therefore jump by 0.5 when they swap with a neighbour, and have no gradient.
- Equal values share their mean rank, and that rank has no gradient. This is the formula's own
  value for a pair, and replaces its 0/0 for three or more.
- The exact gradient grows without bound as neighbours close up, until one accident of spacing
  decides the whole step. It is computed as if no span were under `NARROWEST_SPAN` of the median.
"""

import numpy as np
from scipy.special import expit

from core.arrays import Flags, Floats, Ints
from core.ranking.metrics import Metric

NARROWEST_SPAN = 0.1
CUT_SOFTNESS = 0.1  # the edge of the lowest-risk group is blurred over this share of the group


def soft_ranks(values: Floats) -> Floats:
    """Ranks from 1 (the lowest value) to n that move continuously with the values."""
    return _rank(values)[0]


def soft_rank_loss(outcome: Flags, scores: Floats, metric: Metric) -> tuple[float, Floats]:
    """The metric's error on soft ranks, and its gradient with respect to the scores."""
    scores = np.asarray(scores, dtype=np.float64)
    ranks, prev, item, post = _rank(scores)
    loss, by_rank = rank_loss(outcome, ranks, metric)
    gradient = np.zeros(len(scores))
    if len(item):
        span = scores[post] - scores[prev]
        position = (scores[item] - scores[prev]) / span
        slope = by_rank[item] / np.maximum(span, NARROWEST_SPAN * np.median(span))
        gradient[item] += slope
        gradient[prev] -= slope * (1 - position)
        gradient[post] -= slope * position
    return loss, gradient


def rank_loss(outcome: Flags, ranks: Floats, metric: Metric) -> tuple[float, Floats]:
    """The metric's error on any continuous ranks, and its gradient with respect to them.

    Rows of one class, such as an unlucky batch, have nothing to rank: both are zero.
    """
    rows, events = len(outcome), int(outcome.sum())
    survivors = rows - events
    if not events or not survivors:
        return 0.0, np.zeros(rows)
    if metric.name == "average_precision":
        depth = rows + 1 - ranks  # the place in a list that starts at the highest risk
        found = np.zeros(rows)
        found[np.flatnonzero(outcome)[np.argsort(depth[outcome])]] = np.arange(1, events + 1)
        precision = found / depth
        return 1.0 - float(precision.sum()) / events, -precision / depth / events
    if metric.name == "lowest_risk_rate":
        taken = metric.fraction * rows
        width = CUT_SOFTNESS * taken
        inside = outcome * expit((taken + 0.5 - ranks) / width)
        return float(inside.sum()) / taken, -inside * (1 - inside) / (width * taken)
    pairs = survivors * events
    least = survivors * (survivors + 1) / 2
    return (float(ranks[~outcome].sum()) - least) / pairs, ~outcome / pairs


def _rank(values: Floats) -> tuple[Floats, Ints, Ints, Ints]:
    """The soft ranks, and the rows Prev(i), i and Post(i) of each rank that follows the formula."""
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    sizes = np.diff(starts, append=len(values))
    ranks = np.empty(len(values))
    ranks[order] = np.repeat(starts + (sizes + 1) / 2, sizes)
    places = starts[1:-1][sizes[1:-1] == 1]
    prev, item, post = order[places - 1], order[places], order[places + 1]
    ranks[item] += (values[item] - values[prev]) / (values[post] - values[prev]) - 0.5
    return ranks, prev, item, post
