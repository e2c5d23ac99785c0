"""Who is calling."""

from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from schemas.keys import Role
from service.errors import Forbidden

ROLES: tuple[Role, ...] = get_args(Role)  # each may do all that the ones before it may


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role
    models: tuple[str, ...] | None = None  # None is every model
    requests_per_minute: int | None = None
    expires_at: datetime | None = None
    username: str | None = None  # by which the site knows a person, whose name here is an id

    def require(self, role: Role) -> None:
        if ROLES.index(self.role) < ROLES.index(role):
            raise Forbidden("role_required", f"This needs the role {role}, not {self.role}.")

    def may_use(self, model: str) -> bool:
        return self.models is None or model in self.models

    def require_model(self, model: str) -> None:
        if not self.may_use(model):
            raise Forbidden("model_not_allowed", f"This key may not use the model {model!r}.")


# Parentheses cannot be in a key's name, so no key can pass for it in the audit log.
OWNER = Caller("(owner)", "admin")
RETENTION = "(retention)"  # who deletes what has expired
