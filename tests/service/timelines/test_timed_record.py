"""The record of decisions keeps a case's readings."""

import polars as pl
import pytest

from tests.core.timeline.stays import as_cases, simulate
from tests.service.decisions.record import decisions, replayed
from tests.service.live import unique
from tests.service.timelines.test_timed_scoring import csv, untidy


@pytest.mark.one_backend
def test_timed_readings_replay_from_every_source_and_make_a_data_set(service, icu):
    name, archive = unique("icu"), service.http.get(f"/v1/models/{icu.model}/export").content
    service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    service.call("PUT", f"/v1/models/{name}/recording", json={"days": 30})

    def named(route):
        return [frame.with_columns(id=route + pl.col("id")) for frame in untidy(seed=3)]

    service.rank(name, as_cases(*named("json")), invalid="flag")
    files = dict(zip(("cases", "readings"), map(csv, named("form")), strict=True))
    service.call("POST", f"/v1/models/{name}/rank", files=files, params={"invalid": "flag"})
    stays, readings = map(service.upload, named("job"))
    service.run(kind="score", dataset=stays, model=name, timeline={"dataset": readings})
    found = decisions(service, name)
    assert len(found) == 3 * 28
    assert replayed(service, found) == [item["score"] for item in found]

    # The clock moves on at each poll, and then a new reading comes.
    case = as_cases(icu.stays.head(1), icu.readings.filter(pl.col("time") <= 360))[0]
    for minute in range(3):
        service.rank(name, [case | {"at": 360 + minute / 10}])
    assert len(decisions(service, name, id="s0")) == 1
    case["readings"].append({"time": 360, "name": "SBP", "value": 125})
    service.rank(name, [case])
    assert len(decisions(service, name, id="s0")) == 2

    stays, readings = simulate(400, seed=5)
    stays = stays.with_columns(SBP=120)
    service.call("DELETE", f"/v1/models/{name}/recording", params={"erase": True})
    service.call("PUT", f"/v1/models/{name}/recording", json={"days": 30})
    scores = [case["score"] for case in service.rank(name, as_cases(stays, readings))]
    service.call("POST", f"/v1/models/{name}/outcomes", content=csv(stays))
    service.call("POST", f"/v1/models/{name}/recalibrate", json={"record": {}})
    made = service.call("POST", f"/v1/models/{name}/dataset")["job"]
    rows = {"dataset": made["dataset"], "timeline": made["timeline"], "formats": ["csv"]}
    job = service.run(kind="score", model=name, monitor=False, **rows)
    file = service.http.get(f"/v1/jobs/{job['id']}/files/scores.csv").content
    assert pl.read_csv(file)["score"].to_list() == scores
    service.call("POST", f"/v1/jobs/{service.submit(**made)}/cancel")
