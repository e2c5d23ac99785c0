"""CDS Hooks 2.0. Clients may add fields of their own, so unknown ones are ignored."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AwareDatetime, Field, StringConstraints

from schemas.common import Name, Reply, Request
from schemas.hospital.fhir import Element
from schemas.scoring import ModelId

Hook = Literal["patient-view", "encounter-start"]
# FHIR's own pattern, but longer, as some systems' ids are, and never a path's `..`.
Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-][A-Za-z0-9._-]{0,255}$")]
WebAddress = Annotated[str, StringConstraints(pattern=r"^https?://[^\s/?#@*]+(/[^\s?#]*)?$")]
Origin = Annotated[str, StringConstraints(pattern=r"^https?://[^\s/?#@*]+$")]


class Context(Element):
    patient_id: Id
    encounter_id: Id | None = None


class FhirAuthorization(Element):
    access_token: str = Field(alias="access_token", pattern=r"^[!-~]+$")


class HookCall(Element):
    hook: Hook
    hook_instance: str
    context: Context
    prefetch: dict[str, dict[str, Any] | None] | None = None
    fhir_server: str | None = None
    fhir_authorization: FhirAuthorization | None = None


class Feedback(Element):
    card: UUID
    outcome: Literal["accepted", "overridden"]
    outcome_timestamp: AwareDatetime


class FeedbackCall(Element):
    feedback: list[Feedback] = Field(max_length=1000)


class FeedbackReceipt(Reply):
    counted: int
    unknown: int
    """Feedback on cards that no existing version of this CDS service issued."""


class FeedbackCounts(Reply):
    """Cards by the last thing that was done with each."""

    model: ModelId
    accepted: int
    overridden: int


class CdsClient(Request):
    """A record system that may call with tokens that it signs itself."""

    name: Name
    issuer: str
    jwks_url: WebAddress
    models: list[Name] | None = None
