"""Catch a real service at the right moment, and see what it leaves behind."""

import contextlib
import json
import socket

import psutil

from tests.service.cohorts import risk_job
from tests.service.live import ADMIN_KEY, until

# Soon enough for a test, and late enough for a loaded machine's heartbeats.
LOST_JOB_SECONDS = 4


def slow_job(dataset, model):
    """Trains for long enough to be caught at it."""
    return risk_job(dataset, model, options={"epochs": 1200})


def until_training(api, id, attempts=1):
    def training():
        job = api.job(id)
        assert job["state"] in ("queued", "running"), job
        return job["attempts"] == attempts and job["state"] == "running" and job["progress"] > 0

    until(training)


def until_idle(worker):
    """Until its job has done its training, and is waiting for somewhere to put the result."""
    (child,) = worker.processes("host job")
    until(lambda: child.cpu_percent(interval=1) < 5 and child.status() == psutil.STATUS_SLEEPING)


def living(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def scores(api, model, cases):
    return [case["score"] for case in api.rank(model, cases)]


def readiness(api):
    reply = api.http.get("/readyz")
    return "ready" if reply.status_code == 200 else reply.json()["code"]


@contextlib.contextmanager
def half_sent(api, path, media_type, body, key=ADMIN_KEY):
    """A request whose handler has begun, and a function that sends the rest and gives the reply."""
    host, port = api.url.removeprefix("http://").split(":")
    head = (
        f"POST {path} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: {media_type}\r\nContent-Length: {len(body)}\r\n"
        "Expect: 100-continue\r\nConnection: close\r\n\r\n"
    )
    with socket.create_connection((host, port), 60) as line, line.makefile("rb") as replies:
        line.sendall(head.encode())
        assert b" 100 " in replies.readline() + replies.readline()
        line.sendall(body[: len(body) // 2])

        def finish():
            line.sendall(body[len(body) // 2 :])
            return replies.read()

        yield finish


def empty_cases(count):
    return json.dumps({"cases": [{}] * count}, separators=(",", ":")).encode()


@contextlib.contextmanager
def sent(service, key, line, body=b""):
    """A request that is abandoned at the end."""
    head = f"{line} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n"
    head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", service.http.base_url.port), 60) as connection:
        connection.sendall(head.encode() + body)
        yield connection
