"""Every change that a worker makes to a job.

Each is one UPDATE that names the attempt and the state it expects, so a worker that was frozen,
or whose job was cancelled or given to another, changes nothing and learns that it should stop.
"""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from msgspec.structs import asdict

from service.jobs.queue import JobQueue
from service.jobs.tasks import Finished
from service.lifecycle.registry import add_version
from service.storage.database import Database
from service.storage.tables import Row, jobs, now
from service.subprocesses.messages import Report

MAX_ATTEMPTS = 3
_DIED = (
    f"The job's process died {MAX_ATTEMPTS} times. The usual cause is too little memory: use fewer"
    " rows or columns, or a larger worker."
)


@dataclass(frozen=True)
class Attempt:
    database: Database
    queue: JobQueue
    job: str
    number: int

    def claim(self) -> Row | None:
        with self.database.transaction() as connection:
            # It is already running if an earlier claim committed just before the connection failed.
            claimed = self._update(connection, "queued", state="running", started_at=now())
            return claimed or self._update(connection, "running", started_at=now())

    def beat(self, report: Report | None = None) -> bool:
        """Record progress, and say whether the job is still ours."""
        progress = asdict(report) if report else {}
        with self.database.transaction() as connection:
            row = self._update(connection, "running", heartbeat=jobs.c.heartbeat + 1, **progress)
        return row is not None

    def succeed(self, job: Finished) -> bool:
        with self.database.exclusive() as connection:
            outputs = {name: getattr(job, name) for name in ("result", "folder", "files", "curve")}
            row = self._finish(connection, "succeeded", progress=1, **outputs)
            if row and job.draft:
                version = add_version(
                    connection, row.created_by, "model.train", row.model_name, job.draft
                )
                self._update(connection, "succeeded", model_version=version)
        return row is not None

    def fail(self, code: str, detail: str) -> None:
        with self.database.transaction() as connection:
            self._finish(connection, "failed", error={"code": code, "detail": detail})

    def hand_back(self, state: str = "running") -> None:
        """Queue the job again, without counting a crash."""
        with self.database.transaction() as connection:
            self._requeue(connection, state)

    def crashed(self, code: str = "worker_lost", detail: str = _DIED) -> None:
        """Try again, unless this was the last attempt that the job is allowed."""
        with self.database.transaction() as connection:
            if row := self._lock(connection):
                self._use_up(connection, row, code, detail)

    def abandoned(self, heartbeat: int) -> None:
        """As `crashed`, unless its worker has been heard from since this `heartbeat`."""
        with self.database.transaction() as connection:
            if (row := self._lock(connection)) and row.heartbeat == heartbeat:
                self._use_up(connection, row, "worker_lost", _DIED)

    def _lock(self, connection: sa.Connection) -> Row | None:
        return self._update(connection, "running", heartbeat=jobs.c.heartbeat)

    def _use_up(self, connection: sa.Connection, row: Row, code: str, detail: str) -> None:
        if row.crashes + 1 < MAX_ATTEMPTS:
            self._requeue(connection, "running", crashes=row.crashes + 1)
        else:
            self._finish(connection, "failed", error={"code": code, "detail": detail})

    def _requeue(self, connection: sa.Connection, state: str, **values: Any) -> None:
        fresh = {"state": "queued", "progress": 0, "stage": "", "curve": []}
        if self._update(connection, state, attempt=self.number + 1, **fresh, **values):
            self.queue.enqueue(connection, self.job, self.number + 1)

    def _finish(self, connection: sa.Connection, state: str, **values: Any) -> Row | None:
        return self._update(
            connection, "running", state=state, stage="", finished_at=now(), **values
        )

    def _update(self, connection: sa.Connection, expected: str, /, **values: Any) -> Row | None:
        ours = jobs.update().filter_by(id=self.job, attempt=self.number, state=expected)
        return connection.execute(ours.values(values).returning(jobs)).first()
