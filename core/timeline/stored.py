"""A cohort's readings, from the stored tables that a job named."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from core.arrays import Floats, Ints
from core.cells.columns import Spelling
from core.cells.numerals import proven_marks
from core.cells.text import category_key, quote, quote_some
from core.errors import InputError
from core.tables.table import Table, as_text
from core.timeline.clock import Clock
from core.timeline.layouts import MEDS_TEXT, Source, decision_column, sources
from core.timeline.readings import Codes, Readings, Timelines, joined, plain_numbers
from core.timeline.recipe import Recipe
from core.timeline.stored_times import read_times


@dataclass(frozen=True)
class StoredTimelines:
    timelines: Timelines
    decision: str
    clock: Clock
    sources: Sequence[Source]
    names: Sequence[Sequence[str]]  # in each source
    strangers: int  # readings whose key is in no row of the cohort's data set


def read_stored(
    cohort: Table, recipe: Recipe | None = None, used: Collection[str] = ()
) -> StoredTimelines:
    """For a model that has a `recipe` and reads the names `used`, or else for training one."""
    found, decision = sources(cohort, used), decision_column(cohort)
    assert decision
    clock, decisions, times = read_times(cohort, decision, found, recipe.clock if recipe else None)
    # Keys are matched in the whole data set, so that a key means the same in any part of it.
    whole = replace(cohort, rows=np.arange(cohort.file.rows))
    keys = [_match_keys(whole, source) for source in found]
    of_rows = np.column_stack([of_cohort[cohort.rows] for of_cohort, _ in keys])
    combinations, owners = np.unique(of_rows, axis=0, return_inverse=True)
    parts = [
        [_owned(part, combinations[:, k]) for part in _parts(source, keys[k][1], times[k])]
        for k, source in enumerate(found)
    ]
    names = [[name for part in some for name in part.names] for some in parts]
    readings = joined([part for some in parts for part in some])
    timelines = Timelines(readings, owners.astype(np.int32), decisions)
    strangers = sum(int((of_readings < 0).sum()) for _, of_readings in keys)
    return StoredTimelines(timelines, decision, clock, found, names, strangers)


def _distinct(cells: pl.Series) -> tuple[Codes, list[str]]:
    """Each cell's place among the distinct texts, of which an empty one stands for null."""
    if cells.dtype == pl.String:
        texts = pl.Categories.random()
        cells = cells.cast(pl.Categorical(texts))
        codes, distinct = cells.to_physical(), texts.to_series()
    else:
        values = cells.drop_nulls().unique()
        places = pl.int_range(len(values), dtype=pl.Int32, eager=True)
        codes, distinct = cells.replace_strict(values, places, default=None), as_text(values)
    found = codes.cast(pl.Int32).fill_null(len(distinct)).to_numpy()
    return found, [*(text or "" for text in distinct.to_list()), ""]


def _as_written(table: Table, name: str) -> pl.Series:
    is_plain = table.column(name).verbatim or table.column(name).type in ("category", "text")
    return table.stored(name) if is_plain else table.written(name)


def _match_keys(cohort: Table, source: Source) -> tuple[Ints, Codes]:
    """The keys of the rows and of the readings, as numbers. A reading of nobody's has -1."""
    key = source.layout.key
    (own, own_texts), (other, texts) = (
        _distinct(_as_written(t, key)) for t in (cohort, source.table)
    )
    sides = [list(map(category_key, some)) for some in (own_texts, texts)]
    # A spreadsheet drops the zeros that lead an id, often from one of the two files alone.
    bare = [[text.lstrip("0") or text[:1] for text in side] for side in sides]
    if all(len(set(a)) == len(set(b)) for a, b in zip(sides, bare, strict=True)):
        sides = bare
    places = {text: place for place, text in enumerate(dict.fromkeys(sides[0])) if text}
    matched = np.array([places.get(text, -1) for text in sides[1]], dtype=np.int32)
    if (matched < 0).all():
        theirs, ours = (quote_some(sorted(filter(None, some)), 2) for some in (texts, own_texts))
        raise InputError(
            "unmatched_keys",
            f"No {quote(key)} of the readings, such as {theirs}, is in the cohort, which has"
            f" {ours}. Check `key`, and that both files are of the same patients.",
        )
    of_rows = np.array([places.get(text, -1) for text in sides[0]])[own]
    nameless = np.flatnonzero(of_rows < 0)
    of_rows[nameless] = len(own_texts) + np.arange(len(nameless))
    return of_rows, matched[other]


def _parts(source: Source, keys: Codes, times: Floats) -> Iterator[Readings]:
    """A long table's readings, or those of each column of a wide one."""
    table, layout = source.table, source.layout
    if layout.name:
        codes, names = _distinct(_as_written(table, layout.name))
        texts = source.is_meds and any(column.name == MEDS_TEXT for column in table.columns)
        cells = table.stored(layout.value) if layout.value else None
        if texts and (words := as_text(table.stored(MEDS_TEXT))).count():
            cells = words if cells is None else as_text(cells).fill_null(words)
        yield _valued(keys, times, codes, names, table, layout.value, cells)
    for name in source.columns:
        cells = table.stored(name)
        kept = cells.is_not_null().arg_true().to_numpy()
        codes = np.zeros(len(kept), dtype=np.int32)
        yield _valued(keys[kept], times[kept], codes, [name], table, name, cells.drop_nulls())


def _valued(
    keys: Codes,
    times: Floats,
    codes: Codes,
    names: list[str],
    table: Table,
    column: str | None,
    cells: pl.Series | None,
) -> Readings:
    spelling = table.column(column).spelling if column else Spelling()
    if cells is None or cells.dtype == pl.Float64:
        numbers = np.full(len(keys), np.nan) if cells is None else cells.to_numpy()
        return Readings(keys, times, codes, names, [spelling] * len(names), numbers)
    cell_codes, texts = _distinct(cells)
    if not spelling.decimal and len(marks := proven_marks(texts, spelling)) == 1:
        spelling = replace(spelling, decimal=marks.pop())
    numbers = plain_numbers(texts)[cell_codes]
    return Readings(keys, times, codes, names, [spelling] * len(names), numbers, cell_codes, texts)


def _owned(part: Readings, keys: Ints) -> Readings:
    """`keys` has each owner's. Owners who share one, as a patient's stays do, each get a copy."""
    counts = np.bincount(keys, minlength=int(part.owners.max(initial=0)) + 1)
    by_key = np.argsort(keys, kind="stable").astype(np.int32)
    starts = np.cumsum(counts) - counts
    if counts.max(initial=0) <= 1:
        owners = np.full(len(counts) + 1, -1, dtype=np.int32)  # the last is for -1
        owners[keys] = np.arange(len(keys))
        return replace(part, owners=owners[part.owners])
    copies = np.append(counts, 0)[part.owners]
    places = np.repeat(np.arange(len(part)), copies)
    turns = np.arange(len(places)) - np.repeat(np.cumsum(copies) - copies, copies)
    return replace(
        part,
        owners=by_key[starts[part.owners[places]] + turns],
        times=part.times[places],
        name_codes=part.name_codes[places],
        numbers=part.numbers[places],
        cell_codes=None if part.cell_codes is None else part.cell_codes[places],
    )
