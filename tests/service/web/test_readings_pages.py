"""Readings are joined to a cohort, looked at, trained on, copied and scored with."""

import polars as pl
from playwright.sync_api import expect

from tests.core.timeline.stays import DECISION, simulate
from tests.service.live import unique
from tests.service.web.building import planned, reload, remove_model, start


def upload(site, count, seed):
    """A cohort, a wide table of vital signs, and a long one of all else."""
    stays, readings = simulate(count, seed)
    is_vital = pl.col("name").is_in(["HR", "SBP"])
    vitals = readings.filter(is_vital).pivot("name", index=["id", "time"], values="value")
    stays = stays.with_columns(at_hours=pl.col("at") // 60 - 7, bed=pl.int_range(count) + 132_539)
    others = readings.filter(~is_vital).with_columns(bed=pl.lit("B7"))
    tables = {"stays": stays, "vitals": vitals, "others": others}
    return [site.upload(table, name=f"{name} {seed}") for name, table in tables.items()], readings


def choose_tables(console, *ids):
    for place, id in enumerate(ids):
        table = console.page.get_by_role("group", name=f"Table {place + 1}")
        table.get_by_label("Data set of readings").select_option(id)
        expect(table.get_by_label("Shape")).to_be_visible()


def test_readings_are_joined_seen_trained_on_copied_and_scored_with(console, site):
    name, ((stays, *tables), readings) = unique("icu"), upload(site, 200, seed=0)
    console.open(f"#/data/{stays}/readings")
    console.button("Add a table of readings").click()
    console.button("Add another table").click()
    choose_tables(console, *tables)
    console.button("Tick all").click()
    console.field("Time of the decision").select_option("at_hours")
    console.field("Unit of the times").select_option("minutes")
    console.shows("at_hours is -1")
    console.shows("comes before all of the patient's readings")
    console.field("Time of the decision").select_option("at")
    console.field("Unit of the times").select_option("hours")
    usual = console.page.locator(".tiles > div", has_text="A usual record starts")
    expect(usual).to_contain_text("15 days")
    console.field("Unit of the times").select_option("minutes")
    expect(usual).to_contain_text("6 hours")
    with console.refusals():
        console.field("Key").last.select_option("bed")
        console.shows("Check “Key”, and that both files are of the same patients.")
    console.field("Key").last.select_option("id")

    console.button("Next patient").click()
    console.shows("id s1, row 2 of 200; at is 360.")
    own = readings.filter(name="dx:diabetes")["id"][-1]
    console.field("Key of a patient").fill(own)
    console.page.keyboard.press("Enter")
    console.shows(f"id {own}, row")
    times = readings.filter(id=own, name="HR")["time"]
    pulse = console.page.locator(".readings-chart li", has_text="HR").first
    places = "marks => marks.map(mark => mark.getBBox().x + mark.getBBox().width / 2)"
    (decision,) = pulse.locator(".decision").evaluate_all(places)
    known, later = (pulse.locator(f".{side}").evaluate_all(places) for side in ("known", "later"))
    assert (len(known), len(later)) == ((times <= DECISION).sum(), (times > DECISION).sum())
    assert max(known) - 0.01 <= decision < min(later)
    console.field("dx:diabetes may be an input").uncheck()
    console.check_widths("readings")

    reload(console)
    console.follow("Mark columns and train")
    console.shows("200 of 200 rows have some")
    console.shows("132,539 to 132,738")
    console.mark("died", "Outcome")
    console.field("Model name").fill(name)
    console.unfold("Bands")
    console.button("Add the red flags").click()
    console.unfold("Method")
    console.field("Method").select_option("kernel")
    job = start(console, site)
    schema = site.call("GET", f"/v1/models/{name}/schema")
    assert {item["name"] for item in schema["inputs"]} == {"HR", "SBP", "alertness", "lactate"}
    assert {rule["column"] for rule in schema["bands"]["rules"]} == {"HR", "SBP"}
    console.shows("joined by id, timed by time, known up to at, in minutes, measuring HR, SBP")

    (new_stays, *new_tables), _ = upload(site, 30, seed=1)
    console.open(f"#/data/{new_stays}/train?from={job['id']}")
    console.shows("The readings are not joined yet")
    console.open(f"#/data/{new_stays}/readings")
    choose_tables(console, *new_tables)
    console.follow("Mark columns and train")
    copied, trained = planned(console), job["request"]
    for spec, was, id in zip(copied["timeline"], trained["timeline"], new_tables, strict=True):
        assert spec == {key: was[key] for key in spec} | {"dataset": id}
    assert copied["timeline"][1]["use"] == ["alertness", "lactate"]
    assert copied["rules"] == trained["rules"]

    console.follow("Score")
    console.field("Model").select_option(f"{name}@1")
    choose_tables(console, *new_tables)
    console.shows("id s0, row 1 of 30")
    console.check_widths("score")
    start(console, site, "Score")
    console.shows(f"30 rows scored by {name}@1")
    console.check_widths("scored")
    with console.page.expect_download() as download:
        console.button("Download CSV").click()
    timeline = [{"dataset": id} for id in new_tables]
    by_api = site.run(kind="score", dataset=new_stays, model=name, timeline=timeline)
    expected = site.http.get(f"/v1/jobs/{by_api['id']}/files/scores.csv").content
    assert download.value.path().read_bytes() == expected
    console.follow("Change and run again")
    expect(console.field("Data set of readings").last).to_have_value(new_tables[1])
    remove_model(site, name)
