"""The record under outages, replicas, erasure and age."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from schemas.decisions import DecisionQuery
from service.access.callers import OWNER
from service.app import backup
from service.decisions import erasure, recorder
from service.decisions.lookup import list_decisions
from service.decisions.recorder import Recorder
from service.decisions.writing import write_decisions
from service.storage import folders, tables
from tests.service.decisions.record import add_record, batch
from tests.service.storage.stores import insert, opened, unanswered


@pytest.fixture
def database(stores):
    add_record(stores)
    return stores.database


def add_outcome(stores, id, at):
    fields = {"name": "m", "case_id": id, "outcome": "died", "value": "1"}
    insert(stores, tables.outcomes, at=at, known_at=at, **fields)


def stored(database, table=tables.decisions):
    return sorted(row.case_id for row in database.rows(table.select()))


@pytest.mark.parametrize("committed", [False, True])
def test_a_flush_that_failed_is_written_exactly_once(database, monkeypatch, committed):
    waiting = Recorder(database)
    for state in ("well", "sick", "well", "well"):
        waiting.add(batch("a", state=state))
    with monkeypatch.context() as patch:
        patch.setattr(database, "transaction", lambda: unanswered(database, committed))
        with pytest.raises(sa.exc.OperationalError):
            waiting.flush()
    waiting.add(batch("b"))
    assert waiting.pending == 5
    waiting.flush()
    assert (waiting.pending, waiting.lost) == (0, 0)
    assert stored(database) == ["a", "a", "a", "b"]
    assert len(database.rows(tables.repeats.select())) == 1


def test_a_full_buffer_counts_its_losses_and_recovers(database, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_PENDING_BYTES", 2 * recorder.CASE_OVERHEAD_BYTES)
    waiting = Recorder(database)
    for id in "abcd":
        waiting.add(batch(id))
    waiting.flush()
    waiting.add(batch("e"))
    waiting.flush()
    assert (stored(database), waiting.lost) == (["a", "b", "e"], 2)


def test_replicas_that_are_polled_in_turn_add_one_record(database):
    ids = [f"bed {k}" for k in range(30)]
    polls = [[batch(*ids)] for _ in range(12)]
    with ThreadPoolExecutor(4) as replicas:
        list(replicas.map(lambda poll: write_decisions(database, poll), reversed(polls)))
    assert stored(database) == sorted(ids)


def test_an_unchanged_patient_is_recorded_again_after_a_day_or_a_move_in_risk(database):
    start = tables.now() - timedelta(days=2)
    for hours, probability in ((0, 0.1), (23, 0.105), (25, 0.1), (26, 0.12)):
        poll = batch("a", at=start + timedelta(hours=hours), probability=probability)
        write_decisions(database, [poll])
    assert [row.at - start for row in database.rows(tables.decisions.select().order_by("at"))] == [
        timedelta(hours=hours) for hours in (0, 25, 26)
    ]


def test_an_erasure_reaches_what_another_replica_has_yet_to_write(stores, database):
    other = Recorder(database)
    other.add(batch("erased", "kept"))
    erasure.erase_patient(stores, OWNER, "erased", None)
    other.flush()
    assert stored(database) == ["kept"]


def test_decisions_expire_and_take_their_outcomes(stores, database, monkeypatch):
    monkeypatch.setattr(erasure, "EXPIRED_AT_ONCE", 2)
    add_record(stores, "long", days=400)
    old, recent = (tables.now() - timedelta(days=days) for days in (31, 29))
    write_decisions(database, [batch("a", "b", "c", at=old), batch("a", at=old)])
    write_decisions(database, [batch("d", at=recent)])
    write_decisions(database, [batch("e", at=old, name="long")])
    for id, at in {"a": old, "d": old, "early": recent, "stranger": old}.items():
        add_outcome(stores, id, at)
    erasure.expire_decisions(stores)
    assert stored(database) == ["d", "e"]
    assert stored(database, tables.outcomes) == ["d", "early"]
    assert database.rows(tables.repeats.select()) == []


def test_a_backup_holds_the_record_and_so_brings_back_a_later_erasure(
    stores, database, new_backend, tmp_path
):
    with database.transaction() as connection:
        folder = folders.new_folder(stores, "models")
        connection.execute(tables.model_versions.update().values(folder=folder))
    stores.blobs.put(f"{folder}/manifest.json", b"{}")
    polls = [batch("a", "b"), batch("b")]
    write_decisions(database, polls)
    add_outcome(stores, "a", polls[0].at)
    query = DecisionQuery(audit=polls[1].audit_id)
    before = list_decisions(database, OWNER, query)
    backup.back_up(stores, tmp_path / "backup")
    erasure.erase_patient(stores, OWNER, "a", "m")
    with opened(new_backend(), tmp_path / "restored") as restored:
        backup.restore(restored, tmp_path / "backup")
        write_decisions(restored.database, [batch("b")])
        assert list_decisions(restored.database, OWNER, query) == before
        assert stored(restored.database) == ["a", "b"]
        assert stored(restored.database, tables.outcomes) == ["a"]
