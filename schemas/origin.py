"""Where a report comes from."""

from datetime import datetime

from schemas.common import Reply


class OriginDataset(Reply):
    id: str
    name: str | None
    sha256: str | None


class Period(Reply):
    """Whole months for dates."""

    column: str
    first: str
    last: str


class OriginVersion(Reply):
    """The version itself. New bands, recalibration or import make it later than the job."""

    reference: str
    derived_from: str | None
    created_at: datetime
    created_by: str


class Origin(Reply):
    """A field is null where release 0.1.0 wrote the report and no record holds it any more."""

    job: str | None
    created_at: datetime | None
    created_by: str | None
    """Who submitted the job."""
    dataset: OriginDataset | None
    readings: list[OriginDataset] = []
    """The data sets of the job's `timeline`."""
    period: Period | None
    """Of the time column, or else of the first column of dates that is not a birth's or death's."""
    exclusions: list[str] | None
    version: OriginVersion | None
    """Null in an evaluation's own files."""
