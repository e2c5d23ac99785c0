"""Looks at a data set before a job is made of it."""

from typing import Self

from pydantic import Field, model_validator

from schemas.cohorts import CohortRows
from schemas.common import ColumnName, Reply, Request, Text
from schemas.datasets import CategoryCount


class ValuesQuery(Request):
    column: ColumnName


class ColumnValues(Reply):
    values: list[CategoryCount]
    """The commonest 200, spelt as a job's `positive` matches them."""
    distinct: int
    missing: int
    usual_positive: str | None
    """The event, where the values are plainly 0/1, true/false or yes/no."""


class JoinRequest(CohortRows):
    """These fields of a job, and whose readings to show. By default, the first who has some."""

    row: int | None = Field(default=None, ge=0)
    """A place among the rows that `exclude` leaves, from 0."""
    key: Text | None = None
    """In its place: the first row that has this key."""

    @model_validator(mode="after")
    def _has_readings(self) -> Self:
        if not self.timelines:
            raise ValueError("give `timeline`")
        return self


class JoinedName(Reply):
    name: str
    table: int
    """Its place in `timeline`."""
    before: int
    """Rows that had a reading of it by the decision."""
    after: int


class JoinedSeries(Reply):
    name: str
    hours: list[float]
    """From the decision, rising. Those up to 0 were known. At most the 200 nearest to it."""
    values: list[float | str | None]
    before: int
    """How many readings were known by the decision."""
    after: int


class JoinedPatient(Reply):
    row: int
    key: str | None
    decision: str | None
    """As the file wrote it."""
    series: list[JoinedSeries]
    """At most 40 names, those with the most readings first."""
    names: int


class Join(Reply):
    rows: int
    rows_with_readings: int
    readings: int
    unmatched_readings: int
    """Those whose key is in no row."""
    known_readings: int
    """Those of the rows that were known by a decision."""
    usual_hours_before: float | None
    """The median time from a row's first reading to its decision."""
    usual_hours_after: float | None
    """And from its decision to its last reading."""
    names: list[JoinedName]
    """Those that 10 rows have, the commonest first; at most 1,000."""
    refusal: str | None
    """Why a job that trains would be refused, where the join can still be shown."""
    cautions: list[str]
    patient: JoinedPatient
