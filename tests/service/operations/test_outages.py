"""What an API process holds in memory while its stores are away."""

import asyncio
import threading
import time

import numpy as np
import pytest
import sqlalchemy as sa

from core.risk.drift import Counted
from service.errors import Unavailable
from service.http import readiness
from service.http.catalogue import Catalogue
from service.scoring import ledger
from service.storage import tables
from tests.service.storage.stores import insert, unanswered


def scored(book):
    record = ledger.Entry(tables.new_id(), tables.now(), "ann", "m", 1, "rank", cases=1)
    book.add(record, Counted("one", np.array([1, 2])))
    return record.id


@pytest.mark.parametrize("committed", [False, True])
def test_a_flush_that_failed_is_written_exactly_once(stores, monkeypatch, committed):
    texts = dict.fromkeys(("name", "folder", "manifest_sha256", "created_by"), "m")
    insert(stores, tables.model_versions, version=1, summary={}, **texts)
    database, book = stores.database, ledger.Ledger(stores.database)

    ids = [scored(book)]
    with monkeypatch.context() as patch:
        patch.setattr(database, "transaction", lambda: unanswered(database, committed))
        with pytest.raises(sa.exc.OperationalError):
            book.flush()
    ids.append(scored(book))
    assert book.pending == 2
    book.flush()
    assert book.pending == 0
    assert [row.id for row in database.rows(tables.audit.select().order_by("serial"))] == ids
    assert [row.counts for row in database.rows(tables.drift_counts.select())] == [[2, 4]]


def test_scoring_stops_rather_than_go_unrecorded(monkeypatch):
    monkeypatch.setattr(ledger, "MAX_PENDING", 1)
    book = ledger.Ledger(database=None)
    scored(book)
    with pytest.raises(Unavailable, match="audit_unavailable"):
        scored(book)


def test_the_catalogue_follows_a_database_that_went_back_and_is_not_trusted_for_ever(
    stores, monkeypatch
):
    insert(stores, tables.keys, name="k", sha256="digest", role="score", created_by="ann")
    catalogue = Catalogue(stores.database, outage_seconds=300)
    assert "digest" in catalogue.refresh().callers
    with stores.database.transaction() as connection:
        connection.execute(tables.keys.delete())
        connection.execute(tables.installation.update().values(revision=0))
    catalogue.refresh()
    assert catalogue.current.callers == {}
    later = time.monotonic() + 301
    monkeypatch.setattr(time, "monotonic", lambda: later)
    with pytest.raises(Unavailable, match="too long"):
        assert catalogue.current


def test_a_store_that_hangs_is_reported_and_asked_only_once(monkeypatch):
    answered, asked = threading.Event(), []
    probe = readiness.Probe("blobs", lambda: (asked.append(1), answered.wait()))

    async def ask():
        with monkeypatch.context() as patch:
            patch.setattr(readiness, "ANSWER_SECONDS", 0.1)
            for _ in range(3):
                with pytest.raises(Unavailable, match="blobs_unavailable"):
                    await probe.require()
        assert asked == [1]
        answered.set()
        await probe.require()

    asyncio.run(ask())
