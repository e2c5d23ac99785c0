"""Taking decisions and outcomes out of the record: one patient's, a version's, or the expired."""

from datetime import timedelta

import sqlalchemy as sa

from schemas.decisions import Erasure
from service.access import audit
from service.access.callers import RETENTION, Caller
from service.decisions.ids import id_key, key_digest
from service.decisions.recordings import find_recording, lock_record, read_recordings
from service.errors import Conflict
from service.models.versions import Version
from service.storage.removal import purge, schedule_removal
from service.storage.stores import Stores
from service.storage.tables import alerts, decisions, erasures, now, outcomes, recordings, repeats

EXPIRED_AT_ONCE = 5000
UNMATCHED_DAYS = 30  # for which an outcome is kept without a decision
ERASURE_MEMORY = timedelta(days=1)  # longer than a decision can wait to be written


def erase_patient(stores: Stores, caller: Caller, id: str, name: str | None) -> Erasure:
    """From one model's record, or from all."""
    key, erased = id_key(id), Erasure(decisions=0, outcomes=0)
    with stores.database.exclusive() as connection:
        known = read_recordings(connection)
        for model in [find_recording(known, name).model] if name else known:
            lock_record(connection, model)
            of_patient = decisions.c.case_id == key, decisions.c.name.concat("") == model
            erased.decisions += connection.execute(decisions.delete().where(*of_patient)).rowcount
            own = outcomes.delete().filter_by(name=model, case_id=key)
            erased.outcomes += connection.execute(own).rowcount
            note = {"name": model, "sha256": key_digest(key), "at": now()}
            connection.execute(erasures.insert().values(note))
        schedule_removal(connection, None)
        audit.record(connection, caller.name, "record.erase", name or "all", **erased.model_dump())
    purge(stores)
    return erased


def delete_record(stores: Stores, caller: Caller, name: str) -> None:
    with stores.database.exclusive() as connection:
        find_recording(read_recordings(connection), name)
        remove_record(connection, caller.name, name)
    purge(stores)


def remove_record(connection: sa.Connection, actor: str, name: str) -> None:
    """All of a model's record, with its settings, so that nothing passes to a later model."""
    if lock_record(connection, name):
        for table in (decisions, repeats, outcomes, alerts, erasures, recordings):
            connection.execute(table.delete().filter_by(name=name))
        schedule_removal(connection, None)
        audit.record(connection, actor, "record.delete", name)


def release_version(connection: sa.Connection, version: Version, with_decisions: bool) -> int:
    """Before a version is deleted. Returns how many decisions go with it."""
    if not lock_record(connection, version.name):
        return 0
    record, number = decisions.c, version.number
    referring = sa.select(record.serial).filter_by(name=version.name)
    referring = referring.where((record.version == number) | (record.shadow_version == number))
    if not with_decisions and connection.scalar(referring.limit(1)):
        raise Conflict(
            "version_has_decisions",
            f"Recorded decisions refer to {version.reference}, and could not be replayed without"
            " it. Wait until they expire, or send `decisions=true` to delete them too.",
        )
    shadowed = decisions.update().filter_by(name=version.name, shadow_version=number)
    connection.execute(shadowed.values({c: None for c in record if c.name.startswith("shadow_")}))
    own = decisions.delete().filter_by(name=version.name, version=number)
    return connection.execute(own).rowcount


def expire_decisions(stores: Stores) -> None:
    database, moment = stores.database, now()
    with database.snapshot() as connection:
        known = read_recordings(connection)
    for name, recording in known.items():
        oldest = moment - timedelta(days=recording.days)
        old = sa.select(decisions.c.serial).filter_by(name=name).where(decisions.c.at < oldest)
        some = decisions.delete().where(decisions.c.serial.in_(old.limit(EXPIRED_AT_ONCE)))
        while _expire(stores, name, some, "decisions") == EXPIRED_AT_ONCE:
            pass
        decided = sa.exists().where(
            decisions.c.case_id == outcomes.c.case_id, decisions.c.name.concat("") == name
        )
        stale = outcomes.c.at < moment - timedelta(days=min(UNMATCHED_DAYS, recording.days))
        _expire(
            stores, name, outcomes.delete().filter_by(name=name).where(stale, ~decided), "outcomes"
        )
        with database.transaction() as connection:
            connection.execute(repeats.delete().filter_by(name=name).where(repeats.c.at < oldest))
            connection.execute(erasures.delete().where(erasures.c.at < moment - ERASURE_MEMORY))


def _expire(stores: Stores, name: str, deletion: sa.Delete, noun: str) -> int:
    with stores.database.transaction() as connection:
        if count := connection.execute(deletion).rowcount:
            schedule_removal(connection, None)
            audit.record(connection, RETENTION, "record.expire", name, **{noun: count})
    return count
