"""Rank patients, as a nurse uses it."""

import csv
import io
import re

import polars as pl
from playwright.sync_api import expect

from tests.core.timeline.stays import LONG, as_cases, simulate
from tests.service.cohorts import cases
from tests.service.live import unique
from tests.service.web.neighbours import Neighbour
from tests.service.web.test_board import BOARD, export, open_board

LIST = "Ranked patients"
ARE_WHOLE = """fields => fields.map(field => {
    const given = field.offsetWidth;
    field.style.cssText = "width: max-content; max-width: none";
    return field.offsetWidth <= given;
})"""


def paste(console, rows):
    console.page.get_by_label("Paste rows").fill(pl.DataFrame(rows).write_csv(separator="\t"))


def download(console):
    with console.page.expect_download() as saving:
        console.page.get_by_role("button", name="Download CSV").click()
    content = saving.value.path().read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_a_list_with_slips_says_what_they_are_and_leads_to_each(console, site, pneumonia):
    rows = [{name: str(cell) for name, cell in case.items()} for case in cases(6)]
    rows[1]["heart_rate"], rows[2]["temperature"] = "9O", "41,2"
    rows[3]["visit"], rows[4]["visit"], rows[5]["visit"] = "twice", "twice", '=1+1;"@x'
    console.open(f"#/rank?model={pneumonia}")
    paste(console, pl.DataFrame(rows).rename({"visit": "mrn"}).drop("age"))
    with console.refusals():
        console.button("Rank").click()
        console.shows("lacks the input Age ('age'). Add what is lacking, or tick “Take a column")
    expect(console.page.get_by_label("as not measured")).to_be_visible()
    console.check_widths("rank-refused")

    paste(console, pl.DataFrame(rows).rename({"visit": "mrn"}))
    console.button("Rank").click()
    console.shows("shown by their row, because no column named “visit”")
    console.button("Name the id column").click()
    expect(console.field("Id column")).to_be_focused()
    console.page.keyboard.type("mrn\n")
    console.shows("More than one row has the same id: twice.")
    listed = console.rows(LIST)
    assert listed[0][4].startswith("Heart rate: '9O' is not a number. Write one such as")
    assert [row[1] for row in listed if "same id" in row[4]] == ["twice", "twice"]
    console.button(rows[2]["visit"]).click()
    console.check_widths("rank-list")

    scorings = site.call("GET", "/v1/audit", params={"action": "model.rank", "limit": 1})["items"]
    saved = download(console)
    assert [row["band"] for row in saved] == [row[2].lower() for row in listed]
    assert "'=1+1;'\"@x" in [row["id"] for row in saved]
    assert any("41.2 °C" in row["reasons"] for row in saved)
    assert saved[0]["warnings"].startswith("Heart rate: '9O'")
    assert [bool(row["score"] or row["percentile"]) for row in saved] == [False] + [True] * 5
    console.shows("+ raises the risk, − lowers it")
    (receipt,) = {(row["model"], row["audit_id"], row["scored_at"][:19]) for row in saved}
    assert receipt == (f"{pneumonia}@1", scorings[0]["id"], scorings[0]["at"][:19])
    console.shows(f"Audit id {receipt[1]}")
    console.field("Find a patient").fill("twice")
    console.shows("Download CSV (2 of 6)")
    assert [row["id"] for row in download(console)] == ["twice", "twice"]

    console.field("Find a patient").fill("")
    console.button(f"Correct Heart rate of {rows[1]['visit']}").click()
    console.page.keyboard.type("90")
    assert "9O" not in console.page.get_by_label("Paste rows").input_value()
    console.button("Rank").click()
    assert "Undetermined" not in [row[2] for row in console.rows(LIST)]


def test_rows_outlive_a_change_of_model_and_no_low_is_explained(console, site, twin):
    for rate in (None, 0.0001):
        site.call("POST", f"/v1/models/{twin}/bands", json={"low_risk_rate": rate})
    console.open(f"#/rank?model={twin}")
    paste(console, [case | {"age": 90, "oxygen_saturation": 85} for case in cases(2)])
    reasons = {2: "no accepted event rate", 3: "could not show any group", 1: "here is called low"}
    for version, words in reasons.items():
        with console.next_page():
            console.page.locator("[name=model]").select_option(
                twin if version == 1 else f"{twin}@{version}"
            )
        console.button("Rank").click()
        console.shows(words)
    console.open(f"#/rank?model={twin}")
    expect(console.page.get_by_label("Paste rows")).to_have_value("")

    site.call("PUT", f"/v1/models/{twin}/recording", json={"days": 1})
    site.call("PUT", f"/v1/models/{twin}/aliases/shadow", json={"version": 1})
    site.call("DELETE", f"/v1/models/{twin}/aliases/live")
    paste(console, cases(2))
    console.button("Rank").click()
    console.shows(f"{twin} is in a silent trial")
    console.shows("Recorded for the silent trial")
    expect(console.page.get_by_role("table")).to_have_count(0)
    console.open(f"#/rank?model={twin}@1")
    console.shows("acting on them would spoil the trial")
    with console.next_page():
        console.page.locator("[name=model]").select_option(label=f"{twin} (silent trial)")
    console.shows("Triage as usual")

    console.open(f"#/rank?model={twin}@1")
    paste(console, cases(2))
    console.button("Rank").click()
    assert len(console.rows(LIST)) == 2
    site.call("PUT", f"/v1/models/{twin}/retirement")
    console.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    console.shows(f"{twin}@1 has been retired")
    expect(console.page.get_by_role("table")).to_have_count(0)
    expect(console.page.locator("[name=model]")).to_have_value(f"{twin}@1")


def test_the_form_on_a_phone_refuses_a_doubtful_number_and_goes_on(console, site, pneumonia):
    console.page.set_viewport_size({"width": 390, "height": 844})
    expect(console.button("Sign out")).to_be_hidden()
    console.button("Menu").click()
    console.check_widths("menu", {390: 844})
    console.follow("Rank patients")
    console.open(f"#/rank?model={pneumonia}")
    console.button("One patient").click()
    age = console.field("Age (years)")
    age.fill("1,234")
    console.button("Rank").click()
    assert "Type 1234 or 1.234" in age.evaluate("field => field.validationMessage")
    age.fill("710,5")
    with console.page.expect_request("**/rank?*") as sent:
        console.button("Rank").click()
    assert sent.value.post_data_json["cases"][0]["age"] == 710.5
    console.shows("Age: 710.5 is outside")
    console.check_widths("rank-one")
    console.button("Correct Age of This patient").click()
    expect(age).to_be_focused()
    console.button("Next patient").click()
    expect(age).to_have_value("")
    expect(age).to_be_focused()
    expect(console.page.get_by_role("table")).to_have_count(0)


def test_readings_are_given_as_files_in_the_form_and_to_the_board(
    console, new_console, site, tmp_path
):
    name, (stays, readings) = unique("icu"), map(site.upload, simulate(200))
    job = {"kind": "risk", "outcome": "died", "inputs": ["age"], "id_column": "id"}
    timeline = LONG | {"dataset": readings, "unit": "minutes"}
    site.run(**job, dataset=stays, model=name, method="kernel", timeline=timeline)
    stays, readings = simulate(5, seed=1)
    pulses, others = (readings.filter((pl.col("name") == "HR") == is_) for is_ in (True, False))

    def ranked(cases):
        found = site.rank(name, cases, order="rank", monitor=False)
        return [f"{case['probability']:.1%}" for case in found]

    console.open(f"#/rank?model={name}")
    paste(console, stays)
    with console.refusals():
        console.button("Rank").click()
        console.shows("Paste them, or add their files.")
    console.page.get_by_label("Paste their timed readings").fill(pulses.write_csv())
    file = {"name": "labs.csv", "mimeType": "text/csv", "buffer": others.write_csv().encode()}
    console.page.get_by_label("Or add files of readings").set_input_files(file)
    console.check_widths("rank-readings")
    console.button("Rank").click()
    assert [row[3] for row in console.rows(LIST)] == ranked(as_cases(stays, readings))

    console.button("Change the patients").click()
    console.button("One patient").click()
    console.field("age").fill("70")
    console.field("Time of the decision (minutes)").fill("360")
    given = [(10, "HR", 80), (340, "HR", 99.5), (340, "SBP", 120), (300, "alertness", "alert")]
    for time, measured, value in given:
        console.button("Add a reading").click()
        console.field("Reading").last.select_option(measured)
        console.field("Time (minutes)").last.fill(str(time))
        if value == "alert":
            console.field("Value").last.select_option(value)
        else:
            console.field("Value").last.fill(str(value).replace(".", ","))
    console.button("Rank").click()
    typed = [dict(zip(("time", "name", "value"), row, strict=True)) for row in given]
    assert [console.rows(LIST)[0][3]] == ranked([{"age": 70, "at": 360, "readings": typed}])
    console.check_widths("rank-one-readings")
    console.field("Time (minutes)").nth(2).fill("365")
    console.button("Rank").click()
    console.shows("The reading of SBP is later than the decision")
    expect(console.page.get_by_role("table")).to_have_count(0)

    schema = site.call("GET", f"/v1/models/{name}/schema")
    schema["timeline"]["unit"] = None  # as for readings with dates
    console.page.route("**/schema", lambda route: route.fulfill(json=schema), times=1)
    console.page.set_viewport_size({"width": 390, "height": 844})
    console.open(f"#/rank?model={name}@1")
    console.button("One patient").click()
    console.button("Add a reading").click()
    assert console.page.locator("[type=datetime-local]").evaluate_all(ARE_WHOLE) == [True, True]

    with Neighbour(tmp_path, site.url) as proxy:
        for file, table in {"stays": stays, "hr": pulses, "labs": others}.items():
            export(tmp_path / f"exports/{file}.csv", table)
        screen = new_console(proxy.url).sign_in(site.key("score", models=[name]))
        screen.follow("Triage board")
        screen.page.get_by_label("Or its address").fill("/exports/stays.csv")
        open_board(screen)
        screen.shows(f"{name} needs timed readings")
        screen.page.get_by_label("Or the readings’").fill("/exports/hr.csv; /exports/labs.csv")
        screen.check_widths("board-setup")
        open_board(screen)
        assert [row[3] for row in screen.rows(BOARD)] == ranked(as_cases(stays, readings))
        screen.shows("This model calls nobody low")
        screen.shows("Ignored the readings after the decision")
        with screen.refusals():
            (tmp_path / "exports/labs.csv").unlink()
            expect(screen.page.get_by_role("alert")).to_contain_text(
                re.compile("STALEAn export of readings cannot be read")
            )
            screen.open("#/models")
        screen.page.close()
    site.call("DELETE", f"/v1/models/{name}/aliases/live")
    site.call("DELETE", f"/v1/models/{name}@1")
