"""From a silent trial to the monthly review, in the console."""

from datetime import timedelta

import polars as pl
from playwright.sync_api import expect

from service.storage.tables import now
from tests.service.cohorts import INPUTS, cases, cohort
from tests.service.decisions.record import backdate, decisions, feed, report_outcomes, set_alias


def press(console, name):
    with console.next_page():
        console.button(name).click()


def send_outcomes(console, frame):
    file = {"name": "outcomes.csv", "mimeType": "text/csv", "buffer": frame.write_csv().encode()}
    console.field("File of outcomes").set_input_files(file)
    console.button("Send the outcomes").click()


def aliases(site, name):
    listed = site.call("GET", "/v1/models", params={"name": name})["items"]
    return {alias: item["version"] for item in listed for alias in item["aliases"]}


def test_a_silent_trial_is_judged_by_its_outcomes_and_goes_live(console, site, spare):
    console.open(f"#/models/{spare}/performance")
    console.follow("Go to the record")
    console.button("Turn it on").click()
    console.field("Outcomes needed to judge a month (%)").fill("87,5")
    console.field("Alert after this many hours with no patient").fill("1500,5")
    console.check_widths("record-start")
    press(console, "Start recording")
    kept = site.call("GET", f"/v1/models/{spare}/recording")
    assert (kept["days"], kept["complete"], kept["quiet_hours"]) == (400, 0.875, 1500.5)
    console.open(f"#/models/{spare}/record")
    console.button("Start a silent trial").click()
    press(console, "Start the trial")
    console.shows(f"{spare}@1 is on trial")
    assert aliases(site, spare) == {"shadow": 1}

    patients, then = cohort(1000, seed=12), now() - timedelta(days=40)
    earlier, recent = patients.head(900), patients.tail(100)
    site.http.post(f"/v1/models/{spare}/rank", content=earlier.write_csv()).raise_for_status()
    backdate(site, decisions(site, spare, limit=1)[0]["audit"], then)
    site.http.post(f"/v1/models/{spare}/rank", content=recent.write_csv()).raise_for_status()
    stranger = pl.DataFrame({"bed": ["<marquee>"], "died": [0]})
    known = earlier.select(pl.col("died").cast(pl.Int64), bed="visit")
    outcomes = pl.concat([stranger, known], how="diagonal")
    with console.refusals():
        send_outcomes(console, outcomes)
        console.shows("The file needs the columns visit, died.")
    console.field("Id column").fill("bed")
    send_outcomes(console, outcomes)
    console.shows("No decision was found for 1 of 901 ids.")
    console.unfold("Show them")
    console.check_widths("record")

    console.follow("See the performance")
    (expected,) = site.call("GET", f"/v1/models/{spare}/performance")["versions"]
    promised, whole, waiting, month, *_ = console.rows(f"Performance of {spare}@1")
    auroc = "{estimate:.3f} ({low:.3f} to {high:.3f})".format
    assert promised[3] == auroc(**expected["promised"]["auroc"])
    assert whole[:4] == ["In all", "1,000", "900", auroc(**expected["auroc"])]
    assert (month[:2], waiting[1]) == ([f"{then:%B %Y}", "900"], "100")
    assert "Awaits outcomes" in waiting[0]
    console.check_widths("performance")
    console.field("Last day (UTC)").fill(f"{then:%F}")
    press(console, "Show")
    assert console.rows(f"Performance of {spare}@1")[1][1] == "900"

    console.button(f"Recalibrate {spare}@1").click()
    press(console, "Recalibrate")
    made = console.rows("Versions")[0]
    assert made[1].startswith(f"Recalibrated from {spare}@1")
    assert made[3].startswith("The record of decisions900 rows. Trained on simulated cohort")
    console.button(f"Promote {spare}@1").click()
    expect(console.page.get_by_role("dialog")).to_contain_text(auroc(**expected["auroc"]))
    press(console, "Make it live")
    assert aliases(site, spare) == {"live": 1}

    console.follow("Performance")
    console.button("Make a data set").click()
    press(console, "Make it")
    console.shows("900 rows")
    console.open(f"#/models/{spare}/record")
    console.button("Turn it off").click()
    press(console, "Stop recording")
    assert len(decisions(site, spare)) == 1000
    console.button("Erase it").click()
    press(console, "Erase")
    assert decisions(site, spare) == []


def test_a_shadow_is_promoted_on_its_evidence_and_alerts_are_seen(console, site, spare):
    site.call("PUT", f"/v1/models/{spare}/recording", json={"days": 400})
    site.call("POST", f"/v1/models/{spare}/bands", json={"high_risk_share": 0.2})
    console.open(f"#/models/{spare}/versions")
    console.button(f"Shadow with {spare}@2").click()
    press(console, "Make it the shadow")
    patients = cohort(600, seed=13).with_columns(pl.col("temperature") + 1.5)
    feed(site, spare, patients)
    report_outcomes(site, spare, patients)

    console.follow("Alerts")
    press(console, "Check now")
    assert ["Patients have changed", f"{spare}@1"] in [r[:2] for r in console.rows("Open alerts")]
    assert "wardrank" not in console.page.get_by_role("main").text_content()
    console.check_widths("alerts")
    console.open("#/jobs")
    console.page.reload()
    expect(console.page.get_by_role("navigation", name="Main")).to_contain_text(" open")
    console.open("#/models")
    expect(console.page.get_by_role("row", name=spare)).to_contain_text("alert")
    console.check_widths("models")
    console.page.set_viewport_size({"width": 390, "height": 844})
    expect(console.button("Menu Open alerts")).to_be_visible()
    console.page.set_viewport_size({"width": 1366, "height": 860})
    console.open(f"#/models/{spare}/versions")
    console.follow("Patients have changed")
    console.shows("Stability index")
    console.check_widths("drift")

    console.follow("Versions")
    console.button(f"Promote {spare}@2").click()
    moves = console.rows(f"Bands of {spare}@2 and {spare}@1")
    (shadow,) = site.call("GET", f"/v1/models/{spare}/performance")["shadows"]
    assert [(a.lower(), b.lower(), int(n)) for a, b, n, _ in moves] == [
        (move["live"], move["shadow"], move["patients"]) for move in shadow["bands"]
    ]
    assert shadow["changed_band"] > 0
    console.check_widths("evidence")
    press(console, "Make it live")
    assert aliases(site, spare) == {"live": 2}


def test_one_patients_decisions_are_found_and_erased(console, new_console, site, spare):
    site.call("PUT", f"/v1/models/{spare}/recording", json={"days": 400})
    site.call("POST", f"/v1/models/{spare}/bands", json={"high_risk_share": 0.2})
    set_alias(site, spare, "shadow", 2)
    patient, other = cases(2)
    patient |= {"visit": "<marquee> 7"}
    site.rank(spare, [patient, other])
    (latest,) = site.rank(spare, [patient | {"heart_rate": 151, "temperature": None}])

    console.follow("Decisions")
    console.field("Patient’s id").fill(patient["visit"])
    console.button("Find").click()
    rows = console.rows("Decisions")
    assert [row[0] for row in rows] == [patient["visit"]] * 2
    assert rows[0][3] == f"{latest['band'].capitalize()} {latest['probability']:.1%}"
    assert "marquee" not in console.page.url
    console.button(patient["visit"]).first.click()
    expect(console.page.locator(".values > div")).to_have_count(len(INPUTS))
    console.shows("Heart rate151")
    console.shows("TemperatureNot measured")
    console.check_widths("decisions")
    console.button("Erase this patient").click()
    console.button("Erase").click()
    console.shows("Erased 2 decisions")
    assert [item["id"] for item in decisions(site, spare)] == [other["visit"]]

    analyst = new_console(site.url).sign_in(site.key("train"))
    analyst.open(f"#/models/{spare}/record")
    analyst.shows("Only an admin can turn it on or off.")
    expect(analyst.button("Turn it off")).to_have_count(0)
