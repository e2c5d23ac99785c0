"""The times in a cohort and in its tables of readings, on one clock."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from core.arrays import Floats
from core.cells.text import quote
from core.errors import InputError
from core.tables.table import Table
from core.timeline.clock import DATE_ALONE, LOCAL, ZONE, ZONED, Clock, check_zone, offset_hours
from core.timeline.layouts import Source

Text = TypeVar("Text", bound=str)


def read_times(
    cohort: Table, decision: str, sources: Sequence[Source], trained: Clock | None
) -> tuple[Clock, Floats, list[Floats]]:
    """The clock, the decisions' ticks and each source's. Numbers are in the trained unit."""
    columns = [(cohort, decision), *((source.table, source.layout.time) for source in sources)]
    types = {name: _type(table, name) for table, name in columns[1:]}
    kind = _type(cohort, decision)
    for name, other in types.items():
        if other != kind:
            raise InputError(
                "time_type",
                f"The decision {quote(decision)} holds {kind}s, but the readings' {quote(name)}"
                f" holds {other}s. Both must be dates with times, or both numbers in `unit`.",
            )
    if trained and (kind == "date") != (trained.unit is None):
        wanted = f"numbers of {trained.unit}" if trained.unit else "dates"
        raise InputError("time_type", f"The model takes times as {wanted}, and these are {kind}s.")
    if kind == "number":
        clock, ticks = _numbers(columns, sources, trained)
        cohort.check_measures(decision, ticks[0])
    else:
        clock, ticks = _dates(columns, sources, trained)
    return clock, ticks[0], ticks[1:]


def _type(table: Table, name: str) -> str:
    column = table.settled(name)
    if column.type not in ("number", "date"):
        raise InputError(
            "time_type",
            f"Column {quote(name)} holds neither dates nor numbers, so it cannot be a time."
            " Reread its data set with that column's `type`, to see which cells are in the way.",
        )
    return column.type


def _agreed(field: str, given: set[Text | None]) -> Text | None:
    if len(named := given - {None}) > 1:
        raise InputError("invalid_timeline", f"Every table of `timeline` needs the same `{field}`.")
    return next(iter(named), None)


def _numbers(
    columns: list[tuple[Table, str]], sources: Sequence[Source], trained: Clock | None
) -> tuple[Clock, list[Floats]]:
    unit = _agreed("unit", {source.spec.unit for source in sources}) or (trained and trained.unit)
    if not unit:
        raise InputError(
            "time_unit",
            "The times are numbers, so `timeline` needs `unit`: minutes, hours or days.",
        )
    given = Clock(unit)
    clock = trained or given
    ticks = [table.stored(name).to_numpy() for table, name in columns]
    if clock.unit != unit:
        ticks = [part * (given.hours_per_tick / clock.hours_per_tick) for part in ticks]
    return clock, ticks


def _dates(
    columns: list[tuple[Table, str]], sources: Sequence[Source], trained: Clock | None
) -> tuple[Clock, list[Floats]]:
    zone = _agreed("zone", {source.spec.zone for source in sources}) or (trained and trained.zone)
    if zone:
        check_zone(zone)
    forms, zones = zip(*(_forms(table, name) for table, name in columns), strict=True)
    local = [name for (_, name), own in zip(columns, forms, strict=True) if (own == LOCAL).any()]
    if local and any(zones) and not zone:
        raise InputError(
            "mixed_zones",
            f"Some times give a zone, and others, in {quote(local[0])}, do not, so their order is"
            " not known. Say in `timeline` which `zone` those are in, such as Europe/London.",
        )
    # The zone whose day ends last, so that a date alone is never known too soon.
    offset = min(map(offset_hours, set().union(*zones)), default=0.0)
    orders = {table.column(name).spelling.date_order for table, name in columns} - {None}
    order = orders.pop() if len(orders) == 1 else None  # Tables that differ settle nothing.
    clock = Clock(None, zone or None, trained.offset if trained else offset, order)
    ticks = [
        clock.in_utc(table.stored(name).cast(pl.Int64).cast(pl.Float64).to_numpy(), own, k > 0)
        for k, ((table, name), own) in enumerate(zip(columns, forms, strict=True))
    ]
    return clock, ticks


def _forms(table: Table, name: str) -> tuple[np.ndarray, set[str]]:
    """How each time was written, which only the file's own text shows, and the zones given."""
    written = table.written(name).set(table.stored(name).is_null(), None)
    zones = written.str.extract(ZONE)
    has_clock = written.str.contains(":", literal=True).fill_null(False).to_numpy()
    forms = np.where(has_clock, LOCAL, DATE_ALONE).astype(np.int8)
    forms[zones.is_not_null().to_numpy()] = ZONED
    return forms, set(zones.drop_nulls().unique())
