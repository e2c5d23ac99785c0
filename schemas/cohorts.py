"""What jobs say about rows, columns and bands."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from schemas.common import Cell, ColumnName, Request, Text

Columns = Annotated[list[ColumnName], Field(max_length=5000)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]


class Exclusion(Request):
    """Drops the rows whose cell is `in` a list, or `below` or `above` a number or a date."""

    column: ColumnName
    values: list[Cell] = Field(default=[], alias="in")
    below: float | Text | None = None
    above: float | Text | None = None

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not self.values and self.below is None and self.above is None:
            raise ValueError("give `in`, `below` or `above`")
        return self


class Timeline(Request):
    """A table of timed readings. What is left out is as in training, or else as in MEDS."""

    dataset: Text
    key: ColumnName | None = None
    """A column of both tables, which says whose a reading is."""
    decision: ColumnName | None = None
    """The cohort's column of decision times. A reading at that very time counts as known."""
    time: ColumnName | None = None
    """When each reading became known. A date alone is known by the end of its day."""
    name: ColumnName | None = None
    value: ColumnName | None = None
    columns: Columns = []
    """Of a table with a column for each measurement, in place of `name` and `value`."""
    unit: Literal["minutes", "hours", "days"] | None = None
    """Where times are numbers."""
    zone: Text | None = None
    """Such as `Europe/London`: of the dates and times that give none."""
    use: Columns | None = None
    """The only names that may become inputs."""


_TIMELINES = TypeAdapter(list[Timeline])


class CohortRows(Request):
    """Which of a data set's rows count, and where their readings are."""

    exclude: list[Exclusion] = Field(default=[], max_length=100)
    timeline: Timeline | Annotated[list[Timeline], Field(max_length=20)] | None = None
    """Timed readings of the rows. Those known by each decision are inputs; later ones, tasks."""

    @field_validator("timeline", mode="wrap")
    @classmethod
    def _one_or_several(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """So that a fault is reported once, and not for each of the two shapes."""
        if isinstance(given, list):
            return validate(_TIMELINES.validate_python(given))
        return given if given is None else Timeline.model_validate(given)

    @property
    def timelines(self) -> list[Timeline]:
        return [self.timeline] if isinstance(self.timeline, Timeline) else self.timeline or []


class DatasetJob(CohortRows):
    dataset: Text
    """A data set's id."""

    @model_validator(mode="before")
    @classmethod
    def _says_where_follow_up_works(cls, given: Any) -> Any:
        if isinstance(given, dict) and "follow_up" in given.keys() - cls.model_fields.keys():
            raise ValueError(
                "only `risk` and `evaluate` jobs take `follow_up`. Train a `risk` job, with the"
                " method `auto`, `rankprop`, `net` or `kernel`"
            )
        return given


def _rising(horizons: list[float]) -> list[float]:
    if sorted(set(horizons)) != horizons:
        raise ValueError("horizons must rise")
    return horizons


FollowUpUnit = Literal["hours", "days", "months", "years"]
Horizons = Annotated[
    list[Annotated[float, Field(gt=0)]],
    Field(min_length=1, max_length=10),
    AfterValidator(_rising),
]


class FollowUp(Request):
    """An outcome that takes time. One that is neither `positive` nor `competing` is censored."""

    column: ColumnName
    """The time from the decision to the event, or to when the patient was last seen."""
    unit: FollowUpUnit
    horizons: Horizons
    """The first gives each case's own score, probability and band."""
    competing: list[Cell] = []
    """The outcome's values after which the event cannot happen, such as death."""


class FollowUpChanges(Request):
    """What is left out is as in training."""

    column: ColumnName | None = None
    unit: FollowUpUnit | None = None
    """Of `column`. A model with horizons of its own keeps them in its own unit."""
    horizons: Horizons | None = None
    competing: list[Cell] | None = None


class Rule(Request):
    """A finding that makes a case `high` whatever its score."""

    column: ColumnName
    values: list[Cell] = Field(default=[], alias="in")
    below: float | None = None
    above: float | None = None
    name: Text | None = None


class Baseline(Request):
    """A column that holds a score in use. Naming it here does not make it an input."""

    column: ColumnName
    riskier: Literal["higher", "lower"]
    levels: list[Cell] = Field(default=[], max_length=200)
    """Every level, from lowest to highest. Needed for texts that are not numbered."""
    no_score: list[Cell] = Field(default=[], max_length=100)
    """Values that mean that the patient was not scored, such as -9."""


Baselines = Annotated[list[Baseline], Field(max_length=10)]


class BandCuts(Request):
    low_risk_rate: float | None = Field(default=None, gt=0, lt=1)
    """The highest event rate accepted among cases called low. Without it, none is."""
    high_risk_share: float = Field(default=0.1, ge=0, lt=1)
    """The share of patients that the site can attend to."""
    high_risk_probability: float | None = Field(default=None, gt=0, lt=1)
    """A case with at least this probability is high. Given alone, it replaces the share."""

    @model_validator(mode="before")
    @classmethod
    def _one_replaces_the_other(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("high_risk_probability") is not None:
            return {"high_risk_share": 0} | given
        if isinstance(given, dict) and "high_risk_share" in given:
            return {"high_risk_probability": None} | given
        return given


class BandSettings(BandCuts):
    rules: list[Rule] = Field(default=[], max_length=100)


class About(Request):
    """What the probability means, in words."""

    outcome: Text | None = None
    horizon: Text | None = None
    population: Text | None = None

    @property
    def event(self) -> str:
        """Such as `death within 30 days`, or `death (in hospital)`."""
        outcome = " ".join((self.outcome or "the outcome").split())
        horizon = " ".join((self.horizon or "").split())
        if not horizon:
            return outcome
        return f"{outcome} within {horizon}" if horizon[0].isdigit() else f"{outcome} ({horizon})"


class ColumnMeaning(Request):
    label: Text | None = None
    unit: Text | None = None
    values: dict[Text, Text] = {}
    """Codes in words: `{"1": "male"}`."""
    range: tuple[float, float] | None = None
    """The plausible values. Others are missing in training, and make a scored case undetermined."""
    direction: Literal["raises", "lowers"] | None = None
    """For the method `additive`: more of it, or a yes, may only raise the risk, or lower it."""

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.range and self.range[0] > self.range[1]:
            raise ValueError("`range` must give its lower end first")
        return self
