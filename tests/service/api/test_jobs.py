import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import psutil
import pytest

from tests.service.cohorts import INPUTS, cases, cohort, endless_job, risk_job
from tests.service.live import unique
from tests.service.problems import refusal


@contextlib.contextmanager
def events_of(service, location):
    with service.http.stream("GET", f"{location}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        yield (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))


def test_a_jobs_events_end_with_a_version(service, dataset):
    name = unique("m")
    reply = service.http.post("/v1/jobs", json=risk_job(dataset, name, options={"epochs": 300}))
    assert reply.status_code == 202
    assert reply.json()["model"] == {"name": name, "version": None}
    with events_of(service, reply.headers["location"]) as stream:
        events = list(stream)
    progress, last = [event["progress"] for event in events], events[-1]
    assert progress == sorted(progress)
    assert last == service.job(last["id"])
    assert (last["state"], last["progress"], last["attempts"]) == ("succeeded", 1, 1)
    assert last["model"] == {"name": name, "version": 1}
    assert last["result"]["auroc"]["low"] > 0.6
    assert len(last["curve"]) > 100
    refusal(service.http.post(f"/v1/jobs/{last['id']}/cancel"), 409, "job_finished")


def test_the_same_seed_gives_the_same_model(service, dataset, model):
    same, other = (service.train(**risk_job(dataset, unique("m"), seed=seed)) for seed in (0, 1))
    assert service.rank(same, cases()) == service.rank(model, cases())
    assert service.rank(other, cases()) != service.rank(model, cases())


def test_a_job_shows_real_progress_and_cancelling_ends_its_process(service):
    dataset, name = service.upload(cohort(300)), unique("m")
    running = service.submit(**endless_job(dataset, name))
    with events_of(service, f"/v1/jobs/{running}") as events:
        first = next(event["progress"] for event in events if event["progress"])
        assert 0 < first < next(e["progress"] for e in events if e["progress"] != first) < 1
    queued = service.submit(**endless_job(dataset, name))
    (trainer,) = service.processes("host job")
    assert trainer.nice() == min(19, service.processes()[0].nice() + 4)  # not starved by others
    assert service.job(queued)["state"] == "queued"
    assert "Job" in refusal(service.http.delete(f"/v1/datasets/{dataset}"), 409, "dataset_in_use")

    for id in (queued, running, running):
        assert service.call("POST", f"/v1/jobs/{id}/cancel")["state"] == "cancelled"
    assert not psutil.wait_procs([trainer], timeout=20)[1]
    assert service.job(queued)["attempts"] == 0
    cancelled = service.call("GET", "/v1/jobs", params={"state": "cancelled"})["items"]
    assert [job["id"] for job in cancelled[:2]] == [queued, running]
    refusal(service.http.get(f"/v1/models/{name}"), 404, "model_not_found")
    service.call("DELETE", f"/v1/datasets/{dataset}")


def test_an_idempotency_key_makes_one_job(service, dataset):
    job, headers = risk_job(dataset, unique("m")), {"Idempotency-Key": unique("once")}

    def submit(body):
        return service.http.post("/v1/jobs", json=body, headers=headers)

    with ThreadPoolExecutor(4) as threads:
        (id,) = {reply.json()["id"] for reply in threads.map(submit, [job] * 4)}
    assert submit(dict(reversed(job.items()))).json()["id"] == id
    assert id in refusal(submit(job | {"seed": 1}), 409, "idempotency_key_reused")
    service.wait(id)
    jobs = service.call("GET", "/v1/jobs")["items"]
    assert [j["id"] for j in jobs if j["model"] and j["model"]["name"] == job["model"]] == [id]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"inputs": ["age", "hart_rate"], "columns": {}}, "'heart_rate'"),
        ({"inputs": [*INPUTS, "died"]}, "died"),
        ({"inputs": [*INPUTS, "lactate"]}, "lactate"),
        ({"inputs": []}, "`inputs`"),
        ({"exclude": [{"column": "died", "in": [1]}]}, "died"),
        ({"exclude": [{"column": "age", "above": 44}]}, "At least"),
        ({"exclude": [{"column": "age"}]}, "give `in`, `below` or `above`"),
        ({"outcome": "arrival", "inputs": ["age"], "columns": {}}, "positive"),
        (
            {"extra_task": ["lactate"]},
            "`extra_task` is not a known field. Did you mean `extra_tasks`?",
        ),
        ({"method": "forest"}, "`method`"),
        ({"method": "kernel"}, "`options.epochs` is not a known field"),
        ({"options": {"task_weight": 2}}, "`options.task_weight`"),
        ({"low_risk_rate": 3}, "`low_risk_rate`"),
        ({"rules": [{"column": "lactate", "above": 4}]}, "not an input"),
        ({"model": "a/b"}, "`model`"),
        ({"kind": "guess"}, "kind"),
    ],
)
def test_what_must_fail_is_refused_at_submission(service, dataset, changes, cause):
    reply = service.http.post("/v1/jobs", json=risk_job(dataset, "never") | changes)
    assert cause in refusal(reply, 422)


def test_an_unknown_data_set_is_named(service):
    assert "nothing" in refusal(service.http.post("/v1/jobs", json=risk_job("nothing", "m")), 422)


def test_groups_time_exclusions_and_missing_outcomes_reach_the_report(service):
    table = (
        cohort()
        .with_row_index("day")
        .with_columns(patient=pl.col("day") // 2, died=pl.when(pl.col("day") >= 30).then("died"))
    )
    job = risk_job(service.upload(table), unique("m"), group_column="patient", time_column="day")
    result = service.run(**job, exclude=[{"column": "day", "above": 1899}])["result"]
    assert result["rows"] == 1870
    assert sorted(result["dropped"].values())[-2:] == [30, 100]
    assert result["events"] == table[30:1900]["died"].sum()


def test_a_planted_leak_is_named_in_the_result(service):
    table = cohort().with_columns(
        ward=pl.when(died=1).then(pl.lit("morgue")).otherwise(pl.lit("3B"))
    )
    job = service.run(**risk_job(service.upload(table), unique("m"), inputs=[*INPUTS, "ward"]))
    assert [leak["column"] for leak in job["result"]["leaks"]] == ["ward"]


def test_a_study_gives_its_table_and_plots(service, dataset):
    roles = {
        key: risk_job(dataset, "")[key] for key in ("dataset", "outcome", "inputs", "extra_tasks")
    }
    job = service.run(
        kind="study", **roles, trials=3, sizes=[150, 300], task_weights=[0.5], options={"steps": 3}
    )
    assert job["model"] is None
    assert [point["size"] for point in job["result"]["by_size"]] == [150, 300]
    files = f"/v1/jobs/{job['id']}/files"
    assert service.call("GET", f"{files}/study.json") == job["result"]
    assert service.http.get(f"{files}/error-by-size.png").content.startswith(b"\x89PNG")
    assert "study.json" in refusal(service.http.get(f"{files}/other.png"), 404)
