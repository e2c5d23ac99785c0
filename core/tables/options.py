"""What a user may say about a file, and the limits that the operator sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

ColumnType = Literal["number", "category", "date", "text"]
DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class ColumnOptions:
    type: ColumnType | None = None
    missing: tuple[str, ...] = ()  # further tokens for a missing cell
    decimal: str | None = None
    date_order: DateOrder | None = None
    censored: Literal["limit", "half"] | None = None  # `<5` is 5, or 2.5; `>5` is 5 in both


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # from 1
    date_order: DateOrder | None = None
    missing: tuple[str, ...] = ()
    columns: Mapping[str, ColumnOptions] = field(default_factory=dict)


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 2**30  # also after decompression
    rows: int = 10_000_000
    columns: int = 5_000
    cases: int = 100_000
    request_bytes: int = 64 * 2**20  # also after decompression
    json_depth: int = 32
