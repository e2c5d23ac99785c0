"""A model of timed readings through its life: other jobs, new versions, drift and deletion."""

import polars as pl
import pytest

from tests.core.timeline.stays import LONG, as_cases, simulate
from tests.service.live import unique
from tests.service.problems import refusal
from tests.service.timelines.conftest import RARE_NAME

pytestmark = pytest.mark.one_backend

FAST_PULSE = {"column": "HR", "above": 105}


def copy_of(service, reference):
    name, archive = unique("icu"), service.http.get(f"/v1/models/{reference}/export").content
    service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    return name


def new_cohort(count, seed):
    stays, readings = simulate(count, seed)
    return stays.with_columns(SBP=110 + pl.int_range(pl.len()) % 37), readings


def stored(service, stays, readings, **fields):
    timeline = LONG | {"dataset": service.upload(readings), "unit": "minutes"} | fields
    return {"dataset": service.upload(stays), "timeline": timeline}


def bands_with(service, reference, rule):
    made = service.call("POST", f"/v1/models/{reference}/bands", json={"rules": [rule]})
    return service.call("GET", f"/v1/models/{made['name']}@{made['version']}/report")["bands"]


def share_above(stays, readings, limit):
    pulses = readings.filter(name="HR").filter(pl.col("time") <= 360).sort("time")
    latest = pulses.group_by("id").last()["value"].cast(pl.Float64)
    return (latest > limit).sum() / len(stays)


def test_the_report_shows_the_timeline_and_names_its_readings(service, icu):
    report = service.call("GET", f"/v1/models/{icu.model}/report")
    (origin,) = report["origin"]["readings"]
    assert (origin["id"], origin["name"]) == (
        icu.job["request"]["timeline"]["dataset"],
        "readings.csv",
    )
    page = service.http.get(f"/v1/models/{icu.model}/report.html").text
    for words in ("Timed readings", "readings.csv", "6 hours", "Only the latest", "1 more"):
        assert words in page
    assert RARE_NAME not in page + str(report)


def test_an_import_scores_alike_and_counts_a_new_rule_on_the_training_readings(service, icu):
    name, cases = copy_of(service, icu.model), as_cases(*new_cohort(5, seed=1))
    assert service.rank(name, cases) == service.rank(icu.model, cases, monitor=False)
    bands = bands_with(service, name, FAST_PULSE)
    assert bands["counted"]
    assert bands["rules"][0]["share"] == pytest.approx(share_above(icu.stays, icu.readings, 105))


def test_a_recalibration_counts_on_the_evaluations_readings_while_they_last(service, icu):
    name, cohort = copy_of(service, icu.model), new_cohort(500, seed=2)
    tables = stored(service, *cohort)
    job = service.run(kind="evaluate", model=name, **tables)
    assert "Timed readings" in service.http.get(f"/v1/jobs/{job['id']}/files/report.html").text
    service.call("POST", f"/v1/models/{name}/recalibrate", json={"evaluation": job["id"]})
    bands = bands_with(service, f"{name}@2", FAST_PULSE)
    assert bands["rules"][0]["share"] == pytest.approx(share_above(*cohort, 105))

    service.call("DELETE", f"/v1/datasets/{tables['timeline']['dataset']}")
    assert not bands_with(service, f"{name}@2", FAST_PULSE)["counted"]
    service.call("POST", f"/v1/models/{name}/recalibrate", json={"evaluation": job["id"]})


def test_drift_names_readings_that_come_without_their_history(service, icu):
    stays, readings = new_cohort(120, seed=3)
    pulses = readings.filter(name="HR").filter(pl.col("time") <= 360).sort("time")
    latest = pl.concat([pulses.group_by("id").last(), readings.filter(pl.col("name") != "HR")])
    messages = []
    for sent in (readings, latest):
        service.rank(name := copy_of(service, icu.model), as_cases(stays, sent))
        inputs = service.call("GET", f"/v1/models/{name}/drift")["inputs"]
        messages.append({item["label"]: item["message"] for item in inputs if item["message"]})
    assert messages[0] == {}
    assert list(messages[1]) == ["HR"]
    assert "fewer readings of HR than training's usual 8" in messages[1]["HR"]


def test_a_promotion_names_what_changes_in_the_timeline(service, icu):
    name, (stays, readings) = copy_of(service, icu.model), new_cohort(200, seed=4)
    stays = stays.with_columns(when=11, HR=pl.col("SBP") - 40)
    readings = readings.filter(pl.col("name") != "HR").with_columns(pl.col("time") / 60)
    tables = stored(service, stays, readings, decision="when", unit="hours")
    service.train(kind="risk", model=name, outcome="died", inputs=["HR"], method="kernel", **tables)
    reply = service.http.put(f"/v1/models/{name}/aliases/live", json={"version": 2})
    detail = refusal(reply, 409, "needs_confirmation")
    for words in (
        "'HR' as a case's own field, where today it comes among a case's readings",
        "from 'at' to 'when'",
        "from numbers of minutes to numbers of hours",
        "'SBP' for 12 hours in place of 6 hours",
    ):
        assert words in detail


def test_deleted_readings_leave_no_rare_name_and_their_holders_are_listed(service):
    stays, readings = new_cohort(200, seed=5)
    rare = pl.DataFrame([("s1", 5, RARE_NAME, "1")], readings.schema, orient="row")
    tables = stored(service, stays, pl.concat([readings, rare]))
    name, path = unique("icu"), f"/v1/datasets/{tables['timeline']['dataset']}"
    trained = service.run(kind="risk", model=name, outcome="died", method="kernel", **tables)
    scored = service.run(kind="score", model=name, **tables)
    long = service.submit(kind="study", outcome="died", method="rankprop", trials=100, **tables)
    refusal(service.http.delete(path), 409, "dataset_in_use")
    service.call("POST", f"/v1/jobs/{long}/cancel")
    ids = [trained["id"], scored["id"], service.wait(long)["id"]]
    assert all(RARE_NAME in str(service.job(id)) for id in ids)

    left = service.call("DELETE", path)
    assert (left["jobs"], left["models_holding_cases"]) == (ids, [f"{name}@1"])
    assert not any(RARE_NAME in str(service.job(id)) for id in ids)
    assert service.job(scored["id"])["files"] == []
    assert service.rank(name, as_cases(stays.head(1), readings))[0]["probability"]


@pytest.mark.slow
def test_a_representation_and_a_transfer_read_readings_by_json_and_by_files(service, icu):
    tables = {field: icu.job["request"][field] for field in ("dataset", "timeline")}
    base, name = unique("map"), unique("icu")
    service.train(kind="ldr", model=base, labels=[{"column": "died"}], method="linear", **tables)
    service.train(kind="transfer", model=name, base=base, label="died", positive=[1], **tables)
    stays, readings = new_cohort(4, seed=6)
    files = {"cases": stays.write_csv(), "readings": readings.write_csv()}
    for path in (f"{base}/embed", f"{name}/classify", f"{name}/rank"):
        by_json = service.call(
            "POST", f"/v1/models/{path}", json={"cases": as_cases(stays, readings)}
        )
        assert service.call("POST", f"/v1/models/{path}", files=files)["cases"] == by_json["cases"]
        assert [case["id"] for case in by_json["cases"]] == stays["id"].to_list()
    for reference in (base, name):
        assert service.http.get(f"/v1/models/{reference}/report.html").is_success


@pytest.mark.slow
@pytest.mark.parametrize("method", ["rankprop", "net"])
def test_a_net_learns_from_readings_and_a_study_weighs_the_later_ones(service, icu, method):
    job = {field: icu.job["request"][field] for field in ("dataset", "timeline", "outcome")}
    trained = service.run(kind="risk", model=unique("icu"), method=method, **job)
    assert trained["result"]["auroc"]["low"] > 0.55
    study = {"trials": 3, "sizes": [200], "task_weights": [0, 0.5]}
    assert service.run(kind="study", method=method, **job, **study)["result"]["by_size"]
