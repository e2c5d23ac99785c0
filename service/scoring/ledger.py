"""The audit records and drift counts of scoring, written in batches off the request's path."""

import threading
from datetime import date, datetime

import numpy as np
import sqlalchemy as sa
import structlog
from msgspec import Struct

from core.arrays import Ints
from core.risk.drift import Counted
from schemas.scoring import Action
from service.errors import Unavailable
from service.storage.database import Database
from service.storage.tables import audit, drift_counts, model_versions

log = structlog.get_logger()

FLUSH_SECONDS = 1.0  # what a killed replica can lose
MAX_PENDING = 200_000
BATCH_ROWS = 1000

DriftCounts = dict[tuple[str, int, date, str], Ints]  # by model, version, day and counter


class Entry(Struct, frozen=True):
    """The audit record of one scoring request."""

    id: str
    at: datetime
    actor: str
    model: str
    version: int
    action: Action
    cases: int

    def row(self) -> dict[str, object]:
        return {
            "id": self.id,
            "at": self.at,
            "actor": self.actor,
            "action": f"model.{self.action}",
            "target": f"{self.model}@{self.version}",
            "details": {"cases": self.cases},
        }


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._records: list[Entry] = []
        self._drift_counts: DriftCounts = {}
        self._unconfirmed: tuple[list[Entry], DriftCounts] | None = None
        self._lock = threading.Lock()
        self._flushing = threading.Lock()

    @property
    def pending(self) -> int:
        unconfirmed = self._unconfirmed
        return len(self._records) + (len(unconfirmed[0]) if unconfirmed else 0)

    def add(self, record: Entry, counted: Counted | None) -> None:
        with self._lock:
            if len(self._records) >= MAX_PENDING:
                raise Unavailable("audit_unavailable", "The audit log cannot be written just now.")
            self._records.append(record)
            if counted:
                key = (record.model, record.version, record.at.date(), counted.counter)
                self._drift_counts[key] = self._drift_counts.get(key, 0) + counted.counts

    def flush(self) -> None:
        """Write all that was added before this call, exactly once, or raise and keep it."""
        with self._flushing:
            if self._unconfirmed:
                self._write(*self._unconfirmed)
            with self._lock:
                self._unconfirmed = (self._records, self._drift_counts) if self._records else None
                self._records, self._drift_counts = [], {}
            if self._unconfirmed:
                self._write(*self._unconfirmed)
            self._unconfirmed = None

    def close(self) -> None:
        try:
            self.flush()
        except sa.exc.SQLAlchemyError:
            # The log is the only place left for them.
            for record in (*(self._unconfirmed[0] if self._unconfirmed else ()), *self._records):
                log.error("audit record not stored", **record.row())

    def _write(self, records: list[Entry], by_counter: DriftCounts) -> None:
        with self._database.transaction() as connection:
            # The last attempt may have committed, although the connection then failed.
            if connection.execute(audit.select().filter_by(id=records[0].id)).first():
                return
            for start in range(0, len(records), BATCH_ROWS):
                rows = [record.row() for record in records[start : start + BATCH_ROWS]]
                connection.execute(audit.insert(), rows)
            for (name, version, day, counter), counts in sorted(by_counter.items()):
                _add_counts(connection, name, version, day, counter, counts)


def _add_counts(
    connection: sa.Connection, name: str, version: int, day: date, counter: str, counts: Ints
) -> None:
    # The lock keeps the version from being deleted meanwhile.
    owner = sa.select(model_versions.c.serial).filter_by(name=name, version=version)
    if not connection.execute(owner.with_for_update()).first():
        return
    key = {"name": name, "version": version, "day": day, "counter": counter}
    before = connection.scalar(
        drift_counts.delete().filter_by(**key).returning(drift_counts.c.counts)
    )
    total = counts if before is None else counts + np.array(before)
    connection.execute(drift_counts.insert().values(**key, counts=total.tolist()))
