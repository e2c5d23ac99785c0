"""A report says when it was made, by whom, and from which rows."""

import html
import io
import zipfile
from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from tests.service.cohorts import cohort, ldr_job, risk_job, tumours
from tests.service.live import unique

NAME = "<b>wards</b> 2021"
EXCLUDE = [{"column": "age", "below": 25}, {"column": "admitted", "below": "2021-03-01"}]
CONDITIONS = ["age below 25", "admitted below 2021-03-01"]


def dated(frame, first=date(2021, 1, 1)):
    days = pl.Series([first + timedelta(days=row % 365) for row in range(len(frame))])
    return frame.with_columns(birth_date=days - timedelta(days=20_000), admitted=days)


def assert_states(service, report, page, job, period, exclusions):
    origin, dataset = report["origin"], service.call("GET", f"/v1/datasets/{job['dataset']}")
    age = datetime.now(UTC) - datetime.fromisoformat(origin["created_at"])
    assert timedelta(0) < age < timedelta(hours=1)
    assert (origin["job"], origin["created_by"]) == (job["id"], job["created_by"])
    assert origin["dataset"] == {name: dataset[name] for name in ("id", "name", "sha256")}
    assert origin["period"] == {"column": "admitted", "first": period[0], "last": period[1]}
    assert origin["exclusions"] == exclusions
    facts = (origin["created_at"][:10], job["created_by"], NAME, " to ".join(period), *exclusions)
    assert all(html.escape(fact) in page for fact in facts)


def of_version(service, reference):
    path = f"/v1/models/{reference}/report"
    return service.call("GET", path), service.http.get(f"{path}.html").text


@pytest.fixture(scope="module")
def ward(service):
    name, dataset = unique("ward"), service.upload(dated(cohort(1500)), name=NAME)
    rules = [{"column": "oxygen_saturation", "below": 88, "name": "Hypoxia"}]
    return name, service.run(**risk_job(dataset, name, exclude=EXCLUDE, rules=rules))


def test_a_risk_model_states_its_origin_wherever_it_goes(service, ward):
    name, job = ward
    archive, copy = service.http.get(f"/v1/models/{name}/export").content, unique("copy")
    service.call("POST", "/v1/models", data={"name": copy}, files={"file": archive})
    service.call("POST", f"/v1/models/{copy}/bands", json={"high_risk_share": 0.2})
    for reference in (f"{name}@1", f"{copy}@1", f"{copy}@2"):
        report, page = of_version(service, reference)
        assert_states(service, report, page, job, ("2021-03", "2021-12"), CONDITIONS)
        assert report["origin"]["version"]["reference"] == reference
        assert "oxygen_saturation below 88" in page


def test_an_evaluation_and_its_recalibration_state_their_own_rows(service, ward):
    name, later = ward[0], service.upload(dated(cohort(1500, 3), date(2022, 1, 1)), name=NAME)
    job = service.run(kind="evaluate", dataset=later, model=name)
    files = f"/v1/jobs/{job['id']}/files/report"
    own = service.call("GET", f"{files}.json"), service.http.get(f"{files}.html").text
    new = service.call("POST", f"/v1/models/{name}/recalibrate", json={"evaluation": job["id"]})
    for report, page in (own, of_version(service, f"{name}@{new['version']}")):
        assert_states(service, report, page, job, ("2022-01", "2022-12"), CONDITIONS)


def test_patients_excluded_one_by_one_are_named_in_no_file_of_the_model(service):
    table, name = cohort(800).with_columns(record=pl.int_range(pl.len()) + 7_654_321), unique("m")
    exclude = [
        {"column": "visit", "in": ["V0-00007", "V0-99999"]},
        {"column": "record", "in": [7_654_330]},
        {"column": "age", "below": 25},
    ]
    service.run(**risk_job(service.upload(table), name, exclude=exclude))
    report, page = of_version(service, name)
    shown = ["visit is one of 2 listed", "record is one of 1 listed", "age below 25"]
    assert report["origin"]["exclusions"] == shown
    with zipfile.ZipFile(
        io.BytesIO(service.http.get(f"/v1/models/{name}/export").content)
    ) as files:
        texts = [page, *(files.read(n).decode() for n in files.namelist() if n.endswith(".json"))]
    assert not any(id in text for id in ("V0-00007", "V0-99999", "7654330") for text in texts)


def test_representations_and_transfers_state_theirs(service):
    dataset, base = service.upload(dated(tumours()), name=NAME), unique("base")
    requests = [ldr_job(dataset, base)] + [
        {"kind": "transfer", "dataset": dataset, "model": unique("t"), "base": base, "label": label}
        for label in ("grade", "relapsed")
    ]
    for request in requests:
        job = service.run(**request, exclude=EXCLUDE[1:])
        report, page = of_version(service, request["model"])
        assert_states(service, report, page, job, ("2021-03", "2021-08"), CONDITIONS[1:])
