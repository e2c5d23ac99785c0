"""A later file is read as an earlier one was, and a version that reads it otherwise says so."""

import json

import polars as pl
import pytest

from tests.service.cohorts import cohort, ldr_job, risk_job, tumours
from tests.service.live import unique
from tests.service.problems import refusal

CORRECTED = {"heart_rate": {"missing": ["0"]}, "died": {"missing": ["9"]}}
APRIL = b"heart_rate,died,age\n0,9,-7\n80,1,70\n"


def rows(service, id):
    return service.call("GET", f"/v1/datasets/{id}/rows")["items"]


def reread(service, id, **changes):
    return service.call("POST", f"/v1/datasets/{id}/reread", json=changes)


def march(service, table=None):
    table = cohort(600) if table is None else table
    return service.upload(table, missing=["-7"], columns=json.dumps(CORRECTED))


@pytest.fixture(scope="module")
def trained(service):
    name = unique("monthly")
    service.train(**risk_job(march(service), name))
    return name


def test_like_a_data_set_even_once_that_is_deleted(service):
    first = service.upload(b"note\nhr;ward\n0;1\n", header_row=2, missing=["0"])
    first = reread(service, first, columns={"ward": {"type": "category"}})["id"]
    second = service.upload(b"ward;list\nward;HR\n2;0\n3;71\n", like=first)
    service.call("DELETE", f"/v1/datasets/{first}")
    assert rows(service, second) == [{"ward": "2", "HR": None}, {"ward": "3", "HR": 71}]
    again = reread(service, second, missing=[])
    assert (again["options"]["like"], again["options"]["header_row"]) == (first, 2)
    assert rows(service, again["id"])[0] == {"ward": "2", "HR": 0}
    assert rows(service, reread(service, second, like=None)["id"])[1] == {"ward": 3, "HR": 71}


def test_like_a_model(service, trained):
    id = service.upload(APRIL, like=trained)
    assert rows(service, id)[0] == {"heart_rate": None, "died": None, "age": None}
    assert service.call("GET", f"/v1/datasets/{id}")["options"]["like"] == f"{trained}@1"
    assert rows(service, reread(service, service.upload(APRIL), like=trained)["id"])[0] == {
        "heart_rate": None,
        "died": None,
        "age": None,
    }


def test_an_imported_model_knows_its_inputs(service):
    dataset, name, copy = march(service), unique("gone"), unique("copy")
    service.train(**risk_job(dataset, name))
    service.call("DELETE", f"/v1/datasets/{dataset}")
    archive = service.http.get(f"/v1/models/{name}/export").content
    service.call("POST", "/v1/models", files={"file": archive}, data={"name": copy})
    for model in (name, copy):
        id = service.upload(APRIL, like=f"{model}@1")
        assert rows(service, id)[0] == {"heart_rate": None, "died": 9, "age": None}
        notes = service.call("GET", f"/v1/datasets/{id}")["notes"]
        assert "Worked out 'died' from this file alone." in notes


@pytest.mark.one_backend
def test_like_must_name_something_alike(service, trained):
    def send(like):
        return service.http.post("/v1/datasets", files={"file": b"a,b\n1,2\n"}, data={"like": like})

    assert "no model 'nothing'" in refusal(send("nothing"), 422, "unknown_like")
    assert "'a', 'b'" in refusal(send(trained), 422, "unlike_file")


def test_a_version_that_reads_otherwise_is_a_caution(service, trained):
    job = risk_job(service.upload(cohort(600, seed=2), missing=["-7"]), trained)
    submitted = service.call("POST", "/v1/jobs", json=job)
    (caution,) = submitted["cautions"]
    assert f"from {trained}@1, which is live" in caution
    assert "In 'heart_rate', '0' no longer means missing." in caution
    assert "In 'died', '9' no longer means missing." in caution
    assert "'age'" not in caution
    ended = service.wait(submitted["id"])
    finding = {"topic": "data", "level": "caution", "text": caution}
    assert finding in ended["result"]["findings"]
    version = "{name}@{version}".format(**ended["model"])
    revised = service.call("POST", f"/v1/models/{version}/bands", json={"low_risk_rate": 0.2})
    for reference in (version, f"{trained}@{revised['version']}"):
        assert finding in service.call("GET", f"/v1/models/{reference}/report")["findings"]


@pytest.mark.one_backend
def test_a_version_that_reads_alike_is_none(service, trained):
    job = risk_job(service.upload(cohort(600, seed=2), like=trained), trained)
    ended = service.run(**job)
    assert ended["cautions"] == []
    assert "read differently" not in str(ended["result"]["findings"])


@pytest.mark.one_backend
def test_codes_that_are_no_longer_listed_as_categorical(service):
    table, name = tumours().with_columns(site=pl.int_range(240) % 4), unique("map")
    job = ldr_job(service.upload(table), name, inputs=["m1", "m2", "m3", "site"])
    service.train(**job, categorical=["site"])
    assert service.run(**job, categorical=["site"])["cautions"] == []
    ended = service.run(**job)
    assert "In 'site', categories are now numbers." in ended["cautions"][0]
    assert ended["result"]["findings"][-1]["text"] == ended["cautions"][0]


@pytest.mark.one_backend
def test_on_the_command_line(service, trained, tmp_path):
    (tmp_path / "april.csv").write_bytes(APRIL)
    upload = ("upload", tmp_path / "april.csv", "--json", "--like")
    name = unique("march")
    id = service.upload(APRIL, name=name)
    assert json.loads(service.command(*upload, name).stdout)["options"]["like"] == id
    assert json.loads(service.command(*upload, trained).stdout)["columns"][0]["missing"] == 1
    plain = service.upload(cohort(600), name=trained)
    assert "a data set and a model" in service.command(*upload, trained, check=False).stderr
    job = json.dumps(risk_job(plain, trained))
    said = service.command("train", plain, "--job", job, "--no-wait").stderr
    assert "Caution: Columns are read differently" in said
    twice = service.command("datasets", "reread", id, '{"name": "a", "name": "b"}', check=False)
    assert 'the key "name" twice' in twice.stderr
