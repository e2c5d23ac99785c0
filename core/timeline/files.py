"""Files of readings that come beside a file of cases, as the lists that JSON cases bring."""

import io
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from core.arrays import Json
from core.cells.options import Limits, ReadOptions
from core.cells.text import (
    MissingTokens,
    as_written,
    cell_text,
    counted,
    name_key,
    quote,
    quote_some,
)
from core.errors import InputError, LimitError
from core.reading.files import open_grid
from core.reading.grid import FileReading, Grid
from core.reading.header import unique_names
from core.timeline.keys import comparable_keys, unmatched_keys
from core.timeline.layouts import MEDS, MEDS_TEXT, fitting_layout
from core.timeline.recipe import Layout, Recipe

MOST_SHEETS = 20

_MISSING = MissingTokens()


@dataclass(frozen=True)
class ReadingsFile:
    key: str  # the column that the cases must have too
    by_key: dict[str, list[Json]]
    count: int
    notes: list[str]
    is_table: bool = True  # False for a sheet that was skipped


def read_files(
    contents: Sequence[bytes],
    recipe: Recipe,
    used: Collection[str],
    options: ReadOptions,
    limits: Limits,
    most: int,
) -> list[ReadingsFile]:
    """`used` are the names that the model reads. All the files may hold `most` readings."""
    options, files = replace(options, sheet=None, header_row=None), []
    columns = (name for layout in recipe.layouts for name in vars(layout).values() if name)
    wanted = frozenset(map(name_key, (*columns, *used)))
    for number, content in enumerate(contents, 1):
        title = f"Readings file {number}" if len(contents) > 1 else "The readings file"
        reading = FileReading(options, replace(limits, cases=most), io.BytesIO, wanted)
        try:
            own = list(_read_sheets(content, reading, recipe, used))
        except InputError as error:
            if error.code in ("too_many_cases", "too_many_readings"):
                raise too_many_readings() from None
            # No case can be flagged for a line that does not say whose it is.
            detail = error.detail.partition(" With invalid=flag")[0]
            raise type(error)(error.code, f"{title}: {detail}") from None
        files += [replace(file, notes=[f"{title}: {note}" for note in file.notes]) for file in own]
        most -= sum(file.count for file in own)
    return files


def _read_sheets(
    content: bytes, reading: FileReading, recipe: Recipe, used: Collection[str]
) -> Iterator[ReadingsFile]:
    """A file's one table, or each sheet of a workbook that has the columns of readings."""
    grid, most = open_grid(io.BytesIO(content), reading), reading.limits.cases
    if len(reading.sheets) < 2:
        file = _read(grid, recipe, used, most)
        yield replace(file, notes=[*reading.notes, *file.notes])
        return
    if len(reading.sheets) > MOST_SHEETS:
        raise InputError("invalid_timeline", f"It has over {MOST_SHEETS} sheets of readings.")
    skipped = []
    for sheet in reading.sheets:
        options = replace(reading.options, sheet=sheet)
        own = replace(reading, options=options, notes=[], sheets=[])
        try:
            file = _read(open_grid(io.BytesIO(content), own), recipe, used, most)
        except InputError as error:
            skipped.append(sheet)
            if error.code != "invalid_timeline" or skipped == reading.sheets:
                raise
            note = f"Did not read the sheet {quote(sheet)}. {error.detail}"
            yield ReadingsFile(recipe.layouts[0].key, {}, 0, [note], is_table=False)
            continue
        most -= file.count
        yield replace(file, notes=[f"Read the sheet {quote(sheet)}.", *own.notes, *file.notes])


def share_out(
    files: Sequence[ReadingsFile], keys_of: Callable[[str], list[str]], most: int
) -> tuple[list[list[Json]], list[str]]:
    """Each case's readings, and notes. `keys_of` gives the cases' cells in a column."""
    keys = {file.key: keys_of(file.key) for file in files}
    lists: list[list[Json]] = [[] for _ in keys[files[0].key]]
    notes, strangers, total = [note for file in files for note in file.notes], 0, 0
    for file in files:
        own, theirs = comparable_keys(keys[file.key], list(file.by_key))
        found: dict[str, list[Json]] = {key: [] for key in own if key}
        for key, readings in zip(theirs, file.by_key.values(), strict=True):
            if key in found:
                found[key] += readings
            else:
                strangers += len(readings)
        # The cases that share a key each get a copy.
        if (total := total + sum(len(found[key]) for key in own if key)) > most:
            raise too_many_readings()
        for readings, key in zip(lists, own, strict=True):
            readings += found.get(key, ())
    if lists and strangers and not total:
        file = next(file for file in files if file.count)
        raise unmatched_keys(file.key, keys[file.key], list(file.by_key))
    if keyless := sum(len(file.by_key.get("", ())) for file in files):
        notes.append(f"Left out {counted(keyless, 'reading')} with no key. Give it on every row.")
    if strangers := strangers - keyless:
        notes.append(f"Left out {counted(strangers, 'reading')} whose key is no case's.")
    return lists, notes


def too_many_readings() -> LimitError:
    return LimitError("too_many_readings", "The request holds too many readings.")


def unread_columns(names: Sequence[str]) -> list[str]:
    """The note on a wide table's columns that were not read, if there are any."""
    return [f"Did not read the readings' columns {quote_some(names, 20)}."] if names else []


def cells_of(grid: Grid, places: Sequence[int]) -> Iterator[tuple[Any, ...]]:
    """Each row's cells in these columns."""
    for block in grid.blocks({}):
        if isinstance(block, pl.DataFrame):
            yield from zip(*(block.to_series(place).to_list() for place in places), strict=True)
        else:
            yield from (tuple(row[place] for place in places) for row in block)


def _read(grid: Grid, recipe: Recipe, used: Collection[str], most: int) -> ReadingsFile:
    header = unique_names(grid.header)
    if not header:  # JSON's empty list
        return ReadingsFile(recipe.layouts[0].key, {}, 0, [])
    places = {name_key(name): place for place, name in reversed(list(enumerate(header)))}
    layout, notes = _layout(places, recipe), []
    whose = [places.pop(name_key(name)) for name in (layout.key, layout.time)]
    if layout.name:
        rows = _long(grid, whose, places, layout)
    else:
        measured = {name: places[name_key(name)] for name in used if name_key(name) in places}
        if not measured:
            raise _unlike(recipe)
        notes = unread_columns(
            [header[k] for k in sorted({*places.values()} - {*measured.values()})]
        )
        rows = _wide(grid, whose, measured)
    by_key: dict[str, list[Json]] = {}
    count = 0
    for count, (key, time, name, value) in enumerate(rows, 1):
        if count > most:
            raise too_many_readings()
        reading = {"time": or_none(time), "name": as_written(name), "value": value}
        by_key.setdefault(as_written(key), []).append(reading)
    return ReadingsFile(layout.key, by_key, count, notes)


def _layout(columns: Collection[str], recipe: Recipe) -> Layout:
    """`columns` are as `name_key` spells them, since a request's match in any letter case."""
    known = [name for layout in recipe.layouts for name in vars(layout).values() if name]
    names = {*columns, *(name for name in known if name_key(name) in columns)}
    layout = fitting_layout(names, recipe.layouts)
    if layout is None:
        raise _unlike(recipe)
    if layout.value and layout.value not in names:
        raise _unlike(recipe)
    return layout


def _unlike(recipe: Recipe) -> InputError:
    shapes = dict.fromkeys(
        quote_some(filter(None, vars(layout).values()))
        + ("" if layout.name else " and one for each measurement")
        for layout in recipe.layouts
    )
    return InputError("invalid_timeline", f"It needs the columns {'; or '.join(shapes)}.")


def _long(
    grid: Grid, whose: list[int], places: dict[str, int], layout: Layout
) -> Iterator[tuple[Any, ...]]:
    assert layout.name
    is_meds = (layout.key, layout.name) == (MEDS.key, MEDS.name) and MEDS_TEXT in places
    named = filter(None, (layout.name, layout.value, MEDS_TEXT if is_meds else None))
    for key, time, name, *values in cells_of(grid, [*whose, *(places[name_key(n)] for n in named)]):
        yield key, time, name, next(filter(_is_filled, values), values[0] if values else None)


def _wide(grid: Grid, whose: list[int], measured: dict[str, int]) -> Iterator[tuple[Any, ...]]:
    for key, time, *values in cells_of(grid, [*whose, *measured.values()]):
        for name, value in zip(measured, values, strict=True):
            if _is_filled(value):
                yield key, time, name, value


def _is_filled(cell: object) -> bool:
    return cell is not None and cell_text(cell) not in _MISSING


def or_none(cell: object) -> object:
    """A file's time, where a token such as NULL means that there is none."""
    return cell if _is_filled(cell) else None
