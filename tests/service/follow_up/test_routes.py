"""A model with horizons, by every way in and out of the service."""

import io
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from core.examples.pneumonia import pneumonia_job
from tests.service.cohorts import INPUTS, cohort, risk_job
from tests.service.live import unique
from tests.service.mappings.records import MAPPING, SICK, record_of
from tests.service.protocols.test_protocols import NO_VITALS, cards, infer, predict

pytestmark = pytest.mark.one_backend

FOLLOW_UP = {"column": "days", "unit": "days", "horizons": [7, 30], "competing": ["moved"]}
DEATH = pneumonia_job()["about"]["outcome"]


def followed(seed):
    frame, random = cohort(3000, seed), np.random.default_rng(seed)
    rates = [
        np.full(len(frame), 1 / 60),
        np.where(frame["died"] == 1, 1 / 8, 1e-4),
        np.full(len(frame), 1 / 300),
    ]
    times = random.exponential(1 / np.array(rates))
    end = np.array(["alive", "dead", "moved"])[times.argmin(axis=0)]
    return frame.drop("died").with_columns(end=end, days=times.min(axis=0).round(1))


def job(dataset, name, **changes):
    fields = {"outcome": "end", "positive": ["dead"], "follow_up": FOLLOW_UP}
    return risk_job(dataset, name, **fields | changes)


@pytest.fixture(scope="module")
def past(service):
    return service.upload(followed(0))


@pytest.fixture(scope="module")
def timed(service, past):
    name = unique("timed")
    service.train(**job(past, name))
    service.call("PUT", f"/v1/models/{name}/fhir-mapping", json=MAPPING)
    return name


def test_the_rows_have_each_horizon_with_its_censoring(service, timed):
    rows = pl.DataFrame(service.call("GET", f"/v1/models/{timed}/rows")["rows"])
    past = followed(0)[rows["index"]]
    assert rows["id"].equals(past["visit"])
    assert rows["time"].equals(past["days"].clip(upper_bound=30))
    for horizon in (7, 30):
        died = (past["end"] == "dead") & (past["days"] <= horizon)
        assert (rows[f"outcome.{horizon}"].fill_null(0) == died).all()
        lost = (past["end"] == "alive") & (past["days"] < horizon)
        assert (rows[f"outcome.{horizon}"].is_null() == lost).all()
    assert ((rows["end"] == "event") == died).all()
    rate = service.call("GET", f"/v1/models/{timed}/report")["validation"]["event_rate"]
    assert np.average(rows["outcome"].fill_null(0), weights=rows["weight.7"]) == pytest.approx(rate)


def test_each_case_has_every_horizon_and_the_first_is_its_own(service, timed):
    reply = service.call(
        "POST", f"/v1/models/{timed}/rank", json={"cases": [SICK, dict.fromkeys(SICK)]}
    )
    sick, blank = reply["cases"]
    assert (reply["event"], reply["horizon_unit"]) == (f"{DEATH} within 7 days", "days")
    assert sick["horizons"][0] == {
        "at": 7,
        "score": sick["score"],
        "probability": sick["probability"],
    }
    assert sick["horizons"][1]["probability"] > sick["probability"]
    assert [(at["at"], at["probability"]) for at in blank["horizons"]] == [(7, None), (30, None)]
    assert service.call("GET", f"/v1/models/{timed}/schema")["follow_up"] == FOLLOW_UP


def test_every_protocol_gives_the_same_probabilities(service, timed):
    (own,) = service.rank(timed, [SICK])
    week, month = (at["probability"] for at in own["horizons"])
    assessment = predict(service, timed, record_of(SICK)).json()
    start = datetime.fromisoformat(assessment["occurrenceDateTime"])
    assert [
        (
            p["outcome"]["text"],
            p["probabilityDecimal"],
            datetime.fromisoformat(p["whenPeriod"]["end"]) - start,
        )
        for p in assessment["prediction"]
    ] == [
        (f"{DEATH} within 7 days", 100 * week, timedelta(7)),
        (f"{DEATH} within 30 days", 100 * month, timedelta(30)),
    ]
    (card,) = cards(service, timed, record_of(SICK))["cards"]
    assert f"within 30 days is {month:.1%}" in card["detail"].replace("\\", "")
    assert str(month) in infer(service, timed, [SICK])["horizons"]["data"][0]
    csv = service.http.post(
        f"/v1/models/{timed}/rank", json={"cases": [SICK]}, headers={"Accept": "text/csv"}
    )
    assert pl.read_csv(io.BytesIO(csv.content)).select("probability.7", "probability.30").row(
        0
    ) == (week, month)


def test_assessments_with_and_without_probabilities_are_valid_fhir(run_outside, service, timed):
    records = [record_of(SICK), record_of(SICK) | NO_VITALS, record_of(SICK | {"heart_rate": -1})]
    found = [predict(service, timed, record).json() for record in records]
    assert [["probabilityDecimal" in p for p in one["prediction"]] for one in found] == [
        [True, True],
        [False, False],
        [False, False],
    ]
    assert run_outside("validate_fhir.cjs", found) == [{"medplum": [], "fhir": []}] * 3


def test_the_report_shows_each_horizon_and_the_bands_over_time(service, timed):
    report = service.call("GET", f"/v1/models/{timed}/report")
    assert [at["words"] for at in report["follow_up"]["horizons"]] == ["7 days", "30 days"]
    page = service.http.get(f"/v1/models/{timed}/report.html").text
    assert "Over time" in page
    assert "Had the event" in page


def test_an_imported_model_is_evaluated_and_recalibrated_on_a_renamed_time(service, timed):
    archive, name = service.http.get(f"/v1/models/{timed}/export").content, unique("copy")
    service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    later = service.upload(followed(1).rename({"days": "time"}))
    done = service.run(kind="evaluate", model=name, dataset=later, follow_up={"column": "time"})
    service.call("POST", f"/v1/models/{name}/recalibrate", json={"evaluation": done["id"]})
    before, after = (service.rank(f"{name}@{n}", [SICK])[0]["horizons"][1] for n in (1, 2))
    assert before["score"] == after["score"]
    assert 0 < abs(before["probability"] - after["probability"]) < 0.25


def test_promoting_a_version_with_other_horizons_needs_confirmation(service, past, timed):
    service.train(**job(past, timed, follow_up=FOLLOW_UP | {"horizons": [7, 14]}))
    reply = service.http.put(f"/v1/models/{timed}/aliases/live", json={"version": 2})
    assert reply.status_code == 409
    assert "from 7 days, 30 days to 7 days, 14 days" in reply.text


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"follow_up": FOLLOW_UP | {"horizons": [30, 7]}}, "must rise"),
        ({"follow_up": FOLLOW_UP | {"horizons": [7, 400]}}, "too few to stand for the rest"),
        ({"follow_up": FOLLOW_UP | {"horizons": [1e300]}}, "longer than any life"),
        ({"kind": "study"}, "Train a `risk` job"),
    ],
)
def test_a_job_that_cannot_work_is_refused_at_once(service, past, changes, said):
    reply = service.http.post("/v1/jobs", json=job(past, "refused") | changes)
    assert reply.status_code == 422
    assert said in reply.text


def test_the_command_line_trains_and_lists_each_horizon(service, past, tmp_path):
    name = unique("typed")
    service.command(
        *("train", past, "--model", name, "--outcome", "end", "--positive", "dead"),
        *("--inputs", ",".join(INPUTS), "--method", "net", "--options", '{"epochs": 5}'),
        *(
            "--follow-up",
            "days",
            "--follow-up-unit",
            "days",
            "--horizons",
            "7,30",
            "--competing",
            "moved",
        ),
    )
    pl.DataFrame([SICK]).write_csv(tmp_path / "today.csv")
    shown = service.command("rank", name, tmp_path / "today.csv").stdout
    assert "by 30 days" in shown
    assert f"{service.rank(name, [SICK])[0]['horizons'][1]['probability']:.1%}" in shown
