"""JSON: a list of records, an object that wraps one, or a record a line."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from core.errors import InputError, LimitError
from core.tables.cells import cell_text, quote
from core.tables.grid import Block, Grid, Hints, Reading, batch_rows, empty_file
from core.tables.nesting import check_json_depth, too_deep
from core.tables.options import Limits

CHUNK = 2**20

Record = dict[str, Any]

_SPACE = re.compile(r"[\s\ufeff]*")


def open_json(stream: IO[bytes], reading: Reading) -> Grid:
    def records() -> Iterator[Record]:
        for count, record in enumerate(_records(stream, reading.limits), 1):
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

    return Grid([_text(name, reading) for name in names], blocks, records=records)


def _text(cell: object, reading: Reading) -> str:
    if isinstance(cell, list | dict):
        text = json.dumps(cell, ensure_ascii=False)
        check_json_depth(text.encode(errors="replace"), reading.limits.json_depth)
        reading.note("Kept nested JSON values as text.")
    else:
        text = cell_text(cell)
    return text if text.isascii() else text.encode(errors="replace").decode()  # lone surrogates


def _record(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        names = [name for name, _ in pairs]
        name = next(
            name for name, kept in zip(names, [*record, None], strict=False) if name != kept
        )
        raise InputError("repeated_column", f"A record has {quote(name)} twice. Keep one.")
    return record


def _records(stream: IO[bytes], limits: Limits) -> Iterator[Record]:
    values = _Parser(stream, limits).values()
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


class _Parser:
    """The top-level values of a file, or the items of its one list, without holding them all."""

    def __init__(self, stream: IO[bytes], limits: Limits) -> None:
        stream.seek(0)
        self._stream, self._limits = stream, limits
        self._utf8 = codecs.getincrementaldecoder("utf-8")()
        self._json = json.JSONDecoder(object_pairs_hook=_record)
        self._text, self._at, self._line = "", 0, 1

    def values(self) -> Iterator[Any]:
        if not self._take("["):
            while self._next():
                yield self._value()
            return
        if not self._take("]"):
            yield self._value()
            while self._take(","):
                yield self._value()
            if not self._take("]"):
                raise self._malformed(self._at, "a comma or ] is missing")
        if self._next():
            raise self._malformed(self._at, "text follows the list")

    def _read(self) -> bool:
        chunk = self._stream.read(max(CHUNK, len(self._text) - self._at))
        try:
            more = self._utf8.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            raise InputError("bad_encoding", "The JSON is not UTF-8. Set `encoding`.") from error
        if chunk:
            self._line += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(chunk)

    def _next(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._read():
                return self._text[self._at : self._at + 1]

    def _take(self, character: str) -> bool:
        found = self._next() == character
        self._at += found
        return found

    def _value(self) -> Any:
        self._next()
        while True:
            try:
                value, self._at = self._json.raw_decode(self._text, self._at)
            except RecursionError as error:
                raise too_deep(self._limits.json_depth) from error
            except json.JSONDecodeError as error:
                cut_short = len(self._text) - error.pos < 16 or "Unterminated" in error.msg
                if cut_short and len(self._text) - self._at > self._limits.request_bytes:
                    raise LimitError(
                        "too_large",
                        f"One JSON value is over {self._limits.request_bytes:,} bytes, the limit. "
                        "Send a bare list of records, or one record a line.",
                    ) from error
                if not (cut_short and self._read()):
                    raise self._malformed(error.pos, error.msg.lower()) from error
            except InputError:
                raise
            except ValueError as error:
                raise self._malformed(self._at, "a number has thousands of digits") from error
            else:
                return value

    def _malformed(self, at: int, cause: str) -> InputError:
        line = self._line + self._text.count("\n", 0, at)
        return InputError(
            "invalid_json", f"Line {line} is not valid JSON: {cause}. Export it again."
        )
