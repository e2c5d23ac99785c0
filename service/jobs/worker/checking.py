"""A worker's scheduled check of every model's record."""

import threading
import time
from datetime import datetime

import structlog

from core.errors import LimitError
from service.failures import Failure
from service.monitoring.alerts import send_alerts
from service.monitoring.tasks import check_model
from service.storage.stores import Stores
from service.storage.tables import now, recordings
from service.subprocesses.child import Child
from service.subprocesses.invocation import Invocation
from service.subprocesses.pool import TASK_SECONDS

log = structlog.get_logger()


def check_records(stores: Stores, stopping: threading.Event, tick: datetime) -> None:
    """In a child, so that a job's heartbeats go on. One model's fault spares the others."""
    # Ticks that waited for a worker need only one check between them.
    is_due = recordings.c.checked_at < tick
    names = [row.name for row in stores.database.rows(recordings.select().where(is_due))]
    child, deadline = None, 0.0

    def watch(_report: object) -> None:
        assert child
        is_late = stopping.is_set() or time.monotonic() > deadline
        if is_late or child.memory_bytes() > stores.settings.job_memory_bytes:
            raise LimitError("too_heavy", "The check needs more time or memory than it may take.")

    for name in names:
        child = child if child and child.alive else Child("check")
        deadline = time.monotonic() + TASK_SECONDS
        try:
            child.run(Invocation.of(check_model, name, now()), watch)
        except Exception as error:
            failure = Failure.of(error)
            log.error("check failed", model=name, code=failure.code, trace=failure.trace)
    if child:
        child.end()
    send_alerts(stores)
    log.info("records checked", tick=tick.isoformat(), models=len(names))
