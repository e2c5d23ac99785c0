"""Evaluating in the console, and telling apart the versions that come of it."""

import re

import polars as pl

from tests.core.targets import patients
from tests.core.timeline import stays
from tests.service.cohorts import cohort
from tests.service.live import unique


def evaluate(console, site):
    with console.next_page():
        console.button("Evaluate").click()
    job = site.wait(console.page.url.rpartition("/")[2])
    assert job["state"] == "succeeded", job["error"]
    return job


def test_another_sites_file_is_evaluated_and_each_version_says_how_it_was_made(
    console, site, spare
):
    other = cohort(900, seed=8).with_columns(
        status=pl.when(pl.col("died") == 1).then(20).otherwise(1 + pl.int_range(900) % 2),
        news=pl.col("respiratory_rate") // 5,
        heart_rate=pl.when(pl.int_range(900) == 3).then(pl.lit("9O")).otherwise("heart_rate"),
    )
    dataset = site.upload(other.drop("died", "arrival"), name="north site")
    console.open(f"#/models/{spare}/evaluate")
    console.field("Data set").select_option(dataset)
    console.field("Outcome").select_option("status")
    console.page.get_by_role("checkbox", name="20 (").check()
    console.shows(f"{other['died'].sum()} events in 900 rows")
    console.unfold("Scores in use")
    console.field("news").check()
    console.field("Riskier patients have").select_option("higher")
    console.unfold("Rows to leave out")
    console.button("Add a condition").click()
    console.field("Column").select_option("temperature")
    console.field("Or above").fill("39,5")
    with console.refusals():
        console.button("Evaluate").click()
        console.shows("tick “Take a column that the file lacks as not measured”")
    console.field("Take a column that the file lacks as not measured").check()
    console.field("Set aside a patient whose cell cannot be read").check()
    console.check_widths("evaluate")
    job = evaluate(console, site)
    kept = other.filter(pl.col("temperature").fill_null(0) <= 39.5)
    assert (job["result"]["rows"], job["result"]["events"]) == (len(kept), kept["died"].sum())
    assert [(item["column"], item["riskier"]) for item in job["request"]["baselines"]] == [
        ("news", "higher")
    ]

    console.open(f"#/models/{spare}/evaluate")
    auroc = "{estimate:.3f} ({low:.3f} to {high:.3f})".format(**job["result"]["auroc"])
    (listed,) = console.rows("Evaluations")
    assert (listed[0], listed[2], listed[4]) == (f"{spare}@1", "news", auroc)
    refit = {"evaluation": job["id"], "about": {"outcome": "death", "horizon": "the stay"}}
    site.call("POST", f"/v1/models/{spare}/recalibrate", json=refit)

    console.open(f"#/models/{spare}@2/bands")
    console.field("Set the high band by").select_option("risk")
    console.field("Risk from which to call high (%)").fill("22,5")
    console.check_widths("bands")
    with console.next_page():
        console.button("Make a new version").click()
    banded, refitted, trained = console.rows("Versions")
    assert banded[1].startswith(f"Bands changed from {spare}@2")
    assert "Risk from which a patient is high: 22.5%, was none." in banded[1]
    assert refitted[1].startswith(f"Recalibrated from {spare}@1")
    measured = [auroc, f"north site{len(kept)} rows. Trained on simulated cohort"]
    assert banded[2:4] == refitted[2:4] == measured
    assert trained[3] == "simulated cohortHeld out in training"
    console.check_widths("versions")

    # Release 0.1.0 kept neither field.
    listed = site.call("GET", "/v1/models", params={"name": spare})
    listed["items"] = [v | {"revision": None, "recalibrated_on": None} for v in listed["items"]]
    console.page.route(re.compile(r"/v1/models\?name="), lambda route: route.fulfill(json=listed))
    console.open(f"#/models/{spare}/versions")
    assert [row[2:4] for row in console.rows("Versions")] == [measured, measured, trained[2:4]]


def test_readings_and_a_follow_up_in_another_unit(console, site):
    name, (cohort, readings) = unique("icu"), map(site.upload, stays.simulate(200))
    quick = {"kind": "risk", "model": name, "method": "net", "options": {"epochs": 5}}
    timeline = stays.LONG | {"dataset": readings, "unit": "minutes"}
    site.train(**quick, dataset=cohort, outcome="died", timeline=timeline)
    cohort, readings = map(site.upload, stays.simulate(200, seed=1))
    console.open(f"#/models/{name}/evaluate")
    console.field("Data set").select_option(cohort)
    console.button("Evaluate").click()
    console.shows("choose “Data set of readings”")
    console.field("Data set of readings").select_option(readings)
    console.shows("One patient’s timeline")
    console.check_widths("evaluate-readings")
    assert evaluate(console, site)["request"]["timeline"]["dataset"] == readings

    follow_up = {"column": "days", "unit": "days", "horizons": [365], "competing": ["death"]}
    event = {"outcome": "end", "positive": ["relapse"], "follow_up": follow_up}
    first = site.upload(patients.simulate(600))
    site.train(**quick, **event, dataset=first, inputs=["marker", "age"])
    site.call("PUT", f"/v1/models/{name}/aliases/live", json={"version": 2, "confirm": True})
    later = patients.simulate(600, seed=1)
    in_hours = site.upload(later.with_columns(hours=24 * pl.col("days")).drop("days"))
    console.open(f"#/models/{name}@2/evaluate")
    console.field("Data set").select_option(in_hours)
    console.field("Follow-up time").select_option("hours")
    console.field("Unit of time").select_option("hours")
    console.check_widths("evaluate-follow-up")
    found = evaluate(console, site)["result"]
    assert found["events"] == len(later.filter(pl.col("end") == "relapse", pl.col("days") <= 365))
    site.call("PUT", f"/v1/models/{name}/retirement")
