"""A risk model's report."""

from typing import Any, Literal

from schemas.additive import Curve, SelectionSummary
from schemas.baselines import BaselineDetails
from schemas.cohorts import FollowUp
from schemas.common import Cell, InputType, Reply
from schemas.figures import (
    Band,
    Calibration,
    Comparison,
    EventCount,
    InputHeading,
    Interval,
    Performance,
    SubgroupLevel,
)
from schemas.origin import Origin


class Level(Reply):
    value: str
    rows: int
    share: float


class Characteristic(InputHeading):
    type: InputType
    missing_share: float
    quartiles: list[float | str] | None
    """Smoothed, so that none is one patient's value."""
    levels: list[Level] | None


class DroppedRows(Reply):
    excluded: int
    no_outcome: int
    no_time: int


class DroppedRisk(Reply):
    """Mean probabilities."""

    dropped: float
    kept: float
    differs: bool


class RowsWithoutOutcome(Reply):
    differing_inputs: list[str]
    """Inputs that differ significantly from the kept rows', the largest difference first."""
    predicted_risk: DroppedRisk


class TellingGap(Reply):
    """Inputs that are missing together, where that changes the predicted risk."""

    columns: list[str]
    labels: list[str]
    rows: int
    risk_if_blank: float
    risk_if_recorded: float
    """The same rows' risk, with the blanks filled from other patients' values."""


class CohortSummary(Reply):
    """`copies` and `telling_gaps` are null in a report made by release 0.1.0."""

    rows: int
    dropped: DroppedRows
    without_outcome: RowsWithoutOutcome | None
    """Null for fewer than 10 such rows."""
    copies: int | None
    """Rows that repeat an earlier one; 0 where they are few, or chance explains them."""
    events: int
    event_rate: Interval
    groups: int | None
    characteristics: list[Characteristic]
    telling_gaps: list[TellingGap] | None


class SampleSize(Reply):
    """Riley's criteria. A row count is null where R² is too small to compute it."""

    parameters: int
    events_per_parameter: float
    r_squared: float
    """Cox and Snell's, out of fold."""
    for_shrinkage: int | None
    for_optimism: int | None
    for_event_rate: int
    rows_needed: int | None
    enough: bool


class ValidationSummary(Reply):
    rows: int
    events: int
    event_rate: float
    folds: int
    by_group: bool
    by_time: bool
    variance_inflation: float
    """From 1 to 2: allows for each row having trained the models that scored the others."""


class Subgroup(Reply):
    column: str
    label: str
    levels: list[SubgroupLevel]


class BandCount(EventCount):
    """The rows and events of a band with under 10 rows are counted in `moderate`."""

    band: Band
    share: float


class LowBandChoice(Reply):
    rate: float
    share: float
    rows: int
    events: int


class RuleCount(Reply):
    title: str
    condition: str | None
    """Null in the report of a version made by release 0.1.0, as is `share`."""
    share: float | None
    rows: int | None
    """Null where the rule was not counted, or would single out a few rows."""
    events: int | None


class BandsSummary(Reply):
    low_risk_rate: float | None
    high_risk_share: float
    high_risk_probability: float | None
    low_up_to: float | None
    """The highest probability that is low."""
    high_above: float | None
    why_no_low_band: str | None
    counted: bool
    """False if some guard or rule was not applied to the rows; shares are then estimates."""
    table: list[BandCount]
    """As served: guards and rules included."""
    low_cross_fitted: EventCount | None
    """The low band with each fold's cut chosen without that fold."""
    choices: list[LowBandChoice]
    rules: list[RuleCount]


class ReportComparison(Comparison):
    baseline: BaselineDetails | None
    """Null unless the rival is a score in use."""


class EffectPoint(Reply):
    value: float | str | None
    text: str
    probability: float


class WordEffect(Reply):
    word: str
    odds_ratio: float
    """By which the model multiplies the odds when the word is added to a text."""
    share: float
    """Of the texts, that have it."""


class InputEffect(InputHeading):
    type: InputType
    importance: float
    direction: Literal["rises", "falls", "varies", "flat"]
    curve: list[EffectPoint]
    """Empty for a text."""
    words: list[WordEffect] | None
    """Of a text: the weightiest, from the most raising to the most lowering."""


class Leak(Reply):
    code: Literal[
        "telling_input",
        "telling_missingness",
        "telling_word",
        "id_as_input",
        "date_as_input",
        "repeated_patients",
    ]
    """The last is only in reports that release 0.1.0 wrote."""
    column: str | None
    message: str


class Overlap(Reply):
    model: str
    rows: int | None
    """About how many evaluated rows were used to fit the model; null if that cannot be told."""
    share: float | None


class Finding(Reply):
    topic: str
    level: Literal["info", "caution"]
    text: str


class ReportAbout(Reply):
    outcome: str | None
    horizon: str | None
    population: str | None


class ReportOutcome(Reply):
    column: str
    positive: list[Cell]
    follow_up: FollowUp | None


class ReportMetric(Reply):
    name: str
    fraction: float


class MethodSummary(Reply):
    name: str
    metric: ReportMetric
    seed: int
    extra_tasks: list[str]
    summary: dict[str, Any]


class SeriesSummary(Reply):
    name: str
    holds: Literal["numbers", "categories", "events"]
    window_hours: float
    stale_after_hours: float
    summaries: list[str]
    """What the model reads of it, beside the latest value."""
    not_measured: list[str]
    """The values that are taken for no reading."""
    by_date: bool
    """Whether a time of midnight is taken for a date, known by the end of its day."""


class LeftOutName(Reply):
    name: str
    reason: Literal["rare", "free_text", "no_times", "not_in_use", "too_many"]


class TimelineSummary(Reply):
    decision: str
    unit: Literal["minutes", "hours", "days"] | None
    longest_hours: float
    """How long records had run at training's decisions, at most."""
    names: list[SeriesSummary]
    left_out: list[LeftOutName]
    others_left_out: int
    """Those that fewer than 10 patients had, which only the job's `cautions` name."""
    extra_tasks: list[str]
    """The names whose readings after the decision taught the model."""
    latest_alone: Comparison
    without_frequency: Comparison


class HorizonSummary(Reply):
    at: float
    words: str
    events: int
    competing: int
    censored: int
    censoring_depends_on_risk: bool
    """Whether the weights come from a Cox model of censoring on the score's percentile."""
    event_rate: Interval | None
    auroc: Interval
    calibration: Calibration | None


class IncidencePoint(Reply):
    time: float
    followed: int
    event_rate: Interval


class BandCurve(Reply):
    band: Band
    points: list[IncidencePoint]
    """The cumulative incidence, for as long as 10 patients were followed."""


class FollowUpSummary(Reply):
    """The rest of the report is of the first horizon."""

    horizons: list[HorizonSummary]
    curves: list[BandCurve]


class RiskReport(Performance):
    """Aggregates alone, from rows that did not train the model that scored them."""

    kind: Literal["risk"]
    source: Literal["training", "evaluation", "recalibration"]
    origin: Origin
    findings: list[Finding]
    about: ReportAbout
    outcome: ReportOutcome
    method: MethodSummary | None
    cohort: CohortSummary
    sample_size: SampleSize | None
    validation: ValidationSummary
    bands: BandsSummary
    subgroups: list[Subgroup]
    comparisons: list[ReportComparison]
    inputs: list[InputEffect]
    curves: list[Curve] | None
    """Of an `additive` model, as is `selection` in the report of its training."""
    selection: SelectionSummary | None
    timeline: TimelineSummary | None
    follow_up: FollowUpSummary | None
    leaks: list[Leak]
    overlap: list[Overlap]
    notes: list[str]
