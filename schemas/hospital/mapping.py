"""How a model's inputs are read from a patient's FHIR record."""

from datetime import datetime
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    PositiveFloat,
    StringConstraints,
    Tag,
    field_validator,
    model_validator,
)

from schemas.common import Cell, ColumnName, Reply, Request, Text
from schemas.hospital.value_sets import ValueSet, with_expansions
from schemas.scoring import Band, ModelId

LOINC = "http://loinc.org"
MOST_CODES = 20_000

Loinc = Annotated[str, StringConstraints(pattern=r"^[0-9]{1,8}-[0-9]$")]
Token = Annotated[
    str,
    StringConstraints(pattern=r"^[^\s|,\x00]+\|[^|,*\x00]+$", max_length=300),
    Field(description="`system|code`."),
]
TokenOrPrefix = Annotated[
    str,
    StringConstraints(pattern=r"^[^\s|,\x00]+\|[^|,*\x00]+\*?$", max_length=300),
    Field(description="`system|code`, or `system|J44*` for every code that starts so."),
]
ConditionCodes = Annotated[
    list[TokenOrPrefix],
    Field(max_length=MOST_CODES),
    BeforeValidator(with_expansions, json_schema_input_type=list[TokenOrPrefix | ValueSet]),
]
ObservationCodes = Annotated[
    list[Token],
    Field(max_length=100),
    BeforeValidator(with_expansions, json_schema_input_type=list[Token | ValueSet]),
]
Unit = Annotated[str, StringConstraints(pattern=r"^[^\x00]{1,40}$")]
Indicator = Literal["info", "warning", "critical"]

_time_zones = cache(available_timezones)


class Bin(Request):
    below: float | None = None
    """Left out of the last bin, which takes the rest."""
    value: Cell | None


class Translated(Request):
    values: dict[Text, Cell | None] = Field(default={}, max_length=5000)
    """From the record's value, `code` or `system|code` to the model's."""
    bins: list[Bin] = Field(default=[], max_length=100)

    @model_validator(mode="after")
    def _bins_rise(self) -> Self:
        if self.values and self.bins:
            raise ValueError("give `values` or `bins`, not both")
        edges = [item.below for item in self.bins[:-1] if item.below is not None]
        if self.bins and (len(edges) != len(self.bins) - 1 or self.bins[-1].below is not None):
            raise ValueError("every bin but the last must have `below`")
        if any(low >= high for low, high in pairwise(edges)):
            raise ValueError("each bin's `below` must be greater than the one before")
        return self


class FromPatient(Translated):
    patient: Literal["age", "sex"]
    unit: Literal["a", "mo", "d"] = "a"
    """Age is in completed years, months or days."""


class FromObservation(Translated):
    loinc: list[Loinc] = Field(default=[], max_length=100)
    codes: ObservationCodes = []
    """Codes of other systems, or ValueSets."""
    panels: list[Loinc | Token] = Field(default=[], max_length=100)
    """Observations to ask for because they hold this one as a component."""
    unit: Unit | None = None
    """The UCUM unit that the model was trained in. Left out for coded values."""
    factors: dict[Unit, PositiveFloat] = Field(default={}, max_length=100)
    """What to multiply a reading by, for units that UCUM alone cannot convert."""
    max_age_hours: float = Field(default=24, gt=0, le=1_000_000)
    """Of a cohort's column. A series goes by the model's own window."""
    range: tuple[float, float] | None = None
    """The lowest and highest plausible readings, in `unit`."""
    any_value: bool = False
    """For a series of events: each such Observation is one, whatever it found."""
    text: bool = False
    """For an input that is a text: its `valueString`, or the words of its coded value."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.loinc and not self.codes:
            raise ValueError("give a code in `loinc` or `codes`")
        if self.range and self.range[0] > self.range[1]:
            raise ValueError("`range` must give its lower end first")
        if self.any_value or self.text:
            if self.unit or self.values or self.bins or self.factors or self.range:
                field = "`any_value` reads no value" if self.any_value else "`text` reads words"
                raise ValueError(f"{field}, so give it codes alone")
        elif not self.unit and (self.bins or self.factors or self.range or not self.values):
            raise ValueError(
                "give the `unit` that the model was trained in, or `values` for a coded reading,"
                ' or "text": true for words'
            )
        return self

    @property
    def tokens(self) -> list[str]:
        return [f"{LOINC}|{code}" for code in self.loinc] + self.codes


class FromEncounter(Translated):
    encounter: Literal[
        "class", "type", "priority", "service_type", "reason", "admit_source", "start", "hours"
    ]
    """`start` is a date, and `hours` is how long before the decision it began."""
    codes_of: Text | None = None
    """For a text that lists codes: their system. Without it, a text gets the concepts' words."""


class ConditionRule(Request):
    """A Condition counts if it meets any of `in_encounter`, `on_problem_list` and `within_days`.

    With none of the three, it must meet one of the first two, unless `ever` is true.
    """

    condition: ConditionCodes
    """Codes, or ValueSets, which are stored as the codes of their expansions."""
    in_encounter: bool = False
    on_problem_list: bool = False
    within_days: int | None = Field(default=None, ge=1, le=50_000)
    """It began, or was an encounter's diagnosis, at most this many days before the decision."""
    ever: bool = False
    """Whether a resolved condition counts too."""

    @field_validator("condition")
    @classmethod
    def _has_a_code(cls, codes: list[str]) -> list[str]:
        if not codes:
            raise ValueError("give at least one code")
        return codes


class FromCondition(Translated, ConditionRule):
    pass


class FromConstant(Translated):
    constant: Cell | None
    """Null for an input that the record does not hold."""


_KINDS = {
    "patient": "patient",
    "loinc": "observation",
    "codes": "observation",
    "encounter": "encounter",
    "condition": "condition",
    "constant": "constant",
}


def _kind(source: Any) -> str | None:
    fields = source if isinstance(source, dict) else getattr(source, "__dict__", ())
    return next((kind for field, kind in _KINDS.items() if field in fields), None)


Source = Annotated[
    Annotated[FromPatient, Tag("patient")]
    | Annotated[FromObservation, Tag("observation")]
    | Annotated[FromEncounter, Tag("encounter")]
    | Annotated[FromCondition, Tag("condition")]
    | Annotated[FromConstant, Tag("constant")],
    Discriminator(
        _kind,
        custom_error_type="no_source",
        custom_error_message=f"give one of {', '.join(f'`{field}`' for field in _KINDS)}",
    ),
]


class Population(Request):
    """A patient must meet every part that is given."""

    min_age: int | None = Field(default=None, ge=0, le=150)
    max_age: int | None = Field(default=None, ge=0, le=150)
    """In completed years, so 17 takes in a patient until the 18th birthday."""
    encounter_classes: list[Text] = Field(default=[], max_length=100)
    """Such as `EMER`. The current encounter must have one of them."""
    conditions: Annotated[
        Annotated[ConditionCodes, Tag("codes")] | Annotated[ConditionRule, Tag("rule")],
        Discriminator(lambda given: "codes" if isinstance(given, list) else "rule"),
    ] = []
    """The patient must have one of them."""

    @property
    def condition_rule(self) -> ConditionRule | None:
        if isinstance(self.conditions, ConditionRule):
            return self.conditions
        return ConditionRule.model_construct(condition=self.conditions) if self.conditions else None

    @model_validator(mode="after")
    def _ages_rise(self) -> Self:
        if self.max_age is not None and (self.min_age or 0) > self.max_age:
            raise ValueError("`min_age` is above `max_age`")
        return self


class FhirMapping(Request):
    applies_to: Population = Population()
    inputs: dict[ColumnName, Source] = Field(max_length=5000)
    time_zone: Text | None = None
    """Such as `Europe/Oslo`: where the record's dates, and its times with no offset, are meant."""
    no_conditions_means: Literal["unknown", "none"] = "unknown"
    """For `$predict`: how to read a Bundle that has no Condition of the patient."""
    series_timed_by: Literal["issued", "effective"] = "issued"
    """Whether training's times were when readings became known, or when they were made."""
    probability_as: Literal["percent", "fraction"] = "percent"
    """For `$predict`: whether `probabilityDecimal` writes 2% as 2, as FHIR says, or as 0.02."""
    indicators: dict[Band, Indicator] = {}
    """Overrides the indicator of a CDS Hooks card, by band."""

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in _time_zones():
            raise ValueError("give an IANA time zone, such as Europe/Oslo")
        return name

    @field_validator("indicators")
    @classmethod
    def _never_reassure(cls, indicators: dict[Band, Indicator]) -> dict[Band, Indicator]:
        if "info" in (indicators.get("undetermined"), indicators.get("high")):
            raise ValueError("`info` would play down a high or undetermined case")
        return indicators


class MappingRevision(Reply):
    model: ModelId
    revision: int
    mapping: FhirMapping | None
    """Null where this revision took the mapping away."""
    inherited_from: str | None
    created_by: str
    created_at: datetime


class MappingDraft(Reply):
    """A suggested mapping, for a person to check. It is not saved."""

    mapping: dict[str, Any]
    to_confirm: list[str]
