"""Whether patients' positions along a line have a gap: a stretch far emptier than both sides."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from core.arrays import Floats

BINS = 60
WIDTHS = (2, 4, 6, 9, 13, 18)  # of a stretch, in bins
DEPTH = 0.65  # A gap holds at most this share of the patients in the lesser of the two humps.


class Gaps(NamedTuple):
    """The clearest gap on each line."""

    evidence: Floats  # in standard errors, against its being as full as the lesser hump; 0 if none
    at: Floats


def find_gaps(positions: Floats, fewest: int) -> Gaps:
    """`positions` is (patients, lines). Each side of a gap must hold `fewest` patients.

    A density with one peak has no stretch that is emptier than equally long ones on both sides,
    however skewed or long it is.
    """
    count, lines = positions.shape
    ordered, strays = np.sort(positions, axis=0), fewest // 5
    low, high = ordered[strays], ordered[count - 1 - strays]
    step = np.maximum(high - low, 1e-12) / (BINS - 1e-6)
    # The first and the last bin take the strays.
    bins = np.clip(np.floor((positions - low) / step), -1, BINS).astype(np.int64) + 1
    counts = np.bincount((bins * lines + np.arange(lines)).ravel(), minlength=(BINS + 2) * lines)
    below = counts.reshape(BINS + 2, lines).cumsum(axis=0)[:-1]  # at each edge

    best, at = np.zeros(lines), np.zeros(lines)
    for width in WIDTHS:
        held = below[width:] - below[:-width]
        left = np.maximum.accumulate(held, axis=0)[: -2 * width]
        right = np.maximum.accumulate(held[::-1], axis=0)[::-1][2 * width :]
        gap, hump = held[width:-width], np.minimum(left, right)
        middles = np.arange(len(gap)) + width + width // 2
        has_sides = np.minimum(below[middles], count - below[middles]) >= fewest
        evidence = np.where(has_sides & (gap <= DEPTH * hump), _evidence(gap, hump), 0.0)
        most = evidence.max(axis=0)
        is_best = evidence == most
        middle = (is_best.cumsum(axis=0) >= is_best.sum(axis=0) / 2).argmax(axis=0)
        at = np.where(most > best, low + (middle + 1.5 * width) * step, at)
        best = np.maximum(best, most)
    return Gaps(best, at)


def parts_at_zero(positions: Floats) -> bool:
    """Whether a border that is already known lies in a gap, which takes no further evidence."""
    left, right = np.sort(-positions[positions < 0]), np.sort(positions[positions >= 0])
    if not (len(left) and len(right)):
        return False
    width = min(np.median(left), np.median(right))
    hump = min(
        (side.searchsorted(side + width) - np.arange(len(side))).max() for side in (left, right)
    )
    return bool((np.abs(positions) < width / 2).sum() <= DEPTH * hump)


def _evidence(gap: Floats, hump: Floats) -> Floats:
    """The root of the deviance of two Poisson counts from having one mean."""
    mean = np.maximum((gap + hump) / 2, 0.5)
    return np.asarray(np.sqrt(2 * np.abs(xlogy(gap, gap / mean) + xlogy(hump, hump / mean))))
