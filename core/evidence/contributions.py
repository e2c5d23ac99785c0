"""Each input's part in a score, for any model."""

from collections.abc import Callable

import numpy as np

from core.arrays import Floats, Ints

CELLS_AT_ONCE = 2_000_000


def contributions(
    score: Callable[[Floats], Floats],
    values: Floats,
    scores: Floats,
    baseline: Floats,
    owners: Ints,
) -> tuple[float, Floats]:
    """The score of `baseline`, and (cases, inputs) parts that add up to `scores` less that.

    The case is built up from the baseline one input at a time, and each input is credited with
    the change that it makes. Averaged over an order and its reverse, that is the Shapley value
    wherever inputs interact in pairs; a second pair of orders evens out the rest.
    `owners` has each column's input, all of whose columns change at once.
    """
    start = float(score(baseline[None, :])[0])
    width = int(owners.max()) + 1
    parts = np.zeros((len(values), width))
    orders = _orders(width)
    step = max(1, CELLS_AT_ONCE // (width * len(owners)))
    for first in range(0, len(values), step):
        rows = slice(first, first + step)
        for order in orders:
            parts[rows, order] += _changes(
                score, values[rows], scores[rows], baseline, start, order, owners
            )
    return start, parts / len(orders)


def _orders(width: int) -> list[Ints]:
    given = np.arange(width)
    scattered = np.argsort((given * (np.sqrt(5) - 1) / 2 + 0.5) % 1)
    return [given, given[::-1], scattered, scattered[::-1]]


def _changes(
    score: Callable[[Floats], Floats],
    values: Floats,
    scores: Floats,
    baseline: Floats,
    start: float,
    order: Ints,
    owners: Ints,
) -> Floats:
    """(cases, steps): the change of score at each step. Steps that change nothing are skipped."""
    differs = (values != baseline) & ~(np.isnan(values) & np.isnan(baseline))
    case, column = np.nonzero(differs[:, len(order) :])
    differs[case, owners[len(order) + column]] = True
    case, step = np.nonzero(differs[:, order])
    changes = np.zeros((len(values), len(order)))
    if len(case):
        is_first = np.diff(case, prepend=-1) != 0
        inner = np.flatnonzero(~np.roll(is_first, -1))  # a case's last step is the case itself
        after = scores[case]
        if len(inner):
            taken = np.argsort(order)[owners] <= step[inner, None]
            after[inner] = score(np.where(taken, values[case[inner]], baseline))
        changes[case, step] = after - np.where(is_first, start, np.roll(after, 1))
    return changes
