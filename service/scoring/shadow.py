"""Shadow versions, which score recorded decisions after their replies have gone.

A decision's row says which shadow is due, so a restart loses none, and any replica may do the work.
"""

import threading
import time
from collections.abc import Sequence

import jiter
import sqlalchemy as sa
import structlog

from core.arrays import Json
from core.inputs.batch import CaseOptions
from core.reading.json_text import write_json
from schemas import scoring
from service.decisions.recordings import lock_record
from service.failures import Failure
from service.models.cache import LoadedModel, ModelCache
from service.models.versions import Version, Versions
from service.scoring.columns import predict
from service.scoring.layout import as_records
from service.storage.database import Database
from service.storage.tables import SHADOW_IS_DUE, Row, decisions

log = structlog.get_logger()

TURN_SECONDS = 0.5  # of work, after which the process is left to its requests for a while
REVIEW_SECONDS = 30  # before the shadow is judged
STEP_CASES, STEP_SECONDS = 200, 0.02  # the most in one step


class Shadows:
    def __init__(self, database: Database, models: ModelCache) -> None:
        self.failed = 0  # decisions that their shadow could not score
        self._database, self._models = database, models
        self._working = threading.Lock()

    def catch_up(self, versions: Versions, seconds: float) -> None:
        """Work for at most about `seconds` on each shadow that has decisions due."""
        with self._working:
            due = sa.select(decisions.c.name, decisions.c.shadow_version).where(SHADOW_IS_DUE)
            for name, number in self._database.rows(due.distinct()):
                if version := versions.get(f"{name}@{number}"):
                    deadline = time.monotonic() + seconds
                    while self._step(version) and time.monotonic() < deadline:
                        pass

    def _step(self, version: Version) -> bool:
        """Score some of the decisions that are due. False if there were none."""
        loaded, count = self._models.peek(version.location), STEP_CASES
        if loaded:
            count = min(count, 1 + int(STEP_SECONDS / loaded.cost.of_case("rank", explain=False)))
        record = decisions.c
        own = (record.name == version.name, record.shadow_version == version.number, SHADOW_IS_DUE)
        due = sa.select(record.audit_id, record.place, record.action, record.inputs).where(*own)
        rows = self._database.rows(due.limit(count))
        # Cases with other fields are scored apart, so that one that lacks an input fails alone.
        alike: dict[tuple[str, ...], dict[Row, Json]] = {}
        for row in rows:
            inputs = jiter.from_json(row.inputs.encode())
            alike.setdefault((row.action, *inputs), {})[row] = inputs
        changes = [
            {
                "request": row.audit_id,
                "row": row.place,
                "shadow_reply": write_json(reply).decode(),
                **{f"shadow_{name}": reply.get(name) for name in ("score", "probability", "band")},
            }
            for cases in alike.values()
            for row, reply in zip(cases, self._replies(version, cases), strict=True)
        ]
        if changes:
            # Not by serial, which SQLite may give to another row once this one is erased.
            same = (record.audit_id == sa.bindparam("request"), record.place == sa.bindparam("row"))
            still_due = decisions.update().where(*same, record.shadow_version.is_not(None))
            with self._database.transaction() as connection:
                lock_record(connection, version.name)
                connection.execute(still_due, changes)
        return bool(rows)

    def _replies(self, version: Version, cases: dict[Row, Json]) -> list[Json]:
        """A fault is kept as the shadow's answer. An outage leaves the work for later."""
        try:
            action = next(iter(cases)).action
            return _score(self._models.get(version.location), action, [*cases.values()])
        except Exception as error:
            failure = Failure.of(error)
            if failure.is_outage:
                raise
            if failure.trace:
                log.error("shadow failed", model=version.reference, trace=failure.trace)
            self.failed += len(cases)
            return [{"fault": failure.code}] * len(cases)


def _score(loaded: LoadedModel, action: scoring.Action, records: Sequence[Json]) -> list[Json]:
    cases = loaded.reader.from_records(records, CaseOptions(invalid="flag"))
    columns, _ = predict(loaded.model, action, cases, scoring.CaseOptions())
    return [
        {name: cell for name, cell in reply.items() if name not in ("index", "id", "rank")}
        for reply in as_records(columns)
    ]
