"""Named keys, which are stored hashed, and the owner's key."""

import hashlib
import os
import secrets
import tempfile
from contextlib import suppress

from core.errors import InputError
from schemas.common import Page, Paging
from schemas.keys import Key, KeyRequest, NewKey
from service.access import audit
from service.access.callers import Caller
from service.errors import Conflict, NotFound
from service.settings import Settings
from service.storage.database import Database
from service.storage.tables import keys, now


def new_secret() -> str:
    return f"wr_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    # Our keys have 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def owner_key(settings: Settings) -> str:
    """The configured admin key, or else the one in the data folder, made at the first start."""
    if settings.admin_key:
        return settings.admin_key.get_secret_value()
    path = settings.admin_key_file
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            print(new_secret(), file=draft, flush=True)
            os.fsync(draft.fileno())
            # Of two first starts, one links its key and both read that one.
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text().strip()


def create_key(database: Database, caller: Caller, request: KeyRequest) -> NewKey:
    if request.expires_at and not (request.expires_at > now() and request.expires_at.year < 9999):
        raise InputError("invalid_expiry", "`expires_at` must be a time in the future.")
    secret = new_secret()
    with database.exclusive() as connection:
        if connection.execute(keys.select().where(keys.c.name == request.name)).first():
            raise Conflict(
                "key_exists",
                f"A key was already named {request.name!r}. Names stay in the audit log, so"
                " choose another.",
            )
        values = request.model_dump() | {"sha256": digest(secret), "created_by": caller.name}
        row = connection.execute(keys.insert().values(values).returning(keys)).one()
        audit.record(connection, caller.name, "key.create", request.name, role=request.role)
    return NewKey(**Key.model_validate(row).model_dump(), key=secret)


def list_keys(database: Database, paging: Paging) -> Page[Key]:
    rows, cursor = database.page(keys, cursor=paging.cursor, limit=paging.limit)
    return Page(items=[Key.model_validate(row) for row in rows], next=cursor)


def revoke_key(database: Database, caller: Caller, name: str) -> None:
    with database.exclusive() as connection:
        row = connection.execute(keys.select().where(keys.c.name == name)).first()
        if row is None:
            raise NotFound("key_not_found", f"There is no key named {name!r}.")
        if row.revoked_at is None:
            connection.execute(keys.update().where(keys.c.name == name).values(revoked_at=now()))
            audit.record(connection, caller.name, "key.revoke", name)
