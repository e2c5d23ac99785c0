"""Compressed files, and a zip archive that holds one table."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

from core.cells.text import quote, quote_some
from core.errors import InputError
from core.reading.grid import FileReading, damaged, empty_file

CHUNK = 2**20
ZIP = b"PK\x03\x04", b"PK\x05\x06"
COMPRESSIONS: dict[bytes, tuple[str, Callable[[IO[bytes]], Any]]] = {
    b"\x1f\x8b": ("gzip", gzip.open),
    b"\xfd7zXZ\0": ("xz", lzma.open),
    **{b"BZh%d1AY" % level: ("bzip2", bz2.open) for level in range(1, 10)},
}

# Members to ignore: folders, hidden files, what macOS adds, and documentation.
_NO_TABLE = re.compile(
    r"(^|/)(__MACOSX/|\.[^/]*$|(readme|licen[cs]e)[^/]*$)|(/|\.(pdf|docx?|md|html?))$",
    re.IGNORECASE,
)
_FAULTS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError)


def unpack(stream: IO[bytes], reading: FileReading) -> IO[bytes]:
    """The table within, or the stream itself if it is not packed. A workbook stays a zip."""
    if first_bytes(stream).startswith(ZIP):
        with as_damage("zip or Excel"), zipfile.ZipFile(stream) as archive:
            if not is_workbook(archive):
                with archive.open(_only_table(archive, reading)) as member:
                    stream = _copy(member, reading)
    for magic, (kind, opened) in COMPRESSIONS.items():
        if first_bytes(stream).startswith(magic):
            with as_damage(kind), opened(stream) as packed:
                return _copy(packed, reading)
    return stream


def first_bytes(stream: IO[bytes]) -> bytes:
    """Enough to tell a format by. The stream is left at its start."""
    stream.seek(0)
    start = stream.read(1024)
    stream.seek(0)
    return start


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(name.lower().endswith("workbook.xml") for name in archive.namelist())


@contextmanager
def as_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*_FAULTS, ValueError) as error:
        raise damaged(kind) from error


def _only_table(archive: zipfile.ZipFile, reading: FileReading) -> str:
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise InputError(
            "unsupported_format",
            "The file is an office document but not an xlsx workbook. Save it as xlsx or CSV.",
        )
    names = [name for name in archive.namelist() if not _NO_TABLE.search(name)]
    if not names:
        raise empty_file()
    if len(names) > 1:
        raise InputError(
            "unsupported_format",
            f"The zip archive holds several files: {quote_some(names)}. Send the table alone.",
        )
    reading.note(f"Read {quote(names[0])} from the zip archive.")
    return names[0]


def _copy(packed: IO[bytes], reading: FileReading) -> IO[bytes]:
    unpacked = reading.spool()
    while chunk := packed.read(CHUNK):
        reading.check_bytes(unpacked.tell() + len(chunk))
        unpacked.write(chunk)
    return unpacked
