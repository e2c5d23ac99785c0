"""A wall screen while the database is down."""

import polars as pl

from tests.service.cohorts import cases
from tests.service.servers import Postgres
from tests.service.web.neighbours import Neighbour


def test_the_board_stays_live_and_can_even_be_reloaded(
    site, pneumonia, new_service, new_console, tmp_path
):
    archive = site.http.get(f"/v1/models/{pneumonia}/export").content
    with (
        Postgres() as postgres,
        new_service(tmp_path / "service", 0, environment=postgres.new_database()) as service,
        Neighbour(tmp_path, service.url) as proxy,
    ):
        service.call("POST", "/v1/models", data={"name": "ward"}, files={"file": archive})

        def arrive(visit):
            draft = tmp_path / "draft.csv"
            pl.DataFrame([*cases(3), cases(1)[0] | {"visit": visit}]).write_csv(draft)
            draft.replace(tmp_path / "exports/waiting.csv")

        arrive("before")
        screen = new_console(proxy.url).sign_in(service.key("score", models=["ward"]))
        screen.open("#/board/wall?model=ward&export=/exports/waiting.csv&every=1")
        screen.shows("before")
        with postgres.stopped():
            assert service.http.get("/v1/datasets").status_code == 503
            arrive("meanwhile")
            screen.shows("meanwhile")
            arrive("reloaded")
            screen.page.reload()
            screen.shows("reloaded")
            assert "STALE" not in screen.page.inner_text("body")
            screen.page.close()
