"""Serving the `auto` model on loopback, beside `mlflow models serve` with a CatBoost model.

python -m benchmarks.serving [--mlflow ENVIRONMENT] [--requests 100000] [--one-case]

ENVIRONMENT is a virtual environment with mlflow and catboost. The cohort is the simulated one.
"""

import argparse
import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from core.examples.pneumonia import pneumonia_job, simulate_cohort
from tests.service.live import Service, until
from tests.service.servers import free_ports

BATCH = 10_000
CLIENTS = 8
BATCH_CLIENTS = 4
SECONDS = 4
ROUNDS = 3
PACE_SECONDS = 0.002
RANK = "/v1/models/pneumonia/rank"
COLUMNS = "a second: cases; batches as records, CSV"
JSON, CSV = "application/json", "text/csv"
ENDLESS = {"model": "load", "method": "net", "options": {"epochs": 10_000, "hidden": 2048}}

# With no signature to enforce, which makes mlflow faster.
SAVE_CATBOOST = """
import sys, catboost, mlflow.catboost, pandas
table = pandas.read_csv(sys.argv[1], keep_default_na=False, na_values=[""])
outcome = table.pop("outcome")
text = list(table.select_dtypes(exclude="number"))
model = catboost.CatBoostClassifier(cat_features=text, verbose=0, allow_writing_files=False)
mlflow.catboost.save_model(model.fit(table, outcome), sys.argv[2], pip_requirements=[])
"""


class Line:
    """A bare keep-alive connection: a library's own time would hide the servers' difference."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")

    def time(self, request: bytes) -> float:
        started = time.perf_counter()
        self._socket.sendall(request)
        status, length = self._replies.readline(), 0
        while (header := self._replies.readline()).strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header[15:])
        body = self._replies.read(length)
        if b" 200 " not in status:
            raise RuntimeError(status + body[:500])
        return time.perf_counter() - started


def request(path: str, body: object = None, key: str = "") -> bytes:
    if body is None:
        return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    kind, text = (CSV, body) if isinstance(body, str) else (JSON, json.dumps(body))
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
    return f"{head}Content-Type: {kind}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()


def latencies(port: int, requests: list[bytes], count: int, pause: float = 0) -> np.ndarray:
    line, seconds = Line(port), []
    for one in itertools.islice(itertools.cycle(requests), count):
        seconds.append(line.time(one))
        if pause:
            time.sleep(pause)
    return 1000 * np.array(seconds)


def rate(ports: list[int], requests: list[bytes]) -> float:
    """Requests a second, from clients that each send again as soon as they are answered."""
    batches = len(requests) == 1

    def send(port: int, seconds: float) -> int:
        line, end, sent = Line(port), time.perf_counter() + seconds, 0
        while time.perf_counter() < end:
            line.time(requests[sent % len(requests)])
            sent += 1
            if batches:  # Or a few connections might all stay with one of mlflow's workers.
                line = Line(port)
        return sent

    clients = ports * ((BATCH_CLIENTS if batches else CLIENTS) // len(ports))
    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(send, clients, itertools.repeat(1)))  # to start every process that answers
        started = time.perf_counter()
        sent = sum(pool.map(send, clients, itertools.repeat(SECONDS)))
        return sent / (time.perf_counter() - started)


def show(name: str, *figures: float) -> None:
    print(f"{name:<68}", *(f"{figure:>10,.2f}" for figure in figures), flush=True)


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def settle(service: Service) -> None:
    """Wait until its processes are idle."""

    def at_rest() -> bool:
        before = cpu_seconds(service.processes())
        time.sleep(1)
        return 0 <= cpu_seconds(service.processes()) - before < 0.15

    until(at_rest, seconds=120)


def show_latencies(service: Service, singles: list[bytes], job: dict[str, object]) -> None:
    port = service.http.base_url.port
    mixed = [each for single in singles for each in (request("/healthz"), single)]
    health, rank = np.median(latencies(port, mixed, 6000).reshape(-1, 2), axis=0)
    show("median ms: one case, /healthz, ratio", rank, health, rank / health)
    for _ in range(ROUNDS):
        idle = np.percentile(latencies(port, singles, 2000, PACE_SECONDS), 99)
        ids = [service.submit(**job | ENDLESS) for _ in range(2)]
        until(lambda ids=ids: all(service.job(id)["curve"] for id in ids))
        psutil.cpu_percent()
        busy = np.percentile(latencies(port, singles, 2000, PACE_SECONDS), 99)
        show(
            "p99 ms: training, idle, ratio; CPU % in training",
            busy,
            idle,
            busy / idle,
            psutil.cpu_percent(),
        )
        for id in ids:
            service.call("POST", f"/v1/jobs/{id}/cancel")
        settle(service)


def show_memory(service: Service, singles: list[bytes], count: int) -> None:
    port, process = service.http.base_url.port, psutil.Process(service.process.pid)
    sizes = [process.memory_info().rss / 2**20]
    for _ in range(4):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda _: latencies(port, singles, count // 8), range(2)))
        sizes.append(process.memory_info().rss / 2**20)
    show(f"API's MiB at each quarter of {count:,} requests", *sizes)


@contextlib.contextmanager
def mlflow_serving(environment: Path, model: Path, workers: int) -> Iterator[int]:
    (port,) = free_ports(1)
    options = [f"--port={port}", "--host=127.0.0.1", f"--workers={workers}", "--env-manager=local"]
    with model.with_suffix(".log").open("w") as log:
        server = subprocess.Popen(
            ["mlflow", "models", "serve", "-m", model, *options],
            env=mlflow_variables(environment),
            cwd=model.parent,
            stdout=log,
            stderr=log,
            process_group=0,
        )
    try:
        log_text = model.with_suffix(".log").read_text
        until(lambda: log_text().count("startup complete") == workers, seconds=120)
        time.sleep(0.5)
        yield port
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def mlflow_variables(environment: Path) -> dict[str, str]:
    path = f"{environment.absolute()}/bin:{os.environ['PATH']}"
    return os.environ | {"PATH": path, "MLFLOW_DISABLE_TELEMETRY": "true"}


def mlflow_rates(
    environment: Path, training: pl.DataFrame, new: pl.DataFrame, folder: Path
) -> list[list[float]]:
    """From one worker, which is its default, and from two."""
    # CatBoost takes no missing category.
    training, new = (t.with_columns(pl.col(pl.String).fill_null("none")) for t in (training, new))
    training.write_csv(folder / "training.csv")
    save = ["python", "-c", SAVE_CATBOOST, folder / "training.csv", folder / "catboost"]
    subprocess.run(save, env=mlflow_variables(environment), cwd=folder, check=True)

    def split(table: pl.DataFrame) -> bytes:
        frame = {"columns": table.columns, "data": table.rows()}
        return request("/invocations", {"dataframe_split": frame})

    def records(table: pl.DataFrame) -> bytes:
        return request("/invocations", {"dataframe_records": table.to_dicts()})

    singles = [split(row) for row in new.head(1000).iter_slices(1)]
    loads = (singles, [records(new)], [request("/invocations", new.write_csv())], [split(new)])
    rates = []
    for workers in (1, 2):
        with mlflow_serving(environment, folder / "catboost", workers) as port:
            rates.append([rate([port], load) for load in loads])
        show(f"mlflow --workers {workers}: {COLUMNS}, split", *rates[-1])
    return rates


def own_rates(service: Service, loads: list[list[bytes]]) -> list[list[float]]:
    """From one API process, and from two replicas."""
    rates = [[rate([service.http.base_url.port], load) for load in loads]]
    show(f"Wardrank, 1 API: {COLUMNS}", *rates[-1])
    replica = Service(service.folder / "replica", workers=0, data_dir=service.data_dir)
    replica.apart = service.apart
    with replica:
        settle(replica)
        ports = [each.http.base_url.port for each in (service, replica)]
        rates.append([rate(ports, load) for load in loads])
    show(f"Wardrank, 2 APIs: {COLUMNS}", *rates[-1])
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mlflow", type=Path)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--one-case", action="store_true", help="measure latency, and no more")
    options = parser.parse_args()
    job, cohort = pneumonia_job(), simulate_cohort()
    new = simulate_cohort(BATCH, seed=1).select(job["inputs"])
    with tempfile.TemporaryDirectory() as folder:
        service = Service(folder, workers=2)
        service.apart = {"process_group": 0}  # scheduled beside the client, as mlflow is
        with service:
            key = service.key("score", requests_per_minute=1_000_000)
            singles = [request(RANK, {"cases": [case]}, key) for case in new.head(1000).to_dicts()]
            job |= {"dataset": service.upload(cohort), "low_risk_rate": 0.02}
            service.train(**job | {"model": "pneumonia", "method": "auto"})
            port = service.http.base_url.port
            show("first ranking of a new model, ms", *latencies(port, singles, 1))
            service.stop()
            port = service.start().http.base_url.port
            show("first ranking after a start, ms", *latencies(port, singles, 1))
            settle(service)
            show_latencies(service, singles, job)
            if options.one_case:
                return
            batches = [
                [request(RANK, b, key)] for b in ({"cases": new.to_dicts()}, new.write_csv())
            ]
            ours = own_rates(service, [singles, *batches])
            show_memory(service, singles, options.requests)
        if options.mlflow:
            training = cohort.select(*job["inputs"], outcome=job["outcome"])
            theirs = mlflow_rates(options.mlflow, training, new, Path(folder))
            for count, own, peer in zip((1, 2), ours, theirs, strict=True):
                show(f"ratios, {count} against {count}", *np.divide(own, peer[:3]))


if __name__ == "__main__":
    main()
