"""Random `kill -9`s in a cluster, while a client uploads, trains and ranks.

A new process spends seconds on its imports, and a kill that waits for them costs as much. So
most kills come as a process takes up its work, and the `late` ones once that work is under way.
"""

import contextlib
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import httpx
import psutil

from service.storage import tables
from service.storage.retry import retry_outages
from tests.service.cohorts import cases, risk_job
from tests.service.live import until
from tests.service.operations.watching import scores
from tests.service.storage.stores import stores_of

# Each round of 100 kills: how many come early, and how many late.
OF_WORKERS = {"job process": (33, 2), "worker process": (0, 2), "worker machine": (0, 1)}
OF_THE_REST = {
    "file process": (27, 1),
    "batch process": (26, 1),
    "api machine": (0, 1),
    "database": (0, 6),
}
PROGRAMS = {
    "job process": "host job",
    "worker process": "worker.main",
    "file process": "host file",
    "batch process": "host batch",
}
JSON = {"Content-Type": "application/json"}
UNFINISHED_JOBS = 6
WAIT_SECONDS = 180


@dataclass
class Kill:
    target: str
    is_late: bool
    delay: float  # seconds from the moment that it waits for
    attempt: tuple[str, int] | None = None  # the job that the worker had, and which run of it
    was_mid_job: bool = False


def plan(rounds, seed, of_workers=OF_WORKERS, of_the_rest=OF_THE_REST):
    chance = random.Random(seed)

    def shuffled(mix):
        kills = [
            Kill(target, number >= early, chance.uniform(0, 0.2))
            for target, (early, late) in mix.items()
            for number in range(early + late)
        ]
        return chance.sample(kills, len(kills))

    return [(shuffled(of_workers), shuffled(of_the_rest)) for _ in range(rounds)]


def mayhem(cluster, rounds):
    """Carries out a `plan`, and checks that nothing was lost."""
    earlier = len(cluster.jobs)
    with stores_of(cluster.api) as stores, ThreadPoolExecutor(8) as threads:
        killer = Killer(cluster, stores.database, threads)
        killer.run(rounds)
        cluster.verify()
        jobs = {id: killer.job(id) for id in cluster.jobs[earlier:]}

    kills = [kill for of_workers, of_the_rest in rounds for kill in of_workers + of_the_rest]
    for kill in kills:
        if kill.attempt:  # The job may have ended in the instant before the kill.
            id, number = kill.attempt
            kill.was_mid_job = jobs[id].attempt > number or jobs[id].state == "failed"
    mid_job = [kill for kill in kills if kill.was_mid_job]
    endings = Counter(
        (job["error"]["code"] if job["error"] else job["state"], job["attempts"])
        for job in map(cluster.endings.get, jobs)
    )
    print("\nkills", dict(Counter(kill.target for kill in kills)))
    print("late", dict(Counter(kill.target for kill in kills if kill.is_late)))
    print("in mid-job", len(mid_job), "of which late", sum(kill.is_late for kill in mid_job))
    print("jobs", dict(endings), "data sets", len(cluster.datasets))

    assert 3 * len(mid_job) >= len(kills)
    assert all(end[0] == "succeeded" or end == ("worker_lost", 3) for end in endings)
    # Only a worker's death uses up an attempt.
    deaths = sum(job.crashes + (job.state == "failed") for job in jobs.values())
    assert deaths <= sum(kill.target in OF_WORKERS for kill in kills)
    # Or no job lived through a kill, and the run showed little.
    assert any(jobs[kill.attempt[0]].state == "succeeded" for kill in mid_job)


class Killer:
    """It spares one of each pair for a time, or no job would ever live long enough to end."""

    def __init__(self, cluster, database, threads):
        self.cluster, self.database, self.threads = cluster, database, threads
        self.worker, self.spared_worker = cluster.workers
        self.spared_api, self.api = cluster.apis
        self.wants_job, self.done = threading.Event(), threading.Event()
        self.restarts, self.attempts_hit = {}, set()
        self.batch = json.dumps({"cases": cases(1500) * 10})

    def run(self, rounds):
        self.client = self.threads.submit(self.keep_working)
        try:
            for of_workers, of_the_rest in rounds:
                workers = self.threads.submit(list, map(self.kill_worker, of_workers))
                for kill in of_the_rest:
                    self.kill_other(kill)
                workers.result()
                self.until_started(self.api)
                self.api, self.spared_api = self.spared_api, self.api
        finally:
            self.done.set()
        for task in (self.client, *self.restarts.values()):
            task.result()

    def until(self, condition):
        """As `until`, but a failure of the client ends the wait."""

        def checked():
            assert not self.client.done(), self.client.result()
            return condition()

        return until(checked, WAIT_SECONDS, pause=0.1)

    def kill_worker(self, kill):
        if kill.is_late:  # The other has had time for its imports.
            self.worker, self.spared_worker = self.spared_worker, self.worker
        self.until_started(self.worker)
        while not kill.attempt:
            attempt = self.until(lambda: self.running_attempt(kill.is_late))
            time.sleep(kill.delay)
            if self.running_attempt(kill.is_late) == attempt and self.strike(self.worker, kill):
                kill.attempt = attempt
                self.attempts_hit.add(attempt)
        self.wants_job.clear()

    def running_attempt(self, with_progress):
        before, found, after = self.worker.log.read_text().rpartition('"job started"')
        if "\n" in after and found:
            event = json.loads(before.rpartition("\n")[2] + found + after.partition("\n")[0])
            attempt, job = (event["job"], event["attempt"]), self.job(event["job"])
            is_running = (job.state, job.attempt) == ("running", event["attempt"])
            if is_running and attempt not in self.attempts_hit:
                self.wants_job.clear()
                return attempt if job.progress > 0 or not with_progress else None
        self.wants_job.set()
        return None

    def job(self, id):
        return retry_outages(lambda: self.database.find(tables.jobs, id, "job"))

    def kill_other(self, kill):
        if kill.target == "database":
            with self.cluster.postgres.stopped():
                time.sleep(kill.delay)
            return
        self.until_started(self.api)
        if kill.target == "api machine":
            request = self.threads.submit(self.use_child, "file process")
            time.sleep(kill.delay)
            assert self.strike(self.api, kill)
            request.result()
            return
        if kill.is_late:
            self.until(lambda: self.use_child(kill.target))
        self.until(lambda: self.kill_child_at_work(kill))

    def kill_child_at_work(self, kill):
        request = self.threads.submit(self.use_child, kill.target)
        until(lambda: request.done() or self.api.processes(PROGRAMS[kill.target]), WAIT_SECONDS)
        time.sleep(kill.delay / 2)
        has_struck = self.strike(self.api, kill)
        request.result()
        return has_struck

    def use_child(self, target):
        with away_at_times():
            if target == "file process":
                return self.cluster.upload(300, self.api)
            reply = self.api.call("POST", "/v1/models/old/rank", content=self.batch, headers=JSON)
            assert len(reply["cases"]) == 15_000
            return True

    def strike(self, member, kill):
        if kill.target.endswith("machine"):
            member.kill()
            self.restarts[member] = self.threads.submit(until, lambda: started(member), 180)
            return True
        for process in member.processes(PROGRAMS[kill.target]):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
                return True
        return False

    def until_started(self, member):
        if member in self.restarts:
            self.restarts[member].result()

    def keep_working(self):
        cluster, board, unanswered, beat = self.cluster, cases(), None, 0
        while not self.done.wait(0.1) or unanswered:
            api, beat = self.spared_api, beat + 1
            with away_at_times():
                if beat % 10 == 0:
                    assert scores(api, "old", board) == cluster.models["old@1"]
                if beat % 10 == 0 or self.wants_job.is_set():
                    jobs = [api.job(id) for id in set(cluster.jobs) - set(cluster.endings)]
                    for job in jobs:
                        cluster.note(job, api)
                    is_queued = any(job["state"] == "queued" for job in jobs)
                    if self.wants_job.is_set() and not is_queued and len(jobs) < UNFINISHED_JOBS:
                        number = len(cluster.jobs)
                        job = risk_job(cluster.dataset, f"soak-{number % 3}", seed=number)
                        unanswered = unanswered or job
                if unanswered:
                    submit(cluster, api, unanswered)
                    unanswered = None
                if beat % 30 == 0:
                    cluster.upload(100 + beat % 300, api)


def started(member):
    """A member that starts while the database is down exits, and its keeper tries again."""
    with contextlib.suppress(AssertionError):
        member.start()
        return True
    member.process.wait()
    return False


def submit(cluster, api, request):
    """Sent again, under the same key, until an answer comes."""
    headers = {"Idempotency-Key": str(request["seed"])}
    cluster.jobs.append(api.call("POST", "/v1/jobs", json=request, headers=headers)["id"])


@contextlib.contextmanager
def away_at_times():
    """No answer, or a 503, is allowed. Any other refusal is a failure."""
    try:
        yield
    except httpx.TransportError:
        pass
    except AssertionError as error:
        if ": 503 " not in str(error):
            raise
