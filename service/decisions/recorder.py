"""Decisions waiting in memory to be written, so that scoring does not wait for the record."""

import threading

import sqlalchemy as sa
import structlog

from service.decisions.writing import Batch, write_decisions
from service.failures import Failure
from service.settings import MEBIBYTE
from service.storage.database import Database

log = structlog.get_logger()

MAX_PENDING_BYTES = 256 * MEBIBYTE
CASE_OVERHEAD_BYTES = 500  # in addition to its JSON


class Recorder:
    """While its memory is full, as in a long outage, new decisions are counted as lost."""

    def __init__(self, database: Database) -> None:
        self.pending = self.lost = 0  # decisions
        self._database = database
        self._bytes = 0
        self._waiting: dict[str, list[Batch]] = {}  # by model
        self._unconfirmed: list[list[Batch]] = []
        self._reported = 0
        self._lock = threading.Lock()
        self._flushing = threading.Lock()

    def add(self, batch: Batch) -> None:
        size = _size(batch)
        with self._lock:
            if self._bytes >= MAX_PENDING_BYTES:
                self.lost += len(batch.cases)
                return
            self._waiting.setdefault(batch.name, []).append(batch)
            self.pending += len(batch.cases)
            self._bytes += size

    def flush(self) -> None:
        """Write all that was added before this call, exactly once, or raise and keep it."""
        with self._flushing:
            self._report_losses()
            self._write_unconfirmed()
            with self._lock:
                self._unconfirmed, self._waiting = list(self._waiting.values()), {}
            self._write_unconfirmed()

    def close(self) -> None:
        try:
            self.flush()
        except sa.exc.SQLAlchemyError:
            self.lost += self.pending
        self._report_losses()

    def _write_unconfirmed(self) -> None:
        while self._unconfirmed:
            batches, is_lost = self._unconfirmed[0], False
            try:
                write_decisions(self._database, batches)
            except Exception as error:
                failure = Failure.of(error)
                if failure.is_outage:
                    raise
                # No waiting would mend it, and it must not hold up all that follows.
                log.error("decisions cannot be written", trace=failure.trace)
                is_lost = True
            count, size = sum(len(batch.cases) for batch in batches), sum(map(_size, batches))
            with self._lock:
                self.pending -= count
                self.lost += count * is_lost
                self._bytes -= size
            del self._unconfirmed[0]

    def _report_losses(self) -> None:
        if (lost := self.lost) > self._reported:
            log.error("decisions not recorded", decisions=lost - self._reported)
            self._reported = lost


def _size(batch: Batch) -> int:
    return sum(len(case.inputs) + len(case.reply) + CASE_OVERHEAD_BYTES for case in batch.cases)
