"""Keys and the audit log."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from schemas.common import Count, Moment, Name, Paging, Reply, Request, Text

Role = Literal["score", "train", "admin"]


class KeyRequest(Request):
    name: Name
    role: Role
    models: list[Name] | None = Field(default=None, max_length=1000)
    """The only models that a `score` key may use. All of them if left out."""
    expires_at: AwareDatetime | None = None
    requests_per_minute: Count | None = None
    """By default the service's limit, or none for an admin key."""

    @model_validator(mode="after")
    def _only_score_keys_are_limited(self) -> Self:
        if self.models is not None and self.role != "score":
            raise ValueError("only a score key can be limited to certain models")
        return self


class Key(Reply):
    name: str
    role: Role
    models: list[str] | None
    requests_per_minute: int | None
    expires_at: datetime | None
    revoked_at: datetime | None
    created_by: str
    created_at: datetime


class NewKey(Key):
    key: str
    """Shown only this once."""


class Identity(Reply):
    name: str
    username: str | None
    """Of a person who signed in to the console through the site's provider."""
    role: Role
    models: list[str] | None


class AuditQuery(Paging):
    id: Text | None = None
    actor: Text | None = None
    action: Text | None = None
    target: Text | None = None
    model: Name | None = None
    """All that was done to this model, in any version, and to its record."""
    since: Moment | None = None
    until: Moment | None = None
    """Up to, and not including. A date means its midnight, and a time without a zone is UTC."""


class AuditRecord(Reply):
    id: str
    at: datetime
    actor: str
    action: str
    target: str
    details: dict[str, Any]
