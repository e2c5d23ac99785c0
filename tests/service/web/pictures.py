"""Takes the manual's pictures of the console, with simulated patients.

python -m tests.service.web.pictures
"""

import shutil
import tempfile
from pathlib import Path

import polars as pl
from playwright.sync_api import sync_playwright

from core.examples.groups import simulate as simulate_groups
from core.examples.pneumonia import BEDSIDE, pneumonia_job, simulate_cohort, simulate_waiting_room
from service.cli.red_flags import job_with_red_flags
from tests.service.live import ADMIN_KEY, ROOT, Service
from tests.service.web.browser import FLAGS, Console
from tests.service.web.neighbours import Neighbour
from tests.service.web.test_board import export
from wardrank import Client


def take(console, name):
    console.page.wait_for_timeout(1500)  # for charts
    console.page.screenshot(path=ROOT / f"docs/images/{name}.png")


def with_triage_level(cohort):
    """A crude score in use, from three vital signs."""
    signs = (
        pl.col("respiratory_rate") >= 24,
        pl.col("systolic_bp") <= 100,
        pl.col("oxygen_saturation") <= 92,
    )
    return cohort.with_columns(triage_level=4 - pl.sum_horizontal(signs))


def flat_model(service, console):
    dataset = service.upload(with_triage_level(simulate_cohort(8000)), name="simulated pneumonia")
    baselines = [{"column": "triage_level", "riskier": "lower"}]
    job = {"dataset": dataset, "model": "pneumonia", "low_risk_rate": 0.03, "baselines": baselines}
    with Client(service.url, ADMIN_KEY) as client:
        service.train(**job_with_red_flags(client, pneumonia_job() | job))
    console.open("#/rank?model=pneumonia")
    console.drop(simulate_waiting_room().write_csv().encode(), "waiting.csv")
    console.rows("Ranked patients")
    take(console, "console")
    console.page.set_viewport_size({"width": 1000, "height": 1100})
    console.page.goto("about:blank")
    console.page.set_content(service.http.get("/v1/models/pneumonia/report.html").text)
    take(console, "report")


def marks(service, console):
    cohort = with_triage_level(simulate_cohort(2000))
    inputs, later = list(BEDSIDE)[:4], ["lactate", "albumin"]
    cohort = cohort.select("visit", *inputs, "triage_level", *later, "died")
    console.open(f"#/data/{service.upload(cohort, name='simulated pneumonia, a few columns')}")
    console.follow("Next: mark the columns")
    chosen = {"visit": "Id", "triage_level": "Score in use", "died": "Outcome"}
    chosen |= dict.fromkeys(inputs, "At the decision") | dict.fromkeys(later, "Later")
    for column, mark in chosen.items():
        console.mark(column, mark)
    console.page.evaluate("scrollTo(0, 0)")
    take(console, "console-marks")


def groups(service, console):
    patients = simulate_groups("3 round", 1500, 0).drop("group")
    inputs = patients.drop("died").columns
    job = {"kind": "ldr", "model": "groups", "inputs": inputs, "labels": [{"column": "died"}]}
    service.train(**job, dataset=service.upload(patients, name="simulated groups"))
    console.open("#/models/groups/map")
    console.field("Colour by").select_option(label="Groups that were found")
    take(console, "console-map")


def board(service, browser, folder):
    with Neighbour(folder, service.url) as proxy:
        export(folder / "exports/waiting.csv", simulate_waiting_room())
        screen = Console(browser, proxy.url).sign_in(service.key("score"))
        screen.open("#/board/wall?model=pneumonia&export=/exports/waiting.csv")
        screen.rows("Patients by risk")
        take(screen, "console-board")
        screen.context.close()


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(folder) as service,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for scene in (flat_model, marks, groups):
            scene(service, Console(browser, service.url).sign_in())
        board(service, browser, Path(folder))


if __name__ == "__main__":
    main()
