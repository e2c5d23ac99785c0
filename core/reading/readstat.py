"""SPSS, Stata and SAS files."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import IO, Any

import polars as pl

from core.errors import InputError
from core.reading.grid import FileReading, Grid, columns_of, damaged
from core.reading.labelled import Variable, labelled_grid

BLOCK_CELLS = 2**21  # each is a Python object on its way

# By a file's first bytes: its package, and pyreadstat's function.
_FORMATS = {
    rb"\$FL[23]@\(#\)": ("SPSS", "read_sav"),
    rb"<stata_dta>|[\x68\x69\x6c\x6e-\x73][\x01\x02]\x01": ("Stata", "read_dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB(RARY|V8  ) HEADER": ("SAS", "read_xport"),
}
_XPORT_LINE = 80
_XPORT_MEMBER = b"HEADER RECORD*******MEMB"


def readstat_format(start: bytes) -> tuple[str, str] | None:
    return next((found for magic, found in _FORMATS.items() if re.match(magic, start)), None)


def open_readstat(stream: IO[bytes], package: str, function: str, reading: FileReading) -> Grid:
    if function == "read_xport":
        _check_xport(stream)

    def read(**options: Any) -> Any:
        # Only SPSS declares ordinary values missing. The others' `.a` to `.z` come as nulls.
        options |= {"user_missing": True} if package == "SPSS" else {}
        return _read(stream, package, function, encoding=reading.options.encoding, **options)

    _, metadata = read(metadataonly=True)
    names: list[str] = metadata.column_names
    reading.check_columns(len(names))
    reading.check_rows(metadata.number_rows or 0)
    narrow = [metadata.readstat_variable_types.get(name) == "float" for name in names]

    def frames() -> Iterator[pl.DataFrame]:
        start, step = 0, max(1, BLOCK_CELLS // len(names))
        while not metadata.number_rows or start < metadata.number_rows:
            frame, _ = read(row_offset=start, row_limit=step)
            columns = zip(columns_of(frame), narrow, strict=True)
            yield pl.DataFrame([_as_float32(cells) if is_32 else cells for cells, is_32 in columns])
            start += len(frame)
            if len(frame) < step:
                break
        if start < (metadata.number_rows or 0):
            raise damaged(package)

    return labelled_grid([_variable(name, metadata) for name in names], frames, reading)


def _read(stream: IO[bytes], package: str, function: str, **options: Any) -> Any:
    import pyreadstat  # Few processes ever need it.

    stream.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            return getattr(pyreadstat, function)(stream, output_format="polars", **options)
    except Exception as error:  # The file is untrusted, so any failure is reported as damage.
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(
                "bad_encoding",
                f"The {package} file's text is not in the encoding that is named. "
                "Set `encoding`, such as cp1252.",
            ) from error
        raise damaged(package) from error


def _as_float32(cells: pl.Series) -> pl.Series:
    """Restore Stata's 32-bit floats, so that 36.6 is later read as 36.6 and not 36.599998."""
    return cells.cast(pl.Float32) if cells.dtype == pl.Float64 else cells


def _variable(name: str, metadata: Any) -> Variable:
    is_text = metadata.readstat_variable_types.get(name) == "string"
    values = {
        code if is_text else float(code): text
        for code, text in metadata.variable_value_labels.get(name, {}).items()
        if isinstance(code, str) == is_text and code is not None
    }
    ranges = [(found["lo"], found["hi"]) for found in metadata.missing_ranges.get(name, ())]
    return Variable(name, metadata.column_names_to_labels.get(name), values, ranges)


def _check_xport(stream: IO[bytes]) -> None:
    """Refuse a file of several tables. The format has no row count, so they would run together."""
    if stream.seek(0, io.SEEK_END) % _XPORT_LINE:
        raise damaged("SAS")
    stream.seek(0)
    parts = iter(lambda: stream.read(_XPORT_LINE * 2**14), b"")
    if sum(part.count(_XPORT_MEMBER) for part in parts) > 1:
        raise InputError(
            "unsupported_format", "The SAS transport file holds several tables. Export one alone."
        )
