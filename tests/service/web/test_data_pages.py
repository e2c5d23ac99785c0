"""Uploads, corrections and deletions do what they say, and data sets can be told apart."""

import io

import xlsxwriter
from playwright.sync_api import expect

from tests.service.cohorts import cohort, risk_job
from tests.service.live import unique
from tests.service.web.building import last_step, marked, planned, remove_model, slow

CODED = b"sbp,died\n" + b"".join(b"%d,%d\n" % (100 + k, k % 2) for k in range(60)) + b"999,1\n" * 4


def named(site, name):
    return [item for item in site.call("GET", "/v1/datasets")["items"] if item["name"] == name]


def test_every_dropped_file_is_read_and_a_slow_one_pulls_nobody_back(console, site):
    first, second, third = (f"{unique('week')}.csv" for _ in range(3))
    console.open("#/data")
    with slow(console, "**/v1/datasets"):
        console.drop(CODED, first)
        files = [(second, CODED), (third, CODED), ("empty.csv", b"\n")]
        console.page.set_input_files(
            "input[type=file]",
            [{"name": name, "mimeType": "text/csv", "buffer": content} for name, content in files],
        )
    with console.refusals():
        expect(console.page.get_by_role("alert")).to_contain_text("empty.csv: ")
    assert [len(named(site, name)) for name in (first, second, third)] == [1, 1, 1]
    expect(console.page.get_by_role("table").get_by_role("link").first).to_have_text(third)
    console.check_widths("uploads")

    with slow(console, "**/v1/datasets"):
        console.drop(CODED, first)
        console.open("#/jobs")
    console.page.wait_for_timeout(200)
    assert console.page.url.endswith("#/jobs")
    assert len(named(site, first)) == 2


def test_a_correction_can_be_cancelled_keeps_the_marks_and_is_named(console, site):
    name = unique("coded")
    id = site.upload(CODED, name=name)
    console.open(f"#/data/{id}/train")
    console.mark("died", "Outcome")
    console.follow("How it was read")
    console.shows("under “Also means missing” if it means not measured")
    assert not console.page.locator("main code").count()
    console.check_widths("columns")

    def correct():
        console.button("Correct sbp").click()
        console.field("999 is").select_option("missing")
        console.button("Read again").click()

    with console.page.expect_response(lambda reply: reply.request.method == "DELETE"):
        with slow(console, "**/reread"):
            correct()
            console.check_widths("correct")
            console.button("Cancel").click()
        assert id in console.page.url
    assert [item["id"] for item in named(site, name)] == [id]

    with console.next_page():
        correct()
    assert last_step(console) != id
    console.follow("Mark columns and train")
    assert marked(console, "died") == "Outcome"
    console.follow("Data")
    names = [row[0] for row in console.rows("Data sets")[:2]]
    assert names == [f"{name}sbp: 999 means missing", name]


def test_two_sheets_of_a_workbook_share_neither_a_plan_nor_a_model(console, site):
    file, name = io.BytesIO(), unique("sheets")
    with xlsxwriter.Workbook(file) as book:
        cohort(300).write_excel(book, "North")
        cohort(300, seed=1).drop("arrival").write_excel(book, "South")
    north = site.upload(file.getvalue(), name=name)
    job = site.run(**risk_job(north, name, method="kernel", options={"steps": 0}))
    console.open(f"#/data/{north}/train?from={job['id']}")
    console.follow("How it was read")
    console.button("Read the file another way").click()
    console.field("Sheet").fill("South")
    with console.next_page():
        console.button("Read again").click()
    console.follow("Mark columns and train")
    assert (planned(console)["inputs"], planned(console).get("model")) == ([], None)

    console.button("Delete").click()
    dialog = console.page.get_by_role("dialog")
    expect(dialog).to_contain_text(f"Delete {name}, sheet South?")
    expect(dialog.get_by_role("listitem")).to_have_text(
        [f"Other sheets, each of which keeps the whole workbook: {name}, sheet North"]
    )
    console.check_widths("delete-sheet")
    with console.next_page(), slow(console, "**/v1/datasets/*"):
        dialog.get_by_role("button", name="Delete").click()
        expect(console.button("Cancel")).to_be_disabled()
        console.page.keyboard.press("Escape")
        expect(dialog).to_be_visible()
    remove_model(site, name)
