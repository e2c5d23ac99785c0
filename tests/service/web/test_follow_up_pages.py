"""An outcome that takes time is marked in the console, and each horizon is shown."""

import polars as pl
from playwright.sync_api import expect

from tests.core.targets.patients import simulate
from tests.service.live import unique
from tests.service.web.building import planned, remove_model, start
from tests.service.web.neighbours import Neighbour


def test_follow_up_a_score_in_use_and_an_additive_model_are_marked_and_copied(
    console, new_console, site, tmp_path
):
    codes = pl.col("end").replace_strict({"well": 0, "relapse": 1, "death": 11})
    patients = simulate(400, loss=1 / 2000, relapse=1 / 2000).select(
        "marker", "age", "shoe", "days", end=codes, stage=(pl.col("marker") / 2).round()
    )
    name, dataset = unique("relapse"), site.upload(patients)
    console.open(f"#/data/{dataset}/train")
    for column, mark in {"end": "Outcome", "days": "Follow-up", "stage": "Score in use"}.items():
        console.mark(column, mark)
    console.button("Mark the unused as").click()
    events = console.page.get_by_role("group", name="Values of end that are the event")
    counts = [(patients["end"] == code).sum() for code in (0, 1, 11)]
    expect(events.locator("label")).to_have_text(
        [f"{code} ({count} rows)" for code, count in zip((0, 1, 11), counts, strict=True)]
    )
    events.get_by_role("checkbox").nth(1).check()
    console.shows(f"{counts[1]} events in 400 rows")
    console.page.get_by_role("group", name="Competing events").get_by_label("11 (").check()
    console.field("Unit of time").select_option("days")
    console.field("Horizons").fill("365; 730,5")
    console.field("Riskier patients have").select_option("lower")
    console.field("The model may").select_option("input")
    console.field("Model name").fill(name)
    console.unfold("Bands")
    console.field("Set the high band by").select_option("risk")
    console.field("Risk from which to call high (%)").fill("32,5")
    console.unfold("Method")
    console.field("Method").select_option("additive")
    console.field("Most inputs").fill("2")
    console.field("More marker").select_option("raises")
    console.check_widths("marks")
    with console.refusals():
        console.button("Train").click()
        expect(console.page.get_by_role("alert")).to_contain_text("Set “Riskier patients have” to")
    console.field("Riskier patients have").select_option("higher")
    console.field("Labels and units").check()
    console.field("Range of shoe").fill("60; 20")
    console.shows("give the range of shoe as two rising numbers")
    console.field("Range of shoe").fill("20,5; 60")
    console.check_widths("labels")

    request = start(console, site)["request"]
    follow_up = {"column": "days", "unit": "days", "horizons": [365, 730.5], "competing": ["11"]}
    assert (request["positive"], request["follow_up"]) == (["1"], follow_up)
    assert [(b["column"], b["riskier"]) for b in request["baselines"]] == [("stage", "higher")]
    assert request["inputs"] == ["marker", "age", "shoe", "stage"]
    assert (request["high_risk_share"], request["high_risk_probability"]) == (0, 0.325)
    assert (request["method"], request["options"]) == ("additive", {"most_inputs": 2})
    assert request["columns"]["marker"]["direction"] == "raises"
    assert request["columns"]["shoe"]["range"] == [20.5, 60]
    console.shows("days; risks by 365, 730.5 days; competing: 11")

    console.follow("Change and run again")
    console.shows("Copied from")
    copied = planned(console)
    assert copied == {key: request[key] for key in copied}
    assert {"follow_up", "baselines", "options", "columns", "high_risk_probability"} <= {*copied}

    console.open(f"#/rank?model={name}")
    console.page.locator("textarea").fill("marker,age,shoe,stage\n12,60,40,6\n8,70,42,4")
    console.button("Rank").click()
    console.shows("Risk by 365 days")
    console.shows("Risk by 730.5 days")
    console.check_widths("rank-horizons")
    with Neighbour(tmp_path, site.url) as proxy:
        patients.head(1).write_csv(tmp_path / "exports/clinic.csv")
        screen = new_console(proxy.url).sign_in()
        screen.open(f"#/board/wall?model={name}&export=/exports/clinic.csv")
        (case,) = site.rank(name, patients.head(1).to_dicts(), monitor=False)
        screen.shows("Risk by 365 days")
        screen.shows(f"By 730.5 days {case['horizons'][1]['probability']:.1%}")
        screen.check_widths("board-horizons")
        screen.page.close()
    remove_model(site, name)
