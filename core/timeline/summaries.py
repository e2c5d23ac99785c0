"""What each series of readings says at a decision, and what it goes on to say afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.arrays import Flags, Floats, Ints
from core.compiled import compiled
from core.timeline.history import ALWAYS, GOOD, IMPLAUSIBLE, UNTIMED, History
from core.timeline.readings import Codes

# Models store these names. `had:3` is whether the category with the code 3 was among the readings.
SUMMARIES = ("lowest", "highest", "mean", "recent", "change", "spread", "count", "age", "had")
LOWEST, HIGHEST, MEAN, RECENT, CHANGE, SPREAD, COUNT, AGE, HAD = range(len(SUMMARIES))
OF_FREQUENCY = ("count", "age")  # which tell how often something was measured, not what was found

# What is amiss with a series at a decision, as bits.
STALE = 1  # its latest reading is too old to stand for the present
DOUBTED = 2  # one of its readings was left out, or is unlike training's
FAULTY = 4  # the one that was left out may be its latest

MILLISECONDS = 3_600_000  # in an hour; ages are whole ones, so that any unit gives the same bits
FUTURE_WINDOWS = 8.0  # how far beyond the decision the extra tasks look


class Plan(NamedTuple):
    """One entry a series, in hours or in its own unit, and then one a summary."""

    windows: Floats
    half_lives: Floats  # of a reading's weight in `recent`
    stale_after: Floats
    familiar: Floats  # (series, 2)
    credible: Floats  # (series, 2), to which a reading is clipped in any summary
    are_events: Flags
    firsts: Ints  # (series + 1,): where its summaries start
    summaries: Ints
    arguments: Floats


def code_summaries(names: Sequence[str]) -> tuple[Ints, Floats]:
    parts = [name.partition(":") for name in names]
    kinds = np.array([SUMMARIES.index(kind) for kind, _, _ in parts], dtype=np.int64)
    return kinds, np.array([float(argument or 0) for _, _, argument in parts])


def of_latest_alone(summary: str, latest: Floats, own: Floats) -> Floats:
    """What a summary that is now `own` would be, were the latest reading the only one."""
    kind, _, argument = summary.partition(":")
    match kind:
        case "age":
            return own
        case "count":
            return np.minimum(own, 1)
        case "had":
            return np.asarray(latest == float(argument), dtype=np.float64)
        case "change" | "spread":
            return own * 0
    return np.where(np.isnan(latest), own, latest)


@dataclass(frozen=True)
class Summarised:
    amiss: NDArray[np.uint8]  # (decisions, series)
    # The hours for which each record had run, by its measurements within reach; NaN if it has none.
    lengths: Floats
    spans: Ints  # (decisions, series, 2): where in the history each window starts and ends


def summarise(
    history: History,
    owners: Codes,
    decisions: Floats,
    hours_per_tick: float,
    reach: float,
    plan: Plan,
    latest: Floats,
    further: Floats,
) -> Summarised:
    """Fills `latest`, (decisions, series), and `further`, (decisions, summaries)."""
    amiss, lengths = np.zeros(latest.shape, dtype=np.uint8), np.empty(len(decisions))
    arrays = (history.starts, history.series, history.times, history.values, history.states)
    tick = hours_per_tick * MILLISECONDS
    spans = np.empty((*latest.shape, 2), dtype=np.int64)
    _summarise(arrays, owners, decisions, tick, reach, plan, latest, further, amiss, lengths, spans)
    return Summarised(amiss, lengths, spans)


def foresee(
    history: History, owners: Codes, decisions: Floats, hours_per_tick: float, plan: Plan
) -> tuple[Floats, Floats]:
    """(decisions, series): the mean and the last of the readings after each decision."""
    means, lasts = np.full((2, len(decisions), len(plan.windows)), np.nan)
    arrays = (history.starts, history.series, history.times, history.values, history.states)
    _foresee(arrays, owners, decisions, hours_per_tick, plan, means, lasts)
    return means, lasts


Arrays = tuple[Ints, NDArray[np.int16], Floats, Floats, NDArray[np.int8]]


@compiled(inline="always")
def age_in_hours(decision: float, time: float, tick: float) -> float:
    return 0.0 if time == ALWAYS else np.rint((decision - time) * tick) / MILLISECONDS


@compiled(inline="always")
def _run(series: NDArray[np.int16], first: int, end: int, own: int) -> int:
    """Where the readings of one series end."""
    return first + int(np.searchsorted(series[first:end], own, side="right"))


@compiled()
def _summarise(
    history: Arrays,
    owners: Codes,
    decisions: Floats,
    tick: float,
    reach: float,
    plan: Plan,
    latest: Floats,
    further: Floats,
    amiss: NDArray[np.uint8],
    lengths: Floats,
    spans: Ints,
) -> None:
    starts, series, times, values, states = history
    found = np.empty(HAD)
    for row in range(len(decisions)):
        at, end, length = decisions[row], starts[owners[row]], -1.0
        for s in range(len(plan.windows)):
            first, end = end, _run(series, end, starts[owners[row] + 1], s)
            known = first + np.searchsorted(times[first:end], at, side="right") * (at == at)
            found[:] = np.nan
            count, total, squares, weights, weighted = 0, 0.0, 0.0, 0.0, 0.0
            newest, earliest, lowest, highest = np.nan, np.nan, np.inf, -np.inf
            lead, flags, oldest = np.nan, 0, known
            if first < known and states[first] == UNTIMED:
                flags = DOUBTED | FAULTY
            for i in range(known - 1, first - 1, -1):  # back from the decision
                age = age_in_hours(at, times[i], tick)
                if age <= reach and states[i] == GOOD and not plan.are_events[s]:
                    length = max(length, age)
                if age > plan.windows[s]:
                    flags |= STALE * (count == 0 and not plan.are_events[s])
                    if age > reach:
                        break
                    continue
                oldest = i
                if states[i] != GOOD:
                    flags |= DOUBTED | FAULTY * (count == 0 and states[i] >= IMPLAUSIBLE)
                    continue
                value = min(max(values[i], plan.credible[s, 0]), plan.credible[s, 1])
                if count == 0:
                    lead, newest, found[AGE] = values[i], value, age
                elif not plan.familiar[s, 0] <= values[i] <= plan.familiar[s, 1]:
                    flags |= DOUBTED
                count += 1
                earliest, lowest, highest = value, min(lowest, value), max(highest, value)
                weight = np.exp2((found[AGE] - age) / plan.half_lives[s])
                total, squares = total + value - newest, squares + (value - newest) ** 2
                weights, weighted = weights + weight, weighted + weight * (value - newest)
            found[COUNT] = count
            if count:
                found[LOWEST], found[HIGHEST] = lowest, highest
                found[MEAN], found[RECENT] = newest + total / count, newest + weighted / weights
                found[CHANGE] = newest - earliest
                found[SPREAD] = np.sqrt(max(squares / count - (total / count) ** 2, 0.0))
            if plan.are_events[s]:
                lead = 1.0 if count else 0.0
            elif found[AGE] > plan.stale_after[s]:
                lead, flags = np.nan, flags | STALE
            latest[row, s], amiss[row, s] = lead, flags
            spans[row, s, 0], spans[row, s, 1] = oldest, known
            for j in range(plan.firsts[s], plan.firsts[s + 1]):
                if plan.summaries[j] == HAD:
                    further[row, j] = 0.0
                    for i in range(oldest, known):
                        if states[i] == GOOD and values[i] == plan.arguments[j]:
                            further[row, j] = 1.0
                else:
                    further[row, j] = found[plan.summaries[j]]
        lengths[row] = length if length >= 0 else np.nan


@compiled()
def _foresee(
    history: Arrays,
    owners: Codes,
    decisions: Floats,
    hours_per_tick: float,
    plan: Plan,
    means: Floats,
    lasts: Floats,
) -> None:
    starts, series, times, values, states = history
    for row in range(len(decisions)):
        at, end = decisions[row], starts[owners[row]]
        for s in range(len(plan.windows)):
            first, end = end, _run(series, end, starts[owners[row] + 1], s)
            horizon = at + FUTURE_WINDOWS * plan.windows[s] / hours_per_tick
            count, total = 0, 0.0
            for i in range(first + np.searchsorted(times[first:end], at, side="right"), end):
                if not times[i] <= horizon:
                    break
                if states[i] == GOOD:
                    value = min(max(values[i], plan.credible[s, 0]), plan.credible[s, 1])
                    count, total, lasts[row, s] = count + 1, total + value, value
            if count:
                means[row, s] = total / count
