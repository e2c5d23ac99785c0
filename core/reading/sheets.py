"""Excel workbooks: xlsx and xls."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from itertools import chain, islice
from typing import IO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core.cells.text import cell_text, counted, name_key, quote, quote_some
from core.errors import InputError
from core.reading.grid import Block, FileReading, Grid, Hints, Row, batch_rows, damaged, empty_file
from core.reading.layout import HEAD_ROWS, BodyRows, find_layout
from core.reading.xlsx import Marks, check_archive, read_marks, repack

LOOKAHEAD_ROWS = 200  # in which a column may show that it has times


def open_sheet(stream: IO[bytes], reading: FileReading) -> Grid:
    if is_xlsx := stream.read(2) == b"PK":
        check_archive(stream, reading)
    try:
        sheet = _choose_sheet(_open_book(stream, is_xlsx, reading), reading)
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
    marks = read_marks(stream, sheet.name) if is_xlsx else Marks()

    def blocks(_: Hints) -> Iterator[Block]:
        body = BodyRows(len(layout.header), reading)
        rows, size = islice(_rows(sheet, reading), layout.start, None), batch_rows(sheet.width)
        held: list[Row] = []
        hidden = 0
        for row in _unmerged(rows, sheet, layout.start):
            held.append(row)
            hidden += row[0] in marks.hidden and any(row[1])
            if len(held) == size + HEAD_ROWS:  # some stay behind, since they may be a footer
                yield body.data(held[:size], last=False)
                del held[:size]
        data = body.data(held, last=True)
        _check_calculated(marks, layout.line, body.footer)
        if hidden:
            reading.note(
                f"Read {counted(hidden, 'hidden row')} along with the others. If a filter was "
                "meant to leave rows out, delete them or copy the rest to a new sheet."
            )
        yield data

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


def _open_book(stream: IO[bytes], is_xlsx: bool, reading: FileReading) -> CalamineWorkbook:
    try:
        stream.seek(0)
        return CalamineWorkbook.from_filelike(stream)
    except CalamineError:
        if not is_xlsx:
            raise
    return _open_book(repack(stream, reading), False, reading)


def _check_calculated(marks: Marks, header_row: int, footer: set[int]) -> None:
    """A title or a total may be a formula with no result, since it is not read."""
    if rows := [row for row in marks.uncalculated if row >= header_row and row not in footer]:
        raise InputError(
            "uncalculated_formula",
            f"Cell {marks.uncalculated[min(rows)][:20]} holds a formula that was never calculated. "
            "Open the workbook in Excel and save it, or export values.",
        )


def _choose_sheet(book: CalamineWorkbook, reading: FileReading) -> CalamineSheet:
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
        # Prefer the first sheet, unless a later one scores far higher, as after a cover page.
        if sheet.start is not None and (score := _sheet_score(sheet, reading)) > 4 * most:
            best, most = sheet, score
        if sheet.start is not None and score > 1:
            reading.sheets.append(name)
    if best is None:
        raise empty_file()
    if wanted is None and len(names) > 1:
        others = quote_some((other for other in names if other != best.name), 20)
        reading.note(f"Read the sheet {quote(best.name)}. Set `sheet` for another: {others}.")
    return best


def _sheet_score(sheet: CalamineSheet, reading: FileReading) -> int:
    """A sheet's size, or when scoring how many of the inputs one of its first rows names."""
    if reading.wanted is None:
        return sheet.height * sheet.width
    head = islice(_rows(sheet, reading), HEAD_ROWS)
    return max(len(reading.wanted.intersection(map(name_key, cells))) for _, cells in head)


def _with_midnights(rows: Iterator[Sequence[object]]) -> Iterator[Sequence[object]]:
    """A workbook holds midnight as a date alone. In a column that has times, it is a time."""
    head = list(islice(rows, LOOKAHEAD_ROWS))
    timed = {place for row in head for place, cell in enumerate(row) if type(cell) is datetime}
    for row in chain(head, rows):
        kinds = list(map(type, row))
        if datetime in kinds:
            timed.update(place for place, kind in enumerate(kinds) if kind is datetime)
        if timed and date in kinds:
            yield [
                datetime.combine(cell, time()) if place in timed and type(cell) is date else cell
                for place, cell in enumerate(row)
            ]
        else:
            yield row


def _rows(sheet: CalamineSheet, reading: FileReading) -> Iterator[Row]:
    size, top = 0, sheet.start[0] if sheet.start else 0
    for number, row in enumerate(_with_midnights(sheet.iter_rows(preserve_errors=True)), 1):
        if number <= top:
            continue
        cells = [cell.value if isinstance(cell, CellError) else cell_text(cell) for cell in row]
        size += sum(map(len, cells))  # one long shared string may fill every cell
        reading.check_bytes(size)
        yield number, cells
