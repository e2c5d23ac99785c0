"""One worker process, which runs one job at a time until it is long idle or is stopped."""

import os
import signal
import sys
import threading
import time
from datetime import datetime

import structlog
from dbos import DBOS, DBOSPortableJSONSerializer

from service.jobs import schedule
from service.jobs.queue import APPLICATION, APPLICATION_VERSION, QUEUE, WORKFLOW, JobQueue
from service.jobs.worker.attempts import Attempt
from service.jobs.worker.checking import check_records
from service.jobs.worker.runner import Runner
from service.logs import configure_logs
from service.settings import Settings
from service.storage.stores import Stores
from service.storage.tables import new_id

log = structlog.get_logger()

POLL_SECONDS = 0.2
HAND_BACK_SECONDS = 5
FEWEST_IDLE_SECONDS = 3  # DBOS takes a moment to look at the queue for the first time.


def main() -> None:
    configure_logs()
    stopping = _stop_request()
    stores = Stores.open(Settings())
    queue = JobQueue(stores.database)
    runner = Runner(stores, stopping)
    busy, checking, idle_since = threading.Lock(), threading.Lock(), time.monotonic()

    DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": new_id(),  # Two workers with one id would run a job twice.
            "system_database_url": stores.database.engine.url.render_as_string(),
            "system_database_engine": stores.database.engine,
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
    )

    @DBOS.workflow(name=WORKFLOW)
    def run_job(job: str, number: int) -> None:
        run_attempt(job, number)

    @DBOS.step()
    def run_attempt(job: str, number: int) -> None:
        nonlocal idle_since
        with busy:
            try:
                runner.run(Attempt(stores.database, queue, job, number))
            except Exception:  # DBOS would log and store its message.
                log.exception("job left for recovery", job=job)
            idle_since = time.monotonic()
        if stopping.is_set():
            threading.Event().wait()  # While this lasts, DBOS gives this worker no other job.

    @DBOS.workflow(name=schedule.WORKFLOW)
    def run_check(tick: object, _context: object) -> None:
        with checking:
            try:
                check_records(stores, stopping, datetime.fromisoformat(str(tick)))
            except Exception:
                log.exception("check left for the next")

    DBOS.launch()
    DBOS.register_queue(schedule.QUEUE, worker_concurrency=1, on_conflict="always_update")
    # No global limit: the jobs of a dead worker would count against it.
    DBOS.register_queue(
        QUEUE, worker_concurrency=1, polling_interval_sec=POLL_SECONDS, on_conflict="always_update"
    )
    log.info("worker ready")
    idle_since = time.monotonic()
    idle_seconds = max(stores.settings.idle_process_seconds, FEWEST_IDLE_SECONDS)
    while not stopping.wait(POLL_SECONDS):
        is_idle = not (busy.locked() or checking.locked())
        if is_idle and time.monotonic() - idle_since > idle_seconds:
            stopping.set()
    busy.acquire(timeout=HAND_BACK_SECONDS)
    runner.close()
    # Nothing is left to save, and other threads would wait for a store that is down.
    os._exit(0)


def _stop_request() -> threading.Event:
    """Set by a signal, or by the end of standard input, which the supervisor holds open."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())

    def await_supervisor() -> None:
        os.read(sys.stdin.fileno(), 1)
        stopping.set()

    threading.Thread(target=await_supervisor, daemon=True).start()
    return stopping


if __name__ == "__main__":
    main()
