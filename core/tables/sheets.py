"""Excel workbooks: xlsx and xls."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core.errors import InputError
from core.tables.cells import cell_text, name_key, quote, quote_some
from core.tables.grid import Block, Grid, Hints, Reading, Row, batch_rows, damaged, empty_file
from core.tables.layout import HEAD_ROWS, Body, find_layout

CHUNK = 2**22
CELL_BYTES = 32  # what calamine sets aside for each cell of a sheet's rectangle, filled or not

_FILLED_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})([0-9]{1,10})["'][^<>]*+(?<!/)>""")
_BARE_CELL = re.compile(rb"""<(?:\w{1,20}:)?c(?=[\s/>])(?![^<>]*\sr\s*=)""")
_ROW_NUMBER = re.compile(rb"""\sr\s*=\s*["']([0-9]{1,10})["']""")


def open_sheet(stream: IO[bytes], reading: Reading) -> Grid:
    if stream.read(2) == b"PK":
        _check_archive(stream, reading)
    stream.seek(0)
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(stream), reading)
    except CalamineError as error:
        raise damaged("Excel") from error
    except BaseException as error:  # A Rust panic has no class that could be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise damaged("Excel") from error
    reading.check_columns(sheet.width)
    head = list(
        islice(_rows(sheet, reading), HEAD_ROWS + min(reading.options.header_row or 0, 2**20))
    )
    layout = find_layout(head, reading)

    def blocks(_: Hints) -> Iterator[Block]:
        body = Body(len(layout.header), reading)
        rows, size = islice(_rows(sheet, reading), layout.start, None), batch_rows(sheet.width)
        held: list[Row] = []
        for row in _unmerged(rows, sheet, layout.start):
            held.append(row)
            if len(held) == size + HEAD_ROWS:  # some stay behind, since they may be a footer
                yield body.data(held[:size], last=False)
                del held[:size]
        yield body.data(held, last=True)

    return Grid(layout.header, blocks)


def _unmerged(rows: Iterator[Row], sheet: CalamineSheet, header_rows: int) -> Iterator[Row]:
    """A cell that is merged down its column shows its value on every row that it spans."""
    top, left = sheet.start or (0, 0)
    merges: dict[int, list[tuple[int, int]]] = {}
    for (first, column), (last, right) in sheet.merged_cell_ranges:
        if first >= top + header_rows and column == right and left <= column < left + sheet.width:
            merges.setdefault(first + 1, []).append((column - left, last + 1))
    spanning: dict[int, tuple[str, int]] = {}
    for number, cells in rows:
        spanning |= {place: (cells[place], last) for place, last in merges.get(number, ())}
        for place, (text, last) in spanning.items():
            if number <= last:
                cells[place] = text
        yield number, cells


def _check_archive(stream: IO[bytes], reading: Reading) -> None:
    """Refuse a workbook that would unpack, or spread out in memory, past the limit."""
    try:
        with zipfile.ZipFile(stream) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError(
                    "unsupported_format",
                    "The file is a zip archive but not an xlsx workbook. "
                    "Unpack it, or save it as xlsx or CSV.",
                )
            reading.check_bytes(sum(member.file_size for member in archive.infolist()))
            # Reading each member also catches one that is larger than it says, by its checksum.
            for member in archive.infolist():
                with archive.open(member) as content:
                    reading.check_bytes(CELL_BYTES * _rectangle(content))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise damaged("Excel") from error
    except ValueError as error:
        raise error if isinstance(error, InputError) else damaged("Excel") from None


def _rectangle(content: IO[bytes]) -> int:
    """How many cells lie between A1 and the furthest filled row and column."""
    height = width = 0
    overlap = b""
    while chunk := content.read(CHUNK):
        if cells := _FILLED_CELL.findall(overlap + chunk):
            height = max(height, *map(int, {row for _, row in cells}))
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
        if _BARE_CELL.search(chunk):  # a cell with no address follows the one before it
            rows = chunk.split(b"row")
            numbers = map(int, _ROW_NUMBER.findall(overlap + chunk))
            height = max([height + len(rows) // 2, *numbers])
            width = max(width, *(len(_BARE_CELL.findall(row)) for row in rows))
        overlap = chunk[-1024:]
    return height * width


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters.upper())))


def _choose_sheet(book: CalamineWorkbook, reading: Reading) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if (wanted := reading.options.sheet) is not None:
        chosen = [name for name in names if name_key(name) == name_key(wanted)]
        chosen += [name for number, name in enumerate(names, 1) if str(number) == wanted]
        if not chosen:
            raise InputError(
                "unknown_sheet",
                f"There is no sheet {quote(wanted)}. The workbook has {quote_some(names, 20)}.",
            )
        candidates = chosen[:1]
    else:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    best, most = None, -1
    for name in candidates:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        # The first wins, unless it is a cover or a legend beside a later one.
        if sheet.start is not None and (promise := _promise(sheet, reading)) > 4 * most:
            best, most = sheet, promise
    if best is None:
        raise empty_file()
    if wanted is None and len(names) > 1:
        others = quote_some((other for other in names if other != best.name), 20)
        reading.note(f"Read the sheet {quote(best.name)}. Set `sheet` for another: {others}.")
    return best


def _promise(sheet: CalamineSheet, reading: Reading) -> int:
    """A sheet's size, or when scoring how many of the inputs one of its first rows names."""
    if reading.wanted is None:
        return sheet.height * sheet.width
    head = islice(_rows(sheet, reading), HEAD_ROWS)
    return max(len(reading.wanted.intersection(map(name_key, cells))) for _, cells in head)


def _rows(sheet: CalamineSheet, reading: Reading) -> Iterator[Row]:
    size, top = 0, sheet.start[0] if sheet.start else 0
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows, 1):
        if number <= top:
            continue
        cells = [cell.value if isinstance(cell, CellError) else cell_text(cell) for cell in row]
        size += sum(map(len, cells))  # one long shared string may fill every cell
        reading.check_bytes(size)
        yield number, cells
