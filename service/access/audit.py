"""The append-only record of who did what. It holds names, ids and counts, never a cell."""

from typing import Any

import sqlalchemy as sa

from core.arrays import Json
from schemas.common import Page
from schemas.keys import AuditQuery, AuditRecord
from service.storage.database import Database
from service.storage.tables import audit, new_id, now


def entry(actor: str, action: str, target: str, **details: Any) -> Json:
    return {
        "id": new_id(),
        "at": now(),
        "actor": actor,
        "action": action,
        "target": target,
        "details": details,
    }


def record(connection: sa.Connection, actor: str, action: str, target: str, **details: Any) -> None:
    """Record a change in the transaction that makes it, so that neither exists alone."""
    connection.execute(audit.insert(), entry(actor, action, target, **details))


def record_read(database: Database, actor: str, action: str, target: str, **details: Any) -> None:
    """Record a reading. Call it before answering, so that nothing is shown unrecorded."""
    with database.transaction() as connection:
        record(connection, actor, action, target, **details)


def list_records(database: Database, query: AuditQuery) -> Page[AuditRecord]:
    filters = query.model_dump(include={"id", "actor", "action", "target"}, exclude_none=True)
    where = [audit.c[name] == value for name, value in filters.items()]
    if query.since:
        where.append(audit.c.at >= query.since)
    if query.until:
        where.append(audit.c.at < query.until)
    if name := query.model:
        # Not LIKE, which on SQLite ignores letter case. A key may have a model's name.
        of_version = sa.func.substr(audit.c.target, 1, len(name) + 1) == f"{name}@"
        is_of_model = audit.c.action.like("model.%") | audit.c.action.like("record.%")
        where.append(of_version | ((audit.c.target == name) & is_of_model))
    rows, cursor = database.page(audit, *where, cursor=query.cursor, limit=query.limit)
    return Page(items=[AuditRecord.model_validate(row) for row in rows], next=cursor)
