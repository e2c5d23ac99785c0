"""Random `kill -9`s in a cluster, while a client uploads, trains and ranks."""

import contextlib
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

from tests.service.cohorts import cases, risk_job
from tests.service.live import until
from tests.service.operations.watching import scores

# A new process spends seconds on its imports, so the dearer kills are the rarer ones.
WEIGHTS = {
    "job process": 3,
    "worker process": 2,
    "worker machine": 1,
    "file process": 3,
    "batch process": 2,
    "api machine": 1,
    "database": 4,
}
PROGRAMS = {
    "job process": "host job",
    "worker process": "worker.main",
    "file process": "host file",
    "batch process": "host batch",
}
MEAN_PAUSE_SECONDS = 0.8
KILLS_A_TURN = 34
UNFINISHED_JOBS = 3


def mayhem(cluster, kills, seed):
    """Returns how many of each kind of process were killed."""
    chance, done, killed, restarts = random.Random(seed), threading.Event(), Counter(), {}

    def revive():
        for member in cluster.members:
            starting = member in restarts and not restarts[member].done()
            if not starting and member.process.poll() is not None:
                restarts[member] = pool.submit(until, lambda member=member: started(member), 180)

    def kill(target):
        revive()
        if target == "database":
            cluster.postgres.stop()
            cluster.postgres.start()
            return True
        members = cluster.workers if target.startswith(("job", "worker")) else cluster.apis
        # One of each pair at a time, or no job would ever live long enough to end.
        member = members[killed.total() // KILLS_A_TURN % 2]
        if member in restarts and not restarts[member].done():
            return False
        if target.endswith("machine") and member.process.poll() is None:
            member.kill()
            revive()
            return True
        for process in member.processes(PROGRAMS[target])[:1] if target in PROGRAMS else ():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
                return True
        return False

    with ThreadPoolExecutor(1 + len(cluster.members)) as pool:
        client = pool.submit(keep_working, cluster, random.Random(seed), done)
        try:
            for _ in range(100 * kills):
                (target,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
                if kill(target):
                    killed[target] += 1
                    time.sleep(chance.uniform(0, 2 * MEAN_PAUSE_SECONDS))
                if killed.total() == kills or client.done():
                    break
        finally:
            done.set()
        for task in (client, *restarts.values()):
            task.result()
    assert killed.total() == kills
    for worker in cluster.workers:
        until(lambda worker=worker: started(worker))
    return killed


def started(member):
    """A member that starts while the database is down exits, and its keeper tries again."""
    if member.process.poll() is None:
        return True
    with contextlib.suppress(AssertionError):
        return member.start()
    member.process.wait()
    return False


def keep_working(cluster, chance, done):
    unanswered, submitted, batch = None, 0, cases(1500) * 10
    while not done.wait(0.3):
        api = chance.choice(cluster.apis)
        with away_at_times():
            assert scores(api, "old", cases()) == cluster.models["old@1"]
            for id in set(cluster.jobs) - set(cluster.endings):
                cluster.note(api.job(id), api)
            if not unanswered and len(cluster.jobs) - len(cluster.endings) < UNFINISHED_JOBS:
                submitted += 1
                unanswered = risk_job(cluster.dataset, f"soak-{submitted % 3}", seed=submitted)
            if unanswered:
                submit(cluster, api, unanswered)
                unanswered = None
            if chance.random() < 0.1:
                assert len(api.rank("old", batch)) == len(batch)
            if chance.random() < 0.3:
                cluster.upload(chance.randrange(100, 400), api)
    if unanswered:
        until(lambda: all(map(started_serving, cluster.apis)))
        submit(cluster, cluster.api, unanswered)


def submit(cluster, api, request):
    """Sent again, under the same key, until an answer comes."""
    headers = {"Idempotency-Key": str(request["seed"])}
    cluster.jobs.append(api.call("POST", "/v1/jobs", json=request, headers=headers)["id"])


def started_serving(api):
    with away_at_times():
        return api.call("GET", "/readyz")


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
