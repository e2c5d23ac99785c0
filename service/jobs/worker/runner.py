"""Run one attempt at a job in a subprocess, and record how it ended."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import structlog

from core.errors import LimitError
from service.errors import Unavailable
from service.failures import Failure
from service.jobs.tasks import KINDS_MODULE, Finished, run_job
from service.jobs.worker.attempts import Attempt
from service.settings import MEBIBYTE
from service.storage.folders import GRACE
from service.storage.retry import retry_outages
from service.storage.stores import Stores
from service.storage.tables import Row, now
from service.subprocesses.child import IDLE_MEMORY_BYTES, Child, ChildLost
from service.subprocesses.invocation import Invocation, result_of
from service.subprocesses.messages import Report

log = structlog.get_logger()
Result = TypeVar("Result")

HEARTBEAT_SECONDS = 0.4
OUTAGE_ATTEMPTS = 10  # up to which a database failure is never blamed on the job


class _Stopping(Exception):
    """The worker is shutting down."""


class _NotOurs(Exception):
    """The job was cancelled, or given to another worker."""


class Runner:
    def __init__(self, stores: Stores, stopping: threading.Event) -> None:
        self._stores = stores
        self._stopping = stopping
        # Heartbeats have their own thread, so the limits hold while the database is slow.
        self._heart = ThreadPoolExecutor(1)
        self._child = self._spawn()

    def run(self, attempt: Attempt) -> None:
        if self._stopping.is_set():
            attempt.hand_back("queued")
        elif row := self._retry(attempt.claim):
            with structlog.contextvars.bound_contextvars(job=row.id):
                self._run_claimed(attempt, row)

    def close(self) -> None:
        self._child.end()

    def _run_claimed(self, attempt: Attempt, row: Row) -> None:
        log.info("job started", kind=row.kind, attempt=attempt.number)
        self._replace_ended_child()
        try:
            self._record(attempt, self._supervise(self._child, attempt, row))
        except _NotOurs:
            log.info("job withdrawn")
        except (_Stopping, ChildLost):
            if self._stopping.is_set():
                attempt.hand_back()
                log.info("job handed back")
            else:
                log.warning("job process died")
                self._retry(attempt.crashed)
        except Exception as error:
            self._settle_failure(attempt, Failure.of(error))
        finally:
            self._replace_ended_child()  # so that it has done its imports when a job comes

    def _replace_ended_child(self) -> None:
        if not self._child.alive and not self._stopping.is_set():
            self._child.end()
            self._child = self._spawn()

    def _record(self, attempt: Attempt, finished: Finished) -> None:
        stored = now()

        def write() -> bool:
            if now() - stored < GRACE / 2:
                return attempt.succeed(finished)
            attempt.hand_back()  # After so long an outage its files may have been collected.
            return False

        log.info("job succeeded" if self._retry(write) else "job withdrawn")

    def _supervise(self, child: Child, attempt: Attempt, row: Row) -> Finished:
        settings = self._stores.settings
        started = last_beat = time.monotonic()
        latest: Report | None = None
        beat: Future[bool] = self._heart.submit(attempt.beat, latest)

        def watch(report: Report | None) -> None:
            nonlocal beat, last_beat, latest
            latest = report or latest
            moment = time.monotonic()
            if self._stopping.is_set():
                raise _Stopping
            if moment - started > settings.job_seconds:
                detail = f"The job ran for more than the {settings.job_seconds:g} s allowed."
                raise LimitError("time_limit", detail)
            if child.memory_bytes() > settings.job_memory_bytes:
                allowed = settings.job_memory_bytes // MEBIBYTE
                raise LimitError(
                    "memory_limit", f"The job needs more than the {allowed} MB allowed."
                )
            if beat.done() and not beat.exception() and not beat.result():
                raise _NotOurs
            if beat.done() and moment - last_beat > HEARTBEAT_SECONDS:
                beat, last_beat = self._heart.submit(attempt.beat, latest), moment

        # The scratch folder is ours, since a child that is killed cannot clean up.
        with self._stores.scratch.folder() as scratch:
            task = Invocation.of(run_job, row.id, row.request, scratch)
            try:
                return result_of(run_job, child.run(task, watch))
            finally:
                # Otherwise it serves the next job too, which then waits for no imports.
                if child.memory_bytes() > min(IDLE_MEMORY_BYTES, settings.job_memory_bytes // 2):
                    child.end()

    def _settle_failure(self, attempt: Attempt, failure: Failure) -> None:
        log.warning("job did not succeed", code=failure.code, trace=failure.trace)
        # The database may be back by now, so probing it would not show whether it was down.
        excused = failure.code == "database_unavailable" and attempt.number < OUTAGE_ATTEMPTS
        if not failure.is_outage:
            self._retry(lambda: attempt.fail(failure.code, failure.detail))
        elif excused or not self._files_answer():
            self._retry(attempt.hand_back)
            self._retry(self._stores.check_files)  # Until then, another job would fare no better.
        else:
            # The store works, but not for this job. Count a crash, so that the retries end.
            self._retry(lambda: attempt.crashed(failure.code, failure.detail))

    def _files_answer(self) -> bool:
        try:
            self._stores.check_files()
        except Unavailable:
            return False
        return True

    def _retry(self, operation: Callable[[], Result]) -> Result:
        """Wait out an outage, so that finished work is not thrown away."""
        return retry_outages(operation, stop=self._stopping)

    def _spawn(self) -> Child:
        return Child("job", KINDS_MODULE, retry_seconds=self._stores.settings.outage_seconds)
