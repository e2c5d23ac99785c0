"""A data set's cells as its file wrote them.

Only a job says whether 250.10 is a quantity or a code. Keeping the text of every number would slow
each upload, so the file is read again by the job that needs it.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import polars as pl

from core.cells.options import Limits, ReadOptions
from core.cells.text import PADDING, as_written, number_label
from core.errors import InputError
from core.reading.files import open_grid
from core.reading.grid import Block, FileReading, columns_of
from core.reading.header import unique_names

# The file was within the limits at upload, and must stay readable if they are lowered.
_NO_LIMITS = Limits(**{f.name: sys.maxsize // 2**10 for f in fields(Limits)} | {"json_depth": 200})


@dataclass(frozen=True)
class Original:
    fetch: Callable[[], Path]
    options: ReadOptions
    scratch: Path  # a folder that lasts as long as the table is used

    def cells(self, name: str, stored: pl.Series) -> pl.Series | None:
        """The text behind a stored column, or null where it was empty.

        None if an earlier release read the file otherwise, so that the rows may not line up.
        """
        names, parts = self._copy
        if name not in names or not parts:
            return None
        scan = pl.scan_parquet(parts, glob=False).select(pl.nth(names.index(name)))
        cells = scan.collect().to_series()
        if len(cells) - len(stored) not in (0, 1):  # a last row of sums is not stored
            return None
        cells = cells.head(len(stored))
        return cells if _agree(cells, stored) else None

    @cached_property
    def _copy(self) -> tuple[list[str], list[Path]]:
        folder, parts = Path(mkdtemp(dir=self.scratch)), list[Path]()
        with ExitStack() as files:
            reading = FileReading(
                self.options, _NO_LIMITS, lambda: files.enter_context(TemporaryFile(dir=folder))
            )
            source = files.enter_context(self.fetch().open("rb"))
            try:
                grid = open_grid(source, reading)
                for block in filter(len, grid.blocks({})):
                    parts.append(folder / f"{len(parts)}.parquet")
                    _texts(block).write_parquet(parts[-1], compression="lz4", statistics=False)
            except InputError:
                return [], []
        return unique_names(grid.header), parts


def _texts(block: Block) -> pl.DataFrame:
    if not isinstance(block, pl.DataFrame):
        rows = zip(*block, strict=True)
        block = pl.DataFrame(
            {str(k): pl.Series(map(as_written, row), dtype=pl.String) for k, row in enumerate(rows)}
        )
    texts = pl.DataFrame([_text(column) for column in columns_of(block)])
    return texts.select(pl.all().str.strip_chars(PADDING).replace("", None))


def _text(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.Float64:
        return cells.cast(pl.String)
    distinct = cells.drop_nulls().drop_nans().unique()
    labels = pl.Series([number_label(number) for number in distinct], dtype=pl.String)
    return cells.replace_strict(distinct, labels, default=None).cast(pl.String)


def _agree(cells: pl.Series, stored: pl.Series) -> bool:
    if (cells.is_null() & stored.is_not_null()).any():
        return False
    if stored.dtype == pl.Datetime:
        return True
    numbers, kept = (column.cast(pl.Float64, strict=False) for column in (cells, stored))
    return bool(((numbers == kept) | ((numbers * 1000).round() == kept)).all())
