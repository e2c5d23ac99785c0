"""The values that too few training rows vouch for, so that a case with one is never called low.

A model smooths over a thin tail: it can take a pulse of 0 for better still than one of 55. A value
is judged by the rows that are at least as extreme. The riskier they were, the more it takes.
It smooths over rare blanks too, though a pressure may be blank because none could be measured.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import bdtr, bdtrc

from core.arrays import Coded, Flags, Floats, Ints
from core.formats.state import storable
from core.privacy import FEWEST_ROWS

# The share of the rows that makes a tail thick: if it is not shown to differ from the cohort, if
# it is shown to be riskier, and if to have twice the odds. Many inputs have many tails, so each
# line is tried in turn until its cost can be borne.
THICK_SHARES = np.array(
    [
        (0.01, 0.025, 0.05),
        (0.005, 0.025, 0.05),
        (0.002, 0.025, 0.05),
        (0.0, 0.01, 0.05),
        (0.0, 0.0, 0.025),
        (0.0, 0.0, 0.0),
    ]
)
MOST_COST = 0.15  # of the half of the rows that score lowest
FEWEST_IN_TAIL = 3
ERROR = 0.05
SHOULDER = 0.05  # of the rows: where these are riskier, so is the tail beyond them


@storable("tails")
@dataclass(frozen=True)
class Tails:
    floors: Floats  # for each input, the lowest value that may be low
    ceilings: Floats
    rare: tuple[Flags, ...]  # for each input, of each of its categories
    risky_gaps: Flags  # the inputs that few rows lacked, and those were riskier than the cohort
    rare_gaps: Flags  # the inputs that hardly any row lacked

    @classmethod
    def fit(cls, inputs: Coded, outcome: Flags, scores: Floats, values: Floats) -> "Tails":
        """`scores` are those of the rows `values`, on which the cost is measured."""
        columns = list(zip(inputs.values.T, inputs.levels, strict=True))
        limits = np.array([_limits(column, outcome, levels) for column, levels in columns])
        rare = tuple(_rare(column, levels) for column, levels in columns)
        safest = values[scores <= np.median(scores)]
        for floors, ceilings in limits.transpose(2, 1, 0):
            if ((safest < floors) | (safest > ceilings)).any(axis=1).mean() <= MOST_COST:
                break
        blank = np.isnan(inputs.values)
        rows, events = blank.sum(axis=0), blank[outcome].sum(axis=0)
        few = (rows >= FEWEST_IN_TAIL) & (rows <= THICK_SHARES.max() * len(outcome))
        risky = few & (_danger(rows, events, outcome.mean()) > 0)
        return cls(floors, ceilings, rare, risky, rows < FEWEST_ROWS)

    @cached_property
    def _with_rare(self) -> list[int]:
        return [index for index, rare in enumerate(self.rare) if rare.any()]

    def holding(self, values: Floats) -> Flags:
        """(cases, inputs): which values are in a thin tail, or of a rare category."""
        thin = (values < self.floors) | (values > self.ceilings)
        for index in self._with_rare:
            known = values[:, index] >= 0
            thin[known, index] = self.rare[index][values[known, index].astype(np.int64)]
        return np.asarray(thin)

    def lacking(self, values: Floats) -> Flags:
        """(cases, inputs): each risky gap, and rare gaps where a case has more than one."""
        blank = np.isnan(values)
        rare = blank & self.rare_gaps
        return np.asarray((blank & self.risky_gaps) | (rare & (rare.sum(axis=1) > 1)[:, None]))


def _limits(column: Floats, outcome: Flags, levels: int) -> Floats:
    """(floor and ceiling, lines of shares)"""
    measured = ~np.isnan(column)
    if levels or not measured.any():  # Nobody vouches for any value of what was never measured.
        return np.outer([-np.inf if levels else np.inf, np.inf], np.ones(len(THICK_SHARES)))
    values, place, rows = np.unique(column[measured], return_inverse=True, return_counts=True)
    events, rate = np.bincount(place[outcome[measured]], minlength=len(rows)), outcome.mean()
    floors = _floors(values, rows, events, rate)
    return np.array([floors, -_floors(-values[::-1], rows[::-1], events[::-1], rate)])


def _floors(values: Floats, rows: Ints, events: Ints, rate: float) -> Floats:
    """For each line of shares, the lowest of some ascending values with none thin above it."""
    rows, events = rows.cumsum(), events.cumsum()
    shares = np.array([SHOULDER, 0.5, 1 - SHOULDER])
    shoulder, middle, far_side = rows.searchsorted(rows[-1] * shares)
    vouching = rows.copy()
    if values[middle] - values[0] > 2 * (values[far_side] - values[middle]):
        vouching[1:] -= rows[0]  # A heap of zeros does not vouch for the values just above it.
    tail = np.flatnonzero(vouching[:middle] < max(THICK_SHARES.max() * rows[-1], FEWEST_IN_TAIL))
    safer = (bdtr(events[tail], rows[tail], rate) < ERROR) & (rows[tail] >= FEWEST_ROWS)
    danger = _danger(rows[tail], events[tail], rate)
    danger = np.maximum(danger, _danger(rows[[shoulder]], events[[shoulder]], rate))
    thin = ~safer & (vouching[tail] < (THICK_SHARES[:, danger] * rows[-1]).clip(FEWEST_IN_TAIL))
    return np.asarray(values[np.where(thin, tail + 1, 0).max(axis=1, initial=0)])


def _danger(rows: Ints, events: Ints, rate: float) -> Ints:
    """For each set of rows, its column of `THICK_SHARES`."""
    twice_the_odds = 2 * rate / (1 + rate)
    shown = [bdtrc(events - 1, rows, p) < ERROR for p in (rate, twice_the_odds)]
    return np.asarray(np.sum(shown, axis=0))


def _rare(column: Floats, levels: int) -> Flags:
    """Methods learn nothing from a category of a few rows, so it is as good as unseen."""
    codes = column[column >= 0] if levels else column[:0]
    return np.bincount(codes.astype(np.int64), minlength=levels) < FEWEST_ROWS
