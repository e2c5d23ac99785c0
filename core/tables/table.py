"""A stored data set, read one column at a time."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from core.arrays import Flags, Floats, Ints
from core.errors import InputError
from core.tables.columns import Column

Value = str | float | bool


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
    columns: tuple[Column, ...]
    rows: Ints  # places in the stored data set, from 0

    @classmethod
    def open(cls, parquet: Path, columns: Sequence[Column]) -> "Table":
        count = pl.scan_parquet(parquet).select(pl.len()).collect().item()
        return cls(parquet, tuple(columns), np.arange(count))

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: str) -> Column:
        for column in self.columns:
            if column.name == name:
                return column
        near = difflib.get_close_matches(name, [column.name for column in self.columns], 1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise InputError("unknown_column", f"There is no column {name!r}.{hint}")

    def values(self, name: str) -> pl.Series:
        return pl.read_parquet(self.parquet, columns=[self.column(name).name]).to_series()[
            self.rows
        ]

    def labels(self, name: str) -> pl.Series:
        return self.values(name).cast(pl.String).str.replace(r"^(-?\d+)\.0$", "$1")

    def matches(self, name: str, values: Sequence[Value]) -> Flags:
        wanted = [str(value).removesuffix(".0").lower() for value in values]
        return self.labels(name).str.to_lowercase().is_in(wanted).fill_null(False).to_numpy()

    def exclude(self, rules: Sequence[Exclusion]) -> "Table":
        dropped = np.zeros(len(self), dtype=bool)
        for rule in rules:
            dropped |= self.matches(rule.column, rule.values)
            if rule.below is not None:
                dropped |= self.times(rule.column) < float(rule.below)
            if rule.above is not None:
                dropped |= self.times(rule.column) > float(rule.above)
        return self.take(np.flatnonzero(~dropped))

    def take(self, rows: Ints) -> "Table":
        return replace(self, rows=self.rows[rows])

    def groups(self, name: str) -> Ints:
        return self.labels(name).fill_null("").rank("dense").to_numpy().astype(np.int64) - 1

    def times(self, name: str) -> Floats:
        return self.values(name).cast(pl.Float64).to_numpy()
