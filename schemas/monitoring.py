"""Live performance, what is made from the record, and alerts."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from schemas.common import ColumnName, Moment, Name, Paging, Reply, Request
from schemas.datasets import Dataset
from schemas.figures import Band, Comparison, EventCount, Interval, Performance, SubgroupLevel

AlertKind = Literal["drift", "decay", "low_band", "quiet"]


class RecordRows(Request):
    """Which decisions count."""

    decision: Literal["first", "last"] = "first"
    """Of several for one id."""
    since: Moment | None = None
    until: Moment | None = None
    """Up to, and not including. A date means its midnight, and a time without a zone is UTC."""
    complete: float | None = Field(default=None, gt=0, le=1)
    """The share of a month's outcomes that must be in. By default, the recording's."""


class PerformanceQuery(RecordRows):
    subgroups: Annotated[list[ColumnName], Field(max_length=20)] = []
    """Recorded fields to break the figures down by. By default, those of each version's report."""


class LowBand(EventCount):
    promise: Literal["kept", "unclear", "broken"] | None
    """Whether the rate's whole interval is within `low_risk_rate`, or beyond it."""


class Figures(Reply):
    patients: int
    cases: int
    """The patients with an outcome."""
    judged: int
    """Those of them in months that have matured, from whom the figures on outcomes come."""
    auroc: Interval | None
    observed_expected: Interval | None
    alert_rate: Interval | None
    """The share of all the patients who were called high."""
    low_band: LowBand


class Month(Figures):
    month: str
    matured: bool


class LiveLevel(SubgroupLevel):
    alert_rate: Interval | None


class LiveSubgroup(Reply):
    """Of the patients who are judged."""

    column: str
    label: str
    levels: list[LiveLevel]


class Promised(Reply):
    auroc: Interval
    observed_expected: Interval | None
    alert_rate: float
    low_risk_rate: float | None


class VersionPerformance(Figures):
    version: int
    unseen: int
    """The patients whom it scored as a shadow or in a silent trial."""
    promised: Promised
    """What its validation found."""
    months: list[Month]
    subgroups: list[LiveSubgroup]
    details: Performance | None
    """The report's further figures and curves."""
    notes: list[str]


class BandMove(EventCount):
    """`rows` counts those of the `patients` who are judged."""

    live: Band
    shadow: Band
    patients: int


class ShadowComparison(Reply):
    """On the patients whom both scored. Differences are the shadow's figure less the live one's."""

    version: int
    live: int
    patients: int
    failed: int
    """Further patients, whom the shadow could not score."""
    judged: int
    ranking: Comparison | None
    brier_difference: Interval | None
    """Below zero, the shadow's probabilities are the better."""
    changed_band: int
    bands: list[BandMove]
    notes: list[str]


class LivePerformance(Reply):
    model: str
    versions: list[VersionPerformance]
    shadows: list[ShadowComparison]
    notes: list[str]


class RecordDataset(Reply):
    dataset: Dataset
    readings: Dataset | None
    job: dict[str, Any]
    """The fields of a `risk` job that trains on them, with the version's outcome and inputs."""


class AlertQuery(Paging):
    model: Name | None = None
    state: Literal["open", "resolved"] | None = None


class CheckQuery(Request):
    model: Name | None = None
    """By default, every model that has a record."""


class Alert(Reply):
    id: str
    model: str
    version: int
    kind: AlertKind
    state: Literal["open", "resolved"]
    message: str
    raised_at: datetime
    resolved_at: datetime | None
