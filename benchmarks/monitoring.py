"""What the record of decisions costs: one case's time, and a look-up's as the record grows.

python -m benchmarks.monitoring overhead
python -m benchmarks.monitoring sqlite|postgres [--rows 5000000]

The cohort is the simulated one.
"""

import argparse
import contextlib
import itertools
import random
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import numpy as np
import sqlalchemy as sa

from benchmarks.serving import Line, request, settle, show
from core.examples.pneumonia import pneumonia_job, simulate_cohort
from service.storage.tables import decisions
from tests.service.live import ADMIN_KEY, Service
from tests.service.servers import Postgres
from tests.service.storage.stores import stores_of

ROUNDS, REQUESTS, LOOKUPS = 25, 2000, 300
SMALL, STEP = 50_000, 250_000
DAYS = 350  # that the small record and the large one both span
START = datetime.now(UTC).replace(microsecond=0) - timedelta(days=DAYS + 1)


@contextlib.contextmanager
def serving(backend: str, **job: object) -> Iterator[Service]:
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = stack.enter_context(Postgres()).new_database() if backend == "postgres" else {}
        service = stack.enter_context(
            Service(folder, environment=cluster, check_schedule="0 0 1 1 *")
        )
        dataset = service.upload(simulate_cohort(4000, 0))
        fields = {"dataset": dataset, "model": "plain", "compare_without_extra_tasks": False}
        service.train(**pneumonia_job() | fields | job)
        archive = service.http.get("/v1/models/plain/export").content
        for name in ("recorded", "shadowed", "shadowed"):
            service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
            service.call("PUT", f"/v1/models/{name}/recording", json={"days": 400})
        service.call("PUT", "/v1/models/shadowed/aliases/shadow", json={"version": 2})
        yield service


def new_cases(count: int) -> list[dict[str, object]]:
    return simulate_cohort(count, 1).select(pneumonia_job()["inputs"]).to_dicts()


def overhead() -> None:
    """Every request is a new patient, so each is written, and scored by the shadow."""
    names, cases, ids = ("plain", "recorded", "shadowed"), new_cases(REQUESTS), itertools.count()
    with serving("sqlite") as service:

        def timed(*models: str) -> np.ndarray:
            """(models, cases) in milliseconds, asking the models in turn."""
            settle(service)
            requests = [
                request(f"/v1/models/{name}/rank", {"cases": [case | {"visit": id}]}, ADMIN_KEY)
                for case, id in zip(cases, ids, strict=False)
                for name in models
            ]
            line = Line(service.http.base_url.port)
            return 1000 * np.reshape(list(map(line.time, requests)), (-1, len(models))).T

        # Alone, each bears its own background work. In turn, all meet the same noise.
        alone = np.stack([np.vstack(list(map(timed, names))) for _ in range(ROUNDS)], axis=1)
        in_turn = np.stack([timed(*names) for _ in range(3)], axis=1)
        (last,) = service.call("GET", "/v1/decisions?model=shadowed&limit=1")["items"]
        assert last["shadow"]["score"] == last["score"]
    print("ms: median, 99th percentile, mean; the rounds' ratios of medians: least, median, most")
    for method, times in {"alone": alone, "in turn": in_turn}.items():
        for name, found in zip(names, times, strict=True):
            ratios = np.median(found, axis=1) / np.median(times[0], axis=1)
            figures = (*np.percentile(found, (50, 99)), np.mean(found))
            show(f"{name}, {method}", *figures, *np.percentile(ratios, (0, 50, 100)))


def fill(service: Service, total: int) -> None:
    """Copies of one real row, in order of time. An id has 5 decisions, and a request 10."""
    with stores_of(service) as stores:
        database = stores.database
        with database.transaction() as connection:
            connection.execute(decisions.delete().filter_by(name="recorded"))
        k = sa.column("k", sa.BigInteger)
        seconds = k // 10 * (10.0 * DAYS * 86_400 / total)
        start = START.replace(tzinfo=None)
        if database.is_sqlite:
            at = sa.func.datetime(start.isoformat(), sa.func.printf("+%d seconds", seconds))
            at = at.concat(".000000")
        else:
            at = sa.literal(start) + sa.func.floor(seconds) * sa.text("interval '1 second'")
        own = {
            "name": sa.literal("recorded"),
            "case_id": sa.cast(k % (total // 5) * 7919 % (total // 5), sa.Text),
            "audit_id": sa.cast(k // 10 * 7919 % (total // 10), sa.Text),
            "place": k % 10,
            "at": at,
        }
        names = [column.name for column in decisions.c if column.name != "serial"]
        for first in range(0, total, STEP):
            numbers = sa.select(sa.cast(first, sa.BigInteger).label("k")).cte(recursive=True)
            following = sa.select(numbers.c.k + 1).where(numbers.c.k + 1 < min(first + STEP, total))
            numbers = numbers.union_all(following)
            real = decisions.select().filter_by(name="shadowed").limit(1).subquery()
            rows = sa.select(*(own.get(name, real.c[name]) for name in names))
            rows = rows.select_from(numbers.join(real, sa.true()))
            with database.transaction() as connection:
                if database.is_sqlite:
                    connection.exec_driver_sql("PRAGMA cache_size = -500000")
                connection.execute(decisions.insert().from_select(names, rows))
        if not database.is_sqlite:  # as its autovacuum would
            with database.transaction() as connection:
                connection.exec_driver_sql("ANALYZE decisions")
        database.empty_log()


def lookups(service: Service, total: int) -> dict[str, float]:
    """Median milliseconds, through the API and with its audit record."""
    chance = random.Random(total)
    queries = {
        "case": lambda: {"id": chance.randrange(total // 5)},
        "audit id": lambda: {"audit": chance.randrange(total // 10)},
        "date": lambda: {"until": (START + timedelta(chance.randrange(2, DAYS))).date()},
    }
    found = {}
    for name, query in queries.items():
        seconds = []
        for _ in range(LOOKUPS):
            asked, started = query() | {"model": "recorded"}, time.perf_counter()
            reply = service.http.get("/v1/decisions", params=asked)
            seconds.append(time.perf_counter() - started)
            assert len(reply.json()["items"]) == {"case": 5, "audit id": 10, "date": 100}[name]
        found[name] = 1000 * float(np.median(seconds))
    return found


def growth(backend: str, rows: int) -> None:
    with serving(backend, method="net", options={"epochs": 5}) as service:
        service.rank("shadowed", [new_cases(1)[0] | {"visit": "real"}])
        service.call("GET", "/v1/decisions?model=shadowed")
        found = []
        for total in (SMALL, rows):
            fill(service, total)
            settle(service)
            found.append(lookups(service, total))
        print(f"ms at {SMALL:,} and at {rows:,} decisions, and their ratio")
        for name, small in found[0].items():
            show(f"{backend}, by {name}", small, found[1][name], found[1][name] / small)
        started = time.perf_counter()
        service.call("POST", "/v1/alerts/check?model=recorded", timeout=1800)
        show("seconds to check the large record for alerts", time.perf_counter() - started)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("overhead", "sqlite", "postgres"))
    parser.add_argument("--rows", type=int, default=5_000_000)
    arguments = parser.parse_args()
    if arguments.what == "overhead":
        overhead()
    else:
        growth(arguments.what, arguments.rows)
