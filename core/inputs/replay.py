"""Cases as JSON records that score the same, whatever file or table they were read from."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from core.arrays import Floats, Json
from core.cells.text import as_written, name_key
from core.inputs.batch import Cases
from core.inputs.description import recipe_of
from core.inputs.kinds.base import Input
from core.timeline.clock import Clock
from core.timeline.readings import NUMBER, Timelines
from core.timeline.records import FIELD

BLOCK_CASES = 10_000
_JSON = frozenset({str, int, bool, list, dict, type(None)})


def replayable(inputs: Sequence[Input], cases: Cases, keep: Sequence[str] = ()) -> Iterator[Json]:
    """Each case's inputs, and the further fields and readings that `keep` names."""
    recipe, timed = recipe_of(inputs) if cases.timelines else None, None
    if recipe and cases.timelines:
        wanted = [*(item.name for item in inputs[len(cases.cells) :]), *keep]
        timed = _timed_fields(cases.timelines, recipe.clock, wanted)
    for start in range(0, len(cases), BLOCK_CASES):
        block = slice(start, start + BLOCK_CASES)
        columns = [
            cells[block].to_list() if type(cells) is pl.Series else cells[block]
            for cells in cases.cells
        ]
        for row, values in enumerate(cases.lead[block].tolist()):
            kept = cases.kept[start + row] if cases.kept else {}
            record = {name: _plain(cell) for name, cell in kept.items()}
            for item, coded, cells in zip(inputs, values, columns, strict=False):
                cell = item.replayable(coded, cells[row]) if cells else None
                record[item.name] = cell if type(cell) in _JSON else _plain(cell)
            if recipe and timed:
                record[recipe.decision], record[FIELD] = next(timed)
            yield record


def _timed_fields(
    timelines: Timelines, clock: Clock, names: Sequence[str]
) -> Iterator[tuple[object, list[Json]]]:
    """Each case's decision time and readings."""
    readings, keys = timelines.readings, {"", *map(name_key, names)}  # Nameless ones raise doubts.
    is_wanted = np.array([name_key(name) in keys for name in readings.names], dtype=bool)
    places = np.flatnonzero(is_wanted[readings.name_codes])
    places = places[readings.owners[places].argsort(kind="stable")]
    starts, ends = (
        readings.owners[places].searchsorted(timelines.owners, side) for side in ("left", "right")
    )
    for decision, start, end in zip(_times(clock, timelines.decisions), starts, ends, strict=True):
        own = places[start:end]
        parts = (readings.name_codes[own], readings.numbers[own], readings.cell_codes_of(own))
        yield (
            decision,
            [
                {
                    "time": time,
                    "name": readings.names[name],
                    "value": _plain(number if code == NUMBER else readings.cells[code]),
                }
                for time, name, number, code in zip(
                    _times(clock, readings.times[own]), *(p.tolist() for p in parts), strict=True
                )
            ],
        )


def _times(clock: Clock, ticks: Floats) -> list[Any]:
    """Numbers in the model's unit, or times in UTC; None where there is none."""
    is_timed = np.isfinite(ticks)
    times = ticks.tolist()
    if not clock.unit:
        moments = np.where(is_timed, ticks, 0).astype(np.int64).astype("datetime64[us]")
        times = [f"{text.removesuffix('.000000')}Z" for text in moments.astype(str).tolist()]
    return [time if known else None for time, known in zip(times, is_timed.tolist(), strict=True)]


def _plain(cell: Any) -> Any:
    """A file's cell may be a date or an infinity, which JSON has no way to write."""
    if type(cell) in _JSON or (isinstance(cell, float) and math.isfinite(cell)):
        return cell
    return None if cell != cell else as_written(cell)
