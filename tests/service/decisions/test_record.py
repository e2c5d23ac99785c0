"""What is recorded from each route, who may read it, and how it goes away."""

import io
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tests.service.cohorts import INPUTS, cases, cohort
from tests.service.decisions.record import decisions, replayed, send_outcomes, set_alias
from tests.service.live import until
from tests.service.mappings.records import SICK, WELL, outcome, record_of
from tests.service.problems import refusal
from tests.service.protocols.test_protocols import cards, infer, predict


def rank_file(service, model, content, **query):
    return service.call("POST", f"/v1/models/{model}/rank", content=content, params=query)


def test_nothing_is_kept_until_an_admin_asks(service, copy_of_model):
    name, analyst = copy_of_model(), service.client(service.key("train"))
    service.rank(name, cases(2))
    path = f"/v1/models/{name}/recording"
    assert analyst.put(path, json={"days": 30}).status_code == 403
    assert analyst.get(path).json()["code"] == "not_recording"
    service.call("PUT", path, json={"days": 30})
    assert decisions(service, name) == []
    service.rank(name, [WELL | {"visit": "kept"}, WELL])
    service.call("DELETE", path)
    service.rank(name, [WELL | {"visit": "late"}])
    assert [item["id"] for item in decisions(service, name)] == ["kept"]
    service.call("DELETE", path, params={"erase": True})
    assert decisions(service, name) == []


def test_a_decision_is_found_by_case_audit_id_and_date(service, recorded):
    sent = SICK | {"visit": 17, "surname": "Okafor"}
    path = f"/v1/models/{recorded}/rank"
    reply = service.call("POST", path, json={"cases": [sent, *cases(4)]}, params={"order": "rank"})
    told = next(case for case in reply["cases"] if case["id"] == 17)
    (found,) = decisions(service, recorded, id="17")
    assert found["inputs"] == SICK  # and no field that the model does not read
    assert found["reply"] == told
    assert (found["id"], found["probability"], found["band"]) == (17, told["probability"], "high")
    assert (found["audit"], found["at"]) == (reply["audit"]["id"], reply["audit"]["at"])
    assert found["model"] == reply["model"]
    assert len(decisions(service, audit=reply["audit"]["id"])) == 5
    assert decisions(service, recorded, id="017") == []
    today = datetime.now(UTC).date()
    assert len(decisions(service, recorded, since=today - timedelta(1))) == 5
    assert decisions(service, recorded, until=found["at"]) == []

    for query in ({"model": recorded}, {"audit": found["audit"]}):
        paged, cursor = [], {}
        for _ in range(3):
            page = service.call("GET", "/v1/decisions", params=query | cursor | {"limit": 2})
            paged, cursor = paged + page["items"], {"cursor": page["next"]}
        assert (paged, page["next"]) == (decisions(service, recorded), None)


def test_reading_needs_more_than_a_score_key_and_is_audited_without_ids(service, recorded):
    service.rank(recorded, [WELL | {"visit": "secret-17"}])
    ward = service.client(service.key("score"))
    assert ward.get("/v1/decisions", params={"model": recorded}).status_code == 403
    assert ward.post(f"/v1/models/{recorded}/outcomes", json={"cases": []}).status_code == 403
    service.call("GET", "/v1/audit")  # which writes the scoring's own record
    (found,) = decisions(service, recorded, id="secret-17")
    log = service.call("GET", "/v1/audit", params={"model": recorded})["items"]
    assert log[0]["action"] == "record.read"
    assert log[0]["details"] == {"decisions": 1, "of": [found["audit"]]}
    assert {"model.import", "record.start", "model.rank"} <= {entry["action"] for entry in log}
    assert "secret-17" not in str(log) + service.log.read_text()

    def audited(**query):
        return service.call("GET", "/v1/audit", params={"model": recorded} | query)["items"]

    assert audited(since=log[0]["at"]) == log[:1]
    assert audited(until=log[0]["at"]) == log[1:]
    assert audited(model=recorded[:-1]) == audited(model=recorded.upper()) == []


@pytest.mark.one_backend
def test_every_route_is_recorded_and_replays(service, recorded):
    board = cohort(40, seed=5).select("visit", *INPUTS)
    warm = board.with_columns(pl.col("temperature") + 0.125, visit="comma-" + pl.col("visit"))
    odd = WELL | {"visit": "odd", "age": "old", "arrival": "by sea", "heart_rate": None}
    service.rank(recorded, [odd], invalid="flag")
    rank_file(service, recorded, warm.write_csv(separator=";", decimal_comma=True), decimal=",")
    board.with_columns(visit="pq-" + pl.col("visit")).write_parquet(packed := io.BytesIO())
    rank_file(service, recorded, packed.getvalue())
    job = service.run(kind="score", dataset=service.upload(board), model=recorded, order="rank")
    infer(service, recorded, [SICK | {"visit": "tensor"}])
    predict(service, recorded, record_of(SICK, "bundle")).raise_for_status()
    cards(service, recorded, record_of(WELL, "hook"), id="hook")

    found = decisions(service, recorded)
    assert len(found) == 3 * len(board) + 4
    assert replayed(service, found) == [item["score"] for item in found]
    assert all(item["monitored"] for item in found)
    by_id = {item["id"]: item for item in found}
    assert by_id["odd"]["inputs"] == {name: odd[name] for name in INPUTS}
    assert by_id["odd"]["band"] == "undetermined"
    assert {"tensor", "Patient/bundle", "Patient/hook"} <= by_id.keys()
    assert decisions(service, recorded, id="hook") == [by_id["Patient/hook"]]
    of_job = decisions(service, audit=job["result"]["audit"])
    assert {item["id"]: item["inputs"]["age"] for item in of_job} == dict(
        board.select("visit", "age").rows()
    )


@pytest.mark.one_backend
def test_the_record_has_the_band_that_a_card_gave(service, recorded):
    record = record_of(WELL)
    cards(service, recorded, record)
    cut_short = outcome("warning", "too-costly", details={"text": "The search was cut short"})
    record["observations"]["entry"].append({"resource": cut_short})
    cards(service, recorded, record)
    assert [item["band"] for item in decisions(service, recorded)] == ["moderate", "low"]


@pytest.mark.one_backend
def test_a_batch_that_a_child_process_scores_is_recorded(service, recorded):
    many = [case | {"visit": k, "unread": "x" * 2000} for k, case in enumerate(cases(1100))]
    scores = [case["score"] for case in service.rank(recorded, many)]
    assert decisions(service, recorded, id=1099)[0]["score"] == scores[-1]


def test_polling_adds_one_record_and_each_poll_still_finds_it(service, recorded):
    def poll(*board):
        reply = service.call("POST", f"/v1/models/{recorded}/rank", json={"cases": board})
        return decisions(service, audit=reply["audit"]["id"])

    steady, well, sick = (case | {"visit": id} for case, id in ((WELL, 1), (WELL, 2), (SICK, 2)))
    first = poll(steady, well)
    assert poll(well, steady | {"visit": "1"}) == first
    assert [item["audit"] == first[0]["audit"] for item in poll(steady, sick)] == [False, True]
    poll(steady, well)
    assert len(decisions(service, recorded, id=1)) == 1
    assert [item["band"] for item in decisions(service, recorded, id=2)] == ["low", "high", "low"]


def test_any_id_can_be_recorded(service, recorded):
    ids = ["a\0b", "x" * 9000, 10**30, "Zoë", 2.5, ["bed", 3]]
    service.rank(recorded, [WELL | {"visit": id, "arrival": "a\0b"} for id in ids])
    assert [item["id"] for item in decisions(service, recorded)] == ids[::-1]


def test_a_patient_is_erased_with_their_outcome(service, backend, recorded):
    service.rank(recorded, [WELL | {"visit": "stays"}, WELL | {"visit": "MRN-404040"}])
    service.rank(recorded, [SICK | {"visit": "MRN-404040"}])
    send_outcomes(service, recorded, {"MRN-404040": 1, "stays": 0})
    query = {"id": "MRN-404040"}
    assert (
        service.client(service.key("train")).delete("/v1/decisions", params=query).is_client_error
    )
    assert service.call("DELETE", "/v1/decisions", params=query) == {"decisions": 2, "outcomes": 1}
    assert [item["id"] for item in decisions(service, recorded)] == ["stays"]
    if backend == "sqlite":
        files = list(service.data_dir.glob("wardrank.db*"))
        until(lambda: not any(b"MRN-404040" in file.read_bytes() for file in files))
    service.rank(recorded, [WELL | {"visit": "MRN-404040"}])  # A later visit is recorded.
    assert len(decisions(service, recorded, **query)) == 1


def test_a_version_is_deleted_with_its_decisions_only_if_asked(service, model, recorded):
    service.rank(recorded, [WELL | {"visit": "v"}])
    send_outcomes(service, recorded, {"v": 1})
    service.call("POST", f"/v1/models/{recorded}/bands", json={"high_risk_share": 0.2})
    set_alias(service, recorded, "live", 2)
    service.rank(recorded, [WELL | {"visit": "v"}])
    refusal(service.http.delete(f"/v1/models/{recorded}@1"), 409, "version_has_decisions")
    service.call("DELETE", f"/v1/models/{recorded}@1", params={"decisions": True})
    assert [item["model"]["version"] for item in decisions(service, recorded)] == [2]

    # Nothing passes to a later model of the same name.
    service.call("DELETE", f"/v1/models/{recorded}/aliases/live")
    service.call("DELETE", f"/v1/models/{recorded}@2", params={"decisions": True})
    archive = service.http.get(f"/v1/models/{model}/export").content
    service.call("POST", "/v1/models", data={"name": recorded}, files={"file": archive})
    refusal(service.http.get(f"/v1/models/{recorded}/recording"), 404, "not_recording")
    service.call("PUT", f"/v1/models/{recorded}/recording", json={"days": 1})
    assert send_outcomes(service, recorded, {"v": 1})["added"] == 1


def test_outcomes_come_repeatedly_with_corrections_and_strangers(service, recorded):
    def changes(receipt):
        return {name: count for name, count in receipt.items() if count and name != "cases"}

    service.rank(recorded, [WELL | {"visit": id} for id in (17, "18", "v19")])
    first = send_outcomes(service, recorded, {"17": 1, 18: False, "v19": None, "early": 0})
    assert changes(first) == {
        "added": 3,
        "unchanged": 1,
        "matched": 3,
        "unmatched": 1,
        "unmatched_ids": ["early"],
    }
    service.rank(recorded, [WELL | {"visit": "early"}])
    file = b"Visit;ward;Died\n17.0;a;0\n18;a;pending\nv19;b;yes\nearly;b;0\n"
    path = f"/v1/models/{recorded}/outcomes"
    again = service.call("POST", path, content=file)
    assert changes(again) == {"matched": 4} | dict.fromkeys(
        ("added", "corrected", "withdrawn", "unchanged"), 1
    )
    assert service.call("POST", path, files={"file": file})["unchanged"] == 4


@pytest.mark.one_backend
@pytest.mark.parametrize(
    ("cases", "code"),
    [
        ([{"id": 1, "outcome": 1}, {"id": 2, "outcome": 2}], "unknown_outcome"),
        ([{"id": 1, "outcome": 1}, {"id": "1", "outcome": 0}], "conflicting_outcomes"),
        ([{"id": 1, "outcome": 1}, {"id": 2, "result": 0}], "absent_input"),
        ([{"id": 1, "outcome": 1}, {"id": None, "outcome": 0}], "invalid_value"),
        ([{"id": 1, "outcome": 1}, {"id": "1.7E+15", "outcome": 0}], "invalid_value"),
        ([{"id": 1, "outcome": 1}, 2], "invalid_request"),
    ],
)
def test_outcomes_that_cannot_be_used_are_refused_whole(service, recorded, cases, code):
    refusal(service.http.post(f"/v1/models/{recorded}/outcomes", json={"cases": cases}), 422, code)
    assert send_outcomes(service, recorded, {1: 1})["added"] == 1


@pytest.mark.one_backend
def test_the_commands_that_erase(service, recorded):
    service.rank(recorded, [WELL | {"visit": "first"}, SICK | {"visit": "second"}])
    assert "Erased 1 decision and 0 outcomes" in service.command("record", "erase", "first").stdout
    assert service.command("record", "stop", recorded, "--erase", check=False).returncode == 1
    assert "second" in service.command("record", "find", recorded).stdout
    assert "400" in service.command("record", "show", recorded).stdout
    service.command("record", "stop", recorded, "--erase", "--yes")
    assert "no record" in service.command("record", "show", recorded, check=False).stderr
