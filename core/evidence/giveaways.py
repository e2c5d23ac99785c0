"""Target leakage: single columns that nearly determine the outcome."""

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.privacy import FEWEST_ROWS
from core.ranking.metrics import auroc

TELLING_AUROC = 0.9
PURITY = 0.97  # the event rate at which a level counts as giving away the event
COVERAGE = 0.25  # the share of all events that such values must hold to matter
BINS = 32


def telling_gaps(column: Floats, outcome: Flags, known: Flags) -> bool:
    """Whether being missing nearly gives away the outcome."""
    return _levels_leak(np.isnan(column).astype(np.int64), outcome, known)


def telling_values(column: Floats, is_category: bool, outcome: Flags, known: Flags) -> bool:
    """Whether the measured values nearly give away the outcome, as a score or level by level."""
    measured = ~np.isnan(column)
    values, events, known = column[measured], outcome[measured], known[measured]
    if min(events.sum(), (known & ~events).sum()) < FEWEST_ROWS:
        return False
    if not is_category and abs(auroc(events[known], values[known]) - 0.5) >= TELLING_AUROC - 0.5:
        return True
    levels = np.unique(values)
    bins = min(BINS, len(values) // (2 * FEWEST_ROWS))
    if not is_category and len(levels) > BINS:
        levels = np.unique(np.quantile(values, np.arange(bins) / bins))
    return _levels_leak(np.searchsorted(levels, values, "right"), events, known)


def _levels_leak(level: Ints, outcome: Flags, known: Flags) -> bool:
    # Lost rows count here, since all that is known of a new site may be its events.
    rows, events = np.bincount(level), np.bincount(level, outcome)
    pure = (rows >= FEWEST_ROWS) & (events >= PURITY * rows)
    if outcome.mean() <= 0.5 and events[pure].sum() >= COVERAGE * outcome.sum():
        return True
    level, outcome = level[known], outcome[known]
    # Score each half of the rows by the other half's rates, or rare levels would seem to leak.
    half = np.zeros(len(level), dtype=np.int64)
    half[np.argsort(outcome, kind="stable")[1::2]] = 1
    rates = np.empty((2, len(rows)))
    for side in (0, 1):
        other = half != side
        seen = np.bincount(level[other], minlength=len(rows))
        hits = np.bincount(level[other], outcome[other], len(rows))
        rates[side] = (hits + outcome.mean()) / (seen + 1)
    return auroc(outcome, rates[half, level]) >= TELLING_AUROC
