"""The console says so where a model needs readings, which it cannot give."""

from tests.core.timeline.stays import LONG, simulate
from tests.service.live import unique


def test_no_page_offers_to_score_or_retrain_without_the_readings(console, site):
    name, (stays, readings) = unique("icu"), map(site.upload, simulate(200))
    timeline = LONG | {"dataset": readings, "unit": "minutes"}
    job = site.run(
        kind="risk", dataset=stays, model=name, outcome="died", method="kernel", timeline=timeline
    )
    pages = {
        f"#/jobs/{job['id']}": "only the latest reading",
        f"#/rank?model={name}": "needs each patient’s timed readings",
        f"#/models/{name}/inputs": "Readings: numbers",
        f"#/models/{name}/bands": "HR below 41",
        f"#/data/{stays}/train?from={job['id']}": "200 of 200 rows have some",
    }
    for address, words in pages.items():
        console.open(address)
        console.shows(words)
    site.call("DELETE", f"/v1/models/{name}/aliases/live")
    site.call("DELETE", f"/v1/models/{name}@1")
