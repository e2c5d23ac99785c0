"""No caller starves another, and a service at rest is one process."""

import asyncio
import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import polars as pl
import pytest

from service import settings
from service.http.runtime import UPLOADS_EACH
from service.jobs import feed
from service.jobs.records import show_job
from service.storage import tables
from tests.service.cohorts import cases, cohort, endless_job, risk_job
from tests.service.live import unique, until
from tests.service.operations.watching import empty_cases, half_sent, living, sent
from tests.service.problems import refusal
from tests.service.storage.stores import insert

WIDE = [f"x{number}" for number in range(300)]


@pytest.fixture(scope="module")
def ward(new_service, tmp_path_factory):
    with new_service(tmp_path_factory.mktemp("ward"), body_idle_seconds=5) as service:
        service.dataset = service.upload(cohort())
        service.train(**risk_job(service.dataset, "narrow"))
        table = pl.DataFrame(np.random.default_rng(0).normal(size=(200, len(WIDE))).round(2), WIDE)
        wide = service.upload(table.with_columns(died=pl.col("x0") > 0.5))
        job = {"kind": "risk", "dataset": wide, "model": "wide", "outcome": "died", "inputs": WIDE}
        service.train(**job, method="net", options={"epochs": 2, "hidden": 256})
        yield service


def test_a_small_body_of_many_empty_cases_is_not_scored_in_the_api(ward):
    api = ward.processes()[0]
    before = api.memory_info().rss
    headers = {"Content-Type": "application/json", "Accept": "text/csv"}
    path = "/v1/models/wide/rank?absent=missing"
    with ward.http.stream("POST", path, content=empty_cases(20_000), headers=headers) as reply:
        assert sum(1 for _ in reply.iter_lines()) == 20_001
    # Scored here, its six million cells would take several times as much.
    assert api.memory_info().rss - before < 200 * 2**20
    assert ward.processes("host batch")


def test_more_cells_than_a_body_could_hold_are_refused_without_a_child(new_service, ward, tmp_path):
    with new_service(tmp_path, 0, data_dir=ward.data_dir, max_request_bytes=600_000) as strict:
        path = "/v1/models/wide/rank?absent=missing"
        reply = strict.http.post(path, json={"cases": [{}] * 1001})
        assert "1,000 cases" in refusal(reply, 413, "too_many_cases")
        assert len(strict.processes()) == 1


def test_abandoned_work_ends_and_one_key_cannot_take_every_child(ward):
    greedy, line = ward.key("score"), "POST /v1/models/wide/rank?absent=missing&explain=true"
    with contextlib.ExitStack() as requests:
        for _ in range(8):
            requests.enter_context(sent(ward, greedy, line, empty_cases(2000)))
        until(lambda: ward.processes("host batch"))
        many = cases(1500) * 10
        assert len(ward.rank("narrow", many)) == len(many)
        assert len(ward.rank("narrow", cases(1), explain=True)) == 1
        children = ward.processes("host batch")
    assert len(children) > 1
    # The one that served the other key lives on, unless a queued request took it before its
    # connection was seen to close.
    until(lambda: len(living(children)) <= 1, seconds=10)
    until(lambda: sum(event.get("status") == 400 for event in ward.events()) >= 8, seconds=10)


def test_stalled_uploads_hold_up_nobody_else_and_are_given_up(ward):
    key, content = ward.key("train"), cohort(100).write_csv().encode()
    form = httpx.Request("POST", ward.url, files={"file": ("t.csv", content)})
    upload = ("/v1/datasets", form.headers["content-type"], form.read(), key)
    with contextlib.ExitStack() as stalled, ThreadPoolExecutor() as threads:
        for _ in range(UPLOADS_EACH):
            stalled.enter_context(half_sent(ward, *upload))
        own = ward.client(key)
        refusal(own.post("/v1/datasets", files={"file": ("t.csv", content)}), 503, "busy")
        other = threads.submit(ward.upload, content)
        job = own.post("/v1/jobs", json=risk_job(ward.dataset, unique("m")))
        assert job.status_code == 202
        assert other.result()
        until(lambda: sum(e.get("status") == 408 for e in ward.events()) == UPLOADS_EACH)
        assert own.post("/v1/datasets", files={"file": ("t.csv", content)}).status_code == 201
    ward.wait(job.json()["id"])


def test_a_stream_ends_with_its_key(ward):
    id, name = ward.submit(**endless_job(ward.dataset, unique("m"))), unique("reader")
    try:
        with ward.client(ward.key("train", name=name)).stream(
            "GET", f"/v1/jobs/{id}/events"
        ) as reply:
            lines = reply.iter_lines()
            assert next(lines).startswith("data: ")
            ward.call("DELETE", f"/v1/keys/{name}")
            list(lines)
        assert ward.job(id)["state"] in ("queued", "running")
    finally:
        ward.call("POST", f"/v1/jobs/{id}/cancel")


@pytest.mark.one_backend
def test_many_streams_cost_one_query_a_moment(stores, monkeypatch):
    texts = dict.fromkeys(("id", "kind", "dataset", "request_sha256", "created_by"), "j")
    insert(stores, tables.jobs, state="running", request={}, **texts)
    first, jobs, rows, queries = (
        show_job(stores, "j"),
        feed.JobFeed(stores.database),
        stores.database.rows,
        [],
    )

    def ending_at_the_third(query):
        queries.append(query)
        if len(queries) == 3:
            with stores.database.transaction() as connection:
                connection.execute(tables.jobs.update().values(state="cancelled"))
        return rows(query)

    async def states():
        return [json.loads(text)["state"] async for text in jobs.follow(first) if text]

    async def follow_all():
        return await asyncio.gather(*(states() for _ in range(300)))

    monkeypatch.setattr(stores.database, "rows", ending_at_the_third)
    assert asyncio.run(follow_all()) == [["running", "cancelled"]] * 300
    assert len(queries) == 3


def test_children_start_when_needed_and_go_when_idle(new_service, tmp_path):
    with new_service(tmp_path, idle_process_seconds=2) as service:
        assert len(service.processes()) == 1
        for _ in range(2):
            model = service.train(**risk_job(service.upload(cohort(500)), "m"))
            assert len(service.rank(model, cases(1500) * 10)) == 15_000
            until(lambda: len(service.processes()) == 1)
        assert [event for event in service.events() if event["level"] != "info"] == []


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
def test_the_memory_limit_follows_the_containers(tmp_path, monkeypatch, file):
    monkeypatch.setattr(settings, "CGROUP", tmp_path)
    machine = settings.memory_bytes()
    (tmp_path / "memory").mkdir()
    for limit, expected in (("max", machine), (2**63 - 4096, machine), (2**28, 2**28)):
        (tmp_path / file).write_text(f"{limit}\n")
        assert settings.Settings().job_memory_bytes == expected * 3 // 4
