"""How readings join a cohort, in figures and for one patient, so that a mistake can be seen."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from core.arrays import Floats
from core.cells.text import name_key, quote
from core.errors import InputError
from core.privacy import FEWEST_ROWS
from core.tables.table import Table
from core.timeline.checks import Extents, check_timelines
from core.timeline.keys import comparable_keys
from core.timeline.readings import NUMBER, Readings
from core.timeline.stored import StoredTimelines, read_stored

MOST_NAMES, MOST_SERIES, MOST_POINTS = 1000, 40, 200


@dataclass(frozen=True)
class JoinedName:
    name: str
    table: int
    before: int
    after: int


@dataclass(frozen=True)
class JoinedSeries:
    name: str
    hours: list[float]
    values: list[float | str | None]
    before: int
    after: int


@dataclass(frozen=True)
class JoinedPatient:
    row: int
    key: str | None
    decision: str | None
    series: list[JoinedSeries]
    names: int


@dataclass(frozen=True)
class Join:
    rows: int
    rows_with_readings: int
    readings: int
    unmatched_readings: int
    known_readings: int
    usual_hours_before: float | None
    usual_hours_after: float | None
    names: list[JoinedName]
    refusal: str | None
    cautions: list[str]
    patient: JoinedPatient


def preview_join(cohort: Table, row: int | None = None, key: str | None = None) -> Join:
    """Reads the tables as training does, and shows the patient at `row` or with `key`."""
    if not len(cohort):
        raise InputError("no_rows", "No row is left: `exclude` drops them all.")
    stored = read_stored(cohort)
    extents, at = Extents.of(stored), stored.timelines.decisions
    try:
        refusal, cautions = None, check_timelines(stored, extents)
    except InputError as error:
        refusal, cautions = error.detail, []
    joined, hours = ~np.isnan(extents.first + at), stored.clock.hours_per_tick
    keys = cohort.written(stored.sources[0].layout.key)
    if key is not None:
        row = _row_of(key, keys)
    elif row is None:
        row = int(joined.argmax())
    elif row >= len(cohort):
        raise InputError("no_such_row", f"There are only {len(cohort):,} rows.")

    def usual(ticks: Floats) -> float | None:
        return float(np.median(ticks[joined])) * hours if joined.any() else None

    series = _series(stored, row)
    decision = cohort.written(stored.decision)[row]
    return Join(
        rows=len(cohort),
        rows_with_readings=int(np.count_nonzero(~np.isnan(extents.first))),
        readings=len(stored.timelines.readings),
        unmatched_readings=stored.strangers,
        known_readings=_count_known(stored),
        usual_hours_before=usual(at - extents.first),
        usual_hours_after=usual(extents.last - at),
        names=_names(stored),
        refusal=refusal,
        cautions=cautions,
        patient=JoinedPatient(row, keys[row], decision, series[:MOST_SERIES], len(series)),
    )


def _row_of(key: str, keys: pl.Series) -> int:
    own, (wanted,) = comparable_keys(keys.fill_null("").to_list(), [key.strip()])
    if not wanted or wanted not in own:
        raise InputError("no_such_row", f"No row has {quote(key)} in {quote(keys.name)}.")
    return own.index(wanted)


def _count_known(stored: StoredTimelines) -> int:
    timelines, readings = stored.timelines, stored.timelines.readings
    latest = np.full(timelines.owners.max() + 2, np.nan)  # The last is for nobody's readings.
    np.fmax.at(latest, timelines.owners, timelines.decisions)
    return int(np.count_nonzero(readings.times <= latest[readings.owners]))


def _names(stored: StoredTimelines) -> list[JoinedName]:
    timelines, readings = stored.timelines, stored.timelines.readings
    tables = [table for table, names in enumerate(stored.names) for _ in names]
    firsts: dict[tuple[int, str], int] = {}  # Names match whatever their letter case.
    merged = [
        firsts.setdefault((table, name_key(name)), code)
        for code, (table, name) in enumerate(zip(tables, readings.names, strict=True))
    ]
    codes = np.array(merged, dtype=np.int32)[readings.name_codes]
    own = {"owner": readings.owners, "code": codes, "time": readings.times}
    rows = {"owner": timelines.owners, "at": timelines.decisions}
    time, at = pl.col("time"), pl.col("at")
    counts = (
        pl.LazyFrame(own, nan_to_null=True)
        .group_by("owner", "code")
        .agg(first=time.min(), last=time.max())
        .join(pl.LazyFrame(rows, nan_to_null=True), on="owner")
        .group_by("code")
        .agg(rows=pl.len(), before=(pl.col("first") <= at).sum(), after=(pl.col("last") > at).sum())
        .filter(pl.col("rows") >= FEWEST_ROWS)  # A rarer name cannot become an input.
        .sort("rows", "code", descending=[True, False])
        .head(MOST_NAMES)
        .collect()
    )
    return [
        JoinedName(readings.names[code], tables[code], before, after)
        for code, _, before, after in counts.iter_rows()
        if readings.names[code]
    ]


def _series(stored: StoredTimelines, row: int) -> list[JoinedSeries]:
    timelines, readings = stored.timelines, stored.timelines.readings
    places = np.flatnonzero(readings.owners == timelines.owners[row])
    hours = (readings.times[places] - timelines.decisions[row]) * stored.clock.hours_per_tick
    by_name: dict[str, list[int]] = {}
    for k in np.flatnonzero(~np.isnan(hours)).tolist():
        by_name.setdefault(name_key(readings.names[readings.name_codes[places[k]]]), []).append(k)
    found = []
    for own in map(np.array, sorted(by_name.values(), key=len, reverse=True)):
        nearest = own[np.argsort(np.abs(hours[own]), kind="stable")[:MOST_POINTS]]
        shown = nearest[np.argsort(hours[nearest], kind="stable")]
        name = readings.names[readings.name_codes[places[own[0]]]]
        values = [_value(readings, place) for place in places[shown].tolist()]
        before = int(np.count_nonzero(hours[own] <= 0))
        found.append(JoinedSeries(name, hours[shown].tolist(), values, before, len(own) - before))
    return found


def _value(readings: Readings, place: int) -> float | str | None:
    if not np.isnan(number := readings.numbers[place]):
        return float(number)
    code = NUMBER if readings.cell_codes is None else readings.cell_codes[place]
    return None if code == NUMBER else readings.cells[code] or None
