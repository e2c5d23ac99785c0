"""`live` does not move, unconfirmed, to a version that its callers are not written for."""

import shutil

import polars as pl
import pytest

from tests.service.cohorts import INPUTS, cohort, ldr_job, risk_job, tumours
from tests.service.live import ROOT, unique
from tests.service.problems import refusal

pytestmark = pytest.mark.one_backend

SHOCK = {"column": "systolic_bp", "below": 90, "above": 220, "name": "Shock"}
ARRIVAL = {"column": "arrival", "in": ["ambulance", "referral"]}
AGE = {"column": "age", "in": [100]}
RULES = [SHOCK, ARRIVAL, AGE]
ABOUT = risk_job("", "")["about"]


def past(seed=0):
    table = cohort(600, seed)
    return table.with_columns(admitted=pl.col("died").reverse(), bed=pl.int_range(pl.len()) % 4)


def job(dataset, name, **changes):
    usual = {"rules": RULES, "inputs": [*INPUTS, "bed"], "options": {"epochs": 2}}
    return risk_job(dataset, name, **usual | changes)


@pytest.fixture(scope="module")
def patients(service):
    return service.upload(past())


@pytest.fixture(scope="module")
def archive(service, patients):
    first = service.train(**job(patients, unique("first")))
    return service.http.get(f"/v1/models/{first}/export").content


@pytest.fixture
def name(service, archive):
    name = unique("ward")
    service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    return name


def promote(service, name, version=2, alias="live", **fields):
    request = {"version": version} | fields
    return service.http.put(f"/v1/models/{name}/aliases/{alias}", json=request)


def changes(service, name, version=2):
    """The messages by their codes; none if the promotion went through."""
    reply = promote(service, name, version)
    if reply.is_success:
        return {}
    detail = refusal(reply, 409, "needs_confirmation")
    assert all(change["message"] in detail for change in reply.json()["changes"])
    return {change["code"]: change["message"] for change in reply.json()["changes"]}


def with_rules(service, name, rules):
    return service.call("POST", f"/v1/models/{name}@1/bands", json={"rules": rules})["version"]


@pytest.mark.parametrize(
    ("fields", "code", "named"),
    [
        ({"positive": [0]}, "outcome_changed", "'died' being '1' to 'died' being '0'"),
        ({"outcome": "admitted"}, "outcome_changed", "'admitted'"),
        ({"about": ABOUT | {"horizon": "1 year"}}, "outcome_changed", "'30 days', becomes '1 y"),
        ({"about": ABOUT | {"outcome": None}}, "outcome_changed", "'death', is no longer"),
        ({"inputs": [*INPUTS, "pao2"], "extra_tasks": []}, "input_needed", "'pao2'"),
        ({"categorical": ["bed"]}, "input_changed", "'bed' changes from a number to a category"),
        ({"columns": {"age": {"unit": "months"}}}, "input_changed", "'years' to 'months'"),
        ({"method": "kernel", "options": {"steps": 1}}, "action_dropped", "embed"),
        ({"rules": [ARRIVAL, AGE]}, "rule_dropped", "'Shock'"),
    ],
)
def test_each_change_is_named_and_needs_confirming(service, patients, name, fields, code, named):
    service.train(**job(patients, name, **fields))
    found = changes(service, name)
    assert list(found) == [code]
    assert named in found[code]
    assert service.call("GET", f"/v1/models/{name}")["version"] == 1
    assert promote(service, name, alias="trial").is_success
    assert promote(service, name, confirm=True).json()["aliases"] == ["live", "trial"]
    record = service.call("GET", "/v1/audit", params={"target": f"{name}@2"})["items"][0]
    assert record["details"]["confirmed"] == [code]


@pytest.mark.parametrize(
    ("column", "named"),
    [
        (pl.col("temperature") * 1.8 + 32, "'temperature' may have another unit"),
        (pl.col("oxygen_saturation") / 100, "'oxygen_saturation' may have another unit"),
        (pl.col("sex").str.head(1), "'sex' no longer knows 'female', 'male'"),
        (pl.col("sex").replace("male", "man"), "'sex' no longer knows 'male'"),
    ],
)
def test_an_undeclared_change_of_unit_or_coding_shows_in_the_values(service, name, column, named):
    service.train(**job(service.upload(past().with_columns(column)), name, columns={}))
    assert named in changes(service, name)["input_changed"]


def test_a_code_for_not_measured_that_is_forgotten_is_a_change(service, name):
    service.train(**job(service.upload(past(), missing="999"), name))
    assert not changes(service, name)
    assert "no longer takes '999'" in changes(service, name, 1)["input_changed"]


def test_retraining_on_new_patients_with_fewer_inputs_goes_through(service, name):
    later = service.upload(past(seed=5).rename({"sex": "SEX"}))
    inputs = [item.replace("sex", "SEX") for item in INPUTS]
    columns = {"heart_rate": {"unit": "bpm", "label": "Pulse"}}
    service.train(**job(later, name, inputs=inputs, columns=columns, positive=[1.0], seed=3))
    assert not changes(service, name)


@pytest.mark.parametrize(
    ("rules", "spared"),
    [
        ([SHOCK | {"below": 80}, ARRIVAL, AGE], "between 80 and 90"),
        ([SHOCK | {"above": None}, ARRIVAL, AGE], "above 220"),
        ([SHOCK, ARRIVAL | {"in": ["ambulance"]}, AGE], "'referral'"),
        ([SHOCK, ARRIVAL, {"column": "age", "above": 100}], "'100'"),
    ],
)
def test_a_rule_that_catches_less_is_weakened(service, name, rules, spared):
    found = changes(service, name, with_rules(service, name, rules))
    assert found["rule_weakened"].endswith(f"is {spared}.")


def test_a_version_that_calls_nobody_high_needs_confirming(service, name):
    for risk in (0.9999, 0.3):
        service.call("POST", f"/v1/models/{name}@1/bands", json={"high_risk_probability": risk})
    assert "no probability reaches 99.99%" in changes(service, name)["high_band_dropped"]
    assert not changes(service, name, 3)


def test_rules_that_catch_as_much_go_through_but_not_the_way_back(service, name):
    split = [{"column": "systolic_bp", "below": 95}, {"column": "systolic_bp", "above": 220}]
    with_rules(service, name, [{"column": "age", "above": 99}, ARRIVAL | {"name": "Sent"}, *split])
    assert not changes(service, name)
    assert list(changes(service, name, 1)) == ["rule_weakened"]


def test_a_version_that_cannot_rank_loses_the_action_and_the_rules(service, name):
    service.train(**ldr_job(service.upload(tumours(60)), name))
    found = changes(service, name)
    assert list(found) == ["input_needed", "action_dropped", "rule_dropped"]
    assert "rank" in found["action_dropped"]


def test_a_classifier_of_another_label_changes_the_outcome(service):
    samples, name = service.upload(tumours(60)), unique("classes")
    base = service.train(**ldr_job(samples, unique("base")))
    for label in ("grade", "subtype"):
        service.train(kind="transfer", dataset=samples, base=base, model=name, label=label)
    assert changes(service, name) == {"outcome_changed": "It no longer predicts the label 'grade'."}


def test_deleting_live_first_is_no_way_round(service, name):
    with_rules(service, name, [])
    service.call("DELETE", f"/v1/models/{name}/aliases/live")
    assert list(changes(service, name)) == ["rule_dropped"]
    assert not changes(service, name, 1)
    service.call("DELETE", f"/v1/models/{name}/aliases/live")
    service.call("DELETE", f"/v1/models/{name}@1")
    assert f"{name}@1, which was live last" in changes(service, name)["not_comparable"]
    assert promote(service, name, confirm=True).is_success


def test_a_releases_versions_are_compared_and_a_damaged_one_can_be_left(new_service, tmp_path):
    shutil.unpack_archive(ROOT / "tests/service/releases/0.1.0-full.zip", tmp_path / "backup")
    service = new_service(tmp_path / "service", workers=0)
    service.command("restore", tmp_path / "backup")
    with service:
        assert "rule_dropped" in changes(service, "ward", 2)
        assert not changes(service, "ward", 3)
    for manifest in service.data_dir.rglob("manifest.json"):
        if b'"derived_from":"ward@1"' in manifest.read_bytes():
            manifest.write_text("{}")
    with service:
        refusal(promote(service, "ward", 2, confirm=True), 422, "damaged_model")
        assert "ward@3" in changes(service, "ward", 1)["not_comparable"]
        assert promote(service, "ward", 1, confirm=True).is_success
