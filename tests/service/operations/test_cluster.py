"""Replicas, and every part of a cluster failing in turn."""

import signal

import httpx
import pytest

from service.storage import tables
from tests.service.cohorts import cases, cohort, endless_job, risk_job
from tests.service.decisions.record import decisions, send_outcomes, set_alias
from tests.service.live import unique, until
from tests.service.operations.cluster import running_cluster
from tests.service.operations.mayhem import mayhem, plan
from tests.service.operations.watching import (
    half_sent,
    living,
    readiness,
    scores,
    slow_job,
    until_idle,
    until_training,
)
from tests.service.storage.stores import stores_of


@pytest.fixture(scope="module")
def shared_cluster(program, tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def cluster(shared_cluster):
    """After each test, every job has ended once and nothing acknowledged has been lost."""
    yield shared_cluster
    shared_cluster.verify()


def logged(service, event, job):
    return any(line["event"] == event and line.get("job") == job for line in service.events())


def test_replicas_that_start_together_migrate_once(cluster):
    assert [event for event in cluster.first_events if event["level"] != "info"] == []
    with stores_of(cluster.api) as stores:
        assert len(stores.database.rows(tables.installation.select())) == 1


def test_two_jobs_for_one_name_and_then_each_change_reach_the_other_replica(cluster):
    first, second = cluster.apis
    ids = [cluster.submit(risk_job(cluster.dataset, "twin"), api) for api in cluster.apis]
    jobs = {job["model"]["version"]: job["id"] for job in map(first.wait, ids)}
    assert sorted(jobs) == [1, 2]
    ward = second.client(first.key("score", name="ward"))

    def rank(model):  # Scoring, unlike every other route, does not ask the database.
        return ward.post(f"/v1/models/{model}/rank", json={"cases": cases(1)})

    assert rank("twin").json()["model"]["version"] == 1
    first.call("PUT", "/v1/models/twin/aliases/live", json={"version": 2})
    until(lambda: rank("twin").json()["model"]["version"] == 2, seconds=10)
    first.call("DELETE", "/v1/models/twin@1")
    cluster.deleted.add(jobs[1])
    until(lambda: rank("twin@1").status_code == 404, seconds=10)
    first.call("DELETE", "/v1/keys/ward")
    until(lambda: rank("twin").status_code == 401, seconds=10)


def test_a_killed_workers_job_goes_to_the_other(cluster):
    id = cluster.submit(slow_job(cluster.dataset, unique("killed")))
    until_training(cluster.api, id)
    victim = cluster.worker_of(id)
    victim.kill()
    job = cluster.wait(id)
    victim.start()
    assert (job["state"], job["attempts"]) == ("succeeded", 2)


def test_a_frozen_worker_that_wakes_with_a_finished_model_adds_no_version(cluster):
    id = cluster.submit(slow_job(cluster.dataset, unique("frozen")))
    until_training(cluster.api, id)
    victim = cluster.worker_of(id)
    (process,) = victim.processes("worker.main")
    process.send_signal(signal.SIGSTOP)  # Its child trains on.
    try:
        job = cluster.wait(id)
    finally:
        process.send_signal(signal.SIGCONT)
    assert (job["state"], job["attempts"], job["model"]["version"]) == ("succeeded", 2, 1)
    until(lambda: logged(victim, "job withdrawn", id))
    assert cluster.api.job(id) == job


def test_an_api_killed_in_mid_upload_leaves_nothing(cluster):
    victim = cluster.apis[1]
    before = cluster.api.call("GET", "/v1/datasets")
    content = cohort().write_csv().encode() * 40  # enough to be spooled to disk
    form = httpx.Request("POST", victim.url, files={"file": ("t.csv", content)})
    with half_sent(victim, "/v1/datasets", form.headers["content-type"], form.read()):
        victim.kill()
    victim.start()
    assert victim.call("GET", "/v1/datasets") == before
    assert not any((victim.data_dir / "scratch").iterdir())
    cluster.upload(300, victim)


def test_a_database_crash_stops_neither_scoring_nor_a_job(cluster):
    api, id = cluster.api, cluster.submit(slow_job(cluster.dataset, unique("database")))
    ward = api.client(api.key("score"))
    assert ward.get("/v1/me").status_code == 200
    until_training(api, id)
    with cluster.postgres.stopped():
        assert readiness(api) == "database_unavailable"
        assert api.http.get("/healthz").status_code == 200
        refused = api.http.post("/v1/jobs", json=risk_job(cluster.dataset, "refused"))
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
        reply = ward.post("/v1/models/old/rank", json={"cases": cases()}).json()
        assert [case["score"] for case in reply["cases"]] == cluster.models["old@1"]
        metrics = api.http.get("/metrics").text
        assert "wardrank_database_up 0.0" in metrics
        assert "wardrank_audit_backlog 0.0" not in metrics
        until_idle(cluster.worker_of(id))
    cluster.until_ready()
    job = cluster.wait(id)
    assert (job["state"], job["attempts"], cluster.starts(id)) == ("succeeded", 1, 1)
    audited = api.call("GET", "/v1/audit", params={"action": "model.rank"})["items"]
    assert [record["id"] for record in audited].count(reply["audit"]["id"]) == 1


def test_the_record_outlasts_a_database_crash_a_kill_and_a_shadow_that_fails(cluster):
    first, second = cluster.apis
    name, (board, late) = unique("recorded"), (cases(40)[:20], cases(40)[20:])
    for _ in range(2):
        cluster.wait(cluster.submit(risk_job(cluster.dataset, name)))
    first.call("PUT", f"/v1/models/{name}/recording", json={"days": 30})
    set_alias(first, name, "shadow", 2)
    second.call("GET", f"/v1/models/{name}/recording")  # which it would learn within a second
    expected = scores(first, name, board)
    outcomes = {case["visit"]: k % 2 for k, case in enumerate(board)}
    assert send_outcomes(first, name, outcomes)["matched"] == 20

    with cluster.postgres.stopped():
        for api in (first, second, first):
            assert scores(api, name, board + late)[:20] == expected
        assert "wardrank_record_backlog 0.0" not in second.http.get("/metrics").text
        refused = second.http.post(f"/v1/models/{name}/outcomes", json={"cases": []})
        assert refused.status_code == 503
    cluster.until_ready()
    until(lambda: "wardrank_record_backlog 0.0" in second.http.get("/metrics").text)
    found = decisions(first, name)
    assert sorted(item["id"] for item in found) == sorted(case["visit"] for case in board + late)

    # A replica that starts afresh finds the shadow's file damaged, and its work still to do.
    second.kill()
    with stores_of(first) as stores:
        shadow = tables.model_versions.select().filter_by(name=name, version=2)
        key = f"{stores.database.rows(shadow)[0].folder}/arrays.npz"
        whole = stores.blobs.read(key)
        stores.blobs.put(key, b"damaged")
        first.kill()
        with stores.database.transaction() as connection:
            connection.execute(tables.decisions.update().values(shadow_reply=None))
        second.start()
        assert scores(second, name, board) == expected
        faults = [item["shadow"]["fault"] for item in decisions(second, name)]
        stores.blobs.put(key, whole)
    first.start()
    assert faults == ["damaged_model"] * 40
    assert send_outcomes(second, name, outcomes)["unchanged"] == 20


def test_a_job_that_exhausts_memory_fails_alone(cluster):
    greedy = endless_job(cluster.upload(60_000), "greedy")
    greedy["options"]["hidden"] = 4096
    job = cluster.wait(cluster.submit(greedy))
    assert (job["state"], job["attempts"], job["error"]["code"]) == ("failed", 1, "memory_limit")
    assert all(living(member.processes()[:1]) for member in cluster.members)


def test_a_blob_store_crash_stops_neither_scoring_nor_a_job(cluster):
    api, running = cluster.api, cluster.submit(slow_job(cluster.dataset, unique("blobs")))
    many = cases(1500) * 10  # a batch for a child process
    before = scores(api, "old", many)
    until_training(api, running)
    with cluster.seaweed.stopped():
        assert readiness(api) == "blobs_unavailable"
        assert scores(api, "old", cases()) == cluster.models["old@1"]
        assert scores(api, "old", many) == before
        for refused in (
            api.http.post("/v1/datasets", files={"file": ("t.csv", b"age\n71\n")}),
            api.http.get(f"/v1/datasets/{cluster.dataset}/rows"),
        ):
            assert (refused.status_code, refused.json()["code"]) == (503, "blobs_unavailable")
        until_idle(cluster.worker_of(running))
    job = cluster.wait(running)
    assert (job["state"], job["attempts"], cluster.starts(running)) == ("succeeded", 1, 1)


def test_a_few_random_kills(cluster):
    of_workers = {"job process": (2, 1), "worker process": (1, 0)}
    of_the_rest = dict.fromkeys(
        ("file process", "batch process", "api machine", "database"), (1, 0)
    )
    mayhem(cluster, plan(1, seed=1, of_workers=of_workers, of_the_rest=of_the_rest))
