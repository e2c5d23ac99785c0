"""Readings as a model's columns. Training and every way of scoring come through here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.cells.dates import DAY
from core.cells.numerals import missing_numbers
from core.cells.text import name_key
from core.inputs.kinds.series import Series
from core.tables.table import Table
from core.timeline.history import (
    ALWAYS,
    GOOD,
    CodedReadings,
    History,
    Places,
    SeriesRules,
    States,
    in_parts,
)
from core.timeline.readings import NUMBER, Codes, Readings, Timelines
from core.timeline.stored import read_stored
from core.timeline.summaries import MILLISECONDS, Plan, Summarised, code_summaries, summarise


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
        self._takes_numbers = np.array([*(item.takes_numbers for item in series), True])
        self._by_date = np.array([*(item.by_date for item in series), False])
        self._rules = SeriesRules(
            np.array([item.centre for item in series], dtype=np.float64),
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
        times = readings.times
        if self._by_date.any():
            times = times.copy()
            dated = np.flatnonzero(self._by_date[series])
            times[dated[self.recipe.clock.at_midnight(times[dated])]] += DAY - 1
        coded = CodedReadings(
            readings.owners, series, times, *self._values(readings, places, series)
        )
        history = History.of(coded, self._rules, int(timelines.owners.max(initial=-1)) + 1)
        decisions = timelines.decisions.astype(np.float64)
        return Histories(self.series, history, timelines.owners, decisions, readings.cells)

    def summarise(self, histories: Histories, latest: Floats, further: Floats) -> Summarised:
        """Fills `latest`, (decisions, series), and `further`, (decisions, summaries)."""
        history, owners, decisions = histories.history, histories.owners, histories.decisions
        hours = (self.recipe.clock.hours_per_tick, self.recipe.reach)

        def of(rows: slice) -> Summarised:
            outputs = (latest[rows], further[rows])
            return summarise(history, owners[rows], decisions[rows], *hours, self.plan, *outputs)

        first, *others = parts = in_parts(of, len(decisions), len(history.times))
        if not others:
            return first
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return Summarised(*map(np.concatenate, fields))

    def _values(self, readings: Readings, places: Places, series: Places) -> tuple[Floats, States]:
        """A plain number stands for itself. Any other cell is read once for each series."""
        values, states = readings.numbers, np.zeros(len(readings), dtype=np.int8)
        is_plain = self._takes_numbers[places][readings.name_codes]
        if readings.cell_codes is not None:
            is_plain &= (readings.cell_codes == NUMBER) | ~np.isnan(values)
        others = np.flatnonzero(~is_plain)
        others = others[series[others] >= 0]
        if not len(others):
            return values, states
        codes = readings.cell_codes_of(others).astype(np.int64)
        numbers, which = np.unique(values[others[codes == NUMBER]], return_inverse=True)
        codes[codes == NUMBER] = len(readings.cells) + which
        cells = [*readings.cells, *numbers.tolist()]
        pairs, which = np.unique(codes * len(self.series) + series[others], return_inverse=True)
        found = np.empty((len(pairs), 2))
        for k, pair in enumerate(pairs.tolist()):
            code, place = divmod(pair, len(self.series))
            cell = "" if cells[code] != cells[code] else cells[code]
            value, state = self.series[place].read(self._coders[place], cell)
            found[k] = value if state == GOOD else code, state
        values = values.copy()
        values[others], states[others] = found[which].T
        return values, states


def _padded(lists: Sequence[Sequence[float]]) -> Floats:
    padded = np.full((len(lists), max(map(len, lists))), math.nan)
    for row, numbers in zip(padded, lists, strict=True):
        row[: len(numbers)] = numbers
    return padded
