"""Coded readings in one fixed order, so that the order they came in changes nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.arrays import Flags, Floats, Ints
from core.compiled import compiled
from core.parallel import parallel_map
from core.timeline.readings import Codes

Places = NDArray[np.int16]  # among a model's series
States = NDArray[np.int8]
Result = TypeVar("Result")

# What a reading is. Only a good one counts towards features.
GOOD = 0
CODE = 1  # a number such as 999, which may mean not measured
WORD = 2  # one that many training patients had in place of a number
IMPLAUSIBLE = 3  # outside the declared range
UNREADABLE = 4
UNTIMED = 5
NO_READING = 6
ALWAYS = -np.inf  # the time of a reading that has none

UNUSED = np.iinfo(np.int16).max  # the series of the room that an owner's dropped readings leave
MOST_MOVES = 48  # for each reading, after which an insertion sort gives way to a merge sort
THREAD_READINGS = 200_000  # fewer are not worth a thread


class SeriesRules(NamedTuple):
    """One entry a series. Lists of numbers are padded with NaN."""

    centres: Floats  # of readings with the same time, the one farthest from this comes last
    timeless: Flags
    plausible: Floats  # (series, 2)
    missing: Floats  # (series, codes) that are no reading
    doubtful: Floats  # (series, codes) that may be none


class CodedReadings(NamedTuple):
    """One entry a reading, in any order. One whose owner or series is negative is dropped."""

    owners: Codes
    series: Places
    times: Floats
    values: Floats  # NaN where it is no reading
    states: States


@dataclass(frozen=True)
class History:
    """By owner, then series, then time. Exact repeats are dropped."""

    starts: Ints  # (owners + 1,)
    series: Places
    times: Floats
    values: Floats  # of a word or an unreadable cell, its code among the readings' cells
    states: States

    @classmethod
    def of(cls, readings: CodedReadings, rules: SeriesRules, owners: int) -> "History":
        # Polars lends its arrays read-only. Making all so saves compiling a second time.
        given = CodedReadings(*map(_read_only, readings))
        starts, by_owner = _by_owner(given.owners, given.series, owners)
        ordered: list[Any] = [np.empty(len(by_owner), array.dtype) for array in given[1:]]
        in_parts(
            lambda part: _order(
                given, rules, starts[part.start : part.stop + 1], by_owner, *ordered
            ),
            owners,
            len(by_owner),
        )
        return cls(starts, *ordered)

    def span(self, owner: int, series: int) -> slice:
        start, end = self.starts[owner : owner + 2]
        first, last = start + self.series[start:end].searchsorted([series, series + 1])
        return slice(first, last)


def in_parts(work: Callable[[slice], Result], count: int, readings: int) -> list[Result]:
    """`work` on consecutive parts of so many items: on threads, if their readings are many."""
    if readings < 2 * THREAD_READINGS:
        return [work(slice(0, count))]
    ends = np.linspace(0, count, min(32, readings // THREAD_READINGS) + 1).astype(int).tolist()
    return parallel_map(work, [slice(start, end) for start, end in pairwise(ends)])


def _read_only(array: Any) -> Any:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@compiled()
def _by_owner(owners: Codes, series: Places, count: int) -> tuple[Ints, NDArray[np.uint32]]:
    """Where each owner's readings start, and their places."""
    starts = np.zeros(count + 2, np.int64)
    for i in range(len(owners)):
        if owners[i] >= 0 and series[i] >= 0:
            starts[owners[i] + 2] += 1
    for owner in range(count):
        starts[owner + 2] += starts[owner + 1]
    places = np.empty(starts[-1], np.uint32)
    for i in range(len(owners)):
        if owners[i] >= 0 and series[i] >= 0:
            places[starts[owners[i] + 1]] = i
            starts[owners[i] + 1] += 1
    return starts[:-1], places


@compiled()
def _order(
    given: CodedReadings,
    rules: SeriesRules,
    starts: Ints,
    by_owner: NDArray[np.uint32],
    series: Places,
    times: Floats,
    values: Floats,
    states: States,
) -> None:
    """Fills the last four, for the owners whose `starts` are given."""
    count = len(rules.centres)
    ends = np.empty(count + 1, np.int64)
    for owner in range(len(starts) - 1):
        own = by_owner[starts[owner] : starts[owner + 1]]
        ends[:] = 0
        ends[0] = starts[owner]
        for i in own:
            ends[given.series[i] + 1] += 1
        for s in range(count):
            ends[s + 1] += ends[s]
        for i in own:
            k = ends[given.series[i]]
            times[k], values[k], states[k] = given.times[i], given.values[i], given.states[i]
            ends[given.series[i]] += 1
        first = kept = starts[owner]
        for s in range(count):
            run, in_order = kept, True
            for k in range(first, ends[s]):
                time, value, state = times[k], values[k], states[k]
                if state == GOOD:
                    state = _state(value, s, rules)
                if state != NO_READING:
                    if rules.timeless[s] or time != time:
                        time, state = ALWAYS, state if rules.timeless[s] else UNTIMED
                    in_order &= kept == run or time > times[kept - 1]
                    series[kept], times[kept], values[kept], states[kept] = s, time, value, state
                    kept += 1
            if not in_order:
                kept = run + _sort(
                    times[run:kept], values[run:kept], states[run:kept], rules.centres[s]
                )
            first = ends[s]
        series[kept : starts[owner + 1]] = UNUSED


@compiled(inline="always")
def _state(value: float, s: int, rules: SeriesRules) -> int:
    state = GOOD if rules.plausible[s, 0] <= value <= rules.plausible[s, 1] else IMPLAUSIBLE
    for k in range(rules.doubtful.shape[1]):
        if value == rules.doubtful[s, k]:
            state = CODE
    for k in range(rules.missing.shape[1]):
        if value == rules.missing[s, k]:
            state = NO_READING
    return state if value == value else NO_READING


@compiled()
def _sort(times: Floats, values: Floats, states: States, centre: float) -> int:
    """Sorts one series' readings in place, and says how many are left without the repeats."""
    moves = 0
    for k in range(1, len(times)):  # An insertion sort, as readings mostly come in order.
        time, value, state, j = times[k], values[k], states[k], k
        while j and (time, state, abs(value - centre), value) < (
            times[j - 1],
            states[j - 1],
            abs(values[j - 1] - centre),
            values[j - 1],
        ):
            times[j], values[j], states[j] = times[j - 1], values[j - 1], states[j - 1]
            j -= 1
        times[j], values[j], states[j] = time, value, state
        moves += k - j
        if moves > MOST_MOVES * len(times):
            _merge_sort(times, values, states, centre)
            break
    kept = 1
    for k in range(1, len(times)):
        if (times[k], values[k], states[k]) != (
            times[kept - 1],
            values[kept - 1],
            states[kept - 1],
        ):
            times[kept], values[kept], states[kept] = times[k], values[k], states[k]
            kept += 1
    return kept


@compiled()
def _merge_sort(times: Floats, values: Floats, states: States, centre: float) -> None:
    keys = np.empty(len(times))
    for rank in range(4):  # from the least significant key
        for k in range(len(keys)):
            keys[k] = (values[k], abs(values[k] - centre), float(states[k]), times[k])[rank]
        order = np.argsort(keys, kind="mergesort")
        old_times, old_values, old_states = times.copy(), values.copy(), states.copy()
        for k, i in enumerate(order):
            times[k], values[k], states[k] = old_times[i], old_values[i], old_states[i]
