"""An analyst's way from a semicolon-separated file to a ranked list, and on from there.

Two columns and a category are named like markup, and every page is checked on the way.
"""

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.service.cohorts import TASKS, cohort, endless_job, risk_job
from tests.service.live import unique
from tests.service.web.browser import Console

SCRIPT, MARQUEE = "<script>", "<marquee>"


def patients(rows, seed=0):
    table = cohort(rows, seed).rename({"age": SCRIPT, "sex": "__proto__"})
    return table.with_columns(pl.col("arrival").replace("ambulance", MARQUEE))


def as_exported(table):
    return table.write_csv(separator=";", decimal_comma=True).encode("cp1252")


@pytest.fixture(scope="module")
def trained(browser, site):
    """The model `ward`, made through the console alone; and the job that made it."""
    console = Console(browser, site.url).sign_in(site.key("train"))
    console.follow("Data")
    console.check()
    with console.next_page():
        console.drop(as_exported(patients(1500)), f"{SCRIPT}.csv")
    columns = {row[0]: row for row in console.rows("Columns")}
    assert columns[SCRIPT][1] == columns["temperature"][1] == "Number"
    assert "median 38" in columns["temperature"][3]
    assert MARQUEE in columns["arrival"][3]
    console.check()
    console.follow("Rows")
    assert console.rows("Rows")[0][0] == "V0-00001"
    console.check()

    console.follow("Next: mark the columns")
    console.button("Train").click()
    console.shows("Mark a column as “At the decision”, and one as “Outcome”.")
    console.mark("visit", "Id")
    console.mark("died", "Outcome")
    console.mark(TASKS[0], "Later")
    last = console.page.get_by_role("radiogroup", name=TASKS[-1]).get_by_label("Later")
    last.click(modifiers=["Shift"])
    console.button("Mark the unused as").click()
    console.field("Labels and units").check()
    console.field(f"Unit of {SCRIPT}").fill("years")
    console.field("Shown name of heart_rate").fill("Pulse")
    console.field("Model name").fill("ward")
    console.unfold("What the risk means")
    console.field("Risk of what").fill(f"death {MARQUEE}")
    console.field("Over what time").fill("30 days")
    console.unfold("Bands")
    console.page.get_by_label("Highest event rate").fill("6,5")
    console.unfold("Method")
    console.field("Method").select_option("rankprop")
    console.check()
    with console.next_page():
        console.button("Train").click()
    console.shows("ward@1 is ready")
    expect(
        console.page.get_by_role("img", name="Validation curve").locator("canvas").first
    ).to_be_visible()
    console.check()
    job = site.job(console.page.url.rpartition("/")[2])
    console.context.close()
    assert console.faults == []
    return job


def test_the_marks_become_the_job(trained):
    request = trained["request"]
    assert (request["outcome"], request["id_column"]) == ("died", "visit")
    assert request["extra_tasks"] == TASKS
    assert request["inputs"] == patients(20).drop("visit", "died", *TASKS).columns
    assert request["low_risk_rate"] == 0.065
    assert request["columns"][SCRIPT]["unit"] == "years"


def test_a_file_of_patients_is_ranked_as_the_api_ranks_it(trained, console, site):
    room = patients(30, seed=4).drop("died", *TASKS)
    blank = pl.DataFrame({"visit": [MARQUEE]})
    room = pl.concat([room, blank], how="diagonal")
    counted = site.call("GET", "/v1/models/ward/drift")["cases"]
    console.open("#/rank?model=ward")
    console.drop(as_exported(room))
    rows = console.rows("Ranked patients")

    expected = site.rank("ward", room.to_dicts(), order="rank", monitor=False)
    assert [(row[1], row[2].lower()) for row in rows] == [(c["id"], c["band"]) for c in expected]
    assert rows[0][:4] == ["–", MARQUEE, "Undetermined", "–"]
    first = next(k for k, case in enumerate(expected) if case["rank"] == 1)
    assert rows[first][3] == f"{expected[first]['probability']:.1%}"
    assert any(f"{SCRIPT} " in row[4] and " years" in row[4] for row in rows)
    console.shows(f"Risk of death {MARQUEE} within 30 days")
    console.button(rows[first][1]).press("Enter")
    assert "compared with" in console.rows("Contributions to the score")[0][0]
    assert console.rows("Contributions to the score")[-1][0].startswith("All other inputs")
    console.check()

    with console.page.expect_download() as download:
        console.button("Download CSV").click()
    saved = pl.read_csv(download.value.path())
    assert saved["id"].to_list() == [case["id"] for case in expected]
    assert saved["score"].to_list() == [case["rank"] and case["score"] for case in expected]
    assert site.call("GET", "/v1/models/ward/drift")["cases"] == counted + len(room)


def test_pasted_rows_that_lack_a_column_are_refused_by_name(trained, console):
    console.open("#/rank?model=ward")
    text = patients(5).drop(SCRIPT).write_csv(separator="\t")
    console.page.get_by_label("Paste rows").fill(text)
    with console.refusals():
        console.button("Rank").click()
        expect(console.page.get_by_role("alert")).to_contain_text(SCRIPT)
    console.page.get_by_label("as not measured").check()
    console.check()
    console.button("Rank").click()
    assert len(console.rows("Ranked patients")) == 5


def test_one_patients_answer_goes_as_soon_as_the_form_changes(trained, console, site):
    console.open("#/rank?model=ward")
    console.button("One patient").click()
    case = patients(20).drop("visit", "died", *TASKS).drop_nulls().row(0, named=True)
    case["temperature"] = 38.5
    labels = {SCRIPT: f"{SCRIPT} (years)", "heart_rate": "Pulse"}
    for name, value in case.items():
        field = console.field(labels.get(name, name))
        if isinstance(value, str):
            field.select_option(value)
        else:
            field.fill(str(value).replace(".", ","))
    console.button("Rank").click()
    (expected,) = site.rank("ward", [case], monitor=False)
    assert console.rows("Ranked patients")[0][3] == f"{expected['probability']:.1%}"
    console.check()
    console.field("Pulse").fill("150")
    expect(console.page.get_by_role("table")).to_have_count(0)


def test_the_report_map_inputs_and_drift_show_names_as_text(trained, console, site):
    console.open("#/models")
    console.check()
    console.follow("ward")
    report = console.page.frame_locator("iframe").locator("body")
    expect(report).to_contain_text(SCRIPT)
    expect(report).to_have_css("max-width", "928px")
    console.check()
    console.follow("Inputs")
    assert console.rows("Inputs")[0][0] == SCRIPT
    console.check()
    console.follow("Map")
    expect(console.page.get_by_role("img", name="coloured by Risk")).to_be_visible()
    console.shows("40% or more")
    console.check()

    in_months = patients(200, seed=5).with_columns(pl.col(SCRIPT) * 12)
    site.rank("ward@1", in_months.to_dicts())
    console.follow("Drift")
    assert console.rows("Drift of each input")[0][:2] == [SCRIPT, "Drifted"]
    assert console.rows(f"{SCRIPT}: shares in training and lately")
    console.check()


def test_new_bands_are_promoted_and_rolled_back(trained, console, site):
    def live():
        return site.call("GET", "/v1/models/ward")["version"]

    console.open("#/models/ward/bands")
    console.page.get_by_label("Share of patients to call high").fill("20")
    console.button("Add a rule").click()
    console.field("Column").select_option(SCRIPT)
    console.field("Or above").fill("90")
    console.check()
    with console.next_page():
        console.button("Make a new version").click()
    ref = console.page.locator("h1").text_content()
    bands = site.call("GET", f"/v1/models/{ref}/schema")["bands"]
    assert (bands["low_risk_rate"], bands["high_risk_share"]) == (0.065, 0.2)
    assert [(rule["column"], rule["above"]) for rule in bands["rules"]] == [(SCRIPT, 90)]
    assert live() == 1
    console.check()

    console.button(f"Promote {ref}").click()
    console.check()
    with console.next_page():
        console.button("Make it live").click()
    assert live() == int(ref[-1])

    console.button("Roll back to ward@1").click()
    with console.refusals():
        console.button("Make it live").click()
        console.shows(f"The rule '{SCRIPT} above 90' is dropped.")
    with console.next_page():
        console.button("Make it live anyway").click()
    assert live() == 1


def test_an_evaluation_leads_to_a_recalibrated_version(trained, console, site):
    later = site.upload(patients(800, seed=6), name="next winter")
    console.open("#/models/ward@1/evaluate")
    console.field("Data set").select_option(later)
    console.check()
    console.button("Evaluate").click()
    expect(console.page.frame_locator("iframe").locator("body")).to_contain_text("on other data")
    console.check()
    console.button("Recalibrate on these rows").click()
    console.field("Among whom").fill("next winter's patients")
    with console.next_page():
        console.button("Recalibrate").click()
    newest = site.call("GET", "/v1/models", params={"name": "ward"})["items"][0]["version"]
    about = site.call("GET", f"/v1/models/ward@{newest}/schema")["about"]
    assert about["population"] == "next winter's patients"
    assert "Recalibrated from ward@1" in console.rows("Versions")[0][1]


def test_a_study_starts_from_an_earlier_jobs_marks_and_shows_its_plots(trained, console, site):
    small = site.upload(patients(400).drop("confusion"))
    console.open(f"#/data/{small}/train")
    with console.next_page():
        console.field("Copy a model’s marks").select_option("ward@1")
    console.shows("that this data set lacks: confusion.")
    console.field("Build").select_option("study")
    console.unfold("Method")
    console.field("Trials").fill("3")
    console.button("Start the study").click()
    console.shows("What the later columns are worth")
    study = site.job(console.page.url.rpartition("/")[2])
    assert study["request"]["extra_tasks"] == TASKS
    console.shows(study["result"]["conclusion"]["text"])
    plots = console.page.locator(".plots img")
    sizes = "images => Promise.all(images.map(i => i.decode().then(() => i.naturalWidth > 0)))"
    assert plots.evaluate_all(sizes) == [True, True]
    console.check()


def test_a_running_job_draws_its_curve_and_is_cancelled(console, site):
    id = site.submit(**endless_job(site.upload(cohort(600)), unique("endless")))
    console.open("#/jobs")
    console.check()
    console.open(f"#/jobs/{id}")
    expect(
        console.page.get_by_role("img", name="Validation curve").locator("canvas").first
    ).to_be_visible()
    console.check()
    console.button("Cancel the job").click()
    console.shows("The job was cancelled")
    assert site.job(id)["state"] == "cancelled"


def test_running_a_job_again_keeps_what_the_console_has_no_field_for(console, site):
    rules = [{"column": "age", "above": 95}]
    exclude = [{"column": "arrival", "in": ["referral"]}]
    request = risk_job(site.upload(cohort(1000)), unique("again"), seed=7)
    first = site.run(**request, rules=rules, exclude=exclude)
    console.open(f"#/jobs/{first['id']}")
    console.follow("Change and run again")
    console.button("Train").click()
    console.shows("It is not live")
    assert site.job(console.page.url.rpartition("/")[2])["request"] == first["request"]


def test_a_guess_is_corrected_and_a_data_set_deleted(console, site):
    content = f"{SCRIPT};crp\n".encode() + b"".join(b"%d;%d\n" % (k % 3, k) for k in range(40))
    console.open(f"#/data/{site.upload(content + b'1;<5')}")
    assert [row[:2] for row in console.rows("Columns")] == [
        ["crp", "Unsettled"],
        [SCRIPT, "Number"],
    ]
    for column, label, choice in (
        ("crp", "Values such as <5", "half"),
        (SCRIPT, "Type", "category"),
    ):
        console.button(f"Correct {column}").click()
        console.field(label).select_option(choice)
        console.check()
        with console.next_page():
            console.button("Read again").click()
    assert [row[:2] for row in console.rows("Columns")] == [[SCRIPT, "Category"], ["crp", "Number"]]

    console.button("Read the file another way").click()
    console.field("Also means missing").fill("0")
    with console.next_page():
        console.button("Read again").click()
    assert console.rows("Columns")[0][2] == f"{14 / 41:.1%}"

    id = console.page.url.rpartition("/")[2]
    console.button("Delete").click()
    console.shows("of the same file")
    console.check()
    console.page.get_by_label("Delete these too").check()
    with console.next_page():
        console.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    with console.refusals():
        console.open(f"#/data/{id}")
    console.shows("There is no data set")
    console.check()


def test_moving_a_mark_by_keyboard_takes_no_other_columns_mark(console, site):
    def marked(column):
        choices = console.page.get_by_role("radiogroup", name=column, exact=True)
        return choices.locator("label:has(:checked)").text_content()

    console.open(f"#/data/{site.upload(cohort(50))}/train")
    for column, mark in {"visit": "Id", "age": "At the decision", "died": "Outcome"}.items():
        console.mark(column, mark)
    console.page.get_by_label("0 (").check()
    console.page.get_by_role("radiogroup", name="lactate").get_by_label("Unused").focus()
    for _ in range(5):
        console.page.keyboard.press("ArrowLeft")
    console.shows("Mark only one of these as “Outcome”: lactate, died.")
    console.page.keyboard.press("ArrowLeft")
    assert [marked(name) for name in ("visit", "lactate", "died")] == ["Id", "Later", "Outcome"]
    expect(console.page.get_by_label("0 (")).to_be_checked()
