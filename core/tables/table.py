"""A stored data set, read one column at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from core.arrays import Flags, Floats, Ints, Json
from core.cells.categories import count_texts, label_texts, synonyms
from core.cells.columns import Column, unknown_column
from core.cells.dates import DAY, date_label, read_date
from core.cells.numerals import read_number
from core.cells.text import (
    EXACT_INTEGERS,
    MissingTokens,
    as_written,
    category_key,
    cell_text,
    number_label,
    quote,
    value_key,
)
from core.errors import InputError
from core.formats.state import storable
from core.reading.grid import columns_of
from core.tables.file import TableFile
from core.tables.original import Original
from core.tables.timeline import TimelineSpec

CHECKED_VALUES = 20  # A longer list was made by a program, not typed.
Value = str | float | bool


@storable("exclusion")
@dataclass(frozen=True)
class Exclusion:
    """Rows to drop: those whose cell is among `values`, or `below`, or `above`."""

    column: str
    values: tuple[Value, ...] = ()
    below: float | str | None = None
    above: float | str | None = None

    @property
    def condition(self) -> str:
        """In words, such as `age below 18 or above 90`."""
        tests = [("is", value) for value in self.values]
        limits = [("below", self.below), ("above", self.above)]
        words = (
            f"{test} {number_label(value) if isinstance(value, float) else value}"
            for test, value in (*tests, *limits)
            if value is not None
        )
        return f"{self.column} {' or '.join(words)}"


@dataclass(frozen=True)
class Table:
    file: TableFile
    chosen: Ints | None = None  # as `rows`, unless it has them all
    original: Original | None = None  # without it, a number's text is its shortest
    readings: tuple[tuple["Table", TimelineSpec], ...] = ()  # tables of these rows' timed readings

    @classmethod
    def open(
        cls, parquet: Path, columns: Sequence[Column], original: Original | None = None
    ) -> "Table":
        return cls(TableFile(parquet, columns), None, original)

    @property
    def rows(self) -> Ints:
        """Places in the stored data set, from 0."""
        return np.arange(self.file.rows) if self.chosen is None else self.chosen

    @property
    def columns(self) -> tuple[Column, ...]:
        """All of them, in the stored order."""
        return self.file.columns

    def __len__(self) -> int:
        return self.file.rows if self.chosen is None else len(self.chosen)

    def take(self, rows: Ints) -> "Table":
        chosen = self.rows[rows]
        is_whole = len(chosen) == self.file.rows and (np.diff(chosen) == 1).all()
        return replace(self, chosen=None if is_whole else chosen)

    def column(self, name: str) -> Column:
        if name in self.file.places:
            return self.columns[self.file.places[name]]
        raise unknown_column(name, (column.name for column in self.columns))

    def stored(self, name: str) -> pl.Series:
        """The cells as stored: Float64, Datetime or String. An unsettled column may be raw text."""
        return self._own_rows(self.file.read(self.column(name).name))

    def values(self, name: str) -> pl.Series:
        """As `stored`, but refuses an unsettled column. For sentinels, see `check_measures`."""
        return self._own_rows(self.file.read(self.settled(name).name))

    def written(self, name: str) -> pl.Series:
        """Each cell's text as the file had it, whatever it was read as. Ids are read this way."""
        column = self.column(name)
        return self._own_rows(self._written(column, self.file.read(name), with_tokens=True))

    def codes(self, name: str, keep: Collection[str] = ()) -> pl.Series:
        """As `written`, but null where missing. Usual missing tokens in `keep` stay as values."""
        column = self.column(name)
        cells = self._own_rows(self._codes(column, self.file.read(name)))
        tokens = MissingTokens(column.spelling.missing, keep)
        if cells.has_nulls() and (kept := [text for text in keep if text not in tokens]):
            written = self.written(name)
            cells = written.zip_with(written.is_in(kept).fill_null(False), cells)
        return cells

    def labels(self, name: str) -> pl.Series:
        """Each cell's category. Those that differ in letter case, or as 1 and 1.0, are one."""
        column = self.settled(name)
        whole = self.file.read(name)
        if whole.dtype == pl.Datetime or column.verbatim:
            return as_text(self._own_rows(whole))
        cells = self._codes(column, whole)
        if whole.dtype == pl.Float64:
            cells = cells.str.replace(",", ".", literal=True)
        return _respell(self._own_rows(cells), tuple(label_texts(count_texts(cells)).items()))

    def matches(self, name: str, values: Sequence[Value]) -> Flags:
        """Which rows have one of `values`. Text matches that spelling if any; else by value."""
        column = self.settled(name)
        whole, found = self.file.read(name), np.zeros(len(self), dtype=bool)
        is_text = whole.dtype == pl.String
        by_text = [v for v in values if is_text or not _is_quantity(column, v)]
        if by_text and whole.dtype != pl.Datetime:
            # The whole column says what a text means, so that it is the same in any part of it.
            labels = replace(self, chosen=None).labels(name)
            meant = _meant(by_text, labels.drop_nulls().unique().to_list(), name)
            wanted = pl.Series([label for _, some in meant for label in some], dtype=pl.String)
            found = self._own_rows(labels).is_in(wanted.implode()).fill_null(False).to_numpy()
            unmet = [value for value, some in meant if not some]
            values = [*unmet, *(value for value in values if _is_quantity(column, value))]
        if is_text:
            return found
        numbers = [number for v in values if (number := _measure(column, v)) is not None]
        return found | np.isin(as_floats(self._own_rows(whole)), numbers)

    def exclude(self, rules: Sequence[Exclusion]) -> "Table":
        dropped = np.zeros(len(self), dtype=bool)
        for rule in rules:
            dropped |= self.matches(rule.column, rule.values)
            if rule.below is not None:
                dropped |= self.times(rule.column) < self._bound(rule.column, rule.below)
            if rule.above is not None:
                dropped |= self.times(rule.column) > self._bound(rule.column, rule.above)
        return self.take(np.flatnonzero(~dropped))

    def idle_exclusions(self, rules: Sequence[Exclusion]) -> list[str]:
        """A sentence for each listed value that no row has, since it may be misspelt."""
        return [
            f"`exclude` lists {value!r}, which no row of {rule.column!r} has: check its spelling."
            for rule in rules
            for value in rule.values[:CHECKED_VALUES]
            if not self.matches(rule.column, [value]).any()
        ]

    def groups(self, name: str) -> Ints:
        """Each row's group, from 0. A row with none is a group of its own."""
        cells = self.values(name)
        if cells.dtype == pl.String:
            cells = self.labels(name)
        elif cells.dtype == pl.Float64 and not self.column(name).verbatim:
            labels = self.labels(name)
            cells = labels if labels.n_unique() > cells.n_unique() else cells
        groups = cells.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
        alone = groups < 0
        groups[alone] = groups.max(initial=-1) + 1 + np.arange(alone.sum())
        return groups

    def times(self, name: str) -> Floats:
        """A column of numbers, or of dates as days since 1970; NaN where missing."""
        values = self.measures(name)
        self.check_measures(name, values)
        return values

    def check_measures(self, name: str, values: Floats) -> None:
        """Refuse values that include a suspected code for a missing one, such as 999."""
        column = self.column(name)
        if column.sentinels and np.isin(values, column.sentinels).any():
            raise InputError("unsettled_column", column.unsettled or "")

    def measures(self, name: str) -> Floats:
        """As `times`, for a caller that drops some values before `check_measures`."""
        cells = self.values(name)
        if cells.dtype == pl.String:
            raise InputError(
                "not_ordered",
                f"Column {quote(name)} holds neither numbers nor dates, so it has no order. "
                "Choose another, or reread the data set with its `type` as number or date.",
            )
        return as_floats(cells)

    def settled(self, name: str) -> Column:
        """The column, unless its cells could not be read."""
        column = self.column(name)
        if column.unsettled and not column.sentinels:
            raise InputError("unsettled_column", column.unsettled)
        return column

    def _own_rows(self, whole: pl.Series) -> pl.Series:
        # `gather` runs a query, which for a short column costs more than all other work on it.
        return whole if self.chosen is None else whole.gather(self.chosen)

    def _written(self, column: Column, stored: pl.Series, with_tokens: bool) -> pl.Series:
        if stored.dtype == pl.String:  # where a workbook's 1.234 is stored as 1.2340
            is_same = not stored.str.contains(r"^-?[0-9]+\.[0-9]{3}0$").any()
        else:
            is_same = column.verbatim
        cells = None
        if self.original and not (is_same and not (with_tokens and stored.has_nulls())):
            cells = self.original.cells(column.name, stored)
        return as_text(stored) if cells is None else cells

    def _codes(self, column: Column, stored: pl.Series) -> pl.Series:
        cells = self._written(column, stored, with_tokens=False).set(stored.is_null(), None)
        if stored.dtype != pl.Float64:
            return cells
        # With a unit, a limit or a mark for thousands, a cell is a quantity.
        plain = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False) == stored
        return cells if plain.all() else cells.zip_with(plain.fill_null(True), as_text(stored))

    def _bound(self, name: str, value: float | str) -> float:
        column = self.column(name)
        bound = _measure(column, value)
        if bound is None:
            example = "2024-01-31" if column.type == "date" else "12.5"
            raise InputError(
                "bad_bound",
                f"Column {quote(name)} cannot be compared with {quote(str(value))}. "
                f"Give a {column.type}, such as {example}.",
            )
        return bound


def plain_rows(frame: pl.DataFrame, columns: Sequence[Column]) -> list[Json]:
    """Stored rows as people read them: 71 and not 71.0, ISO dates, one spelling a category."""
    names = [column.name for column in columns]
    cells = [
        _plain(values, column) for values, column in zip(columns_of(frame), columns, strict=True)
    ]
    return [dict(zip(names, row, strict=True)) for row in zip(*cells, strict=True)]


def as_floats(values: pl.Series) -> Floats:
    """Stored numbers, or stored dates as days since 1970."""
    if values.dtype == pl.Datetime:
        return np.asarray(values.cast(pl.Int64).cast(pl.Float64).to_numpy() / DAY)
    return values.cast(pl.Float64).to_numpy()


def as_text(values: pl.Series) -> pl.Series:
    if values.dtype == pl.String:
        return values
    if values.dtype == pl.Datetime:
        values = values.cast(pl.Int64)
        distinct = values.drop_nulls().unique()
        labels = [date_label(moment) for moment in distinct]
    elif ((values % 1 == 0) & (values.abs() < EXACT_INTEGERS)).all():
        return values.cast(pl.Int64).cast(pl.String)
    else:
        distinct = values.drop_nulls().unique()
        labels = [number_label(number) for number in distinct]
    return values.replace_strict(distinct, pl.Series(labels, dtype=pl.String), default=None)


def _respell(texts: pl.Series, labels: tuple[tuple[str, str], ...]) -> pl.Series:
    changed = {text: label for text, label in labels if text != label}
    return texts.replace(changed) if changed else texts


def _is_quantity(column: Column, value: Value) -> bool:
    """Whether `value` can be matched as a number, ignoring how the cells were spelt."""
    if column.verbatim:
        return _measure(column, value) is not None
    return not isinstance(value, str | bool)


def _meant(
    values: Sequence[Value], labels: list[str], column: str
) -> list[tuple[Value, list[str]]]:
    """Each value, with the labels that it stands for."""
    spelt = {category_key(label): label for label in labels}
    equal = {word: [label] for word, label in synonyms(labels, column).items() if word not in spelt}
    for label in labels:
        equal.setdefault(value_key(label), []).append(label)
    return [
        (value, [spelt[key]])
        if isinstance(value, str) and (key := category_key(value)) in spelt
        else (value, equal.get(value_key(as_written(value)), []))
        for value in values
    ]


def _measure(column: Column, value: Value) -> float | None:
    """A value from a request, on the scale of `as_floats`."""
    text = cell_text(value)
    if column.type == "date":
        moments = read_date(text)
        return next(iter(moments.values())) / DAY if len(moments) == 1 else None
    numbers = read_number(text)
    if len(numbers) > 1:
        return numbers["."] if "." in text else None
    return next(iter(numbers.values()), None)


def _plain(values: pl.Series, column: Column) -> list[str | float | None]:
    if values.dtype != pl.Float64:
        return _respell(as_text(values), column.variants).to_list()
    return [
        int(value) if value is not None and value.is_integer() and abs(value) < 2**53 else value
        for value in values
    ]
