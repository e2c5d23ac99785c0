"""JSON: a list of records, an object that wraps one, or a record a line."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from core.cells.options import Limits
from core.cells.text import cell_text
from core.errors import InputError, LimitError
from core.reading.grid import Block, FileReading, Grid, Hints, batch_rows, empty_file
from core.reading.json_text import parse_json, too_deep

CHUNK = 2**20
HEAD_LINES = 100  # by which a file shows that it has a record a line

Record = dict[str, Any]

_SPACE = b" \t\r\n\xef\xbb\xbf"
_NEXT_BRACE = re.compile(rb'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}])', re.DOTALL)


def open_json(stream: IO[bytes], reading: FileReading) -> Grid:
    def records() -> Iterator[Record]:
        for count, record in enumerate(_records(stream, reading), 1):
            reading.check_rows(count)
            yield record

    names: Record = {}
    count = 0
    for count, record in enumerate(records(), 1):  # noqa: B007
        names |= record
        reading.check_columns(len(names))
    if not names and not reading.scoring:
        raise empty_file()
    reading.check_bytes(count * len(names))  # records with different keys spread out as a table

    def blocks(_: Hints) -> Iterator[Block]:
        source = records()
        while batch := list(islice(source, batch_rows(len(names)))):
            yield [[_text(record.get(name), reading) for name in names] for record in batch]

    return Grid([cell_text(name) for name in names], blocks, records=records)


def _text(cell: object, reading: FileReading) -> str:
    if isinstance(cell, list | dict):
        reading.note("Kept nested JSON values as text.")
        return json.dumps(cell, ensure_ascii=False)
    return cell_text(cell)


def _records(stream: IO[bytes], reading: FileReading) -> Iterator[Record]:
    values: Iterator[Any]
    if reading.flags_lines and _has_a_record_a_line(stream):
        values = _each_line(stream, reading)
    else:
        values = _values(stream, reading.limits)
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0], dict) and first[0]:
        inner = [cell for cell in first[0].values() if isinstance(cell, list | dict)]
        tables = [c for c in inner if isinstance(c, list) and all(isinstance(r, dict) for r in c)]
        if len(tables) == 1:
            first = tables[0]
        elif len(inner) == len(first[0]):
            first = [None]
    for number, value in enumerate(chain(first, values), 1):
        if not isinstance(value, dict):
            raise InputError(
                "not_records",
                f"Item {number} of the JSON is not a record. Send a list of objects, or one object "
                'a line, each with a value for each column (in pandas, orient="records").',
            )
        yield value


def _values(stream: IO[bytes], limits: Limits) -> Iterator[Any]:
    """The top-level values of a file, or the items of its one list, without holding them all."""
    line, listed = 1, False
    for place, (piece, last) in enumerate(_pieces(stream, limits)):
        listed = listed or (place == 0 and piece.lstrip(_SPACE).startswith(b"["))
        if listed:  # Each piece is made a list by itself; 0 stands for the items before it.
            whole = (b"[0" if place else b"") + piece + (b"" if last else b"]")
            yield from parse_json(whole, limits, line)[bool(place) :]
        elif piece.strip(_SPACE):
            yield parse_json(piece, limits, line)
        line += piece.count(b"\n")


def _pieces(stream: IO[bytes], limits: Limits) -> Iterator[tuple[bytes, bool]]:
    """The file, cut after each outermost object; and whether a piece is what is left at the end."""
    stream.seek(0)
    held, at, depth = b"", 0, 0
    while chunk := stream.read(max(CHUNK, len(held))):
        held, start = held + chunk, 0
        while brace := _NEXT_BRACE.match(held, at):
            at, depth = brace.end(), depth + (1 if brace[1] == b"{" else -1)
            if depth > limits.json_depth:
                raise too_deep(limits)
            if depth <= 0:
                _check_size(at - start, limits)
                yield held[start:at], False
                start = at
        held, at = held[start:], at - start
        _check_size(len(held), limits)
    yield held, True


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.request_bytes:
        raise LimitError(
            "too_large",
            f"One JSON value is over {limits.request_bytes:,} bytes, the limit, or is not closed. "
            "Send a bare list of records, or one record a line.",
        )


def _has_a_record_a_line(stream: IO[bytes]) -> bool:
    stream.seek(0)
    lines = [text for line in islice(stream, HEAD_LINES) if (text := line.strip(_SPACE))]
    if len(lines) < 2 or lines[0].count(b"[") > lines[0].count(b"]"):  # a list that runs on
        return False
    return 2 * sum(line.startswith(b"{") and line.endswith(b"}") for line in lines) >= len(lines)


def _each_line(stream: IO[bytes], reading: FileReading) -> Iterator[Record]:
    """A line that is no record stands as an empty one, so that no case shifts."""
    stream.seek(0)
    lines = ((number, line) for number, line in enumerate(stream, 1) if line.strip(_SPACE))
    for case, (number, line) in enumerate(lines):
        try:
            record = parse_json(line.rstrip(), reading.limits, number)
        except InputError as error:
            if error.code != "invalid_json":
                raise
            record, reading.untidy[case] = {}, error.detail
        if not isinstance(record, dict):
            record, reading.untidy[case] = {}, f"Line {number} is not a record."
        yield record
