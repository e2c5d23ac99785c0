"""A mapping tried on a batch of Bundles, by the API and the command line."""

import json

import pytest

from tests.service.mappings.records import (
    AT,
    CONFUSION,
    MAPPING,
    SNOMED,
    bundle,
    condition,
    diagnosis,
    observation,
    patient,
    searchset,
)

COUGH = f"{SNOMED}|49727002"
BUNDLES = [
    bundle(patient(), observation("8867-4", 88, "/min"), condition(CONFUSION), condition(COUGH)),
    bundle(
        patient(),
        observation("8867-4", 88, "/min", "2024-01-01T09:00:00Z"),
        observation("8893-0", 90, "/min", "2024-01-01T09:00:00Z"),
        diagnosis(CONFUSION, "old", "2015-11-01"),
        condition(COUGH),
        condition(COUGH),
    ),
    bundle(patient(), observation("8867-4", 88, "kg"), condition(COUGH, code={"text": "Muddled"})),
    bundle(patient(), condition(f"{SNOMED}|38341003")),
    bundle(patient(birthDate="2020-01-01")),
    searchset(patient(), next="https://e.test/page2"),
]


def dry_run(service, name, **fields):
    body = {"bundles": BUNDLES, "at": AT} | fields
    return service.http.post(f"/v1/models/{name}/fhir-mapping/dry-run", json=body)


def counts(report, name):
    (item,) = [item for item in report["inputs"] if item["name"] == name]
    return [item[state] for state in ("found", "stale", "unreadable", "absent")]


def test_a_dry_run_counts_each_input_and_the_codes_that_nothing_maps(service, ward):
    report = dry_run(service, ward).json()
    assert (report["inside"], report["outside"], report["unknown"]) == (4, 1, 0)
    assert [(r["bundle"], r["code"]) for r in report["refused"]] == [(5, "incomplete_bundle")]
    assert counts(report, "heart_rate") == counts(report, "confusion") == [1, 1, 1, 1]
    assert (counts(report, "age"), counts(report, "arrival")) == ([4, 0, 0, 0], [0, 0, 0, 4])
    assert "is in kg" in report["faults"][0]["reason"]
    unmapped = report["unmapped"]
    assert unmapped["conditions"][0] == {"code": COUGH, "display": "", "patients": 2}
    assert {"code": None, "display": "Muddled", "patients": 1} in unmapped["conditions"]
    assert [item["code"] for item in unmapped["observations"]] == ["http://loinc.org|8893-0"]


def test_its_shares_stand_beside_those_of_the_models_report(service, ward):
    inputs = {item["name"]: item for item in dry_run(service, ward).json()["inputs"]}
    cohort = service.call("GET", f"/v1/models/{ward}/report")["cohort"]["characteristics"]
    trained = {item["column"]: item for item in cohort}
    (confused,) = [one["share"] for one in trained["confusion"]["levels"] if one["value"] == "yes"]
    assert inputs["confusion"]["share"] == 0.25
    assert inputs["confusion"]["training_share"] == pytest.approx(confused)
    measured = 1 - trained["oxygen_saturation"]["missing_share"]
    assert inputs["oxygen_saturation"]["training_share"] == pytest.approx(measured)


def test_a_mapping_can_be_tried_before_it_is_set_and_on_a_large_batch(service, copy_of_model):
    name = copy_of_model()
    assert dry_run(service, name).json()["code"] == "mapping_not_found"
    assert dry_run(service, name, mapping={"inputs": {}}).json()["code"] == "mapping_does_not_fit"
    assert dry_run(service, name, mapping=MAPPING, at="noon").json()["code"] == "invalid_time"
    report = dry_run(service, name, mapping=MAPPING, bundles=BUNDLES * 100, at="last_reading")
    assert counts(report.json(), "heart_rate") == [200, 0, 100, 100]
    assert service.http.get(f"/v1/models/{name}/fhir-mapping").status_code == 404


def test_the_command_reads_a_folder_and_names_the_file_that_was_refused(service, ward, tmp_path):
    for number, one in enumerate(BUNDLES):
        (tmp_path / f"{number}.json").write_text(json.dumps(one))
    done = service.command("models", "dry-run", ward, tmp_path, "--at", AT)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert ["heart_rate", "1", "1", "1", "1", "25.0%"] in [row[:6] for row in rows]
    assert [COUGH, "2"] in rows
    assert "5.json: Bundle is one page of several" in done.stderr
