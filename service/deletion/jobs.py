"""Deleting jobs, when asked and when they are old."""

from datetime import timedelta

import sqlalchemy as sa

from service.access import audit
from service.access.callers import RETENTION, Caller
from service.errors import Conflict
from service.jobs.queue import JobQueue, workflow_id
from service.models.versions import read_versions
from service.storage.database import find
from service.storage.removal import purge, schedule_removal
from service.storage.stores import Stores
from service.storage.tables import UNFINISHED, Row, jobs, now

QUEUE_RETENTION = timedelta(days=1)
EXPIRED_AT_ONCE = 1000


def delete_job(stores: Stores, caller: Caller, id: str) -> None:
    with stores.database.transaction() as connection:
        remove_job(connection, caller.name, find(connection, jobs, id, "job"))
    purge(stores)


def remove_job(connection: sa.Connection, actor: str, job: Row) -> None:
    if job.state in UNFINISHED:
        raise Conflict("job_unfinished", f"Job {job.id} is {job.state}. Wait for it, or cancel it.")
    if connection.execute(jobs.delete().filter_by(id=job.id)).rowcount:
        schedule_removal(connection, job.folder)
        audit.record(connection, actor, "job.delete", job.id)


def expire_jobs(stores: Stores, queue: JobQueue) -> None:
    """Delete jobs past their retention, except those that trained a version still stored."""
    database, moment = stores.database, now()
    oldest = moment - timedelta(days=stores.settings.job_retention_days)
    with database.snapshot() as connection:
        kept = {version.public.job for version in read_versions(connection).newest_first}
    old = sa.select(jobs.c.id, jobs.c.state, jobs.c.folder).where(jobs.c.finished_at < oldest)
    expired = database.rows(old.where(jobs.c.id.not_in(kept)).limit(EXPIRED_AT_ONCE))
    with database.transaction() as connection:
        for job in expired:
            remove_job(connection, RETENTION, job)
    unfinished = database.rows(jobs.select().where(jobs.c.state.in_(UNFINISHED)))
    current = {workflow_id(job.id, job.attempt) for job in unfinished}
    queue.forget(moment - QUEUE_RETENTION, current)
