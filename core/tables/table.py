"""A stored data set, read one column at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from core.arrays import Flags, Floats, Ints, Json
from core.errors import InputError
from core.formats.state import storable
from core.tables.cells import EXACT_INTEGERS, category_key, cell_text, number_label, quote
from core.tables.columns import Column, unknown_column
from core.tables.dates import DAY, date_label, read_date
from core.tables.describe import count_texts, label_texts
from core.tables.grid import columns_of
from core.tables.numerals import read_number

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


@dataclass(frozen=True)
class Table:
    parquet: Path
    columns: tuple[Column, ...]  # all of them, in the stored order
    rows: Ints  # places in the stored data set, from 0

    @classmethod
    def open(cls, parquet: Path, columns: Sequence[Column]) -> "Table":
        count = pl.scan_parquet(parquet, glob=False).select(pl.len()).collect().item()
        return cls(parquet, tuple(columns), np.arange(count))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Ints) -> "Table":
        return replace(self, rows=self.rows[rows])

    def column(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        raise unknown_column(name, (column.name for column in self.columns))

    def stored(self, name: str) -> pl.Series:
        """Float64, Datetime or String. An unsettled column is the text that the file had."""
        return self._whole(self.column(name)).gather(self.rows)

    def values(self, name: str) -> pl.Series:
        """As `stored`, but an unsettled column is refused."""
        return self._whole(self._settled(name)).gather(self.rows)

    def labels(self, name: str) -> pl.Series:
        """Each cell's category. Those that differ in letter case, or as 1 and 1.0, are one."""
        whole = self._whole(self._settled(name))
        if whole.dtype != pl.String:
            return as_text(whole.gather(self.rows))
        labels = label_texts(count_texts(whole))
        return _respell(whole.gather(self.rows), tuple(labels.items()))

    def matches(self, name: str, values: Sequence[Value]) -> Flags:
        column, cells = self.column(name), self.values(name)
        if cells.dtype != pl.String:
            wanted = [_measure(column, value) for value in values]
            return np.isin(as_floats(cells), [value for value in wanted if value is not None])
        keys = {category_key(cell_text(value)) for value in values}
        texts = [text for text in cells.drop_nulls().unique() if category_key(text) in keys]
        return cells.is_in(pl.Series(texts, dtype=pl.String).implode()).fill_null(False).to_numpy()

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
        groups = cells.rank("dense").fill_null(0).to_numpy().astype(np.int64) - 1
        alone = groups < 0
        groups[alone] = groups.max(initial=-1) + 1 + np.arange(alone.sum())
        return groups

    def times(self, name: str) -> Floats:
        """A column of numbers, or of dates as days since 1970; NaN where missing."""
        cells = self.values(name)
        if cells.dtype == pl.String:
            raise InputError(
                "not_ordered",
                f"Column {quote(name)} holds neither numbers nor dates, so it has no order. "
                "Choose another, or reread the data set with its `type` as number or date.",
            )
        return as_floats(cells)

    def _settled(self, name: str) -> Column:
        column = self.column(name)
        if column.unsettled:
            raise InputError("unsettled_column", column.unsettled)
        return column

    def _whole(self, column: Column) -> pl.Series:
        scan = pl.scan_parquet(self.parquet, glob=False)
        return columns_of(scan.select(pl.nth(self.columns.index(column))).collect())[0]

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
