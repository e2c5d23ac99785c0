"""Open pages while `live` moves, and moving it from the console."""

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.service.cohorts import INPUTS, cases, cohort, risk_job
from tests.service.live import unique

RULE = {"column": "age", "above": 90, "name": "<marquee>"}


@pytest.fixture
def name(site):
    """Version 1 is live and has a rule; version 2 has none."""
    name = unique("ward")
    site.train(**risk_job(site.upload(cohort(600)), name, rules=[RULE]))
    site.call("POST", f"/v1/models/{name}/bands", json={"rules": []})
    return name


def promote(site, name, version):
    site.call("PUT", f"/v1/models/{name}/aliases/live", json={"version": version, "confirm": True})


def rank_pasted_rows(console):
    console.page.get_by_label("Paste rows").fill(pl.DataFrame(cases(3)).write_csv())
    console.button("Rank").click()


def chosen(console):
    return console.page.locator("select[name=model] option:checked")


def look_back_at(console):
    """As when somebody returns to the tab, which spares waiting for the page's timer."""
    console.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_an_open_rank_page_scores_with_the_version_that_is_live_now(console, site, name):
    console.open(f"#/models/{name}@1/inputs")
    with console.next_page():
        console.page.get_by_role("main").get_by_role("link", name="Rank patients").click()
    promote(site, name, 2)
    rank_pasted_rows(console)
    console.shows(f"by {name}@2.")
    expect(chosen(console)).to_have_text(f"{name}@2 (live)")

    promote(site, name, 1)
    console.shows(f"{name}@1 has replaced {name}@2")
    expect(console.page.get_by_role("table")).to_have_count(0)
    console.check()
    console.button("Rank").click()
    console.shows(f"by {name}@1.")

    site.call("DELETE", f"/v1/models/{name}/aliases/live")
    look_back_at(console)
    console.shows(f"{name}@1 is not the live version")


def test_what_was_typed_for_other_inputs_is_not_scored(console, site, name):
    columns = {"age": {"unit": "months"}}
    site.train(**risk_job(site.upload(cohort(600)), name, inputs=INPUTS[:3], columns=columns))
    console.open(f"#/rank?model={name}")
    console.button("One patient").click()
    console.field("Age (years)").fill("80")
    promote(site, name, 3)
    console.button("Rank").click()
    console.shows(f"{name}@3 has replaced {name}@1")
    console.button("One patient").click()
    expect(console.field("age (months)")).to_have_value("")
    expect(console.page.get_by_role("table")).to_have_count(0)


def test_a_numbered_version_is_kept_to_and_stops_being_called_live(console, site, name):
    console.open(f"#/rank?model={name}@1")
    promote(site, name, 2)
    rank_pasted_rows(console)
    console.shows(f"by {name}@1.")
    console.shows(f"{name}@1 is not the live version")
    expect(chosen(console)).to_have_text(f"{name}@1")


def test_the_models_pages_do_not_go_on_calling_a_replaced_version_live(console, site, name):
    console.open(f"#/models/{name}/inputs")
    promote(site, name, 2)
    look_back_at(console)
    console.shows(f"{name}@2 is live.")
    console.shows("Not live")
    console.open("#/models")
    promote(site, name, 1)
    look_back_at(console)
    expect(console.page.get_by_role("row", name=name)).to_contain_text("Version 1")


def test_promoting_names_the_changes_and_asks_again(console, site, name):
    console.open(f"#/models/{name}/versions")
    with console.refusals():
        console.button(f"Promote {name}@2").click()
        console.button("Make it live").click()
        console.shows("The rule '<marquee>' is dropped.")
    expect(console.page.get_by_role("dialog")).to_have_count(1)
    expect(console.button("Cancel")).to_be_focused()
    console.check()
    assert site.call("GET", f"/v1/models/{name}")["version"] == 1
    with console.next_page():
        console.button("Make it live anyway").click()
    assert site.call("GET", f"/v1/models/{name}")["version"] == 2
