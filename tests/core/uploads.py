"""A file's bytes through `ingest`, and what came of them."""

import io
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import polars as pl
import pytest
import xlsxwriter

from core.cells.options import ReadOptions
from core.errors import InputError
from core.ingest.conversion import ingest
from core.reading import delimited
from core.tables.original import Original
from core.tables.table import Table, plain_rows


@dataclass
class Upload:
    table: Table
    cells: dict  # by column
    notes: str
    folder: tempfile.TemporaryDirectory

    @property
    def types(self):
        return {column.name: column.type for column in self.table.columns}

    def question(self, name):
        return self.table.column(name).unsettled


def upload(content, limits=None, **options):
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    source, target = Path(folder.name) / "source", Path(folder.name) / "table"
    source.write_bytes(content.encode() if isinstance(content, str) else content)
    try:
        ingested = ingest(source, target, ReadOptions(**options), limits)
    except InputError:
        assert list(Path(folder.name).iterdir()) == [source]
        folder.cleanup()
        raise
    assert set(Path(folder.name).iterdir()) == {source, target}
    rows = plain_rows(pl.read_parquet(target), ingested.columns)
    assert len(rows) == ingested.rows
    cells = {column.name: [row[column.name] for row in rows] for column in ingested.columns}
    # By way of `folder`, which so lasts as long as the table.
    original = Original(
        lambda: Path(folder.name) / "source", ReadOptions(**options), Path(folder.name)
    )
    table = Table.open(target, ingested.columns, original)
    return Upload(table, cells, "\n".join(ingested.notes), folder)


def column(*cells, separator="\t", **options):
    """An upload of these cells as column `x`, beside a row number."""
    lines = [f"{row}{separator}{cell}" for row, cell in enumerate(cells, 1)]
    return upload("\n".join([f"row{separator}x", *lines]), **options)


@contextmanager
def refused(code, *words):
    with pytest.raises(InputError) as caught:
        yield
    assert caught.value.code == code, caught.value.detail
    for word in words:
        assert word in caught.value.detail


def small_blocks(size=400):
    """Make a small file take the path of a large one."""
    return patch.multiple(delimited, FIRST_BYTES=size // 2, BLOCK_BYTES=size, TAIL_BYTES=size // 4)


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(
        file, {"default_date_format": "dd/mm/yyyy", "in_memory": True}
    ) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()
