"""Accept a job, or refuse it at once for anything that can be known to fail."""

import hashlib
from dataclasses import asdict, dataclass

import orjson
import sqlalchemy as sa
from anyio.to_thread import run_sync

from schemas.jobs import Job, JobRequest
from service.access import audit
from service.access.callers import Caller
from service.errors import Conflict, TooMany
from service.jobs.queue import JobQueue
from service.jobs.records import describe
from service.jobs.tasks import Checked, check_job
from service.specs import stored_timeline
from service.storage.database import find
from service.storage.stores import Stores
from service.storage.tables import datasets, jobs, new_id
from service.subprocesses.pool import Pool


@dataclass(frozen=True)
class _Identity:
    """The columns of `jobs` by which a repeated submission is recognised."""

    created_by: str
    idempotency_key: str | None
    request_sha256: str


async def submit(
    stores: Stores,
    queue: JobQueue,
    pool: Pool,
    caller: Caller,
    request: JobRequest,
    idempotency_key: str | None,
) -> Job:
    body = request.model_dump(mode="json", by_alias=True)
    digest = hashlib.sha256(orjson.dumps(body, option=orjson.OPT_SORT_KEYS)).hexdigest()
    identity = _Identity(caller.name, idempotency_key, digest)

    def look_ahead() -> Job | None:
        with stores.database.snapshot() as connection:
            return _admit(stores, connection, identity)

    if repeated := await run_sync(look_ahead):
        return repeated
    checked = await pool.run(caller.name, check_job, body)
    return await run_sync(_insert, stores, queue, identity, checked)


def _admit(stores: Stores, connection: sa.Connection, identity: _Identity) -> Job | None:
    """The job that this submission repeats, or None. Raises if the queue is full."""
    if identity.idempotency_key is not None:
        same_key = jobs.select().filter_by(
            created_by=identity.created_by, idempotency_key=identity.idempotency_key
        )
        if row := connection.execute(same_key).first():
            if row.request_sha256 != identity.request_sha256:
                raise Conflict(
                    "idempotency_key_reused",
                    f"This Idempotency-Key already made job {row.id}, from another body.",
                )
            return describe(row)
    limit = stores.settings.max_queued_jobs
    queued = sa.select(sa.func.count()).where(jobs.c.state == "queued")
    if connection.execute(queued).scalar_one() >= limit:
        raise TooMany("queue_full", f"{limit} jobs are already queued. Wait, or cancel some.")
    return None


def _insert(stores: Stores, queue: JobQueue, identity: _Identity, checked: Checked) -> Job:
    request = checked.request
    with stores.database.exclusive() as connection:
        if repeated := _admit(stores, connection, identity):
            return repeated
        for id in (request["dataset"], *(item.dataset for item in stored_timeline(request))):
            find(connection, datasets, id, "data set")
        values = asdict(identity) | {
            "id": new_id(),
            "kind": request["kind"],
            "dataset": request["dataset"],
            "request": request,
            "model_name": checked.makes,
            "cautions": checked.cautions,
            "state": "queued",
        }
        row = connection.execute(jobs.insert().values(values).returning(jobs)).one()
        queue.enqueue(connection, row.id, row.attempt)
        audit.record(
            connection, row.created_by, "job.submit", row.id, kind=row.kind, dataset=row.dataset
        )
    return describe(row)
