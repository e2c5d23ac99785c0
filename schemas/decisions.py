"""The record of decisions, and their outcomes."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from schemas.common import Cell, ColumnName, Moment, Name, Reply, Request, Text
from schemas.datasets import FileOptions
from schemas.scoring import Action, Band, ModelId


class RecordingRequest(Request):
    days: int = Field(ge=1, le=36_500)
    """How long each decision is kept."""
    columns: list[ColumnName] | None = Field(default=None, max_length=100)
    """Fields to keep beside the inputs. By default, training's `subgroups` and `group_column`."""
    complete: float = Field(default=0.9, gt=0, le=1)
    """A month has matured when this share of its patients have an outcome."""
    quiet_hours: float | None = Field(default=None, gt=0, le=10_000)
    """Alert after so long without a decision. By default, this is learned from the feed."""


class Recording(Reply):
    model: str
    active: bool
    """False once it is stopped. What was recorded stays until it expires."""
    days: int
    columns: list[str]
    complete: float
    quiet_hours: float | None
    cautions: list[str]


class StopQuery(Request):
    erase: bool = False
    """Also delete all the model's decisions, outcomes and alerts."""


class DecisionQuery(Request):
    model: Name | None = None
    id: Text | None = None
    """A case's id."""
    audit: Text | None = None
    """The audit id of a reply."""
    since: Moment | None = None
    until: Moment | None = None
    """Up to, and not including. A date means its midnight, and a time without a zone is UTC."""
    cursor: Annotated[str, StringConstraints(pattern=r"^[0-9]{1,17}-[0-9]{1,18}$")] | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 100

    @model_validator(mode="after")
    def _is_narrowed(self) -> Self:
        if self.model is None and self.id is None and self.audit is None:
            raise ValueError("give `model`, `id` or `audit`")
        return self


class Decision(Reply):
    id: Any
    model: ModelId
    at: datetime
    audit: str
    """Of the request that first gave this answer."""
    actor: str
    action: Action
    shown: bool
    """False in a silent trial."""
    monitored: bool
    """Whether it counts toward live performance and alerts."""
    inputs: dict[str, Any]
    """As a case that gives the same score when it is sent to that version."""
    score: float | None
    probability: float | None
    band: Band | None
    reply: dict[str, Any]
    """All that was said of the case."""
    shadow: dict[str, Any] | None
    """The shadow's `version`, with its own reply or the code of its `fault`."""


class ErasureQuery(Request):
    id: ColumnName
    model: Name | None = None
    """By default, every model's record."""


class Erasure(Reply):
    decisions: int
    outcomes: int


class OutcomeQuery(FileOptions):
    id_column: ColumnName | None = None
    """By default the model's own, or else `id`."""


class OutcomesRequest(Request):
    cases: list[dict[str, Cell | None]]
    """Each has an `id` and an `outcome`, which is null while it is not known. For a model with
    follow-up it also has a `time`: from the first decision, or as a date."""


class OutcomeReceipt(Reply):
    cases: int
    added: int
    corrected: int
    withdrawn: int
    """Known before, and now sent as not known."""
    unchanged: int
    matched: int
    unmatched: int
    """No decision has these ids. They judge one only if it follows within an hour."""
    unmatched_ids: list[Any]
    """The first 1,000."""
