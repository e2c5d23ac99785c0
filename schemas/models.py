"""Model versions."""

from datetime import date, datetime
from typing import Any, Literal, Self

from pydantic import Field, computed_field, model_validator

from schemas.cohorts import About, BandSettings, FollowUp, Rule
from schemas.common import Cell, Count, InputType, Name, Paging, Reply, Request, Text
from schemas.drift import DriftReport
from schemas.figures import Interval
from schemas.monitoring import LivePerformance, RecordRows
from schemas.scoring import Action, ModelId

ModelKind = Literal["risk", "ldr", "transfer"]
RowsFormat = Literal["json", "csv", "xlsx", "parquet"]


class Revision(Reply):
    """How a version was made from `derived_from`, without retraining."""

    kind: Literal["bands", "recalibration"]
    changes: list[str]
    """In sentences."""


class RecalibrationRows(Reply):
    source: Literal["evaluation", "record"]
    dataset: str | None
    job: str | None
    """With `dataset`: the evaluation's."""
    rows: int


class Retirement(Reply):
    at: datetime
    by: str


class ModelSummary(Reply):
    kind: ModelKind
    method: str
    actions: list[Action]
    about: About
    auroc: Interval | None
    dataset: str
    dataset_sha256: str
    job: str
    derived_from: str | None
    """The version whose bands were changed, which was recalibrated, or which was the base."""
    revision: Revision | None = None
    """Null for a trained version, and for any that release 0.1.0 made."""
    recalibrated_on: RecalibrationRows | None = None
    """Where set, `auroc` is of these rows, and `dataset` only trained the score."""
    imported: bool = False
    """If so, the data sets, jobs and versions named here are those of where it was exported."""
    holds_cases_of: list[str]
    """The hashes of the data sets whose rows are in the model itself."""
    libraries: dict[str, str]


class ModelVersion(ModelSummary, ModelId):
    aliases: list[str]
    created_by: str
    created_at: datetime
    retired: Retirement | None = None
    """Set on every version of a retired model."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def event(self) -> str:
        """The outcome and horizon of `about` as one phrase: `death within 30 days`."""
        return self.about.event


class Promotion(ModelVersion):
    evidence: LivePerformance | None = None
    """Where the shadow was made live: how it did on real patients, beside the version before."""


class ModelQuery(Paging):
    name: Name | None = None
    retired: bool = False
    """Also list retired models. One that `name` asks for is listed in any case."""


class VersionDeletion(Request):
    decisions: bool = False
    """Also delete the recorded decisions that refer to it, which otherwise make this a 409."""


class AliasRequest(Request):
    version: Count
    confirm: bool = False
    """Move `live` even if that changes the outcome or the inputs, or drops an action or a rule."""


class RecalibrationRequest(Request):
    evaluation: Text | None = None
    """The id of a finished `evaluate` job of this version."""
    record: RecordRows | None = None
    """In its place: the model's recorded patients, or with `{}` all that can be judged."""
    about: About | None = None
    """What the new probabilities mean. Needed where the evaluation had another outcome."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.evaluation is None) == (self.record is None):
            raise ValueError("give either `evaluation` or `record`")
        return self


class ReadingsSchema(Reply):
    holds: Literal["numbers", "categories", "events"]
    window_hours: float
    """Older readings count for nothing."""
    stale_after_hours: float
    """An older latest reading counts as missing."""


class ReadingsColumns(Reply):
    """The columns of one of training's tables of readings. A wide table has no `name`."""

    key: str
    time: str
    name: str | None
    value: str | None


class TimelineSchema(Reply):
    decision: str
    """The field in which a case gives the time of its decision."""
    unit: Literal["minutes", "hours", "days"] | None
    """Null where times are dates."""
    zone: str | None
    late_after_hours: float
    """A case whose record has run for longer is undetermined."""
    tables: list[ReadingsColumns]


class InputSchema(Reply):
    name: str
    type: InputType
    label: str
    unit: str | None
    categories: list[str] | None
    """Null for a `score` key if nearly every row has its own, since those could be names."""
    values: dict[str, str]
    range: tuple[float, float] | tuple[date, date] | None
    """As the job declared it, or else as training had it."""
    missing_tokens: list[str]
    missing_share: float
    readings: ReadingsSchema | None
    """Set where this is a name among a case's `readings`, and not a field of its own."""


class ModelSchema(Reply):
    model: ModelId
    about: About
    id_column: str | None
    outcome_column: str | None
    positive: list[Cell]
    """Its values that were the event in training."""
    inputs: list[InputSchema]
    recorded_fields: list[str]
    """Further fields that the record of decisions keeps if they are sent, as a shadow's inputs."""
    timeline: TimelineSchema | None
    follow_up: FollowUp | None
    bands: BandSettings | None
    has_low_band: bool
    """False if no case can be called low: no rate was set, or the data could not support it."""
    silent_trial: bool
    """Whether calls by the model's bare name go to this version, and get no answer."""
    red_flags: list[Rule]
    """The usual adult limits that suit the inputs and that `bands.rules` lacks. None is applied."""


class ModelMap(Reply):
    """At most 20,000 training rows, column by column."""

    x: list[float]
    y: list[float]
    columns: dict[str, list[Any]]
    """What the points can be coloured by."""


class RowsQuery(Request):
    format: RowsFormat = "json"


class ModelRows(Reply):
    model: ModelId
    dataset: str | None
    """The data set in which `index` is a row's place, from 0. Null if it is not stored here."""
    notes: list[str]
    """Why a column or some rows are absent. A file has them in the header `Wardrank-Notes`."""
    rows: list[dict[str, int | float | str | None]]


class DriftQuery(Request):
    days: int = Field(default=30, ge=1, le=3650)
    """How many days back to look, today included, in UTC."""


class Drift(DriftReport):
    model: ModelId
    since: date
