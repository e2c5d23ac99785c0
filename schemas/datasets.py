"""Data sets."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from schemas.common import ColumnName, Count, Reply, Request, Text

ColumnType = Literal["number", "category", "date", "text"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Decimal = Literal[".", ","]


class FileOptions(Request):
    """How to read a file. Whatever is left out is worked out from the file."""

    encoding: Text | None = None
    separator: Text | None = None
    decimal: Decimal | None = None
    sheet: Text | None = None
    header_row: Count | None = None
    """The line or row that holds the columns' names, from 1."""
    date_order: DateOrder | None = None


class TableOptions(FileOptions):
    name: Text | None = None
    like: Text | None = None
    """Read the file as this data set (its id) or this model's training data (`name@3`) was."""
    footer_rows: int | None = Field(default=None, ge=0, le=1000)
    """Filled rows at the end that are not data."""
    missing: list[Text] = Field(default=[], max_length=100)
    """Further tokens for a missing cell."""


class ColumnOptions(Request):
    type: ColumnType | None = None
    missing: list[Text] = Field(default=[], max_length=100)
    keep: list[Text] = Field(default=[], max_length=100)
    """What might mean missing, such as `NA` or `999`, but is a value in this column."""
    unit: Text | None = None
    """A unit that is typed beside the numbers."""
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    censored: Literal["limit", "half"] | None = None
    """Read `<5` as 5 (`limit`) or as 2.5 (`half`)."""


class DatasetOptions(TableOptions):
    columns: dict[ColumnName, ColumnOptions] = {}


class CategoryCount(Reply):
    value: str
    count: int


class Profile(Reply):
    missing_share: float
    distinct: int | None
    min: float | str | None = None
    quartiles: list[float] | list[str] | None = None
    max: float | str | None = None
    top: list[CategoryCount]


class Column(Reply):
    name: str
    type: ColumnType
    missing: int
    profile: Profile
    unsettled: str | None
    """An ambiguity that `reread` must resolve before a job can use this column."""
    sentinels: list[str]
    """Numbers such as 999 that may mean missing. Name each under `missing` or `keep`."""
    label: str | None
    """The variable label, where an SPSS, Stata, SAS or R file has one."""
    values: dict[str, str]
    """Its codes in words, from the same file: `{"1": "male"}`."""


class Dataset(Reply):
    id: str
    name: str
    rows: int
    sha256: str
    sheet: str | None
    """The one that was read, where the file has several."""
    columns: list[Column]
    notes: list[str]
    options: DatasetOptions
    created_by: str
    created_at: datetime


class DatasetHolders(Reply):
    """What else holds rows of a data set, or values from them."""

    copies: list[str]
    """Other data sets of the same file, as a reread makes. Each has all of its bytes."""
    jobs: list[str]
    """Jobs on it or on its copies, other than those that read only another sheet."""
    models_holding_cases: list[str]
    """Versions that hold training rows' inputs."""


class DeletionQuery(Request):
    holders: bool = False
    """Also delete the data set's copies, their jobs, and the versions that hold their rows."""


class DatasetDeletion(DatasetHolders):
    """What still holds its rows after the deletion."""

    id: str
