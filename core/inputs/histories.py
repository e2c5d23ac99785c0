"""Readings as a model's columns. Training and every way of scoring come through here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats
from core.cells.dates import DAY
from core.cells.numerals import missing_numbers
from core.cells.text import name_key
from core.compiled import compiled
from core.inputs.kinds.series import Series
from core.tables.table import Table
from core.timeline.history import ALWAYS, CODE, GOOD, IMPLAUSIBLE, UNTIMED, History, States
from core.timeline.readings import NUMBER, Codes, Readings, Timelines
from core.timeline.stored import read_stored
from core.timeline.summaries import MILLISECONDS, Plan, Summarised, code_summaries, summarise

Places = NDArray[np.int16]


@dataclass(frozen=True)
class Histories:
    """Some decisions, with the coded readings behind them."""

    series: Sequence[Series]
    history: History
    owners: Codes
    decisions: Floats
    cells: Sequence[str]

    def known(self, row: int, place: int) -> tuple[Floats, Floats, States]:
        """The ages, values and states of one series' readings in its window, oldest first."""
        item, history = self.series[place], self.history
        span = history.span(int(self.owners[row]), place)
        times, at = history.times[span], self.decisions[row]
        tick = item.recipe.clock.hours_per_tick * MILLISECONDS
        ages = np.where(times == ALWAYS, 0, np.rint((at - times) * tick) / MILLISECONDS)
        kept = (times <= at) & (ages <= item.window)
        return ages[kept], history.values[span][kept], history.states[span][kept]


class SeriesCoder:
    def __init__(self, series: Sequence[Series]) -> None:
        self.series, self.recipe = tuple(series), series[0].recipe
        self._places = {name_key(item.name): place for place, item in enumerate(series)}
        self._exact = {item.name: place for place, item in enumerate(series)}
        self._coders = [item.coder() for item in series]
        self._takes_numbers = np.array([*(item.takes_numbers for item in series), False])
        self._by_date = np.array([*(item.by_date for item in series), False])
        self._centres = np.array([item.centre for item in series], dtype=np.float64)
        self._rules = (
            np.array([item.timeless for item in series]),
            np.array([item.plausible for item in series], dtype=np.float64),
            _padded([missing_numbers(item.spelling.missing) for item in series]),
            _padded([item.doubtful_codes for item in series]),
        )
        self.familiar = np.array([item.familiar for item in series], dtype=np.float64)
        bounds = np.array([item.usual_bounds for item in series], dtype=np.float64)
        hours = [(item.window, item.half_life, item.stale_after) for item in series]
        windows, half_lives, stale_after = np.array(hours, dtype=np.float64).T.copy()
        self.plan = Plan(
            windows,
            half_lives,
            stale_after,
            bounds[:, 0].copy(),
            bounds[:, 1].copy(),
            np.array([item.always_known for item in series]),
            np.cumsum([0, *(len(item.summaries) for item in series)]),
            *code_summaries([name for item in series for name in item.summaries]),
        )

    def place(self, name: str) -> int:
        """Of the series that a reading's name means, or -1."""
        return self._exact[name] if name in self._exact else self._places.get(name_key(name), -1)

    def stored(self, table: Table) -> Timelines:
        return read_stored(table, self.recipe, self._exact).timelines

    def code(self, timelines: Timelines) -> Histories:
        readings = timelines.readings
        places = np.array([*map(self.place, readings.names), -1], dtype=np.int16)
        series = places[readings.name_codes]
        times = readings.times.astype(np.float64)
        if self._by_date.any():
            dated = np.flatnonzero(self._by_date[series])
            times[dated[self.recipe.clock.at_midnight(times[dated])]] += DAY - 1
        values, states = self._values(readings, series)
        _judge(series, times, values, states, *self._rules)
        count = int(timelines.owners.max(initial=-1)) + 1
        owners = np.require(readings.owners, np.int32, ["C", "W"])
        history = History.of(owners, series, times, values, states, self._centres, count)
        decisions = timelines.decisions.astype(np.float64)
        return Histories(self.series, history, timelines.owners, decisions, readings.cells)

    def summarise(self, histories: Histories, latest: Floats, further: Floats) -> Summarised:
        return summarise(
            histories.history,
            histories.owners,
            histories.decisions,
            self.recipe.clock.hours_per_tick,
            self.recipe.reach,
            self.plan,
            latest,
            further,
        )

    def _values(self, readings: Readings, series: Places) -> tuple[Floats, States]:
        """A plain number stands for itself. Any other cell is read once for each series."""
        values = readings.numbers.astype(np.float64)
        states = np.zeros(len(values), dtype=np.int8)
        is_plain = self._takes_numbers[series]
        if readings.cell_codes is not None:
            is_plain &= (readings.cell_codes == NUMBER) | ~np.isnan(values)
        others = np.flatnonzero(~is_plain & (series >= 0))
        if not len(others):
            return values, states
        codes = readings.cell_codes_of(others).astype(np.int64)
        numbers, places = np.unique(values[others[codes == NUMBER]], return_inverse=True)
        codes[codes == NUMBER] = len(readings.cells) + places
        cells = [*readings.cells, *numbers.tolist()]
        pairs, places = np.unique(codes * len(self.series) + series[others], return_inverse=True)
        found = np.empty((len(pairs), 2))
        for k, pair in enumerate(pairs.tolist()):
            code, place = divmod(pair, len(self.series))
            cell = "" if cells[code] != cells[code] else cells[code]
            value, state = self.series[place].read(self._coders[place], cell)
            found[k] = value if state == GOOD else code, state
        values[others], states[others] = found[places].T
        return values, states


def _padded(lists: Sequence[Sequence[float]]) -> Floats:
    padded = np.full((len(lists), max(map(len, lists))), math.nan)
    for row, numbers in zip(padded, lists, strict=True):
        row[: len(numbers)] = numbers
    return padded


@compiled()
def _judge(
    series: Places,
    times: Floats,
    values: Floats,
    states: States,
    timeless: NDArray[np.bool_],
    plausible: Floats,
    missing: Floats,
    doubtful: Floats,
) -> None:
    """Drops what is no reading, by making its series -1, and marks what is not a good one."""
    for i in range(len(series)):
        s, value = series[i], values[i]
        if s < 0:
            continue
        if states[i] == GOOD:
            if not plausible[s, 0] <= value <= plausible[s, 1]:
                states[i] = IMPLAUSIBLE
            for k in range(doubtful.shape[1]):
                if value == doubtful[s, k]:
                    states[i] = CODE
            for k in range(missing.shape[1]):
                if value == missing[s, k]:
                    series[i] = -1
            if value != value:
                series[i] = -1
        if timeless[s]:
            times[i] = ALWAYS
        elif times[i] != times[i]:
            times[i], states[i] = ALWAYS, UNTIMED
