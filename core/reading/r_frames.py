"""R's data frames, in rds and RData files. They are only parsed: no code in them runs."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import polars as pl

from core.cells.dates import DAY
from core.cells.text import quote, quote_some
from core.errors import InputError, LimitError
from core.reading.grid import FileReading, Grid, damaged
from core.reading.labelled import Variable, labelled_grid

if TYPE_CHECKING:
    from rdata.parser import RObject

R_FILE = re.compile(rb"RD[XAB][23]\n|X\n\0\0\0[\x02\x03]|A\n[23]\n\d{6}\n\d{6}\n")
GROWTH = 16  # The file is held whole, and takes about this many times its size.

_UTF8, _LATIN1 = 1 << 3, 1 << 2  # R's flags on a string
_NA_INTEGER64 = -(2**63)


def open_r(stream: IO[bytes], reading: FileReading) -> Grid:
    most = min(reading.most_bytes, reading.limits.upload_bytes // GROWTH)
    if stream.seek(0, io.SEEK_END) > most:
        raise _too_large(most)
    stream.seek(0)
    try:
        top, encoding = _parse(stream.read(), most)
        objects = _Objects(reading.options.encoding or encoding or "utf-8")
        frame = objects.choose_frame(top, reading)
        reading.check_columns(len(frame.value))
        variables, columns = zip(*objects.columns(frame), strict=True) if frame.value else ((), ())
        table = pl.DataFrame([cells.alias(str(place)) for place, cells in enumerate(columns)])
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            "bad_encoding", "The R file does not say how its text is encoded. Set `encoding`."
        ) from error
    except Exception as error:  # The file is untrusted, so any failure is reported as damage.
        raise damaged("R") from error
    return labelled_grid(list(variables), lambda: iter([table]), reading)


def _too_large(most: int) -> LimitError:
    return LimitError(
        "too_large",
        f"Unpacked, the R file is over its limit of {most:,} bytes. Save it as CSV or Parquet.",
    )


def _parse(content: bytes, most: int) -> tuple["RObject", str | None]:
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data  # It brings pandas, which is slow.

    room = most

    def counting(expand: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """Limit the expansion of a compact sequence such as `1:n`, whose state starts with n."""

        def counted(state: Any) -> Any:
            nonlocal room
            if (room := room - 4 * abs(state.value[0])) < 0:
                raise _too_large(most)
            return expand(state)

        return counted

    expanders = {
        name: counting(expand) if name.startswith(b"compact") else expand
        for name, expand in DEFAULT_ALTREP_MAP.items()
    }
    with warnings.catch_warnings(action="ignore"):
        parsed = parse_data(content, altrep_constructor_dict=expanders)
    return parsed.object, parsed.extra.encoding


class _Objects:
    """Converts parsed R objects. rdata's own converter drops the attributes that hold labels."""

    def __init__(self, encoding: str) -> None:
        self._encoding = encoding

    def choose_frame(self, top: "RObject", reading: FileReading) -> "RObject":
        named = self._pairs(top) if top.info.type.name == "LIST" else {"": top}
        frames = {name: item for name, item in named.items() if "data.frame" in self._classes(item)}
        wanted = reading.options.sheet
        if not frames:
            raise InputError("unsupported_format", "The R file holds no data frame. Save one.")
        if wanted in frames or (len(frames) == 1 and (wanted is None or "" in frames)):
            return frames.get(wanted or "", next(iter(frames.values())))
        raise InputError(
            "unknown_sheet",
            f"The R file holds the data frames {quote_some(frames, 20)}. Set `sheet` to one.",
        )

    def columns(self, frame: "RObject") -> Iterator[tuple[Variable, pl.Series]]:
        attributes = self._pairs(frame.attributes)
        if (rows := attributes.get("row.names")) and rows.info.type.name == "STR":
            yield Variable(""), self._vector(rows)
        for name, column in zip(self._vector(attributes["names"]), frame.value, strict=True):
            yield self._column(name or "", column)

    def _column(self, name: str, column: "RObject") -> tuple[Variable, pl.Series]:
        attributes = {
            key: item
            for key, item in self._pairs(column.attributes).items()
            if item.info.type.name in ("LGL", "INT", "REAL", "STR")
        }
        is_matrix = "dim" in attributes and np.prod(attributes["dim"].value[1:]) != 1
        if is_matrix or column.info.type.name not in ("LGL", "INT", "REAL", "STR"):
            raise InputError(
                "nested_column", f"Column {quote(name)} holds lists or a matrix. Leave it out."
            )
        cells, classes = self._vector(column), self._classes(column)
        if "factor" in classes:
            cells = self._vector(attributes["levels"]).gather(cells.cast(pl.UInt32) - 1)
        elif classes & {"Date", "POSIXct"}:
            scale = DAY if "Date" in classes else 1e6
            moments = (cells.cast(pl.Float64) * scale).round().cast(pl.Int64, strict=False)
            cells = moments.cast(pl.Datetime("us"))
        elif "integer64" in classes:  # whole numbers, in the bits of floats
            cells = pl.Series(np.asarray(column.value, np.float64).view(np.int64))
            cells = cells.set(cells == _NA_INTEGER64, None)
        return self._variable(name, attributes), cells

    def _variable(self, name: str, attributes: dict[str, "RObject"]) -> Variable:
        """A column's labels and missing values, from the attributes that R's haven writes."""

        def listed(item: "RObject | None") -> list[Any]:
            cells = [] if item is None else self._vector(item).to_list()
            return [float(cell) if isinstance(cell, int) else cell for cell in cells]

        values = {}
        if (labels := attributes.get("labels")) and (
            words := self._pairs(labels.attributes).get("names")
        ):
            pairs = zip(listed(labels), listed(words), strict=True)
            values = {code: text for code, text in pairs if code is not None and text}
        missing = [(code, code) for code in listed(attributes.get("na_values")) if code is not None]
        if len(ends := listed(attributes.get("na_range"))) == 2 and None not in ends:
            missing.append((ends[0], ends[1]))
        label = next(iter(listed(attributes.get("label"))), None)
        return Variable(name, label if isinstance(label, str) else None, values, missing)

    def _vector(self, item: "RObject") -> pl.Series:
        if item.info.type.name == "STR":
            return pl.Series([self._string(text) for text in item.value], dtype=pl.String)
        cells = pl.Series(np.ma.getdata(item.value))
        if cells.dtype.is_float():
            return cells.fill_nan(None)
        cells = cells.set(pl.Series(np.ma.getmaskarray(item.value)), None)
        return cells if cells.dtype == pl.Boolean else cells.cast(pl.Int64)

    def _string(self, text: "RObject") -> str | None:
        flags = text.info.gp
        encoding = "utf-8" if flags & _UTF8 else "cp1252" if flags & _LATIN1 else self._encoding
        return None if text.value is None else str(text.value, encoding)

    def _classes(self, item: "RObject") -> set[str]:
        classes = self._pairs(item.attributes).get("class")
        return set(self._vector(classes)) if classes else set()

    def _pairs(self, node: "RObject | None") -> dict[str, "RObject"]:
        """A linked list of named objects."""
        pairs = {}
        while node is not None and node.info.type.name == "LIST":
            item, rest = node.value
            if node.tag is not None:
                pairs[self._string((node.tag.referenced_object or node.tag).value) or ""] = item
            node = rest
        return pairs
