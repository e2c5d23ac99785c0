"""A user's file becomes typed Parquet."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from core.tables.columns import Column, Spelling
from core.tables.options import Limits, ReadOptions


@dataclass(frozen=True)
class Ingested:
    rows: int
    columns: tuple[Column, ...]
    notes: tuple[str, ...]


def ingest(
    source: Path, target: Path, options: ReadOptions | None = None, limits: Limits | None = None
) -> Ingested:
    options = options or ReadOptions()
    cells = pl.read_csv(
        source.read_bytes(),
        infer_schema=False,
        separator=options.separator or ",",
        encoding=options.encoding or "utf8",
    )
    typed, columns = [], []
    for series in cells:
        text = series.str.strip_chars().replace(["", "NA", "?", *options.missing], None)
        numbers = text.cast(pl.Float64, strict=False)
        is_number = numbers.null_count() == text.null_count()
        typed.append(numbers if is_number else text)
        columns.append(
            Column(
                series.name,
                "number" if is_number else "category",
                text.null_count(),
                Spelling(tuple(options.missing)),
            )
        )
    pl.DataFrame(typed).write_parquet(target)
    return Ingested(len(cells), tuple(columns), ())
