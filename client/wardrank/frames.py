"""pandas frames, polars frames and lists of records, behind one interface.

Neither library is imported: a frame shows that its own is there.
"""

import csv
import io
import sys
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from wardrank.cells import EXACT_WHOLES, Cell, Unsendable, plain_cell
from wardrank.errors import Error

Columns = dict[str, list[Any]]
# What the service would otherwise guess of a CSV file, and we know.
CSV_OPTIONS = {"encoding": "utf_8", "separator": ",", "header_row": 1}
BLOCK_CELLS = 1_000_000  # are Python objects at a time
_EXACT_WHOLES = {"float16": 2**11, "float32": 2**24}
_INVISIBLE = dict.fromkeys(map(ord, "\x00\x1a\u200b\ufeff"))
_FULL_WIDTH = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_SPELLING = _INVISIBLE | _FULL_WIDTH
_ARROW_FLOATS = {"halffloat": "float16", "float": "float32", "double": "float64"}


class Table(ABC):
    """Columns are known by their places, since names may repeat."""

    names: list[str]
    length: int

    @abstractmethod
    def _values(self, place: int, rows: Sequence[int]) -> list[Any]: ...

    @abstractmethod
    def type_name(self, place: int) -> str:
        """The library's name for a column's type, in lower case."""

    @abstractmethod
    def alike(self, columns: Columns, types: Mapping[str, type], id_place: int | None) -> Any:
        """A frame of this kind with a row for each of these rows, and their ids as they are."""

    def cells(self, place: int, rows: Sequence[int] | None = None) -> list[Cell]:
        values = self._values(place, range(self.length) if rows is None else rows)
        try:
            return list(map(plain_cell, values))
        except Unsendable as fault:
            detail = f"The column {self.names[place]!r} {fault}, or leave it out."
            raise Error("unsendable_column", detail) from None

    def find(self, name: str | None) -> int | None:
        """The column that the service would take for this name."""
        if name is None or name in self.names:
            return None if name is None else self.names.index(name)
        keys = list(map(name_key, self.names))
        return keys.index(name_key(name)) if name_key(name) in keys else None

    def is_rounded(self, place: int) -> bool:
        """Whether it has floats too large to be exact. As ids, two patients' may be one."""
        if not (kind := self.type_name(place)).startswith("float"):
            return False
        limit = _EXACT_WHOLES.get(kind, EXACT_WHOLES)
        numbers = (cell for cell in self.cells(place) if isinstance(cell, int | float))
        return any(limit <= abs(number) < 1e30 for number in numbers)

    def csv(self, places: Sequence[int], rows: Sequence[int] | None = None) -> bytes:
        rows = range(self.length) if rows is None else rows
        text = io.TextIOWrapper(file := io.BytesIO(), "utf-8", "replace", newline="")
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(self.names[place] for place in places)
        step = max(1, BLOCK_CELLS // max(1, len(places)))
        for start in range(0, len(rows), step):
            columns = (self.cells(place, rows[start : start + step]) for place in places)
            writer.writerows(zip(*columns, strict=True))
        text.flush()
        return file.getvalue()


class _Pandas(Table):
    """An index level with a name of its own counts as a column, as ids often are."""

    def __init__(self, frame: Any) -> None:
        self._index, self.length = frame.index, len(frame)
        self.names = list(map(column_name, frame.columns))
        self._columns = [column.array for _, column in frame.items()]
        for level, name in enumerate(frame.index.names):
            if name is not None and self.find(column_name(name)) is None:
                self.names.append(column_name(name))
                self._columns.append(frame.index.get_level_values(level).array)

    def _values(self, place: int, rows: Sequence[int]) -> list[Any]:
        return self._listed(self._columns[place].take(rows))

    def _listed(self, array: Any) -> list[Any]:
        if array.dtype.name == "category":
            categories = [*self._listed(array.categories.array), None]  # The code -1 is missing.
            return [categories[code] for code in array.codes.tolist()]
        if (kind := _pandas_type(array)) in _EXACT_WHOLES:  # NumPy's scalars keep their width.
            return list(array.to_numpy(kind, na_value=float("nan")))
        return list(array.to_numpy(object))

    def type_name(self, place: int) -> str:
        return _pandas_type(self._columns[place])

    def alike(self, columns: Columns, types: Mapping[str, type], id_place: int | None) -> Any:
        pandas = sys.modules["pandas"]
        dtypes = {int: "Int64", float: "float64", bool: "boolean", str: "string"}
        series = {n: pandas.Series(cells, dtype=dtypes[types[n]]) for n, cells in columns.items()}
        ids = {} if id_place is None else {"id": pandas.Series(self._columns[id_place], copy=True)}
        return pandas.DataFrame(ids | series).set_axis(self._index)


def _pandas_type(array: Any) -> str:
    held = array.categories if array.dtype.name == "category" else array
    name = str(held.dtype.name).lower().removeprefix("sparse[").partition(",")[0]
    return _ARROW_FLOATS.get(name.removesuffix("[pyarrow]"), name)


class _Polars(Table):
    def __init__(self, frame: Any) -> None:
        self._frame, self.names, self.length = frame, frame.columns, len(frame)

    def _values(self, place: int, rows: Sequence[int]) -> list[Any]:
        polars = sys.modules["polars"]
        column = self._frame.to_series(place).gather(polars.Series(rows, dtype=polars.Int64))
        if self.type_name(place) in _EXACT_WHOLES:  # By way of text, 37.1 stays 37.1.
            column = column.cast(polars.String).cast(polars.Float64)
        return list(column.to_list())

    def type_name(self, place: int) -> str:
        return str(self._frame.to_series(place).dtype).lower()

    def alike(self, columns: Columns, types: Mapping[str, type], id_place: int | None) -> Any:
        frame = sys.modules["polars"].DataFrame(columns, schema=dict(types), strict=False)
        if id_place is None:
            return frame
        return frame.insert_column(0, self._frame.to_series(id_place).alias("id"))


class Records(Table):
    def __init__(self, records: Sequence[Mapping[Any, Any]]) -> None:
        self._records, self.length = records, len(records)
        self._keys = list(dict.fromkeys(key for record in records for key in record))
        self.names = list(map(column_name, self._keys))

    def _values(self, place: int, rows: Sequence[int]) -> list[Any]:
        return [self._records[row].get(self._keys[place]) for row in rows]

    def type_name(self, place: int) -> str:
        key = self._keys[place]
        return "float" if any(isinstance(r.get(key), float) for r in self._records) else "object"

    def alike(self, columns: Columns, types: Mapping[str, type], id_place: int | None) -> Any:
        if id_place is not None:
            columns = {"id": self._values(id_place, range(self.length))} | columns
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_table(frame: object) -> Table:
    for library, kind in (("pandas", _Pandas), ("polars", _Polars)):
        if library in sys.modules and isinstance(frame, sys.modules[library].DataFrame):
            return kind(frame)
    if isinstance(frame, list) and all(isinstance(record, Mapping) for record in frame):
        return Records(frame)
    hint = " Call its collect()." if type(frame).__name__ == "LazyFrame" else ""
    raise TypeError(
        "Give a pandas or polars DataFrame, a list of dicts or a path,"
        f" not a {type(frame).__name__}.{hint}"
    )


def column_name(label: object) -> str:
    """pandas allows any label. The levels of one, as a pivot makes them, are joined by `_`."""
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(filter(None, map(str, parts)))


def name_key(name: str) -> str:
    """Equal for any two names that the service takes for one."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_SPELLING).casefold().split())
