"""Looking decisions up, by case, audit id or date."""

from datetime import UTC, datetime, timedelta

import jiter
import sqlalchemy as sa

from schemas.common import Page
from schemas.decisions import Decision, DecisionQuery
from service.access import audit
from service.access.callers import Caller
from service.decisions.ids import id_key
from service.storage.database import Database
from service.storage.tables import Row, decisions, repeats

_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_RECORD = decisions.c


def list_decisions(database: Database, caller: Caller, query: DecisionQuery) -> Page[Decision]:
    where = _filters(query)
    newest = decisions.select().where(*where).order_by(_RECORD.at.desc(), _RECORD.serial.desc())
    with database.snapshot() as connection:
        if query.audit is not None:
            rows = _of_request(connection, query.audit, where, query.limit + 1)
        else:
            rows = list(connection.execute(newest.limit(query.limit + 1)))
    page, last = rows[: query.limit], rows[query.limit - 1 : query.limit]
    # The audit log holds no patient's id, so it names the requests whose decisions were read.
    for name in {row.name for row in page} or [query.model or "all"]:
        read = [row.audit_id for row in page if row.name == name]
        details = {"decisions": len(read), "of": sorted(set(read))}
        audit.record_read(database, caller.name, "record.read", name, **details)
    cursor = f"{(last[0].at - _EPOCH) // _TICK}-{last[0].serial}" if rows[query.limit :] else None
    return Page(items=[_describe(row) for row in page], next=cursor)


def _filters(query: DecisionQuery) -> list[sa.ColumnElement[bool]]:
    where = []
    if query.id is not None:
        where.append(_RECORD.case_id == id_key(query.id))
    if query.model:
        # Beside a narrower filter, the name must not lead a planner to the index of dates.
        is_alone = query.id is None and query.audit is None
        where.append((_RECORD.name if is_alone else _RECORD.name.concat("")) == query.model)
    if query.since:
        where.append(_RECORD.at >= query.since)
    if query.until:
        where.append(_RECORD.at < query.until)
    if query.cursor:
        ticks, serial = map(int, query.cursor.split("-"))
        at = _EPOCH + ticks * _TICK
        where += [_RECORD.at <= at, sa.or_(_RECORD.at < at, _RECORD.serial < serial)]
    return where


def _of_request(
    connection: sa.Connection, audit_id: str, where: list[sa.ColumnElement[bool]], most: int
) -> list[Row]:
    """The request's own decisions, and the earlier ones that it repeated."""
    sources: dict[str, set[int] | None] = {}
    for places in connection.scalars(sa.select(repeats.c.places).filter_by(audit_id=audit_id)):
        for earlier, some in places.items():
            sources[earlier] = (sources.get(earlier) or set()).union(some)
    sources[audit_id] = None
    found: list[Row] = []
    for source, places in sources.items():
        own = sa.select(_RECORD.at, _RECORD.serial, _RECORD.place).filter_by(audit_id=source)
        rows = connection.execute(own.where(*where))
        found += [row for row in rows if places is None or row.place in places]
    serials = [row.serial for row in sorted(found, reverse=True)[:most]]
    rows = connection.execute(decisions.select().where(_RECORD.serial.in_(serials)))
    return sorted(rows, key=lambda row: (row.at, row.serial), reverse=True)


def _describe(row: Row) -> Decision:
    reply, shadow = jiter.from_json(row.reply.encode()), None
    if row.shadow_reply:
        shadow = {"version": row.shadow_version} | jiter.from_json(row.shadow_reply.encode())
    return Decision.model_validate(
        row._asdict()
        | {
            "id": reply["id"],
            "model": {"name": row.name, "version": row.version},
            "audit": row.audit_id,
            "inputs": jiter.from_json(row.inputs.encode()),
            "reply": reply,
            "shadow": shadow,
        }
    )
