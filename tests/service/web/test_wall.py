"""What the board shows: on each screen, as patients change, and in the record."""

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.service.cohorts import cases
from tests.service.live import until
from tests.service.web.browser import SCREENS
from tests.service.web.neighbours import Neighbour
from tests.service.web.test_board import BOARD, export

ADDRESS = "#/board/wall?export=/exports/waiting.csv&every=1&id=bed&trend=60&model="
WELL = {"age": 40, "respiratory_rate": 16, "oxygen_saturation": 97, "systolic_bp": 130}
ILL = {"age": 85, "respiratory_rate": 30, "oxygen_saturation": 88, "systolic_bp": 95}
NAMES_ARE_WHOLE = """() => [...document.querySelectorAll("td.name")]
    .every(cell => cell.scrollWidth <= cell.clientWidth)"""


@pytest.fixture
def screen(site, new_console, tmp_path):
    with Neighbour(tmp_path, site.url) as proxy:
        screen = new_console(proxy.url).sign_in(site.key("score"))
        yield screen
        screen.page.close()


def write(tmp_path, patients):
    beds = [{"bed": f"Bed {k + 1}"} | patient for k, patient in enumerate(patients)]
    export(tmp_path / "exports/waiting.csv", pl.DataFrame(beds, strict=False))


def next_list(screen):
    screen.page.query_selector("table").wait_for_element_state("hidden")


def test_twenty_patients_fit_every_screen_and_a_refresh_keeps_the_place(
    screen, pneumonia, tmp_path
):
    patients = cases(20)
    patients[3]["heart_rate"] = "9O"
    write(tmp_path, patients)
    screen.open(ADDRESS + pneumonia)
    screen.shows("Heart rate: '9O' is not a number.")
    screen.shows("Level")
    for width, height in (SCREENS | {1080: 1920}).items():
        screen.page.set_viewport_size({"width": width, "height": height})
        screen.check_widths("board", {width: height})
        expect(screen.page.locator("tbody tr").nth(19)).to_be_in_viewport(ratio=0.98, timeout=5000)
        expect(screen.page.locator(".wall-foot strong")).to_be_empty()

    screen.page.set_viewport_size({"width": 390, "height": 844})
    write(tmp_path, cases(60))
    screen.shows("more below")
    last = screen.page.locator("tbody tr.calm").last
    expect(last.locator(".reasons")).to_be_hidden()
    last.get_by_role("button").click()
    screen.shows("more above")
    next_list(screen)
    place = screen.page.locator(".wall-list").evaluate("list => list.scrollTop")
    next_list(screen)
    assert screen.page.locator(".wall-list").evaluate("list => list.scrollTop") == place > 0
    expect(last.get_by_role("button")).to_be_focused()
    expect(last.locator(".reasons")).to_be_visible()
    screen.check_widths("board-scrolled", {390: 844})


def test_trends_and_the_record_go_by_the_patient_and_never_the_bed(screen, site, twin, tmp_path):
    def trends():
        return {row[1]: row[4].split(" ")[0] for row in screen.rows(BOARD)}

    site.call("PUT", f"/v1/models/{twin}/recording", json={"days": 1})
    site.call("POST", f"/v1/models/{twin}/bands", json={"high_risk_share": 0.2})
    a, b, c, d, e = cases(5)
    write(tmp_path, [a | WELL, b | ILL, c | WELL, d])
    screen.open(ADDRESS + twin)
    screen.shows("Level")
    write(tmp_path, [a | ILL, b | WELL, e | ILL, d])  # Bed 3 has a new patient, who is sicker.
    screen.shows("Rising from")
    next_list(screen)
    assert trends() == {"Bed 1": "Rising", "Bed 2": "Falling", "Bed 3": "Level", "Bed 4": "Level"}
    screen.page.set_viewport_size({"width": 390, "height": 844})
    assert screen.page.evaluate(NAMES_ARE_WHOLE)
    screen.check_widths("board-trend")
    # Better than at first, but worse than a moment ago.
    write(tmp_path, [a | ILL, b | ILL | {"age": 70}, e | ILL, d])
    until(lambda: trends()["Bed 2"] == "Rising")

    site.call("PUT", f"/v1/models/{twin}/aliases/live", json={"version": 2})
    screen.shows(f"{twin}@2")
    assert set(trends().values()) <= {"–", "Level"}

    write(tmp_path, [a, a, b | {"visit": None}])
    screen.shows("More than one row has the same id")
    screen.shows("1 patient with no id in a column “visit”: given no trend")
    next_list(screen)
    assert set(trends().values()) == {"–"}

    recorded = site.http.get("/v1/decisions", params={"model": twin})
    assert {item["id"] for item in recorded.json()["items"]} == {
        p["visit"] for p in (a, b, c, d, e)
    }
    assert "Bed" not in recorded.text

    site.call("PUT", f"/v1/models/{twin}/aliases/shadow", json={"version": 1})
    site.call("DELETE", f"/v1/models/{twin}/aliases/live")
    screen.shows("Triage as usual")
    expect(screen.page.get_by_role("table")).to_have_count(0)
    expect(screen.page.get_by_role("alert")).to_be_empty()
    screen.check_widths("board-silent", {390: 844})
