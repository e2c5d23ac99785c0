"""Small-cell rules that keep single rows out of reports, which any scoring key may read."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Flags, Floats, Ints

FEWEST_ROWS = 10
"""No value is shown, and no outcome counted, for fewer rows than this."""


def shared_quantiles(values: Floats, shares: Sequence[float] | Floats) -> Floats:
    """Quantiles that are no single row's value; empty where too few values were measured.

    Each is a value that many rows share, or else the rounded mean of the rows around it. The
    most extreme rows are in no mean, since an outlier could be read off it.
    """
    ordered = np.sort(values[~np.isnan(values)])
    count, half = len(ordered), FEWEST_ROWS // 2
    if count < 2 * FEWEST_ROWS:
        return np.empty(0)
    centres = np.clip(np.rint(np.multiply(shares, count)), FEWEST_ROWS, count - FEWEST_ROWS)
    windows = ordered[centres.astype(np.int64)[:, None] + np.arange(-half, half)]
    middle = windows[:, half]
    sharing = np.searchsorted(ordered, middle, "right") - np.searchsorted(ordered, middle, "left")
    lower, upper = ordered[[count // 4, 3 * count // 4]]
    spread = (upper - lower) or (ordered[-half - 1] - ordered[half]) or 1.0
    means = windows.mean(axis=1).round(2 - int(np.floor(np.log10(spread))))
    return np.maximum.accumulate(np.where(sharing >= FEWEST_ROWS, middle, means))


def shown_levels(counts: Ints, most: int) -> Flags:
    """Which levels may be shown by themselves, the rest being pooled.

    The pool is empty or large enough too, as it could be found by subtraction from the whole.
    """
    order = np.argsort(-counts, kind="stable")
    kept = min(most, int((counts >= FEWEST_ROWS).sum()))
    if kept and 0 < counts[order[kept:]].sum() < FEWEST_ROWS:
        kept -= 1
    shown = np.zeros(len(counts), dtype=bool)
    shown[order[:kept]] = True
    return shown


def count_ranges(counts: Ints) -> Ints:
    """(classes, 2): the least and the most that each count is said to be.

    A small count, zero included, is only said to be small. Where the total would give the small
    ones away, the largest count is blurred by as much.
    """
    small = counts < FEWEST_ROWS
    ranges = np.where(small[:, None], [0, FEWEST_ROWS - 1], counts[:, None])
    if small.any() and not small.all() and (hidden := counts[small].sum()) < FEWEST_ROWS:
        ranges[counts.argmax()] += hidden - np.array([FEWEST_ROWS - 1, 0])
    return ranges


def spaced_cuts(rows_below: Ints, total: int) -> Ints:
    """Which of some ascending cuts to keep, so that enough rows lie between and beyond them."""
    kept, last = [], 0
    for index, rows in enumerate(rows_below.tolist()):
        if rows - last >= FEWEST_ROWS and total - rows >= FEWEST_ROWS:
            kept.append(index)
            last = rows
    return np.array(kept, dtype=np.int64)
