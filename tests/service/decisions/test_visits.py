"""Which id a decision has, and which decisions an outcome may judge."""

from datetime import timedelta

import pytest

from service.storage import tables
from tests.service.cohorts import INPUTS, cohort
from tests.service.decisions.record import decisions, send_outcomes, set_alias
from tests.service.mappings.records import SICK, WELL
from tests.service.problems import refusal
from tests.service.storage.stores import stores_of


def counted(service, name, **query):
    """By version: the patients, and those with an outcome."""
    found = service.call("GET", f"/v1/models/{name}/performance", params=query)["versions"]
    return {own["version"]: (own["patients"], own["cases"]) for own in found}


@pytest.mark.one_backend
def test_an_outcome_does_not_judge_a_decision_made_after_it_was_known(service, recorded):
    service.call("POST", f"/v1/models/{recorded}/bands", json={"high_risk_share": 0.11})
    send_outcomes(service, recorded, {"long before": 0})
    with stores_of(service) as stores, stores.database.transaction() as connection:
        earlier = tables.now() - timedelta(hours=2)
        connection.execute(
            tables.outcomes.update().filter_by(name=recorded).values(known_at=earlier)
        )
    send_outcomes(service, recorded, {"just before": 1})
    service.rank(recorded, [WELL | {"visit": "returns"}, WELL | {"visit": "long before"}])
    service.rank(recorded, [SICK | {"visit": "returns"}, SICK | {"visit": "just before"}])
    send_outcomes(service, recorded, {"returns": 0})
    again = [WELL | {"visit": id} for id in ("returns", "just before")]
    service.rank(recorded, again)
    service.rank(f"{recorded}@2", again)
    send_outcomes(service, recorded, {"returns": 1, "just before": 1, "long before": 0})

    assert counted(service, recorded) == {1: (2, 2), 2: (0, 0)}
    sick = decisions(service, recorded, id="just before")[-1]["at"]
    assert counted(service, recorded, since=sick)[1] == (1, 1)
    assert counted(service, recorded, since=sick, decision="last")[1] == (2, 2)
    notes = service.call("GET", f"/v1/models/{recorded}/performance")["versions"][0]["notes"]
    assert any(note.startswith("2 patients are left out") for note in notes)

    # With the first decisions gone, the later ones do not take their place.
    set_alias(service, recorded, "live", 2, confirm=True)
    service.call("DELETE", f"/v1/models/{recorded}@1", params={"decisions": True})
    assert counted(service, recorded) == {2: (0, 0)}


@pytest.mark.one_backend
def test_a_plain_id_is_recorded_and_a_case_with_none_is_reported(service, recorded):
    path = f"/v1/models/{recorded}/rank"
    sent = [WELL | {"id": "plain"}, WELL | {"id": "other", "visit": "own"}, WELL]
    reply = service.call("POST", path, json={"cases": sent})
    assert [case["id"] for case in reply["cases"]] == ["plain", "own", None]
    assert reply["notes"] == ["Cases with no id are not in the record of decisions: 1."]
    frame = cohort(2, seed=3).select(INPUTS)
    service.call("POST", path, content=frame.with_row_index("ID", 7).write_csv())
    service.run(kind="score", model=recorded, dataset=service.upload(frame.with_row_index("id")))
    found = {str(item["id"]) for item in decisions(service, recorded)}
    assert found == {"plain", "own", "7", "8", "0", "1"}

    service.call("DELETE", f"/v1/models/{recorded}/aliases/live")
    set_alias(service, recorded, "shadow", 1)
    refusal(service.http.post(path, json={"cases": [WELL]}), 422, "absent_id")
    service.call("DELETE", f"/v1/models/{recorded}/recording")
    assert service.rank(f"{recorded}@1", sent[:1])[0]["id"] is None
