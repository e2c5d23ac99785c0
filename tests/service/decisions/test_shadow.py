"""A shadow scores what the live version is asked, and no caller can tell."""

import polars as pl
import pytest

from tests.service.cohorts import INPUTS, cases, cohort, risk_job
from tests.service.decisions.record import decisions, set_alias
from tests.service.mappings.records import SICK, record_of
from tests.service.problems import refusal
from tests.service.protocols.test_protocols import cards, predict, tensors


def test_a_shadow_with_another_input_scores_every_route_or_says_why_not(service, dataset, recorded):
    wider = {"inputs": [*INPUTS, "albumin"], "extra_tasks": [], "seed": 1}
    service.train(**risk_job(dataset, recorded, **wider))
    board = cohort(90, seed=4).select("visit", *INPUTS, "albumin")
    before = service.rank(recorded, board.drop("visit").to_dicts())
    expected = service.rank(f"{recorded}@2", board.drop("visit").to_dicts())
    set_alias(service, recorded, "shadow", 2)

    during = service.rank(recorded, board[:30].to_dicts())
    assert [case["score"] for case in during] == [case["score"] for case in before[:30]]
    file = board[30:60].rename({"albumin": "Albumin"}).write_csv()
    service.call("POST", f"/v1/models/{recorded}/rank", content=file)
    service.run(kind="score", dataset=service.upload(board[60:]), model=recorded)
    service.rank(recorded, [SICK | {"visit": "lacking"}])
    service.rank(f"{recorded}@2", [SICK | {"visit": "direct", "albumin": 30}])

    found = {item["id"]: item["shadow"] for item in decisions(service, recorded)}
    assert found.pop("lacking") == {"version": 2, "fault": "absent_input"}
    assert found.pop("direct") is None
    assert [(found[id]["score"], found[id]["band"]) for id in board["visit"]] == [
        (case["score"], case["band"]) for case in expected
    ]
    assert "wardrank_shadow_failures 0.0" not in service.http.get("/metrics").text
    path = f"/v1/models/{recorded}/performance"
    (compared,) = service.call("GET", path)["shadows"]
    assert (compared["patients"], compared["failed"], compared["ranking"]) == (90, 1, None)
    (compared,) = service.call("GET", path, params={"since": "2999-01-01"})["shadows"]
    assert (compared["patients"], compared["bands"]) == (0, [])
    service.call("DELETE", f"/v1/models/{recorded}/aliases/shadow")
    refusal(service.http.delete(f"/v1/models/{recorded}@2"), 409, "version_has_decisions")
    service.call("DELETE", f"/v1/models/{recorded}@2", params={"decisions": True})
    assert {item["shadow"] for item in decisions(service, recorded)} == {None}


@pytest.mark.one_backend
def test_a_silent_trial_records_every_route_and_answers_none(service, recorded):
    service.call("DELETE", f"/v1/models/{recorded}/aliases/live")
    set_alias(service, recorded, "shadow", 1)
    board, path = cases(2), f"/v1/models/{recorded}/rank"
    replies = [
        service.http.post(path, json={"cases": board[:1]}),
        service.http.post(path, content=pl.DataFrame(board[1:]).write_csv()),
        predict(service, recorded, record_of(SICK, "bundle")),
        service.http.post(
            f"/v2/models/{recorded}/infer", json={"inputs": tensors([SICK | {"visit": "t"}])}
        ),
    ]
    for reply in replies:
        assert reply.status_code == 202
        assert "silent trial" in reply.text
        assert "probability" not in reply.text
    assert recorded in [item["id"] for item in service.call("GET", "/cds-services")["services"]]
    assert cards(service, recorded, record_of(SICK)) == {"cards": []}
    found = decisions(service, recorded)
    assert [item["shown"] for item in found] == [False] * 5
    assert found[0]["band"] == "high"

    service.call("DELETE", f"/v1/models/{recorded}/recording")  # Nothing would be learned now.
    refusal(service.http.post(path, json={"cases": board}), 404, "version_not_found")
