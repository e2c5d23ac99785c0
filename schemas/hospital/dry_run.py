"""What a mapping makes of a site's own Bundles."""

from typing import Any

from pydantic import Field

from schemas.common import Reply, Request, Text
from schemas.hospital.mapping import FhirMapping

LAST_READING = "last_reading"


class DryRunRequest(Request):
    bundles: list[dict[str, Any]] = Field(min_length=1)
    """Each as `$predict` takes it."""
    mapping: FhirMapping | None = None
    """By default, the one in force."""
    at: Text | None = None
    """The time of the decision, or `last_reading` for each patient's own. By default, now."""


class RefusedBundle(Reply):
    bundle: int
    """Its place in `bundles`, from 0."""
    code: str
    detail: str


class InputCounts(Reply):
    """Patients inside the model's population, by what their records gave."""

    name: str
    label: str
    is_series: bool
    """A series and a cohort's column may have one name."""
    found: int
    """With a value, or for a condition, with that condition."""
    stale: int
    """Whose only value is too old, resolved, or from another encounter."""
    unreadable: int
    absent: int
    share: float | None
    """Of those who were `found`."""
    training_share: float | None
    """The same share in training. Null where too few rows had the condition to say."""


class UnmappedCode(Reply):
    code: str | None
    """`system|code`, or null for text alone."""
    display: str
    patients: int


class Unmapped(Reply):
    """The commonest first."""

    conditions: list[UnmappedCode]
    observations: list[UnmappedCode]


class Fault(Reply):
    input: str
    reason: str
    patients: int


class DryRun(Reply):
    inside: int
    """Patients whom the model is for."""
    outside: int
    unknown: int
    """Patients whose records do not say whether it is for them."""
    refused: list[RefusedBundle]
    inputs: list[InputCounts]
    faults: list[Fault]
    """Why inputs were unreadable, the commonest first."""
    unmapped: Unmapped
