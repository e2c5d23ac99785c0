"""Thin tails: values with too few training rows behind them for a case to be called low.

A model smooths over a thin tail: it can score a pulse of 0 as safer than one of 55. A value is
judged by the training rows that are at least as extreme, and the riskier those were, the more of
them are needed. Rare missing values are treated alike, since a blood pressure may be blank because
none could be measured.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import bdtr, bdtrc

from core.arrays import Coded, Flags, Floats, Ints
from core.formats.state import storable
from core.privacy import FEWEST_ROWS
from core.targets.target import Target

# The share of the rows that a tail needs so as not to be thin. The columns are for a tail that is
# not shown to be riskier than the cohort, one that is, and one shown to have twice its odds. With
# many inputs a strict line flags too many cases, so the first line within `MOST_COST` is used.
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
MOST_COST = 0.15  # the share of the lower-scoring half of the rows that may be in a thin tail
FEWEST_IN_TAIL = 3
ERROR = 0.05
SHOULDER = 0.05  # A tail is taken to be at least as risky as this outer share of the rows.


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
        risky = few & (_risk_class(rows, events, outcome.mean()) > 0)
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


@storable("window_tails")
@dataclass(frozen=True)
class WindowTails:
    """For each input, the limits on any reading in its window, and not only on the latest.

    A model can make little of a collapse between two ordinary readings. These limits are wider
    than the latest's, since they come from training's lowest and highest readings.
    """

    floors: Floats
    ceilings: Floats

    @classmethod
    def fit(
        cls, inputs: Coded, measured: list[int], outcome: Flags, safest: Floats
    ) -> "WindowTails":
        """`measured` are the series of numbers. The cost is measured on the rows `safest`."""
        count = len(inputs.lead.levels)
        places = {summary: count + k for k, summary in enumerate(inputs.further)}
        # A name that is seldom repeated has no extremes but its latest reading.
        lows, highs = ([places.get((k, end), k) for k in measured] for end in ("lowest", "highest"))
        limits = np.array(
            [
                [_limits(inputs.values[:, column], outcome, 0)[side] for column in columns]
                for side, columns in enumerate((lows, highs))
            ]
        )
        floors, ceilings = np.full(count, -np.inf), np.full(count, np.inf)
        for floors[measured], ceilings[measured] in limits.transpose(2, 0, 1):
            thin = (safest[:, lows] < floors[measured]) | (safest[:, highs] > ceilings[measured])
            if thin.any(axis=1).mean() <= MOST_COST:
                break
        return cls(floors, ceilings)

    def holding(self, inputs: Ints, values: Floats) -> Flags:
        """Which of some readings are in a thin tail."""
        return np.asarray((values < self.floors[inputs]) | (values > self.ceilings[inputs]))


def with_unfollowed(tails: Tails, inputs: Coded, target: Target) -> Tails:
    """A category is also rare if its rows were mostly lost, and few reached the horizon."""
    rare = []
    for column, levels, own in zip(inputs.values.T, inputs.levels, tails.rare, strict=True):
        lost, known = (_counts(column[rows], levels) for rows in (~target.known, target.known))
        unreached = _rare(column[target.times >= target.horizon], levels)
        rare.append(own | (unreached & (lost > known)))
    return replace(tails, rare=tuple(rare))


def _limits(column: Floats, outcome: Flags, levels: int) -> Floats:
    """(2, lines of `THICK_SHARES`): one input's floor and ceiling under each line."""
    measured = ~np.isnan(column)
    if levels or not measured.any():  # If it was never measured, every value is thin.
        return np.outer([-np.inf if levels else np.inf, np.inf], np.ones(len(THICK_SHARES)))
    values, place, rows = np.unique(column[measured], return_inverse=True, return_counts=True)
    events, rate = np.bincount(place[outcome[measured]], minlength=len(rows)), outcome.mean()
    floors = _floors(values, rows, events, rate)
    return np.array([floors, -_floors(-values[::-1], rows[::-1], events[::-1], rate)])


def _floors(values: Floats, rows: Ints, events: Ints, rate: float) -> Floats:
    """For each line of `THICK_SHARES`, the lowest value from which upward none is thin."""
    rows, events = rows.cumsum(), events.cumsum()
    shares = np.array([SHOULDER, 0.5, 1 - SHOULDER])
    shoulder, middle, far_side = rows.searchsorted(rows[-1] * shares)
    support = rows.copy()
    if values[middle] - values[0] > 2 * (values[far_side] - values[middle]):
        support[1:] -= rows[0]  # A spike at the lowest value does not support those just above.
    tail = np.flatnonzero(support[:middle] < max(THICK_SHARES.max() * rows[-1], FEWEST_IN_TAIL))
    safer = (bdtr(events[tail], rows[tail], rate) < ERROR) & (rows[tail] >= FEWEST_ROWS)
    risk_class = _risk_class(rows[tail], events[tail], rate)
    risk_class = np.maximum(risk_class, _risk_class(rows[[shoulder]], events[[shoulder]], rate))
    thin = ~safer & (support[tail] < (THICK_SHARES[:, risk_class] * rows[-1]).clip(FEWEST_IN_TAIL))
    return np.asarray(values[np.where(thin, tail + 1, 0).max(axis=1, initial=0)])


def _risk_class(rows: Ints, events: Ints, rate: float) -> Ints:
    """For each set of rows, its column of `THICK_SHARES`."""
    twice_the_odds = 2 * rate / (1 + rate)
    shown = [bdtrc(events - 1, rows, p) < ERROR for p in (rate, twice_the_odds)]
    return np.asarray(np.sum(shown, axis=0))


def _rare(column: Floats, levels: int) -> Flags:
    """Which categories have too few rows to learn from, and so are treated like unseen ones."""
    return _counts(column, levels) < FEWEST_ROWS


def _counts(column: Floats, levels: int) -> Ints:
    codes = column[column >= 0] if levels else column[:0]
    return np.bincount(codes.astype(np.int64), minlength=levels)
