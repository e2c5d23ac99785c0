"""What every format is turned into: a header, and blocks of cells."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any

import polars as pl

from core.cells.options import Limits, ReadOptions
from core.errors import InputError, LimitError

FORMATS = "CSV, xlsx, xls, Parquet, JSON records, or a file of SPSS, Stata, SAS or R"

Row = tuple[int, list[str]]  # its line in the file, from 1, and its cells
Block = pl.DataFrame | list[list[str]]  # a frame's columns are text or numbers, in header order


class Misquoted(list[str]):
    """The cells of a line whose quotes do not pair up."""


@dataclass(frozen=True)
class Plain:
    """A column that has held only plain numbers so far, so that a parser may convert it."""

    mark: str | None  # its decimal mark; None for whole numbers
    token: str | None  # its one token for a missing cell


Hints = Mapping[int, Plain]  # by the column's place


@dataclass(frozen=True)
class VariableLabels:
    """What a statistics package's file says of a column."""

    label: str | None = None
    values: tuple[tuple[str, str], ...] = ()  # each code, and its name in words
    missing: tuple[str, ...] = ()  # the codes that mean no value; the cells no longer have them
    coded: bool = False  # whether its numbers are only codes


@dataclass(frozen=True)
class Grid:
    header: list[str]  # as written: names may be empty or repeated
    blocks: Callable[[Hints], Iterator[Block]]  # each call starts over; hints may change meanwhile
    separator: str | None = None
    records: Callable[[], Iterator[dict[str, Any]]] | None = None  # JSON, where keys can be absent
    labels: Mapping[int, VariableLabels] = field(default_factory=dict)  # by the column's place


@dataclass
class FileReading:
    """The options, limits and notes of one pass of reading a file."""

    options: ReadOptions
    limits: Limits
    spool: Callable[[], IO[bytes]]  # gives a temporary file that outlives the reading
    # When scoring, the `name_key` of each input. Every record is then kept.
    wanted: frozenset[str] | None = None
    flags_lines: bool = False  # whether a line that cannot be read spoils its own case alone
    notes: list[str] = field(default_factory=list)
    untidy: dict[int, str] = field(default_factory=dict)  # by case: why its line was unreadable
    sheets: list[str] = field(default_factory=list)  # those of a workbook that could be the table

    @property
    def scoring(self) -> bool:
        return self.wanted is not None

    @property
    def most_bytes(self) -> int:
        return self.limits.request_bytes if self.scoring else self.limits.upload_bytes

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def check_bytes(self, count: int) -> None:
        if count > self.most_bytes:
            raise LimitError(
                "too_large",
                f"Unpacked, the file is over the limit of {self.most_bytes:,} bytes. "
                "Send fewer rows or columns.",
            )

    def check_rows(self, count: int) -> None:
        if self.scoring:
            check_cases(count, self.limits)
        elif count > self.limits.rows:
            raise LimitError(
                "too_many_rows",
                f"The file has more than {self.limits.rows:,} rows, the limit. Send fewer.",
            )

    def check_columns(self, count: int) -> None:
        if count > self.limits.columns:
            raise LimitError(
                "too_many_columns",
                f"The file has more than {self.limits.columns:,} columns, the limit. Send fewer.",
            )


def check_cases(count: int, limits: Limits) -> None:
    if count > limits.cases:
        raise LimitError(
            "too_many_cases",
            f"The request has more than {limits.cases:,} cases, the limit. "
            "Send them in parts, or upload them and run a score job.",
        )


def empty_file() -> InputError:
    return InputError("empty_file", "The file is empty. Export it again, with a header and rows.")


def damaged(kind: str) -> InputError:
    return InputError(
        "damaged_file", f"The {kind} file is damaged, cut short or encrypted. Export it again."
    )


def batch_rows(width: int) -> int:
    """How many rows to hold as Python strings at a time."""
    return max(1, min(50_000, 1_000_000 // max(width, 1)))


def columns_of(frame: pl.DataFrame) -> list[pl.Series]:
    """The columns, named by their places, since Polars takes a name like `^a.*$` for a pattern."""
    return [column.alias(str(place)) for place, column in enumerate(frame)]
