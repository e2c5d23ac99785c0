"""Cases, and what models say of them."""

from datetime import datetime
from typing import Any, Literal

from schemas.cohorts import About, FollowUpUnit
from schemas.common import ColumnName, Reply, Request
from schemas.datasets import FileOptions

Action = Literal["rank", "embed", "classify"]
Band = Literal["low", "moderate", "high", "undetermined"]


class Leniency(Request):
    absent: Literal["refuse", "missing"] = "refuse"
    """What to do when a case omits an input."""
    invalid: Literal["refuse", "flag"] = "refuse"
    """What to do with text in a number column: refuse all, or set that case aside."""


class CaseOptions(Leniency):
    id_column: ColumnName | None = None
    """The column to echo as `id`, in place of the model's own."""
    order: Literal["index", "rank"] = "index"
    """For `rank`: as sent, or undetermined cases, then high, moderate and low ones by risk."""
    explain: bool = False
    """For `rank`: give each case its leading reasons."""
    neighbours: bool = False
    """For `embed` on a representation: say how the past patients near each case fared."""


class ScoringQuery(CaseOptions, FileOptions):
    monitor: bool = True
    """False keeps these cases out of the drift counts, as suits made-up ones."""
    name_column: ColumnName | None = None
    """A column to echo as `name`, such as a bed. Unlike `id`, it is never recorded."""


class CasesRequest(Request):
    cases: list[dict[str, bool | float | str | list[dict[str, bool | float | str | None]] | None]]
    """For a model of timed readings, each also has its decision time and a list of `readings`,
    with a `time`, a `name` and a `value` each."""


class ModelId(Reply):
    name: str
    version: int


class Receipt(Reply):
    """Where the audit log has this scoring."""

    id: str
    at: datetime


class CaseWarning(Reply):
    code: str
    column: str
    message: str


class Case(Reply):
    index: int
    id: Any
    name: str | None = None
    """The cell of the `name_column`, where one was asked for."""
    warnings: list[CaseWarning]


class Reason(Reply):
    column: str
    label: str
    unit: str | None
    value: float | str | None
    text: str
    compared_with: str
    """The typical patient's value, against which the contribution is measured."""
    contribution: float


class Explanation(Reply):
    """`baseline`, the reasons' contributions and `others` add up to the score."""

    baseline: float
    reasons: list[Reason]
    others: float


class HorizonRisk(Reply):
    at: float
    """In the unit of the model's follow-up."""
    score: float
    probability: float | None


class RankedCase(Case):
    rank: int | None
    score: float
    percentile: float
    probability: float | None
    band: Band
    missing: list[str]
    rules: list[str]
    """The site's rules that made it `high`."""
    horizons: list[HorizonRisk] | None = None
    """From a model with a follow-up. The fields above are those of the first."""
    explanation: Explanation | None = None


class Prediction(Reply):
    value: str
    probability: float


class CountRange(Reply):
    """The two are equal unless the count is under 10, or would give such a count away."""

    least: int
    most: int


class LabelCounts(Reply):
    patients: int
    """Those who have this label."""
    classes: dict[str, CountRange]


class Neighbours(Reply):
    patients: int
    labels: dict[str, LabelCounts | None]
    """Null where fewer than 10 have the label."""


class EmbeddedCase(Case):
    coordinates: list[float] | None
    map: tuple[float, float] | None
    labels: dict[str, Prediction | None]
    """The likeliest class of each label set; null where too little is known of the case."""
    group: int | None = None
    """One of a representation's groups. If it has any, a warning explains a null."""
    neighbours: Neighbours | None = None
    """If asked for, and enough is known of the case."""


class ClassifiedCase(Case):
    label: str | None
    probability: float | None
    probabilities: dict[str, float] | None


class Scoring(Reply):
    model: ModelId
    audit: Receipt
    notes: list[str]
    """Each guess that was made in reading the file, and why a representation has no groups."""


class Ranking(Scoring):
    about: About
    event: str
    """The outcome and horizon of `about` as one phrase: `death within 30 days`."""
    horizon_unit: FollowUpUnit | None = None
    """Of each case's `horizons`."""
    cases: list[RankedCase]


class Embedding(Scoring):
    cases: list[EmbeddedCase]


class Classification(Scoring):
    cases: list[ClassifiedCase]
