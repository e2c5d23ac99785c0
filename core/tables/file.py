"""A stored table's Parquet file, read a block of columns at a time."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import polars as pl

from core.cells.columns import Column
from core.reading.grid import columns_of

# Each read parses the description of every column, which in a wide file costs more than the cells.
BLOCK_CELLS = 2**20
MOST_KEPT_ROWS = 10_000_000  # a longer column would hold too much memory between reads


class TableFile:
    def __init__(self, path: Path, columns: Sequence[Column]) -> None:
        self.columns = tuple(columns)
        self.places = {column.name: place for place, column in enumerate(columns)}
        self._scan = pl.scan_parquet(path, glob=False)
        self.rows: int = self._scan.select(pl.len()).collect().item()
        self._block: dict[int, pl.Series] = {}

    def read(self, name: str) -> pl.Series:
        place, block = self.places[name], self._block
        if place not in block:
            width = max(1, BLOCK_CELLS // max(1, self.rows))
            start = place - place % width
            places = range(start, min(start + width, len(self.columns)))
            found = columns_of(self._scan.select(pl.nth(*places)).collect())
            block = dict(zip(places, found, strict=True))
            self._block = block if self.rows <= MOST_KEPT_ROWS else {}
        return block[place].clone()

    def read_texts(self, name: str) -> tuple[pl.Series, pl.Series]:
        """A column of text as its distinct texts' places, and those texts, in little memory."""
        texts = pl.Categories.random()  # its own, so that it holds these cells' texts alone
        column = pl.nth(self.places[name]).cast(pl.Categorical(texts))
        cells = self._scan.select(column).collect(engine="streaming").to_series()
        return cells.to_physical(), texts.to_series()

    def is_text(self, name: str) -> bool:
        return self._types[self.places[name]] == pl.String

    @cached_property
    def _types(self) -> list[pl.DataType]:
        return self._scan.collect_schema().dtypes()
