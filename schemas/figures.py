"""The figures that reports, live performance and drift share."""

from typing import Literal

from schemas.common import Reply

Band = Literal["low", "moderate", "high", "undetermined"]


class Interval(Reply):
    """An estimate and its 95% confidence interval."""

    estimate: float
    low: float
    high: float


class InputHeading(Reply):
    column: str
    label: str
    unit: str | None


class LowestRisk(Reply):
    fraction: float
    rate: Interval


class RocPoint(Reply):
    sensitivity: float
    specificity: float


class CalibrationBin(Reply):
    rows: int
    predicted: float
    observed: Interval


class Calibration(Reply):
    rows: int
    intercept: Interval | None
    slope: Interval | None
    observed_expected: Interval
    brier: Interval
    brier_without_model: float
    curve: list[CalibrationBin]


class NetBenefit(Reply):
    threshold: float
    model: float
    treat_all: float


class Threshold(Reply):
    threshold: float
    alert_rate: Interval
    sensitivity: Interval
    specificity: Interval
    positive_predictive_value: Interval
    negative_predictive_value: Interval


class Performance(Reply):
    auroc: Interval
    rank_sum_error: Interval
    average_precision: Interval
    lowest_risk: list[LowestRisk]
    roc: list[RocPoint]
    calibration: Calibration | None
    decision_curve: list[NetBenefit]
    thresholds: list[Threshold]


class EventCount(Reply):
    rows: int
    events: int | None
    """Those that were seen; null for fewer than 10 rows."""
    event_rate: Interval | None
    """Allows for censoring. Also null where none of the rows was followed to the horizon."""


class SubgroupLevel(EventCount):
    value: str
    low_band: EventCount | None
    performance: Performance | None
    """Null with fewer than 10 events, or 10 other rows."""


class Comparison(Reply):
    """Differences are this model's figure less the rival's, on the same rows."""

    name: str
    title: str
    auroc: Interval
    average_precision: Interval
    auroc_difference: Interval
    average_precision_difference: Interval
    verdict: Literal["better", "no_better", "worse"]
    statement: str
