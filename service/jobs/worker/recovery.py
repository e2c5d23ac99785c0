"""Find the jobs of workers that died or froze, and queue them again."""

import time

import sqlalchemy as sa
import structlog

from service.jobs.queue import JobQueue, workflow_id
from service.jobs.worker.attempts import Attempt
from service.storage.database import Database
from service.storage.tables import UNFINISHED, jobs

log = structlog.get_logger()


class LostJobDetector:
    """A job is lost when this process has seen no change in its heartbeat for `lost_seconds`.

    The time is by this machine's clock alone. It starts again after an outage, since no worker
    can write a heartbeat while the database is down.
    """

    def __init__(self, database: Database, queue: JobQueue, lost_seconds: float) -> None:
        self._database = database
        self._queue = queue
        self._lost_seconds = lost_seconds
        self._still_since: dict[tuple[str, int, str, int], float] = {}
        self._looked_at = 0.0

    @property
    def interval(self) -> float:
        return self._lost_seconds / 10

    def look(self) -> None:
        before, self._still_since = self._still_since, {}
        query = sa.select(jobs.c.id, jobs.c.attempt, jobs.c.state, jobs.c.heartbeat)
        rows = self._database.rows(query.where(jobs.c.state.in_(UNFINISHED)))
        waiting = self._queue.waiting() if rows else set()
        moment = time.monotonic()
        if moment - self._looked_at > self._lost_seconds / 2:
            before = {}
        self._looked_at = moment
        still_since = {}
        for job, number, state, heartbeat in rows:
            if workflow_id(job, number) in waiting:
                continue
            sign = (job, number, state, heartbeat)
            still_since[sign] = before.get(sign, moment)
            if moment - still_since[sign] > self._lost_seconds:
                log.warning("job lost", job=job, state=state)
                attempt = Attempt(self._database, self._queue, job, number)
                if state == "running":
                    attempt.abandoned(heartbeat)
                else:  # Its worker died between taking it from the queue and claiming it.
                    attempt.hand_back("queued")
        # Set last, so that a failed write above restarts the time, as any other outage does.
        self._still_since = still_since
