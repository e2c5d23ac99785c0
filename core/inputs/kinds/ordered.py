"""What numbers and dates share: a training range, and how far beyond it a value is doubted."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from core.arrays import Flags, Floats
from core.cells.numerals import read_number
from core.inputs.kinds.base import ANY, INVALID, Coder, Doubt, Input, Range

NEAR, FAR = 0.05, 0.25  # margins, as shares of the training range
MOST_STRETCH = 6.0
LOWEST_RATIO = 0.8
STRAY_ROWS = 10  # at most, at each end
_QUANTILES = np.array([0.001, 0.05, 0.5, 0.95, 0.999])


@dataclass(frozen=True, kw_only=True)
class OrderedInput(Input):
    low: float | None = None
    high: float | None = None
    familiar: Range = ANY
    credible: Range = ANY
    plausible: Range = ANY

    @property
    def seen(self) -> Range | None:
        return None if self.low is None or self.high is None else (self.low, self.high)

    def doubt(self, coded: float, cell: object) -> Doubt:
        (low, high), (least, most), shown = self.seen or (0, 0), self.plausible, self._shown
        if not least <= coded <= most:
            where = f"the plausible range, {shown(least)} to {shown(most)}"
        elif low <= coded <= high:
            where = "all but a few stray values in training"
        else:
            where = f"the training range, {shown(low)} to {shown(high)}"
        is_far = not self.credible[0] <= coded <= self.credible[1]
        return Doubt("outside_training", f"{shown(coded)} is outside {where}.", is_far)

    @abstractmethod
    def _shown(self, coded: float) -> str: ...


class OrderedCoder(Coder):
    def _of_word(self, cell: str, code: str | None) -> float:
        if code is None:
            return INVALID
        readings = read_number(code)
        return math.nan if code in self._missing else readings.get(".", readings.get("", INVALID))


Ordered = TypeVar("Ordered", bound=OrderedInput)


def with_ranges(item: Ordered, column: Floats) -> Ordered:
    """The input with the ranges of these values, of which NaN and implausible ones are missing."""
    values = np.sort(column[~(np.isnan(column) | implausible(column, item.plausible))])
    item = replace(item, missing_share=1 - len(values) / max(len(column), 1))
    if not len(values):
        return replace(item, familiar=item.plausible, credible=item.plausible)
    low, high = float(values[0]), float(values[-1])
    # The range of the bulk, so that one age of 65,526 in training does not excuse one of 700.
    bottom, lower, median, upper, top = values[np.rint((len(values) - 1) * _QUANTILES).astype(int)]
    span = (top - bottom) or (high - low) or 2 * max(abs(low), 1.0)
    sane = values[(values >= bottom - 10 * span) & (values <= top + 10 * span)]
    if len(sane) > STRAY_ROWS:
        bottom, top = min(bottom, sane[STRAY_ROWS]), max(top, sane[-1 - STRAY_ROWS])
    least, most = item.plausible
    if low >= 0 and item.has_unit and len(values) >= 20:
        # A first negative value is a sentinel such as -1. And what never came near zero, such
        # as a pulse, is not far below the lowest seen.
        least = max(least, LOWEST_RATIO * bottom if bottom > top / 10 else 0.0)

    few = 10 / len(values)  # few rows show little of the range
    near, far = span * (NEAR + few), span * (FAR + few)
    credible = (
        float(max(least, bottom - far * _stretch(lower - bottom, median - lower))),
        float(min(most, top + far * _stretch(top - upper, upper - median))),
    )
    familiar = np.clip([min(sane[0], bottom - near), max(sane[-1], top + near)], *credible)
    return replace(item, low=low, high=high, familiar=tuple(familiar.tolist()), credible=credible)


def implausible(values: Floats, plausible: Range) -> Flags:
    return (values < plausible[0]) | (values > plausible[1])


def _stretch(tail: float, shoulder: float) -> float:
    """A long tail, as many lab results have, goes on far beyond what training saw of it."""
    return float(np.clip(tail / shoulder, 1, MOST_STRETCH)) if shoulder else MOST_STRETCH
