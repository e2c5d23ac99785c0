"""Scores in use, from the command line to the page."""

import json

import polars as pl

from schemas.report import RiskReport
from tests.service.cohorts import cohort, risk_job
from tests.service.live import unique
from tests.service.reports.test_page import Page

NAME = "<b>CURB</b>"
POINTS = pl.sum_horizontal(
    pl.col("age") >= 65, pl.col("respiratory_rate") >= 30, pl.col("systolic_bp") < 90
)


def scored(seed):
    return cohort(seed=seed).with_columns(POINTS.alias(NAME))


def test_training_new_bands_evaluation_and_recalibration_all_answer(service, tmp_path):
    name, past, new = unique("curb"), service.upload(scored(0)), service.upload(scored(7))
    job = risk_job(past, name)
    job.pop("high_risk_share", None)
    options = ("--baseline", f"{NAME}=higher")
    high = ("--high-risk-probability", "0.3")
    printed = service.command("train", past, "--job", json.dumps(job), *options, *high).stdout
    assert f"than {NAME}, the score in use" in printed.splitlines()[1]
    schema = service.call("GET", f"/v1/models/{name}/schema")
    assert NAME not in [item["name"] for item in schema["inputs"]]
    assert (schema["bands"]["high_risk_share"], schema["bands"]["high_risk_probability"]) == (
        0,
        0.3,
    )

    service.call("POST", f"/v1/models/{name}/bands", json={"high_risk_share": 0.4})
    done = service.command("evaluate", name, new, *options, "--json", cwd=tmp_path)
    evaluation = json.loads(done.stdout)["id"]
    service.call("POST", f"/v1/models/{name}/recalibrate", json={"evaluation": evaluation})
    for version in (1, 2, 3):
        report = service.call("GET", f"/v1/models/{name}@{version}/report")
        item = RiskReport.model_validate(report).comparisons[-1]
        assert (item.name, report["findings"][0]["text"]) == (NAME, item.statement)
        assert item.model_dump() == report["comparisons"][-1]
    page = Page((tmp_path / "report.html").read_text())
    assert f"Beside {NAME}, the score in use" in page.text
    assert "b" not in page.tags
    assert "Events caught at the same workload" in page.text
    assert "Score in use" in page.text


def test_a_score_given_backwards_is_refused_at_submission(service, dataset):
    job = risk_job(dataset, unique("curb"), baselines=[{"column": "age", "riskier": "lower"}])
    refusal = service.http.post("/v1/jobs", json=job)
    assert (refusal.status_code, refusal.json()["code"]) == (422, "baseline_backwards")
    unsaid = service.command("train", dataset, "--baseline", "age", check=False)
    assert unsaid.returncode == 1
    assert "COLUMN=higher" in unsaid.stderr
