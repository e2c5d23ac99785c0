"""The one way into a file. Its format is told by its content, never by its name."""

import io
import re
from typing import IO

import charset_normalizer

from core.errors import InputError
from core.reading.archives import COMPRESSIONS, ZIP, first_bytes, unpack
from core.reading.delimited import open_delimited
from core.reading.grid import FORMATS, FileReading, Grid
from core.reading.parquet import open_parquet
from core.reading.r_frames import R_FILE, open_r
from core.reading.readstat import open_readstat, readstat_format
from core.reading.records import open_json
from core.reading.sheets import open_sheet

CHUNK = 2**20
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

# Even below a comment or a code fence, so that the refusal names the real fault.
_JSON = re.compile(rb"(//.*\n|```.*\n)?\s*(\[\s*[\[\]{]|\{\s*[\"}])")
_UNREAD = dict.fromkeys(COMPRESSIONS, "compressed twice") | {
    b"%PDF": "a PDF",
    b"7z\xbc\xaf": "a 7z archive",
    b"(\xb5/\xfd": "a Zstandard archive",
    b"SQLite format": "a database",
    b"\x89PNG": "a picture",
    b"**COMPRESSED**": "from SAS's PROC CPORT, which only SAS reads",
}
_MARKUP = re.compile(rb"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)


def open_grid(stream: IO[bytes], reading: FileReading) -> Grid:
    reading.check_bytes(stream.seek(0, io.SEEK_END))
    stream = unpack(stream, reading)
    start = first_bytes(stream)
    if start.startswith((*ZIP, b"\xd0\xcf\x11\xe0")):
        return open_sheet(stream, reading)
    if R_FILE.match(start):
        return open_r(stream, reading)
    if reading.options.sheet is not None:
        reading.note("Ignored `sheet`: the file is not a workbook.")
    if start.startswith((b"PAR1\x15", b"PAR1\x19")):
        return open_parquet(stream, reading)
    if found := readstat_format(start):
        return open_readstat(stream, *found, reading)
    for magic, kind in _UNREAD.items():
        if start.startswith(magic):
            raise _unsupported(kind)
    stream = _as_utf8(stream, reading)
    start = first_bytes(stream).removeprefix(b"\xef\xbb\xbf")
    if _MARKUP.match(start):
        raise _unsupported("HTML or XML")
    return open_json(stream, reading) if _JSON.match(start) else open_delimited(stream, reading)


def is_packed(content: bytes) -> bool:
    """Whether the file is compressed or binary, so that its size does not bound its cost."""
    return b"\0" in content or content.startswith(b"BZh") or bool(R_FILE.match(content))


def _unsupported(kind: str) -> InputError:
    return InputError("unsupported_format", f"The file is {kind}. Send {FORMATS}.")


def _as_utf8(stream: IO[bytes], reading: FileReading) -> IO[bytes]:
    encoding = reading.options.encoding or _encoding(stream, reading)
    if encoding == "utf_8":
        return stream
    stream.seek(0)
    try:
        text = io.TextIOWrapper(stream, encoding, newline="")
    except (LookupError, ValueError) as error:
        raise InputError("bad_option", "`encoding` must name one, such as cp1250.") from error
    recoded = reading.spool()
    try:
        while chunk := text.read(CHUNK):
            recoded.write(chunk.encode())
    except UnicodeError as error:
        raise InputError(
            "bad_encoding", f"The file is not {encoding} text. Set `encoding` to the one it has."
        ) from error
    finally:
        text.detach()
    return recoded


def _encoding(stream: IO[bytes], reading: FileReading) -> str:
    # The file may be too large to hold, and its ASCII says nothing.
    parts = iter(lambda: stream.read(CHUNK), b"")
    sample = next((part for part in parts if not part.isascii()), b"") + stream.readline(CHUNK)
    # The library's checks for plausible prose misjudge tables, so they are turned off.
    found = charset_normalizer.from_bytes(
        sample + b"\0" * (len(sample) % 2),  # a line of UTF-16 ends a byte later
        cp_isolation=ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=100,
    ).best()
    if found is None:
        raise InputError(
            "bad_encoding",
            "The file is not UTF-8, UTF-16 or Windows-1252 text. Set `encoding`, such as cp1250.",
        )
    if found.encoding != "utf_8":
        reading.note(f"Read the text as {found.encoding}. If letters look wrong, set `encoding`.")
    return found.encoding
