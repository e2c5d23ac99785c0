"""Results as files. Text that a spreadsheet would run as a formula stays text."""

from itertools import chain
from pathlib import Path
from typing import IO, Literal

import polars as pl
import xlsxwriter

from core.cells.text import EXACT_INTEGERS
from core.errors import LimitError
from core.reading.grid import columns_of

Format = Literal["csv", "xlsx", "parquet"]

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767

# A spreadsheet set to semicolons splits an unquoted cell there, and may skip spaces before a sign.
_FORMULA = r'(^|[;\t\r\n])([\s"]*[=+\-@＝＋－＠])'  # noqa: RUF001
_NUMBER = r"^[+-]?[0-9]*\.?[0-9]+([eE][+-]?[0-9]+)?$"


def write_table(frame: pl.DataFrame, format: Format, target: Path | IO[bytes]) -> None:
    """Write a frame of flat columns. NaN becomes an empty cell."""
    frame = frame.fill_nan(None)
    if format == "parquet":
        frame.write_parquet(target)
    elif format == "xlsx":
        _write_sheet(frame, target)
    else:
        _write_csv(frame, target)


def _escape_formulas(texts: pl.Series) -> pl.Series:
    """Put an apostrophe before text that starts like a formula. Numbers are left alone."""
    guarded = texts.str.replace_all(_FORMULA, "${1}'${2}")
    return texts.zip_with(texts.str.contains(_NUMBER).fill_null(True), guarded)


def _write_csv(frame: pl.DataFrame, target: Path | IO[bytes]) -> None:
    textual = (pl.String, pl.Categorical, pl.Enum)
    columns = [
        _escape_formulas(c.cast(pl.String)) if c.dtype in textual else c for c in columns_of(frame)
    ]
    names = _escape_formulas(pl.Series(frame.columns, dtype=pl.String)).to_list()
    for place, name in enumerate(names):
        while name in names[:place]:  # `=a` and `'=a` were different
            name = names[place] = "'" + name
    pl.DataFrame(dict(zip(names, columns, strict=True))).write_csv(target)


def _write_sheet(frame: pl.DataFrame, target: Path | IO[bytes]) -> None:
    texts = [column.str.len_chars() for column in columns_of(frame) if column.dtype == pl.String]
    too_long = any((lengths > CELL_CHARACTERS).any() for lengths in texts)
    if len(frame) >= SHEET_ROWS or frame.width > SHEET_COLUMNS or too_long:
        raise LimitError(
            "too_large_for_xlsx",
            f"A sheet holds {SHEET_ROWS - 1:,} rows, {SHEET_COLUMNS:,} columns and "
            f"{CELL_CHARACTERS:,} characters a cell. Ask for CSV or Parquet.",
        )
    settings = {
        # Otherwise its rows wait in the system's temporary folder, outside the data folder.
        **(
            {"constant_memory": True, "tmpdir": target.parent}
            if isinstance(target, Path)
            else {"in_memory": True}
        ),
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "remove_timezone": True,
    }
    with xlsxwriter.Workbook(target, settings) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(chain([frame.columns], frame.iter_rows())):
            for place, cell in enumerate(row):
                if isinstance(cell, str) or (isinstance(cell, int) and abs(cell) >= EXACT_INTEGERS):
                    sheet.write_string(number, place, str(cell))
                elif cell is not None:
                    sheet.write(number, place, cell)
