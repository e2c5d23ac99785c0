"""The parts of FHIR R4 resources that are read. All else in them is ignored."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from schemas.common import Request, Text


class Element(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class Coding(Element):
    system: str = ""
    code: str = ""
    display: Any = None


class Concept(Element):
    coding: list[Coding] = []
    text: Any = None

    @property
    def words(self) -> str:
        """Its human-readable text."""
        texts = (self.text, *(coding.display for coding in self.coding))
        return next((text for text in texts if text and isinstance(text, str)), "")

    @property
    def codes(self) -> set[str]:
        return {coding.code for coding in self.coding}


class Identifier(Element):
    system: str | None = None
    value: str | None = None


class Reference(Element):
    reference: str | None = None
    identifier: Identifier | None = None
    display: Any = None


class Period(Element):
    start: str | None = None
    end: str | None = None


class Quantity(Element):
    value: Any = None
    comparator: str | None = None
    unit: str | None = None
    system: str | None = None
    code: str | None = None


class Meta(Element):
    version_id: str = ""
    last_updated: str | None = None


class Resource(Element):
    id: str | None = None
    meta: Meta | None = None
    modifier_extension: list[Any] = []


class Patient(Resource):
    identifier: list[Identifier] = []
    gender: str | None = None
    birth_date: str | None = None
    deceased_boolean: bool = False
    deceased_date_time: str | None = None


class Measurement(Element):
    """An Observation's own code and value, or a component's."""

    code: Concept = Field(default_factory=Concept)
    value_quantity: Quantity | None = None
    value_integer: Any = None
    value_codeable_concept: Concept | None = None
    value_boolean: bool | None = None
    value_string: str | None = None
    data_absent_reason: Any = None
    modifier_extension: list[Any] = []


class AboutPatient(Resource):
    subject: Reference | None = None


class Observation(AboutPatient, Measurement):
    status: str | None = None
    focus: list[Any] = []
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period | None = None
    issued: str | None = None
    component: list[Measurement] = []


class Condition(AboutPatient):
    code: Concept = Field(default_factory=Concept)
    category: list[Concept] = []
    encounter: Reference = Field(default_factory=Reference)
    clinical_status: Concept = Field(default_factory=Concept)
    verification_status: Concept = Field(default_factory=Concept)
    onset_date_time: str | None = None
    onset_period: Period = Field(default_factory=Period)
    recorded_date: str | None = None
    abatement_date_time: str | None = None
    abatement_period: Period = Field(default_factory=Period)


class Hospitalization(Element):
    admit_source: Concept | None = None


class Diagnosis(Element):
    condition: Reference = Field(default_factory=Reference)


class Encounter(AboutPatient):
    status: str | None = None
    class_: Coding | None = Field(default=None, alias="class")
    type: list[Concept] = []
    priority: Concept | None = None
    service_type: Concept | None = None
    reason_code: list[Concept] = []
    reason_reference: list[Reference] = []
    hospitalization: Hospitalization = Field(default_factory=Hospitalization)
    period: Period = Field(default_factory=Period)
    diagnosis: list[Diagnosis] = []
    part_of: Reference = Field(default_factory=Reference)


class Issue(Element):
    severity: str = "error"
    code: str = ""
    details: Concept = Field(default_factory=Concept)
    diagnostics: str = ""


class OperationOutcome(Element):
    issue: list[Issue] = []


class Link(Element):
    relation: str
    url: str


class EntryResponse(Element):
    status: str


class Entry(Element):
    full_url: str | None = None
    resource: dict[str, Any] | None = None
    response: EntryResponse | None = None


class Bundle(Element):
    type: str | None = None
    total: int | None = None
    link: list[Link] = []
    entry: list[Entry] = []


class Parameters(Element):
    parameter: list[Entry] = []


class FormatQuery(Request):
    """What FHIR's clients may add to any request."""

    format: Text = Field(default="json", alias="_format")
    """JSON, by any of its names."""
    pretty: bool = Field(default=False, alias="_pretty")
    """Has no effect."""


class MetadataQuery(FormatQuery):
    mode: Literal["full", "normative"] = "full"


class PredictQuery(FormatQuery):
    at: Text | None = None
    """The time of the decision, such as `2025-03-01T14:30:00Z`. By default, now."""
    ranked: bool = False
    """Answer a Bundle even for one patient."""
    monitor: bool = True
    """False keeps these patients out of the drift counts, as suits made-up ones."""
