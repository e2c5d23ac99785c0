"""The rules of a job's attempts, without the processes."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from schemas.models import ModelSummary
from service.jobs.queue import JobQueue
from service.jobs.tasks import Finished
from service.jobs.worker.attempts import Attempt
from service.jobs.worker.recovery import LostJobDetector
from service.lifecycle.drafts import Draft
from service.models.versions import Location
from service.storage import tables
from service.subprocesses.messages import Report
from tests.service.storage.stores import insert

SUMMARY = ModelSummary.model_construct(dataset=None, job=None, derived_from=None)
PRODUCT = Finished({}, Draft(Location("models/x", "0"), SUMMARY, []), None, [], [])


class Jobs:
    def __init__(self, stores):
        self.stores, self.queue = stores, JobQueue(stores.database)

    def new(self):
        """A job that is in no queue, as if a worker had just taken it."""
        id = tables.new_id()
        texts = dict.fromkeys(
            ("kind", "dataset", "request_sha256", "created_by", "model_name"), "m"
        )
        insert(self.stores, tables.jobs, id=id, state="queued", request={}, **texts)
        return self.current(id)

    def row(self, id):
        return self.stores.database.rows(tables.jobs.select().filter_by(id=id))[0]

    def current(self, id):
        return Attempt(self.stores.database, self.queue, id, self.row(id).attempt)

    def versions(self):
        return sorted(
            row.version for row in self.stores.database.rows(tables.model_versions.select())
        )


@pytest.fixture
def jobs(stores):
    return Jobs(stores)


def test_a_superseded_attempt_can_change_nothing(jobs):
    old = jobs.new()
    old.claim()
    old.crashed()
    new = jobs.current(old.job)
    new.claim()
    before = jobs.row(old.job)
    assert not old.claim()
    assert not old.beat(Report(0.5, "Training", []))
    assert not old.succeed(PRODUCT)
    old.fail("late", "Late.")
    old.hand_back()
    old.crashed()
    assert jobs.row(old.job) == before
    assert new.succeed(PRODUCT)
    assert not new.succeed(PRODUCT)  # as when the commit's answer was lost
    assert jobs.versions() == [1]


def test_three_crashes_end_a_job_and_handing_back_never_does(jobs):
    id, states = jobs.new().job, []
    for ending in ["hand_back"] * 3 + ["crashed"] * 3:
        attempt = jobs.current(id)
        assert attempt.claim()
        assert attempt.claim()  # as when the commit's answer was lost
        getattr(attempt, ending)()
        states.append(jobs.row(id).state)
    assert states == ["queued"] * 5 + ["failed"]
    assert jobs.row(id).error["code"] == "worker_lost"


def test_jobs_that_end_together_get_different_versions(jobs):
    attempts = [jobs.new() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda each: each.claim() and each.succeed(PRODUCT), attempts))
    recorded = sorted(jobs.row(attempt.job).model_version for attempt in attempts)
    assert recorded == jobs.versions() == [*range(1, 9)]


def test_the_watchman_takes_only_jobs_that_stood_still_while_it_watched(jobs, monkeypatch):
    beating, silent, unclaimed, waiting = (jobs.new() for _ in range(4))
    beating.claim()
    silent.claim()
    with jobs.stores.database.transaction() as connection:
        jobs.queue.enqueue(connection, waiting.job, 1)
    detector, clock = LostJobDetector(jobs.stores.database, jobs.queue, lost_seconds=10), [1000.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])

    def watch(*pauses):
        for pause in pauses:
            clock[0] += pause
            beating.beat()
            detector.look()
        rows = [jobs.row(attempt.job) for attempt in (beating, silent, unclaimed, waiting)]
        return [(row.attempt, row.crashes) for row in rows]

    assert watch(0, 4, 4, 600, 4, 4) == [(1, 0)] * 4  # The 600 s were an outage.
    assert watch(4) == [(1, 0), (2, 1), (2, 0), (1, 0)]


def test_a_worker_that_speaks_at_the_last_moment_keeps_its_job(jobs):
    attempt = jobs.new()
    seen = attempt.claim().heartbeat
    attempt.beat()
    attempt.abandoned(seen)
    assert jobs.row(attempt.job).state == "running"
