"""An additive model of a few names, out of a timeline's many."""

import io
import zipfile

import polars as pl
import pytest

from tests.service.live import unique

pytestmark = pytest.mark.one_backend

TIMELINE = {"key": "id", "decision": "at", "unit": "minutes"}
TIMELINE |= {"time": "time", "name": "name", "value": "value"}


def trained(service, stays, readings, **fields):
    name, timeline = unique("few"), TIMELINE | {"dataset": service.upload(readings)}
    job = {"kind": "risk", "dataset": service.upload(stays), "model": name, "timeline": timeline}
    job |= {"outcome": "died", "inputs": ["age"], "compare_without_extra_tasks": False}
    service.train(**job, method="additive", options={"most_inputs": 1}, **fields)
    inputs = service.call("GET", f"/v1/models/{name}/schema")["inputs"]
    return name, [item["name"] for item in inputs], job


def ranked(service, name, stays, readings):
    files = {"cases": stays.write_csv(), "readings": readings.write_csv()}
    return pl.DataFrame(service.call("POST", f"/v1/models/{name}/rank", files=files)["cases"])


def test_the_pulses_summaries_have_points_and_no_query(service, icu):
    name, inputs, _ = trained(service, icu.stays, icu.readings)
    assert inputs == ["HR"]
    alone = ranked(service, name, icu.stays, icu.readings.filter(name="HR"))
    assert alone["score"].equals(ranked(service, name, icu.stays, icu.readings)["score"])
    assert alone["probability"].null_count() <= 2
    with zipfile.ZipFile(io.BytesIO(service.http.get(f"/v1/models/{name}/points").content)) as z:
        assert "model.sql" not in z.namelist()
        assert "change" in pl.read_csv(z.read("points.csv"))["summary"]


def test_a_lone_lab_result_is_not_refused_for_lacking_the_other_names_history(service, icu):
    lactate = icu.readings.filter(name="lactate").select("id", high=pl.col("value").cast(float) > 2)
    stays = icu.stays.join(lactate, on="id", how="left", maintain_order="left")
    stays = stays.with_columns(died=pl.col("high").fill_null(False) | (pl.int_range(400) % 15 == 0))
    columns = {"lactate": {"direction": "raises"}}
    name, inputs, _ = trained(service, stays, icu.readings, columns=columns)
    assert inputs == ["lactate"]
    found = ranked(service, name, stays, icu.readings).filter(stays["high"].is_not_null())
    assert found["probability"].null_count() == 0


def test_a_model_that_kept_no_readings_is_a_flat_one(service, icu):
    stays = icu.stays.with_columns(died=(pl.col("age") > 75) | (pl.int_range(400) % 15 == 0))
    name, inputs, job = trained(service, stays, icu.readings)
    assert inputs == ["age"]
    young, old = service.rank(name, [{"age": 40}, {"age": 85}])
    assert young["probability"] < 0.2 < old["probability"]
    pulse = [{"time": 5, "name": "HR", "value": 90}]
    assert (
        service.rank(name, [{"age": 85, "at": 360, "readings": pulse}])[0]["score"] == old["score"]
    )
    service.run(kind="evaluate", model=name, dataset=job["dataset"])
