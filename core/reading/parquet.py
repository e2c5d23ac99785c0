"""Parquet files from other tools."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import polars as pl

from core.cells.text import EXACT_INTEGERS, quote
from core.errors import InputError
from core.reading.grid import Block, FileReading, Grid, Hints, columns_of, damaged, empty_file

BLOCK_CELLS = 2**23


def open_parquet(stream: IO[bytes], reading: FileReading) -> Grid:
    with _as_refusal():
        scan = pl.scan_parquet(stream)
        schema = scan.collect_schema()
        rows: int = scan.select(pl.len()).collect().item()
    if not schema:
        raise empty_file()
    reading.check_columns(len(schema))
    reading.check_rows(rows)
    reading.check_bytes(rows * len(schema))  # as CSV, each cell would take a byte at least
    for name, dtype in schema.items():
        if dtype.is_nested() or dtype == pl.Binary:
            raise InputError(
                "nested_column",
                f"Column {quote(name)} holds lists, records or bytes. Leave it out.",
            )

    def blocks(_: Hints) -> Iterator[Block]:
        size, step = 0, max(1, BLOCK_CELLS // len(schema))
        for start in range(0, rows, step):
            with _as_refusal():
                frame = scan.slice(start, step).collect()
                columns = [as_cells(column) for column in columns_of(frame)]
            size += text_bytes(columns)
            reading.check_bytes(size)
            yield pl.DataFrame(columns)

    return Grid(schema.names(), blocks)


def text_bytes(columns: list[pl.Series]) -> int:
    return sum(int(c.str.len_bytes().cast(pl.Int64).sum()) for c in columns if c.dtype == pl.String)


def as_cells(column: pl.Series) -> pl.Series:
    """A typed column as text, or as numbers of 64 bits."""
    if column.dtype == pl.Float64:
        return column
    if column.dtype.is_float() or column.dtype.is_decimal():
        # By way of text, so that a 32-bit 36.6 is not 36.599998.
        text = column.cast(pl.String)
        numbers = text.cast(pl.Float64)
        return text if (numbers.abs() >= EXACT_INTEGERS).any() else numbers
    if isinstance(column.dtype, pl.Duration):
        return column.dt.total_microseconds() / 86_400e6
    return column if column.dtype == pl.Int64 else column.cast(pl.String)


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise damaged("Parquet") from error
