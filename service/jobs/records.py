"""Stored jobs."""

from collections.abc import Iterator

import sqlalchemy as sa

from schemas.common import Page
from schemas.jobs import Job, JobQuery
from service.access import audit
from service.access.callers import Caller
from service.errors import Conflict, NotFound
from service.storage.database import find
from service.storage.stores import Stores
from service.storage.tables import UNFINISHED, Row, jobs, now


def describe(row: Row) -> Job:
    model = row.model_name and {"name": row.model_name, "version": row.model_version}
    attempts = row.crashes + (row.state != "queued" and row.started_at is not None)
    derived = {"model": model, "attempts": attempts, "cautions": row.cautions or []}
    return Job.model_validate(row._asdict() | derived)


def show_job(stores: Stores, id: str) -> Job:
    return describe(stores.database.find(jobs, id, "job"))


def list_jobs(stores: Stores, query: JobQuery) -> Page[Job]:
    where = [jobs.c.state == query.state] if query.state else []
    if name := query.evaluates:
        # Not LIKE, which on SQLite ignores letter case.
        start = sa.func.substr(jobs.c.request["model"].as_string(), 1, len(name) + 1)
        where += [jobs.c.kind == "evaluate", start == f"{name}@"]
    rows, cursor = stores.database.page(jobs, *where, cursor=query.cursor, limit=query.limit)
    return Page(items=[describe(row) for row in rows], next=cursor)


def cancel_job(stores: Stores, caller: Caller, id: str) -> Job:
    """The worker sees the new state at its next heartbeat, and ends the subprocess."""
    with stores.database.transaction() as connection:
        find(connection, jobs, id, "job")
        cancel = jobs.update().where(jobs.c.id == id, jobs.c.state.in_(UNFINISHED))
        if connection.execute(cancel.values(state="cancelled", finished_at=now())).rowcount:
            audit.record(connection, caller.name, "job.cancel", id)
        row = find(connection, jobs, id, "job")
    if row.state != "cancelled":
        raise Conflict("job_finished", f"The job has already {row.state}.")
    return describe(row)


def read_file(stores: Stores, caller: Caller, id: str, name: str) -> Iterator[bytes]:
    row = stores.database.find(jobs, id, "job")
    if name not in row.files:
        has = ", ".join(row.files) or "none"
        raise NotFound("file_not_found", f"The job has no file {name!r}. Its files: {has}.")
    audit.record_read(stores.database, caller.name, "job.read", id, file=name)
    return stores.blobs.stream(f"{row.folder}/{name}")
