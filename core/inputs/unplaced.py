"""Readings that may have been known at a decision, but could be given no place in its history."""

import numpy as np
import polars as pl

from core.arrays import Floats, Ints
from core.cells.dates import DAY
from core.cells.text import name_key
from core.inputs.batch import Cases, CaseWarning
from core.inputs.histories import Histories
from core.timeline.history import GOOD
from core.timeline.readings import Timelines
from core.timeline.records import FIELD

SAME_DAY = (
    "A reading of {name} has the decision's date but no time, so it is left out, though it may"
    " have been known."
)
NAMELESS = "A reading has a value but no name, so it is left out."


def note_same_day(cases: Cases, histories: Histories) -> None:
    """Only for names that had times in training. Of the others, it lacked that day's too."""
    history, series = histories.history, histories.series
    clock = series[0].recipe.clock
    if clock.unit:
        return
    good = ((history.states == GOOD) & (history.series < len(series))).nonzero()[0]
    dated = good[clock.at_days_end(history.times[good])]
    dated = dated[[not series[place].by_date for place in history.series[dated].tolist()]]
    if not len(dated):
        return
    owners, ends = history.starts.searchsorted(dated, side="right") - 1, history.times[dated]
    rows, which = _decided_within(histories, owners, ends + 2 - DAY, ends - 1)
    first = cases.doubted.shape[1] - len(series)
    for row, place in sorted({*zip(rows, history.series[dated[which]].tolist(), strict=True)}):
        name = series[place].name
        cases.doubted[row, first + place] = True
        cases.warn(row, CaseWarning("same_day_reading", name, SAME_DAY.format(name=name)))


def note_nameless(cases: Cases, histories: Histories, timelines: Timelines) -> None:
    """As where an export names a test on its first row alone. Any series may lack that reading."""
    readings, series = timelines.readings, histories.series
    blank = [code for code, name in enumerate(readings.names) if not name_key(name)]
    if not blank:
        return
    places = np.isin(readings.name_codes, blank).nonzero()[0]
    filled = np.array([*map(bool, readings.cells), False])[readings.cell_codes_of(places)]
    places = places[(filled | ~np.isnan(readings.numbers[places])) & (readings.owners[places] >= 0)]
    places = places[~np.isnan(readings.times[places])]
    if not len(places):
        return
    times = readings.times[places]
    window = max(item.window for item in series) / series[0].recipe.clock.hours_per_tick
    rows, _ = _decided_within(histories, readings.owners[places], times, times + window)
    for row in sorted(set(rows)):
        cases.doubted[row, -len(series) :] = True
        cases.warn(row, CaseWarning("invalid_value", FIELD, NAMELESS))


def _decided_within(
    histories: Histories, owners: np.ndarray, starts: Floats, ends: Floats
) -> tuple[list[int], Ints]:
    """Each pair of a decision and a period of its owner that holds it, as their two places."""
    periods = pl.DataFrame({"owner": owners.astype(np.int32), "start": starts, "end": ends})
    decisions = pl.DataFrame({"owner": histories.owners, "at": histories.decisions})
    pairs = decisions.with_row_index("row").join(periods.with_row_index("period"), on="owner")
    pairs = pairs.filter(pl.col("at").is_between("start", "end"))
    return pairs["row"].to_list(), pairs["period"].to_numpy().astype(np.int64)
