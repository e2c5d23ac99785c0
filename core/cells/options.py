"""What a user may say about a file, and the limits that the operator sets."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Literal

from core.cells.text import without_tokens
from core.errors import InputError

ColumnType = Literal["number", "category", "date", "text"]
DateOrder = Literal["dmy", "mdy", "ymd"]

SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "} | {mark: mark for mark in "\t;|,:^~ "}


@dataclass(frozen=True)
class Inherited:
    """The options that a column takes from an earlier file (`like`), not from the user."""

    type: bool = False  # If so, a cell that does not fit makes the column unsettled, not refused.
    decimal: str | None = None
    thousands: bool = False
    past: bool = False  # whether its dates reached back to the 1900s

    def decimal_mark(self, written: Set[str], guessed: str | None) -> str | None:
        """The mark for cells such as `1,234`; None if the two files disagree.

        The earlier file's mark counts only if that file's style could produce such a cell.
        """
        if self.decimal is None or not (self.thousands or written == {self.decimal}):
            return guessed
        return self.decimal if guessed in (None, self.decimal) else None


@dataclass(frozen=True)
class ColumnOptions:
    type: ColumnType | None = None
    missing: tuple[str, ...] = ()  # further tokens for a missing cell
    keep: tuple[str, ...] = ()  # what might mean missing but is a value here, such as NA or 999
    decimal: str | None = None
    date_order: DateOrder | None = None
    censored: Literal["limit", "half"] | None = None  # `<5` is 5, or 2.5; `>5` is 5 in both
    unit: str | None = None  # typed beside the numbers
    inherited: Inherited = Inherited()

    def __post_init__(self) -> None:
        _check_decimal(self.decimal)


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # the line or the sheet's row, from 1
    footer_rows: int | None = None  # filled rows at the end that are not data
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = ()
    columns: Mapping[str, ColumnOptions] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_decimal(self.decimal)
        if self.separator is not None and self.separator not in SEPARATORS:
            raise InputError("bad_option", "`separator` must be tab, space or one of , ; | : ^ ~")
        if self.header_row is not None and self.header_row < 1:
            raise InputError("bad_option", "`header_row` counts from 1.")
        if self.footer_rows is not None and self.footer_rows < 0:
            raise InputError("bad_option", "`footer_rows` cannot be negative.")

    def for_column(self, own: ColumnOptions, kept: Iterable[str] = ()) -> ColumnOptions:
        """A column's options, completed by the file's. Tokens in `kept` are never missing."""
        return replace(
            own,
            missing=(*without_tokens(self.missing, (*own.keep, *kept)), *own.missing),
            decimal=own.decimal or self.decimal,
            date_order=own.date_order or self.date_order,
        )


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 2**31  # also after decompression
    rows: int = 100_000_000
    columns: int = 5_000
    cases: int = 100_000
    request_bytes: int = 64 * 2**20  # also after decompression
    json_depth: int = 32


def _check_decimal(decimal: str | None) -> None:
    if decimal not in (None, ".", ","):
        raise InputError("bad_option", '`decimal` must be "." or ",".')
