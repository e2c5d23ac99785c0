"""The console as a site deploys it: behind nginx with TLS, and on two replicas."""

import os
import time

import polars as pl
from playwright.sync_api import expect

from tests.service.cohorts import cases
from tests.service.web.neighbours import Neighbour
from tests.service.web.nginx import Nginx
from tests.service.web.test_board import BOARD, export, room


def test_the_board_runs_behind_nginx_with_tls(site, pneumonia, new_console):
    with Nginx(site.url) as nginx:
        export(path := nginx.exports / "waiting.csv", room(8))
        screen = new_console(nginx.url, ignore_https_errors=True)
        screen.sign_in(site.key("score", models=[pneumonia]))
        (cookie,) = screen.context.cookies()
        assert cookie["secure"]
        screen.open(f"#/board/wall?model={pneumonia}&export=/exports/waiting.csv&every=1")
        expected = site.rank(pneumonia, room(8).to_dicts(), order="rank", monitor=False)
        assert [row[1] for row in screen.rows(BOARD)] == [case["id"] for case in expected]

        alarm = screen.page.get_by_role("alert")
        os.utime(path, (time.time() - 660,) * 2)
        expect(alarm).to_contain_text("STALEThe export has not been written for 11 min")
        with screen.refusals():
            with nginx.stopped():
                expect(alarm).to_contain_text("does not answer")
                export(path, room(3, seed=2))
            screen.shows("<script>2")
        expect(alarm).to_be_empty()
        screen.page.close()

    with Nginx(site.url, screen="127.0.0.2") as nginx:
        export(nginx.exports / "waiting.csv", room(1))
        assert nginx.get("/exports/waiting.csv").status_code == 403


def test_open_pages_see_a_promotion_made_on_another_replica(
    new_service, new_cluster, new_console, archive, tmp_path
):
    cluster = new_cluster()
    near, far = (new_service(tmp_path / name, 0, environment=cluster) for name in ("near", "far"))
    with near, far, Neighbour(tmp_path, near.url) as balancer:
        for _ in range(2):
            far.call("POST", "/v1/models", data={"name": "ward"}, files={"file": archive})
        export(tmp_path / "exports/waiting.csv", room(3))
        desk = new_console(balancer.url).sign_in(far.key("score"))
        wall = desk.context.new_page()
        wall.goto(f"{balancer.url}/#/board/wall?model=ward&export=/exports/waiting.csv&every=1")
        desk.page.get_by_label("Paste rows").fill(pl.DataFrame(cases(3)).write_csv())
        desk.button("Rank").click()
        desk.shows("by ward@1.")
        expect(wall.locator(".wall-foot")).to_contain_text("ward@1")

        far.call("PUT", "/v1/models/ward/aliases/live", json={"version": 2})
        expect(wall.locator(".wall-foot")).to_contain_text("ward@2")
        desk.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        desk.shows("ward@2 has replaced ward@1")
        expect(desk.page.get_by_role("table")).to_have_count(0)

        # The session was opened on one replica, and holds on the other.
        balancer.upstream = far.url
        near.call("PUT", "/v1/models/ward/aliases/live", json={"version": 1})
        expect(wall.locator(".wall-foot")).to_contain_text("ward@1")
        desk.button("Rank").click()
        desk.shows("by ward@1.")
        desk.context.close()
