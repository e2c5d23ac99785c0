"""Start workers when jobs or checks wait. Each ends by itself when it has long been idle."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
import structlog

from service.jobs.schedule import CheckSchedule
from service.periodic import every
from service.storage.database import Database
from service.storage.tables import UNFINISHED, jobs

log = structlog.get_logger()

LOOK_SECONDS = 0.5
STOP_SECONDS = 10


@contextmanager
def running_workers(database: Database, most: int, schedule: CheckSchedule) -> Iterator[None]:
    """Each worker is a process of its own, since DBOS gives all processes one concurrency."""
    workers: list[subprocess.Popen[bytes]] = []

    def start_those_needed() -> None:
        for worker in [worker for worker in workers if worker.poll() is not None]:
            workers.remove(worker)
            if worker.returncode:
                log.warning("worker died", status=worker.returncode)
        if len(workers) < most:
            query = sa.select(jobs.c.state).where(jobs.c.state.in_(UNFINISHED))
            states = [row.state for row in database.rows(query)]
            # Jobs that run on other machines count too, which at worst starts a worker in vain.
            if "queued" in states and len(workers) < len(states):
                workers.append(_spawn())
        if not workers and schedule.needs_worker():
            workers.append(_spawn())

    try:
        with every(LOOK_SECONDS, start_those_needed):
            yield
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            try:
                worker.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                worker.kill()
                worker.wait()


def _spawn() -> subprocess.Popen[bytes]:
    # In a group of its own, so that Ctrl-C reaches the supervisor alone, which stops it in order.
    command = [sys.executable, "-P", "-m", "service.jobs.worker.main"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
