"""How light the service is at rest, and what one key's abuse costs another key.

python -m benchmarks.fairness
"""

import contextlib
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import polars as pl

from benchmarks.serving import ENDLESS, Line, cpu_seconds, latencies, request, settle, show
from core.examples.pneumonia import pneumonia_job, simulate_cohort
from tests.service.live import Service, until
from tests.service.operations.watching import empty_cases, half_sent, sent

IMPORTS = "import fastapi, numpy, polars, sqlalchemy"
EXPLAINED = "/v1/models/pneumonia/rank?explain=true"
WIDE = "/v1/models/wide/rank?absent=missing"
REQUESTS, PACE_SECONDS = 400, 0.005


def seconds(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def wide_job(service: Service, rows: int, columns: int) -> dict:
    names = [f"x{number}" for number in range(columns)]
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(2), names)
    dataset = service.upload(table.with_columns(x0=pl.col("x0") > 0))
    job = {"kind": "risk", "dataset": dataset, "model": "wide", "outcome": "x0"}
    return job | {"inputs": names[1:], "method": "net", "options": {"epochs": 2}}


def show_start(service: Service) -> None:
    imports, starts = [], []
    for _ in range(3):
        service.stop()
        imports.append(seconds(lambda: subprocess.run([sys.executable, "-c", IMPORTS], check=True)))
        starts.append(seconds(lambda: service.start().call("GET", "/readyz")))
    start, peer = np.median(starts), np.median(imports)
    show("seconds: until ready, the four imports, ratio", start, peer, start / peer)
    settle(service)
    family = service.processes()
    memory = sum(process.memory_info().rss for process in family) / 2**20
    show("at rest: processes, MiB, CPU-seconds used", len(family), memory, cpu_seconds(family))


@contextlib.contextmanager
def repeating(work: Callable[[], object]) -> Iterator[None]:
    stop = threading.Event()

    def repeat() -> None:
        while not stop.is_set():
            work()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(repeat)
        try:
            time.sleep(4)
            yield
        finally:
            stop.set()
        running.result()  # A load that failed must not pass for a light one.


def submit_and_cancel(client: httpx.Client, job: dict) -> None:
    id = client.post("/v1/jobs", json=job).raise_for_status().json()["id"]
    client.post(f"/v1/jobs/{id}/cancel").raise_for_status()


@contextlib.contextmanager
def long_explanations(service: Service, key: str) -> Iterator[None]:
    with contextlib.ExitStack() as requests:
        for _ in range(8):
            requests.enter_context(
                sent(service, key, f"POST {WIDE}&explain=true", empty_cases(500))
            )
        time.sleep(5)
        yield


@contextlib.contextmanager
def abandoned_explanations(service: Service, key: str) -> Iterator[None]:
    with long_explanations(service, key):
        pass
    yield


@contextlib.contextmanager
def stalled_uploads(service: Service, key: str) -> Iterator[None]:
    form = httpx.Request("POST", service.url, files={"file": ("t.csv", b"x" * 100_000)})
    upload = ("/v1/datasets", form.headers["content-type"], form.read(), key)
    with contextlib.ExitStack() as uploads:
        for _ in range(18):
            uploads.enter_context(half_sent(service, *upload))
        yield


@contextlib.contextmanager
def training(service: Service, job: dict, key: str = "", streams: int = 0) -> Iterator[None]:
    id = service.submit(**job | ENDLESS)
    until(lambda: service.job(id)["curve"])
    with contextlib.ExitStack() as opened:
        for _ in range(streams):
            opened.enter_context(sent(service, key, f"GET /v1/jobs/{id}/events"))
        time.sleep(2)
        yield
    service.call("POST", f"/v1/jobs/{id}/cancel")


def show_wide_submission(service: Service, job: dict) -> None:
    processes = [service.processes()[0], *service.processes("host file")]
    before = cpu_seconds(processes)
    submit_and_cancel(service.http, job)
    show("CPU-seconds to accept a job on 5,000 columns", cpu_seconds(processes) - before)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        service = Service(folder, workers=2)
        service.apart = {"process_group": 0}  # scheduled beside the client
        with service:
            job = pneumonia_job() | {"dataset": service.upload(simulate_cohort())}
            service.train(**job | {"model": "pneumonia", "method": "auto"})
            show_start(service)
            service.train(**wide_job(service, 200, 1001))
            widest = wide_job(service, 40, 5000) | {"model": "widest"}
            show_wide_submission(service, widest)
            own, other = (service.key("train", requests_per_minute=1_000_000) for _ in range(2))
            new = simulate_cohort(100, seed=1).select(job["inputs"]).to_dicts()
            singles = [request(EXPLAINED, {"cases": [case]}, own) for case in new]

            def median() -> float:
                return float(np.median(latencies(port, singles, REQUESTS, PACE_SECONDS)))

            port, client = service.http.base_url.port, service.client(other)
            empty = request(WIDE, {"cases": [{}] * 30_000}, other)
            loads = {
                "batches of empty cases": repeating(lambda: Line(port).time(empty)),
                "long explanations": long_explanations(service, other),
                "the same, abandoned": abandoned_explanations(service, other),
                "18 stalled uploads": stalled_uploads(service, other),
                "jobs on 5,000 columns": repeating(lambda: submit_and_cancel(client, widest)),
                "training": training(service, job),
                "training and 300 event streams": training(service, job, other, 300),
            }
            for name, load in loads.items():
                settle(service)
                idle = median()
                with load:
                    busy = median()
                show(f"median ms: beside {name}, idle, ratio", busy, idle, busy / idle)


if __name__ == "__main__":
    main()
