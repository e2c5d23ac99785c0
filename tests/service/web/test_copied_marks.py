"""Marks are copied whole, outlast a reload, and start one job."""

import json

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.service.cohorts import cohort, risk_job
from tests.service.live import unique
from tests.service.web.building import last_step, marked, planned, reload, remove_model

RULE = {"column": "heart_rate", "in": [], "below": None, "above": 140, "name": None}
EXCLUDE = [{"column": "arrival", "in": ["referral"]}, {"column": "age", "below": 20}]


def coded(rows, seed):
    """A few pressures are 999, which stands for not measured."""
    pressure = pl.when(pl.int_range(rows) % 25 == 0).then(999).otherwise("systolic_bp")
    return cohort(rows, seed).with_columns(systolic_bp=pressure)


@pytest.fixture(scope="module")
def job(site):
    """It trained version 1. Version 2 has other bands and a rule, and is live."""
    name = unique("copied")
    dataset = site.upload(coded(600, 0), columns=json.dumps({"systolic_bp": {"missing": ["999"]}}))
    job = site.run(**risk_job(dataset, name, exclude=EXCLUDE))
    bands = {"rules": [RULE], "high_risk_probability": 0.3, "low_risk_rate": 0.08}
    site.call("POST", f"/v1/models/{name}/bands", json=bands)
    site.call("PUT", f"/v1/models/{name}/aliases/live", json={"version": 2})
    yield job
    remove_model(site, name)


def copy(console, reference):
    with console.next_page():
        console.field("Copy a model’s marks").select_option(reference)


def test_a_copy_brings_corrections_live_bands_and_renamed_exclusions(job, console, site):
    name = job["model"]["name"]
    id = site.upload(coded(600, 1).rename({"arrival": "came_by", "age": "AGE"}))
    console.open(f"#/data/{id}/train")
    copy(console, f"{name}@2")
    console.shows("read again with the earlier corrections: systolic_bp: 999 means missing")
    request = planned(console)
    columns = site.call("GET", f"/v1/datasets/{request['dataset']}")["columns"]
    assert next(c for c in columns if c["name"] == "systolic_bp")["profile"]["max"] < 999
    cuts = [request[key] for key in ("low_risk_rate", "high_risk_share", "high_risk_probability")]
    assert (cuts, request["rules"]) == ([0.08, 0, 0.3], [RULE])

    console.button("Train").click()
    expect(console.page.get_by_role("alert")).to_contain_text("Say what has become of arrival")
    console.check_widths("copied")
    console.field("arrival is now").select_option(label="came_by")
    with console.next_page():
        console.button("Apply").click()
    request = planned(console)
    assert [(rule["column"], rule["in"]) for rule in request["exclude"]] == [
        ("came_by", ["referral"]),
        ("AGE", []),
    ]
    assert {"came_by", "AGE"} <= {*request["inputs"]}

    console.open(f"#/data/{id}/train")
    copy(console, f"{name}@1")
    assert (planned(console)["dataset"], planned(console)["rules"]) == (request["dataset"], [])
    console.shows("It also calls a patient high where Heart rate above 140.")
    console.button("Use its bands and rules").click()
    assert planned(console)["rules"] == [RULE]

    console.open(f"#/data/{site.upload(coded(100, 2).rename({'heart_rate': 'pulse'}))}/train")
    copy(console, f"{name}@1")
    console.field("heart_rate is now").select_option(label="pulse")
    with console.next_page():
        console.button("Apply").click()
    console.button("Use its bands and rules").click()
    assert planned(console)["rules"] == [RULE | {"column": "pulse"}]
    expect(console.page.locator("main")).not_to_contain_text("is live, and differs")


def test_copying_again_undoes_edits_and_a_reload_does_not(job, console):
    def again():
        console.open(f"#/jobs/{job['id']}")
        console.follow("Change and run again")

    for repeat in (again, again, lambda: copy(console, f"{job['model']['name']}@2")):
        repeat()
        assert (marked(console, "sex"), planned(console)["rules"]) == ("At the decision", [RULE])
        expect(console.page.locator("main")).not_to_contain_text("changed since")
        console.mark("sex", "Unused")
        console.shows("and changed since")
        before = planned(console)
        reload(console)
        assert planned(console) == before

    console.unfold("Rows to leave out")
    console.button("Add a condition").click()
    condition = console.page.locator(".condition").last
    condition.get_by_label("Or one of").fill("V0-00007")
    assert "V0-00007" not in console.page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    reload(console)
    console.shows("The values listed for visit could name patients")
    console.button("Train").click()
    expect(condition.get_by_label("Or one of")).to_be_focused()


def test_enter_starts_no_job_and_a_lost_reply_only_one(job, console, site):
    def jobs():
        return [item["id"] for item in site.call("GET", "/v1/jobs")["items"]]

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    before, sent = jobs(), []
    console.open(f"#/data/{job['dataset']}/train?from={job['id']}")
    console.page.on("request", lambda one: one.url.endswith("/v1/jobs") and sent.append(one))
    console.unfold("Rows to leave out")
    console.field("Is below").last.fill("20,5")
    console.page.keyboard.press("Enter")
    console.check()
    assert sent == []

    console.page.route("**/v1/jobs", lose_the_reply, times=1)
    with console.refusals():
        console.button("Train").click()
        console.shows("the job will start only once")
    reload(console)
    with console.next_page():
        console.button("Train").click()
    assert [id for id in jobs() if id not in before] == [last_step(console)]
    console.shows("is ready")
    facts = console.page.locator(".given")
    for words in ("systolic_bp: 999 means missing", "New confusion (confusion)", "Age below 20.5"):
        expect(facts).to_contain_text(words)
    console.check_widths("job")
    console.follow("Jobs")
    console.check_widths("jobs")
