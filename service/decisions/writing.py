"""Adding a request's decisions to the record, once, and without repeating an unchanged patient."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import TypeVar

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import asdict, replace

from core.arrays import Json
from schemas.scoring import Action
from service.decisions.ids import key_digest
from service.decisions.recordings import lock_record
from service.storage.database import Database
from service.storage.tables import decisions, erasures, model_versions, repeats

Item = TypeVar("Item")

BATCH_ROWS = 1000
REPEAT_WINDOW = timedelta(days=1)
# A model of timed readings moves a little with the clock alone. More than this is a new decision.
REPEAT_MARGIN = 0.01


class Decided(Struct, frozen=True, array_like=True, gc=False):
    """What was said of one case."""

    case_id: str  # as `id_key` spells it
    place: int  # in its request
    digest: str  # equal for an unchanged patient
    inputs: str  # JSON, as is `reply`
    reply: str
    score: float | None
    probability: float | None
    band: str | None


class Batch(Struct, frozen=True):
    """The decisions of one request, or of one part of a job. `cases` is never empty."""

    name: str
    version: int
    audit_id: str
    at: datetime
    actor: str
    action: Action
    shown: bool
    monitored: bool
    shadow_version: int | None
    cases: list[Decided]


def in_batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + BATCH_ROWS] for start in range(0, len(items), BATCH_ROWS))


def write_decisions(database: Database, batches: Sequence[Batch]) -> None:
    """One model's batches, in one transaction. Writing the same ones again changes nothing."""
    name = batches[0].name
    with database.transaction() as connection:
        if not lock_record(connection, name):
            return
        batches = _still_wanted(connection, batches)
        if not batches or _is_written(connection, batches[0]):
            return
        rows, pointers = _without_repeats(batches, _latest(connection, batches))
        for table, values in ((decisions, rows), (repeats, pointers)):
            for some in in_batches(values):
                connection.execute(table.insert(), some)


def _still_wanted(connection: sa.Connection, batches: Sequence[Batch]) -> list[Batch]:
    """Without the versions that were deleted, and the patients who were erased, meanwhile."""
    name, earliest = batches[0].name, min(batch.at for batch in batches)
    versions = set(connection.scalars(sa.select(model_versions.c.version).filter_by(name=name)))
    since = erasures.select().filter_by(name=name).where(erasures.c.at >= earliest)
    erased = {row.sha256: row.at for row in connection.execute(since.order_by(erasures.c.at))}
    wanted = []
    for batch in batches:
        if gone := {digest for digest, at in erased.items() if at >= batch.at}:
            cases = [case for case in batch.cases if key_digest(case.case_id) not in gone]
            batch = replace(batch, cases=cases)
        if batch.cases and batch.version in versions:
            wanted.append(batch)
    return wanted


def _is_written(connection: sa.Connection, batch: Batch) -> bool:
    """The last attempt may have committed, although the connection then failed."""
    return any(
        connection.scalar(
            sa.select(table.c.audit_id).filter_by(
                audit_id=batch.audit_id, place=batch.cases[0].place
            )
        )
        for table in (decisions, repeats)
    )


def _latest(connection: sa.Connection, batches: Sequence[Batch]) -> dict[tuple[str, int], Json]:
    """Each patient's last decision by each version, if it is recent."""
    ids = sorted({case.case_id for batch in batches for case in batch.cases})
    record, latest = decisions.c, {}
    wanted = ("case_id", "version", "at", "digest", "probability", "audit_id", "place")
    for some in in_batches(ids):
        last = sa.select(sa.func.max(record.serial)).where(
            record.case_id.in_(some),
            # With the name compared as it stands, a planner may walk the model's whole day.
            record.name.concat("") == batches[0].name,
            record.at >= min(batch.at for batch in batches) - REPEAT_WINDOW,
        )
        last = last.group_by(record.case_id, record.version)
        for row in connection.execute(sa.select(*record[wanted]).where(record.serial.in_(last))):
            latest[row.case_id, row.version] = row._asdict()
    return latest


def _without_repeats(
    batches: Sequence[Batch], latest: dict[tuple[str, int], Json]
) -> tuple[list[Json], list[Json]]:
    """The rows for `decisions`, and those for `repeats`."""
    rows, pointers = [], []
    for batch in batches:
        shared, repeated = asdict(batch), defaultdict(list)
        del shared["cases"]
        for case in batch.cases:
            last = latest.get((case.case_id, batch.version))
            if last and _is_repeat(last, case, batch.at):
                repeated[last["audit_id"]].append(last["place"])
            else:
                rows.append(shared | asdict(case))
                latest[case.case_id, batch.version] = rows[-1]
        if repeated:
            key = {"audit_id": batch.audit_id, "place": batch.cases[0].place}
            pointers.append(key | {"name": batch.name, "at": batch.at, "places": repeated})
    return rows, pointers


def _is_repeat(last: Json, case: Decided, at: datetime) -> bool:
    return bool(
        last["digest"] == case.digest
        and abs(at - last["at"]) <= REPEAT_WINDOW
        and abs((last["probability"] or 0) - (case.probability or 0)) < REPEAT_MARGIN
    )
