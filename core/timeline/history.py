"""Coded readings in one fixed order, so that the order they came in changes nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Ints
from core.compiled import compiled
from core.timeline.readings import Codes

States = NDArray[np.int8]

# What a reading is. Only a good one counts towards features.
GOOD = 0
CODE = 1  # a number such as 999, which may mean not measured
WORD = 2  # one that many training patients had in place of a number
IMPLAUSIBLE = 3  # outside the declared range
UNREADABLE = 4
UNTIMED = 5
ALWAYS = -np.inf  # the time of a reading that has none

SHORT_RUN = 48  # up to which an insertion sort is quickest, whatever the order


@dataclass(frozen=True)
class History:
    """By owner, then series, then time. Exact repeats are dropped."""

    starts: Ints  # (owners + 1,)
    series: NDArray[np.int16]
    times: Floats
    values: Floats  # of a word or an unreadable cell, its code among the readings' cells
    states: States

    @classmethod
    def of(
        cls,
        owners: Codes,
        series: NDArray[np.int16],
        times: Floats,
        values: Floats,
        states: States,
        centres: Floats,
        count: int,
    ) -> "History":
        """Of readings with the same time, the one farthest from its series' centre comes last.

        Those whose owner or series is negative are left out.
        """
        return cls(*_ordered(owners, series, times, values, states, centres, count))

    def span(self, owner: int, series: int) -> slice:
        start, end = self.starts[owner : owner + 2]
        first, last = start + self.series[start:end].searchsorted([series, series + 1])
        return slice(first, last)


@compiled()
def _ordered(
    owners: Codes,
    series: NDArray[np.int16],
    times: Floats,
    values: Floats,
    states: States,
    centres: Floats,
    count: int,
) -> tuple[Ints, NDArray[np.int16], Floats, Floats, States]:
    starts = np.zeros(count + 2, np.int64)
    for i in range(len(owners)):
        if owners[i] >= 0 and series[i] >= 0:
            starts[owners[i] + 2] += 1
    longest = starts.max()
    starts = starts.cumsum()
    by_owner = np.empty(starts[-1], np.uint32)
    for i in range(len(owners)):
        if owners[i] >= 0 and series[i] >= 0:
            by_owner[starts[owners[i] + 1]] = i
            starts[owners[i] + 1] += 1

    size = len(by_owner)
    new_series, new_states = np.empty(size, np.int16), np.empty(size, np.int8)
    new_times, new_values = np.empty(size), np.empty(size)
    new_starts, kept = np.zeros(count + 1, np.int64), 0
    ends, order = np.empty(len(centres) + 1, np.int64), np.empty(longest, np.uint32)
    for owner in range(count):
        own = by_owner[starts[owner] : starts[owner + 1]]
        ends[:] = 0
        for i in own:
            ends[series[i] + 1] += 1
        for s in range(len(centres)):
            ends[s + 1] += ends[s]
        for i in own:
            order[ends[series[i]]] = i
            ends[series[i]] += 1
        first = 0
        for s in range(len(centres)):
            if ends[s] - first > 1:
                _sort_run(order[first : ends[s]], times, values, states, centres[s])
            for k in range(first, ends[s]):
                i, last = order[k], kept - 1
                is_repeat = k > first and times[i] == new_times[last]
                if not (
                    is_repeat and values[i] == new_values[last] and states[i] == new_states[last]
                ):
                    new_series[kept], new_states[kept] = s, states[i]
                    new_times[kept], new_values[kept] = times[i], values[i]
                    kept += 1
            first = ends[s]
        new_starts[owner + 1] = kept
    return new_starts, new_series[:kept], new_times[:kept], new_values[:kept], new_states[:kept]


@compiled(inline="always")
def _sort_run(
    run: NDArray[np.uint32], times: Floats, values: Floats, states: States, centre: float
) -> None:
    """An insertion sort, as readings mostly come in order. A long run gives way to a merge sort."""
    moves = 0
    for k in range(1, len(run)):
        i, j = run[k], k
        while j and times[i] <= times[run[j - 1]]:
            other = run[j - 1]
            mine = (times[i], states[i], abs(values[i] - centre), values[i])
            if mine >= (times[other], states[other], abs(values[other] - centre), values[other]):
                break
            run[j] = other
            j -= 1
        run[j] = i
        moves += k - j
        if moves > SHORT_RUN * len(run):
            _merge_sort(run, times, values, states, centre)
            return


@compiled()
def _merge_sort(
    run: NDArray[np.uint32], times: Floats, values: Floats, states: States, centre: float
) -> None:
    keys = np.empty(len(run))
    for rank in range(4):  # from the least significant key
        for k, i in enumerate(run):
            keys[k] = (values[i], abs(values[i] - centre), float(states[i]), times[i])[rank]
        run[:] = run[np.argsort(keys, kind="mergesort")]
