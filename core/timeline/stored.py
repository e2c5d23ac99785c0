"""A cohort's readings, from the stored tables that a job named."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from core.arrays import Floats, Ints
from core.cells.columns import Spelling
from core.cells.numerals import proven_marks
from core.parallel import parallel_map
from core.tables.table import Table, as_text
from core.timeline.clock import Clock
from core.timeline.keys import comparable_keys, unmatched_keys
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
    # Keys are matched in the whole data set, so that a key means the same in any part of it.
    whole, trained = replace(cohort, chosen=None), recipe.clock if recipe else None
    steps: list[Callable[[], Any]] = [
        lambda: read_times(cohort, decision, found, trained),
        lambda: [_match_keys(whole, source) for source in found],
        lambda: [list(_parts(source)) for source in found],
    ]
    (clock, decisions, times), keys, valued = parallel_map(lambda step: step(), steps)
    of_rows = np.column_stack([of_cohort[cohort.rows] for of_cohort, _ in keys])
    ranks = pl.from_numpy(of_rows).select(pl.struct(pl.all()).rank("dense") - 1)
    owners = ranks.to_series().to_numpy().astype(np.int32)
    combinations = of_rows[np.unique(owners, return_index=True)[1]]
    parts = [
        [
            _owned(replace(part, owners=keys[k][1][rows], times=times[k][rows]), combinations[:, k])
            for rows, part in own
        ]
        for k, own in enumerate(valued)
    ]
    names = [[name for part in some for name in part.names] for some in parts]
    readings = joined([part for some in parts for part in some])
    timelines = Timelines(readings, owners, decisions)
    strangers = sum(int(np.count_nonzero(of_readings < 0)) for _, of_readings in keys)
    return StoredTimelines(timelines, decision, clock, found, names, strangers)


def _distinct(cells: pl.Series) -> tuple[Codes, list[str]]:
    """Each cell's place among the distinct texts, of which the last, empty, stands for null."""
    runs = cells.rle()  # A patient's readings mostly lie together.
    heads = runs.struct.field("value")
    values = heads.drop_nulls().unique()
    places = pl.int_range(len(values), dtype=pl.Int32, eager=True)
    codes, texts = _with_null(heads.replace_strict(values, places, default=None), as_text(values))
    return codes.repeat(runs.struct.field("len").to_numpy()), texts


def _with_null(codes: pl.Series, texts: pl.Series) -> tuple[Codes, list[str]]:
    found = codes.cast(pl.Int32).fill_null(len(texts)).to_numpy()
    return found, [*texts.fill_null("").to_list(), ""]


def _as_written(table: Table, name: str) -> tuple[Codes, list[str]]:
    """As `_distinct`, of a whole data set's column of keys or names."""
    if table.file.is_text(name):
        return _with_null(*table.file.read_texts(name))
    return _distinct(table.file.read(name) if table.column(name).verbatim else table.written(name))


def _match_keys(cohort: Table, source: Source) -> tuple[Ints, Codes]:
    """The keys of the rows and of the readings, as numbers. A reading of nobody's has -1."""
    key = source.layout.key
    (own, own_texts), (other, texts) = (_as_written(t, key) for t in (cohort, source.table))
    sides = comparable_keys(own_texts, texts)
    # In the order of the cohort's rows, which unlike that of the distinct texts is always the same.
    in_order = (sides[0][code] for code in own.tolist())
    places = {text: place for place, text in enumerate(dict.fromkeys(filter(None, in_order)))}
    matched = np.array([places.get(text, -1) for text in sides[1]], dtype=np.int32)
    if (matched < 0).all():
        raise unmatched_keys(key, own_texts, texts)
    of_rows = np.array([places.get(text, -1) for text in sides[0]])[own]
    nameless = np.flatnonzero(of_rows < 0)
    of_rows[nameless] = len(places) + np.arange(len(nameless))
    return of_rows, matched[other]


def _parts(source: Source) -> Iterator[tuple[Ints | slice, Readings]]:
    """The rows of a long table, or of each column of a wide one, without owners and times."""
    table, layout, owners, times = source.table, source.layout, np.empty(0, np.int32), np.empty(0)
    if layout.name:
        codes, names = _as_written(table, layout.name)
        spelling, numbers, cell_codes, cells = _values(source, layout.value)
        spellings = [spelling] * len(names)
        yield (
            slice(None),
            Readings(owners, times, codes, names, spellings, numbers, cell_codes, cells),
        )
    for name in source.columns:
        spelling, numbers, cell_codes, cells = _values(source, name)
        rows = np.flatnonzero(table.file.read(name).is_not_null().to_numpy())
        codes, own = np.zeros(len(rows), np.int32), None if cell_codes is None else cell_codes[rows]
        yield rows, Readings(owners, times, codes, [name], [spelling], numbers[rows], own, cells)


def _values(source: Source, column: str | None) -> tuple[Spelling, Floats, Codes | None, list[str]]:
    """A column's spelling, and its `numbers`, `cell_codes` and `cells` as in `Readings`."""
    table, file = source.table, source.table.file
    spelling = table.column(column).spelling if column else Spelling()
    if source.is_meds and MEDS_TEXT in file.places and file.read(MEDS_TEXT).count():
        words = as_text(file.read(MEDS_TEXT))
        codes, texts = _distinct(as_text(file.read(column)).fill_null(words) if column else words)
    elif not column:
        return spelling, np.full(len(table), np.nan), None, []
    elif file.is_text(column):
        codes, texts = _with_null(*file.read_texts(column))
    elif (cells := file.read(column)).dtype == pl.Float64:
        return spelling, cells.to_numpy(), None, []
    else:
        codes, texts = _distinct(cells)
    if not spelling.decimal and len(marks := proven_marks(texts, spelling)) == 1:
        spelling = replace(spelling, decimal=marks.pop())
    return spelling, plain_numbers(texts)[codes], codes, texts


def _owned(part: Readings, keys: Ints) -> Readings:
    """`keys` has each owner's. Owners who share one, as a patient's stays do, each get a copy."""
    counts = np.bincount(keys, minlength=int(part.owners.max(initial=0)) + 1)
    by_key = np.argsort(keys, kind="stable").astype(np.int32)
    starts = np.cumsum(counts) - counts
    if len(counts) == len(keys) and (keys == np.arange(len(keys))).all():
        return part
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
