"""CSV in all its dialects.

Python's `csv`, in strict mode, defines what a file says. Blocks in which nothing is irregular go
to the much faster parser in `strict_csv.py`, which gives the same cells.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from itertools import islice
from typing import IO

import polars as pl

from core.cells.numerals import read_number
from core.cells.options import SEPARATORS
from core.cells.text import cell_text, name_key
from core.errors import InputError
from core.reading import spaced
from core.reading.grid import Block, FileReading, Grid, Hints, Misquoted, Row, batch_rows
from core.reading.layout import HEAD_ROWS, BodyRows, find_layout, is_blank
from core.reading.strict_csv import parse_regular

HEAD_BYTES = 2**20  # in which the header is looked for
FIRST_BYTES = 2**20  # the first block is parsed with no hints, and so more slowly
BLOCK_BYTES = 2**23
TAIL_BYTES = 2**16  # read row by row, since a footer may be among them
MOST_MISQUOTED = 100  # lines in a block; each may cost a reading of all that follows it

_NAMES = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}  # a tie goes to the first
_BOM = b"\xef\xbb\xbf"
_SEP_LINE = re.compile(rb'"?sep=([\t;|,:^~ ])"?[;,\t]*(\r{0,2}\n|\r)', re.IGNORECASE)
# Python on Windows ends lines with \r\r\n unless it is told not to.
_LINE = re.compile(rb"[^\r\n]*+(?:\r{0,2}\n|\r)|[^\r\n]+")


def open_delimited(stream: IO[bytes], reading: FileReading) -> Grid:
    stream.seek(0)
    head = stream.read(HEAD_BYTES)
    offset, line, separator = len(_BOM) if head.startswith(_BOM) else 0, 1, None
    if declared := _SEP_LINE.match(head, offset):
        offset, line, separator = declared.end(), 2, declared[1].decode()
    if reading.options.separator is not None:
        separator = SEPARATORS[reading.options.separator]
    found = islice(_LINE.finditer(head, offset), HEAD_ROWS)
    lines = [match[0].decode(errors="replace") for match in found]
    if separator is None and spaced.is_spaced(lines, reading):
        reading.note("Cells are separated by spaces. If they are not, set `separator`.")
        separator = " "
    if separator == " ":
        stream.seek(offset)
        stream = spaced.with_separators(stream, lines, reading)
        return _open(stream, 0, line, spaced.SEPARATOR, reading)
    return _open(stream, offset, line, separator or _guess_separator(lines, reading), reading)


def _open(stream: IO[bytes], offset: int, line: int, separator: str, reading: FileReading) -> Grid:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(offset)
    head, whole = stream.read(HEAD_BYTES), size - offset <= HEAD_BYTES
    most = HEAD_ROWS + (reading.options.header_row or 0)
    records = list(islice(_records(head, separator, line, whole, reading), min(most, HEAD_BYTES)))
    if not records and not whole:
        reading.check_columns(head.count(separator.encode()))
        raise _unclosed(line)
    layout = find_layout([row for row, _, _ in records], reading)
    if misquoted := [row for row, _, _ in records[: layout.start] if isinstance(row[1], Misquoted)]:
        raise _unclosed(misquoted[0][0])
    _, length, line = records[layout.start - 1]
    source = _Source(stream, size, separator, len(layout.header), reading)
    return Grid(layout.header, lambda hints: source.blocks(offset + length, line, hints), separator)


def _guess_separator(lines: list[str], reading: FileReading) -> str:
    text = "".join(lines)
    if lines and "," in lines[0] and not any(mark in text for mark in "\t;|"):
        return ","
    scores = {mark: _separator_score(lines, mark, reading) for mark in _NAMES if mark in text}
    best = max(scores, key=scores.__getitem__, default=",")
    if scores and not any(scores[best]):  # one column, whose cells may hold any of them
        return next((mark for mark in _NAMES if mark not in text), ",")
    if best != ",":
        reading.note(f"Cells are separated by {_NAMES[best]}.")
    return best


def _separator_score(
    lines: list[str], separator: str, reading: FileReading
) -> tuple[int, int, bool]:
    """How well the separator splits the lines: higher is better, and all zeros is not at all."""
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = [row for row in reader if not is_blank(row)]
    except csv.Error:
        return 0, 0, False
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0, False
    width, agreeing = widths.most_common(1)[0]
    if len(rows[0]) == 1:
        numbers = all(read_number(separator.join(row).strip()) for row in rows[1:] if len(row) > 1)
        if numbers or 2 * agreeing < len(rows) - 1 or agreeing < 2:
            return 0, 0, False
    names = (cell for row in rows[:10] if len(row) > 1 for cell in row)
    named = bool(reading.wanted) and any(name_key(name) in (reading.wanted or ()) for name in names)
    return named, agreeing, len(rows[0]) == width


def _records(
    data: bytes, separator: str, line: int, whole: bool, reading: FileReading
) -> Iterator[tuple[Row, int, int]]:
    """Each complete record, with the offset and the line at which the next one starts."""
    if not whole:  # the last line may be cut short, even between \r and \n
        cut = data.rstrip(b"\r")
        data = data[: max(cut.rfind(b"\n"), cut.rfind(b"\r")) + 1]
    start, end, exhausted = 0, 0, False

    def lines() -> Iterator[str]:
        nonlocal end, exhausted
        exhausted = False
        for match in _LINE.finditer(data, start):
            end = match.end()
            yield match[0].decode()
        exhausted = True

    for _ in range(MOST_MISQUOTED):
        reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
        first = line
        try:
            for cells in reader:
                if first + reader.line_num > line + 1 and _swallows_rows(cells, separator):
                    raise csv.Error
                yield (line, cells), end, first + reader.line_num
                start, line = end, first + reader.line_num
            return
        except csv.Error as error:
            if exhausted and not whole:
                return
            if not reading.flags_lines:
                raise _unclosed(line) from error
        except UnicodeDecodeError as error:
            raise InputError(
                "bad_encoding",
                f"Line {first + reader.line_num} is not UTF-8, unlike the lines before it. "
                "Export the file again, or set `encoding`.",
            ) from error
        # The quote spoils its own line alone: go on from the next.
        cell = next(lines()).partition(separator)[0].strip('"')
        yield (line, Misquoted([cell])), end, line + 1
        start, line = end, line + 1
    raise _unclosed(line - 1)


def _swallows_rows(cells: Sequence[str], separator: str) -> bool:
    """Whether two stray quotes, such as ditto marks, have made one record of several rows."""
    rows = [line.split(separator) for line in re.split(r"[\r\n]+", separator.join(cells))]
    if len(rows) < 2 or any(len(row) != len(cells) for row in rows):
        return False
    # A note's lines may have that many commas by chance, but not numbers in the same places too.
    numbers = ([bool(read_number(cell.strip())) for cell in row] for row in (rows[0], rows[-1]))
    return sum(map(all, zip(*numbers, strict=True))) >= 2


def _has_swallowed_rows(frame: pl.DataFrame, separator: str) -> bool:
    for column in frame:
        if column.dtype == pl.String:
            suspect = column.str.count_matches(separator, literal=True) >= frame.width - 1
            rows = frame.filter(suspect & column.str.contains("\n", literal=True)).iter_rows()
            if any(_swallows_rows(list(map(cell_text, row)), separator) for row in rows):
                return True
    return False


def _unclosed(line: int) -> InputError:
    return InputError(
        "bad_quotes",
        f"Line {line} has a quote that is not closed at the end of its cell, or a cell of more"
        f" than the limit of {csv.field_size_limit():,} characters. "
        'Put the whole cell in quotes and write a quote within it as "".',
    )


class _Source:
    def __init__(
        self, stream: IO[bytes], size: int, separator: str, width: int, reading: FileReading
    ) -> None:
        self._stream, self._size, self._separator = stream, size, separator
        self._width, self._reading = width, reading

    def blocks(self, offset: int, line: int, hints: Hints) -> Iterator[Block]:
        body, step, counted = BodyRows(self._width, self._reading), FIRST_BYTES, False
        tail_bytes = TAIL_BYTES
        if self._reading.scoring and self._size > 2 * TAIL_BYTES:  # Cases have no hints or footer.
            step, tail_bytes = BLOCK_BYTES, TAIL_BYTES // 16
        while (room := self._size - tail_bytes - offset) > 0:
            data = self._read(offset, min(step, room))
            if regular := self._regular(data, hints):
                frame, length, lines = regular
                body.count(len(frame))
                line += lines
                yield frame
            else:
                if not counted:  # Check the limit on rows before the slow parser starts.
                    self._reading.check_rows(self._unquoted_lines(offset))
                    counted = True
                length, line = yield from self._by_row(data, line, body)
                if not length and step >= room:
                    break
                if not length and step == BLOCK_BYTES:
                    raise _unclosed(line)
            offset, step = offset + length, BLOCK_BYTES
        self._stream.seek(offset)
        tail = _records(self._stream.read(), self._separator, line, True, self._reading)
        yield body.data([row for row, _, _ in tail], last=True)

    def _regular(self, data: bytes, hints: Hints) -> tuple[pl.DataFrame, int, int] | None:
        if regular := parse_regular(data, self._separator, self._width, hints):
            frame, _, lines = regular
            if lines > len(frame) and _has_swallowed_rows(frame, self._separator):
                return None
        return regular

    def _read(self, offset: int, most: int) -> bytes:
        """Up to a line's end if one is near, which spares the parser a copy."""
        near = min(most, TAIL_BYTES)
        self._stream.seek(offset + most - near)
        if (end := self._stream.read(near).rfind(b"\n")) >= 0:
            most += end + 1 - near
        self._stream.seek(offset)
        return self._stream.read(most)

    def _unquoted_lines(self, offset: int) -> int:
        """At least how many records follow: the lines up to the first quote."""
        self._stream.seek(offset)
        lines, quote = 0, b""
        while not quote and (data := self._stream.read(BLOCK_BYTES)):
            data, quote, _ = data.partition(b'"')
            lines += data.count(b"\n") or data.count(b"\r")
        return lines

    def _by_row(
        self, data: bytes, line: int, body: BodyRows
    ) -> Generator[Block, None, tuple[int, int]]:
        records, length = _records(data, self._separator, line, False, self._reading), 0
        while batch := list(islice(records, batch_rows(self._width))):
            _, length, line = batch[-1]
            yield body.data([row for row, _, _ in batch], last=False)
        return length, line
