"""What a release stored opens whole, and scores as it did. A recorded release is never redone."""

import json
import shutil
from pathlib import Path

import pytest

# A later release may know better than to reassure, but no case becomes less urgent.
MAY_BECOME = {
    "low": {"low", "moderate", "undetermined"},
    "moderate": {"moderate", "undetermined"},
    "high": {"high", "undetermined"},
    "undetermined": {"undetermined"},
}


def restored(release, folder, new_service):
    shutil.unpack_archive(Path(__file__).with_name(f"{release}.zip"), backup := folder / "backup")
    service = new_service(folder / "service", workers=1, job_retention_days=100_000)
    service.command("restore", backup)
    service.recorded = lambda name: json.loads((backup / f"{name}.json").read_text())
    service.backup = backup
    return service


@pytest.fixture(scope="module")
def full(new_service, tmp_path_factory):
    with restored("0.1.0-full", tmp_path_factory.mktemp("full"), new_service) as service:
        yield service


def assert_holds(found, recorded):
    """A later release may add fields, and another processor may round otherwise."""
    if isinstance(recorded, dict):
        for name, value in recorded.items():
            assert_holds(found[name], value)
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_holds(*pair)
    elif isinstance(recorded, float):
        assert found == pytest.approx(recorded, rel=1e-3, abs=1e-3)
    else:
        assert found == recorded


def assert_no_bolder(found, recorded):
    """The recorded replies, or more careful ones with a warning that says why."""
    ranks = [(old["rank"], new["rank"]) for new, old in zip(found, recorded, strict=True)]
    kept = [new for _, new in sorted(pair for pair in ranks if all(pair))]
    assert kept == sorted(kept)
    for new, old in zip(found, recorded, strict=True):
        assert new["band"] in MAY_BECOME[old["band"]]
        assert new["band"] == old["band"] or new["warnings"]
        assert new["warnings"] or not old["warnings"]
        assert new["rank"] is None or old["rank"]
        may_differ = {"band", "rank", "warnings", *(() if new["rank"] else ["probability"])}
        assert_holds(new, {name: old[name] for name in old.keys() - may_differ})


def test_a_small_backup_opens_and_answers_as_it_did(new_service, tmp_path):
    with restored("0.1.0", tmp_path, new_service) as service:
        for path, cases, replies in service.recorded("calls"):
            assert_holds(service.call("POST", path, json=cases)["cases"], replies)
        for dataset in service.call("GET", "/v1/datasets")["items"]:
            page = service.call("GET", f"/v1/datasets/{dataset['id']}/rows?limit=1000")
            assert len(page["items"]) == dataset["rows"]
        assert len(service.call("GET", "/v1/jobs")["items"]) == 7
        service.call("POST", "/v1/models/auto/bands", json={"high_risk_share": 0.2})


def test_all_that_was_stored_reads_as_it_did(full):
    for path, recorded in full.recorded("replies").items():
        found = full.call("GET", path)
        if "items" in recorded:  # Other tests add jobs and versions.
            found["items"] = found["items"][-len(recorded["items"]) :]
        if "findings" in recorded:
            found["findings"] = found["findings"][: len(recorded["findings"])]
        assert_holds(found, recorded)
        if path.endswith("/report"):
            assert full.http.get(f"{path}.html").is_success


def test_every_model_scores_as_it_did(full):
    for path, cases, replies in full.recorded("calls"):
        ranks = path.endswith("rank")
        found = full.call("POST", path, json=cases, params={"monitor": False} if ranks else {})
        (assert_no_bolder if ranks else assert_holds)(found["cases"], replies)


def test_keys_keep_their_limits(full):
    keys = full.recorded("keys")
    with full.client(keys["ward"]) as ward, full.client(keys["revoked"]) as revoked:
        assert ward.get("/v1/models/ward/schema").status_code == 200
        assert ward.get("/v1/models/kernel/schema").status_code == 403
        assert revoked.get("/v1/models/ward/schema").status_code == 401


def test_an_export_is_imported_with_its_mapping(full):
    files = {"file": ("ward.zip", (full.backup / "export.zip").read_bytes())}
    full.call("POST", "/v1/models", files=files, data={"name": "brought"})
    _, cases, replies = next(call for call in full.recorded("calls") if "/ward@1/rank" in call[0])
    assert_no_bolder(full.rank("brought", cases), replies)
    recorded = full.recorded("replies")["/v1/models/ward@1/fhir-mapping"]
    mapping = full.call("GET", "/v1/models/brought/fhir-mapping")
    assert_holds(
        mapping, {part: recorded[part] for part in recorded.keys() - {"model", "created_at"}}
    )


def test_a_stored_evaluation_still_recalibrates(full):
    job = next(
        job for job in full.recorded("replies")["/v1/jobs"]["items"] if job["kind"] == "evaluate"
    )
    new = full.call("POST", "/v1/models/ward@1/recalibrate", json={"evaluation": job["id"]})
    _, cases, replies = next(call for call in full.recorded("calls") if "/ward@3/rank" in call[0])
    found = full.rank(f"ward@{new['version']}", cases[:60], monitor=False)
    for case, old in zip(found, replies[:60], strict=True):
        assert case["probability"] == pytest.approx(old["probability"], abs=1e-3)


def test_a_stored_report_gains_its_origin_and_its_rules_conditions(full):
    version, report = (full.call("GET", f"/v1/models/ward@1{part}") for part in ("", "/report"))
    job, origin = full.call("GET", f"/v1/jobs/{version['job']}"), report["origin"]
    assert (origin["created_at"][:10], origin["created_by"]) == (
        job["finished_at"][:10],
        job["created_by"],
    )
    assert origin["dataset"]["sha256"] == version["dataset_sha256"]
    assert len(origin["exclusions"]) == len(job["request"].get("exclude", ()))
    assert {bool(rule["condition"]) for rule in report["bands"]["rules"]} == {True}


def test_stored_rows_are_found_again_in_their_data_set(full):
    for version in full.recorded("replies")["/v1/models"]["items"]:
        path = "/v1/models/{name}@{version}".format(**version)
        reply = full.http.get(f"{path}/rows")
        if "rank" not in version["actions"]:
            assert (reply.status_code, reply.json()["code"]) == (409, "no_rows")
            continue
        rows, report = reply.json()["rows"], full.call("GET", f"{path}/report")
        assert sum(row["outcome"] for row in rows) == report["validation"]["events"]
        if version["name"] in ("auto", "kernel"):
            stored = full.call("GET", f"/v1/datasets/{version['dataset']}/rows?limit=1000")["items"]
            column = full.call("GET", f"{path}/schema")["id_column"]
            for row in rows[:500]:
                assert row["id"] == str(stored[row["index"]][column])
                assert row["outcome"] == stored[row["index"]][report["outcome"]["column"]]


def test_a_stored_representation_says_that_it_has_no_groups(full):
    stored = full.recorded("replies")["/v1/models"]["items"]
    old = next("/v1/models/{name}@{version}".format(**v) for v in stored if v["kind"] == "ldr")
    cases = next(cases for path, cases, _ in full.recorded("calls") if path == f"{old}/embed")
    reply = full.call("POST", f"{old}/embed", json=cases)
    assert {case["group"] for case in reply["cases"]} == {None}
    assert "looked for none" in reply["notes"][0]
    assert "did not look for groups" in full.http.get(f"{old}/report.html").text
    refused = full.http.post(f"{old}/embed?neighbours=true", json=cases)
    assert (refused.status_code, refused.json()["code"]) == (422, "no_neighbours")


def test_stored_drift_counts_are_kept(full):
    ranked = sum(len(replies) for path, _, replies in full.recorded("calls") if "/ward@1/r" in path)
    found = full.call("GET", "/v1/models/ward@1/drift?days=3650")
    assert (found["cases"], found["patients"]) == (ranked, ranked)
