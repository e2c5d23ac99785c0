"""Telling versions apart, retiring a model, its files, and the groups on a map."""

import io
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from core.examples.groups import simulate
from tests.service.cohorts import cases, cohort, risk_job
from tests.service.live import unique


def download(console, name):
    with console.page.expect_download() as saved:
        console.button(name).click()
    return Path(saved.value.path()).read_bytes()


def test_a_retired_model_leaves_the_pickers_and_comes_back(console, site, spare):
    def is_offered():
        console.open("#/rank")
        return spare in console.page.locator("select[name=model]").text_content()

    console.open(f"#/models/{spare}/versions")
    console.button("Retire the model").click()
    with console.next_page():
        console.button("Retire it").click()
    console.shows("It scores nobody.")
    console.check_widths("retired")
    assert site.http.post(f"/v1/models/{spare}/rank", json={"cases": cases(1)}).status_code == 409
    assert not is_offered()
    console.follow("Models")
    assert spare not in [row[0] for row in console.rows("Models")]
    console.unfold("retired model")
    console.follow(spare)
    console.button("Bring it back").click()
    with console.next_page():
        console.button("Put it in use").click()
    assert is_offered()
    assert site.rank(spare, cases(1))

    console.open(f"#/audit?model={spare}")
    assert {"model.retire", "model.restore"} <= {row[2] for row in console.rows("Audit log")}
    console.check_widths("audit")
    site.key("score", models=[spare], requests_per_minute=1200)
    console.follow("Keys")
    console.button("New key").click()
    console.check_widths("keys")


def test_a_versions_files_are_downloaded_and_its_export_imported(console, site):
    name, copy = unique("points"), unique("copy")
    small = {"method": "additive", "options": {"time_limit": 1}, "extra_tasks": []}
    site.train(**risk_job(site.upload(cohort(400)), name, **small))
    console.open(f"#/models/{name}/files")
    console.check_widths("files")
    assert download(console, "CSV") == site.http.get(f"/v1/models/{name}/rows?format=csv").content
    points = zipfile.ZipFile(io.BytesIO(download(console, "Download the points")))
    assert any(file.endswith(".sql") for file in points.namelist())
    archive = download(console, "Export")

    console.follow("Models")
    console.button("Import a version").click()
    console.field("Model name").fill(copy)
    with console.refusals():
        console.drop(archive[:1000], "cut.zip")
        console.button("Import").click()
        console.shows("it is not a whole zip file")
    console.check_widths("import")
    console.drop(archive, "whole.zip")
    with console.next_page():
        console.button("Import").click()
    assert console.rows("Versions")[0][1].startswith("Imported. Trained with the method additive")
    assert site.rank(copy, cases(3)) == site.rank(name, cases(3))
    for model in (name, copy):
        site.call("PUT", f"/v1/models/{model}/retirement")


def test_the_map_shows_groups_and_how_a_new_cases_neighbours_fared(console, site):
    name, patients = unique("groups"), simulate("3 round", 603, seed=3).drop("group")
    job = {"kind": "ldr", "method": "linear", "labels": [{"column": "died"}], "model": name}
    site.train(**job, dataset=site.upload(patients.head(600)), inputs=patients.columns[:-1])
    groups = site.call("GET", f"/v1/models/{name}/report")["groups"]["items"]
    console.open(f"#/models/{name}/map")
    assert len(groups) == 3
    assert [(row[0], int(row[1].split()[0])) for row in console.rows("Groups")] == [
        (f"Group {item['group']}", item["rows"]) for item in groups
    ]
    console.field("Colour by").select_option("Groups that were found")
    expect(console.button(f"Group 1 {groups[0]['rows']}")).to_be_visible()

    new = patients.tail(3).write_csv().encode()
    console.drop(new)
    expected = site.call("POST", f"/v1/models/{name}/embed?neighbours=true", content=new)["cases"]
    for row, case in zip(console.rows("New cases"), expected, strict=True):
        died = case["neighbours"]["labels"]["died"]
        assert row[2] == f"Group {case['group']}"
        assert f"died, of {died['patients']} patients" in row[3]
        assert all(f"{value}: {n['least']} " in row[3] for value, n in died["classes"].items())
    console.check_widths("map")
    site.call("PUT", f"/v1/models/{name}/retirement")
