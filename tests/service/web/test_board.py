"""The triage board, signed in with a `score` key."""

import os
import signal
import time
from datetime import datetime

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.service.cohorts import cases, cohort, risk_job
from tests.service.live import unique, until
from tests.service.web.neighbours import Neighbour

BOARD = "Patients by risk"


def room(count, seed=1):
    """The last to arrive has no vital signs yet."""
    return pl.concat(
        [pl.DataFrame(cases(count, seed)), pl.DataFrame({"visit": [f"<script>{seed}"]})],
        how="diagonal",
    )


def export(path, table):
    """As a site's system should: whole, by a rename."""
    draft = path.with_suffix(".part")
    table.write_csv(draft, separator=";")
    draft.replace(path)


def open_board(screen):
    screen.field("Read it every (seconds)").fill("1")
    screen.button("Open the board").click()


@pytest.fixture
def proxy(site, tmp_path):
    with Neighbour(tmp_path, site.url) as running:
        yield running


@pytest.fixture
def served(tmp_path, proxy):
    path = tmp_path / "exports/waiting.csv"
    export(path, room(8))
    return path


@pytest.fixture
def screen(proxy, new_console, site, pneumonia, served):
    """A board that polls an export which the site's proxy serves beside Wardrank."""
    screen = new_console(proxy.url).sign_in(site.key("score", models=[pneumonia]))
    screen.follow("Triage board")
    screen.page.get_by_label("Or its address").fill("/exports/waiting.csv")
    open_board(screen)
    screen.rows(BOARD)
    return screen


def test_it_follows_the_export_with_undetermined_cases_first(screen, served, site, pneumonia):
    counted = site.call("GET", f"/v1/models/{pneumonia}/drift")["cases"]
    expected = site.rank(pneumonia, room(8).to_dicts(), order="rank", monitor=False)
    rows = screen.rows(BOARD)
    assert [row[1] for row in rows] == [case["id"] for case in expected]
    assert rows[0][1:3] == ["<script>1", "Undetermined"]
    times = screen.page.locator("time").evaluate_all("all => all.map(time => time.dateTime)")
    records = site.call("GET", "/v1/audit", params={"action": "model.rank"})["items"]
    assert len(times) == len(rows)
    assert datetime.fromisoformat(times[0]) in {datetime.fromisoformat(r["at"]) for r in records}
    screen.check()

    export(served, room(60, seed=2))
    screen.shows("<script>2")
    screen.shows("more below")
    export(served, room(1).clear())
    screen.shows("Nobody is in the export")
    assert site.call("GET", f"/v1/models/{pneumonia}/drift")["cases"] >= counted + 60


def test_it_is_plainly_stale_while_the_service_is_gone(screen, proxy, site):
    alarm = screen.page.get_by_role("alert")
    with screen.refusals():
        proxy.upstream = None
        expect(alarm).to_contain_text("STALEThe service does not answer")
        assert len(screen.rows(BOARD)) == 9
        screen.check()
        proxy.upstream = site.url
        expect(alarm).to_be_empty()


def test_it_is_plainly_stale_while_the_service_hangs(screen, site):
    alarm = screen.page.get_by_role("alert")
    site.process.send_signal(signal.SIGSTOP)
    try:
        screen.page.wait_for_event("request", lambda request: "/rank" in request.url)
        screen.page.clock.set_system_time(time.time() + 60)
        expect(alarm).to_contain_text("STALENothing has been scored for")
    finally:
        site.process.send_signal(signal.SIGCONT)
    expect(alarm).to_be_empty()


def test_it_is_plainly_stale_while_the_export_is_old_gone_or_unreadable(screen, served):
    alarm = screen.page.get_by_role("alert")
    with screen.refusals():
        os.utime(served, (time.time() - 660,) * 2)
        expect(alarm).to_contain_text("STALEThe export has not been written for 11 min")
        served.unlink()
        expect(alarm).to_contain_text("STALEThe export cannot be read (HTTP 404)")
        export(served, room(8).drop("heart_rate"))
        expect(alarm).to_contain_text("heart_rate")
        export(served, room(8))
        expect(alarm).to_be_empty()


def test_an_export_that_is_still_being_written_is_not_shown(screen, served, site):
    def sizes_scored():
        records = site.call("GET", "/v1/audit", params={"action": "model.rank"})["items"]
        return {record["details"]["cases"] for record in records if record["at"] > start}

    start = site.call("GET", "/v1/audit")["items"][0]["at"]
    lines = room(60, seed=2).write_csv().splitlines(keepends=True)
    export(served, room(60, seed=2).head(8))
    with served.open("a") as file:
        for line in lines[9:]:
            file.write(line.replace(",", ";"))
            file.flush()
            time.sleep(0.05)
    until(lambda: 61 in sizes_scored())
    assert sizes_scored() <= {8, 9, 61}


def drop_file(screen, path):
    """Only the browser's own drag gives a page a handle to a real file."""
    box = screen.page.locator(".drop").first.bounding_box()
    drag = {"x": box["x"] + 9, "y": box["y"] + 9}
    drag["data"] = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    session = screen.context.new_cdp_session(screen.page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", drag | {"type": step})
    screen.shows(f"File: {path.name}")


def test_it_reads_a_dropped_file_again_and_again(new_console, site, pneumonia, tmp_path):
    path = tmp_path / "waiting.csv"
    export(path, room(5))
    screen = new_console(site.url).sign_in(site.key("score", models=[pneumonia]))
    screen.follow("Triage board")
    screen.page.get_by_label("Or its address").fill("http://127.0.0.1:1/waiting.csv")
    screen.button("Open the board").click()
    screen.shows("must be served from the same host")
    screen.check()

    drop_file(screen, path)
    open_board(screen)
    assert len(screen.rows(BOARD)) == 6
    export(path, room(3, seed=2))
    screen.shows("<script>2")
    os.utime(path, (time.time() - 660,) * 2)
    screen.shows("STALEThe export has not been written")


def test_two_boards_in_one_browser_each_keep_their_file(new_console, site, pneumonia, tmp_path):
    screen = new_console(site.url).sign_in(site.key("score", models=[pneumonia]))
    boards = {}
    for seed in (1, 2):
        export(path := tmp_path / f"ward-{seed}.csv", room(3, seed))
        screen.open("#/board")
        drop_file(screen, path)
        open_board(screen)
        screen.shows(f"<script>{seed}")
        boards[seed] = "#" + screen.page.url.partition("#")[2]
    for seed, address in boards.items():
        screen.open(address)
        assert screen.rows(BOARD)[0][1] == f"<script>{seed}"
    screen.open(f"#/board/wall?model={pneumonia}")
    screen.shows("This board has no model or no export")


def test_urgent_patients_are_named_if_they_do_not_fit(proxy, served, site, new_console):
    """The proxy comes first, so that it outlasts the board that polls it."""
    name, rule = unique("board"), {"column": "heart_rate", "below": 85}  # the safest by score
    site.train(**risk_job(site.upload(cohort(600)), name, rules=[rule]))
    screen = new_console(proxy.url).sign_in(site.key("score", models=[name]))
    screen.open(f"#/board/wall?model={name}&export=/exports/waiting.csv&every=1")
    screen.rows(BOARD)
    expect(screen.page.locator(".wall-urgent")).to_be_hidden()

    export(served, crowd := room(90, seed=2))
    screen.shows("high off the screen")
    scored = site.rank(name, crowd.to_dicts(), monitor=False)
    urgent = {case["id"] for case in scored if case["band"] in ("undetermined", "high")}
    screen.page.wait_for_function(
        """urgent => {
            const edge = document.querySelector(".wall-list").getBoundingClientRect().bottom;
            const seen = [...document.querySelectorAll("tbody tr")]
                .filter(row => row.getBoundingClientRect().bottom <= edge + 1)
                .map(row => row.cells[1].textContent);
            const named = document.querySelector(".wall-urgent").textContent;
            return urgent.every(id => seen.includes(id) || named.includes(id));
        }""",
        arg=list(urgent),
    )
    screen.check()


def test_a_silent_trial_is_named_and_its_decisions_go_only_if_asked(
    proxy, new_console, console, site, served
):
    name = unique("ward")
    site.train(**risk_job(site.upload(cohort(600)), name))
    site.call("PUT", f"/v1/models/{name}/recording", json={"days": 30})
    screen = new_console(proxy.url).sign_in()
    screen.open(f"#/board/wall?model={name}&export=/exports/waiting.csv&every=1")
    screen.rows(BOARD)
    site.call("PUT", f"/v1/models/{name}/aliases/shadow", json={"version": 1})
    site.call("DELETE", f"/v1/models/{name}/aliases/live")
    screen.shows("in a silent trial")

    screen.page.close()
    with console.refusals():
        site.call("DELETE", f"/v1/models/{name}/aliases/shadow")
        console.open(f"#/models/{name}@1/versions")
        console.button(f"Delete {name}@1").click()
        console.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        assert site.call("GET", "/v1/decisions", params={"model": name})["items"]
        with console.next_page():
            console.button("Delete them too").click()
    assert site.call("GET", "/v1/decisions", params={"model": name})["items"] == []
