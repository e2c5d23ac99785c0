"""Record what this release stores, for later ones to open.

    python -m tests.service.releases.record NAME

NAME.zip is a backup of a service that has used every stored feature, on simulated rows. Beside the
backup's own files it has an exported model, and what the service replied.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import polars as pl

from tests.service.cohorts import INPUTS, cases, cohort, ldr_job, risk_job, tumours
from tests.service.live import Service
from tests.service.mappings import records

RULES = [
    {"column": "oxygen_saturation", "below": 86, "name": "Hypoxia"},
    {"column": "confusion", "in": ["yes"]},
]


def awkward_cases():
    """Ordinary patients, and the well one with each kind of gap and strange value."""
    changes = [
        {},
        {"heart_rate": None},
        {"age": None},
        {"arrival": "helicopter"},
        {"heart_rate": 25},
        {"heart_rate": 0},
        {"heart_rate": 38},
        {"systolic_bp": 55},
        {"systolic_bp": 235},
        {"temperature": 98.6},
        {"temperature": 98.6, "age": 400},
        {"oxygen_saturation": 87},
        {"oxygen_saturation": 70},
        {"confusion": "yes"},
        dict.fromkeys(INPUTS[2:7]),
        dict.fromkeys(INPUTS[:-1]) | {"confusion": "yes"},
        dict.fromkeys(INPUTS),
    ]
    return [*cases(60), records.SICK, *(records.WELL | change for change in changes)]


def train_risk_models(service):
    visits = pl.int_range(pl.len())
    past = cohort(1500).with_columns(patient=visits // 2, day=visits // 5)
    patients = service.upload(past, name="past", missing="999")
    job = risk_job(patients, "ward", rules=RULES, subgroups=["sex", "age"], low_risk_rate=0.06)
    job["columns"]["heart_rate"] |= {"range": [20, 250]}
    job["columns"]["confusion"] |= {"values": {"yes": "confused"}}
    adults = [{"column": "age", "below": 25}]
    service.train(**job | {"method": "auto", "options": {}, "exclude": adults})
    service.call("PUT", "/v1/models/ward/fhir-mapping", json=records.MAPPING)
    service.call("POST", "/v1/models/ward/bands", json={"low_risk_rate": 0.08, "rules": RULES[:1]})
    service.call("PUT", "/v1/models/ward/aliases/trial", json={"version": 2})

    later = service.upload(cohort(1200, seed=2), name="later")
    evaluation = service.run(
        kind="evaluate", dataset=later, model="ward", compare=["ward@2"], subgroups=["sex"]
    )
    service.call("POST", "/v1/models/ward/recalibrate", json={"evaluation": evaluation["id"]})
    service.run(kind="score", dataset=later, model="ward", formats=["csv"])

    splits = {"group_column": "patient", "time_column": "day"}
    service.train(**risk_job(patients, "forward", method="rankprop", **splits))
    service.train(**risk_job(service.upload(cohort(400)), "kernel", method="kernel", options={}))
    transfer = {"kind": "transfer", "base": "forward", "label": "died", "low_risk_rate": 0.08}
    service.train(**transfer, dataset=later, model="transferred")


def train_representations(service):
    samples = service.upload(tumours(60))
    for method in ("linear", "mlp"):
        service.train(**ldr_job(samples, f"ldr-{method}", method=method))
    service.train(kind="transfer", dataset=samples, model="grade", base="ldr-mlp", label="grade")


def scorings(service):
    calls = []
    for model in service.call("GET", "/v1/models")["items"]:
        of_tumours = model["name"].startswith(("ldr", "grade"))
        for action in model["actions"]:
            new = tumours(3, seed=1).to_dicts() if of_tumours else awkward_cases()
            new = new if action == "rank" else new[:3]
            path = f"/v1/models/{model['name']}@{model['version']}/{action}"
            calls.append([path, new, service.call("POST", path, json=new)["cases"]])
    return calls


def readings(service):
    """The replies that show what is stored, by their paths."""
    paths = ["/v1/datasets", "/v1/jobs", "/v1/keys", "/v1/models"]
    paths += [f"/v1/models/ward@{number}/fhir-mapping" for number in (1, 2, 3)]
    for model in service.call("GET", "/v1/models")["items"]:
        path = f"/v1/models/{model['name']}@{model['version']}"
        paths += [f"{path}/schema", f"{path}/report"]
    for dataset in service.call("GET", "/v1/datasets")["items"]:
        paths.append(f"/v1/datasets/{dataset['id']}/rows?limit=20")
    return {path: service.call("GET", path) for path in paths}


def record(service, backup):
    train_risk_models(service)
    train_representations(service)
    keys = {
        "ward": service.key("score", models=["ward"], requests_per_minute=600),
        "revoked": service.key("train", name="revoked"),
    }
    service.call("DELETE", "/v1/keys/revoked")
    calls, replies = scorings(service), readings(service)
    export = service.http.get("/v1/models/ward/export").content
    drift = service.call("GET", "/v1/models/ward/drift")  # which also writes the pending counts
    service.command("backup", backup)
    (backup / "export.zip").write_bytes(export)
    for name, content in {"calls": calls, "replies": replies, "keys": keys, "drift": drift}.items():
        (backup / f"{name}.json").write_text(json.dumps(content))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        record(service, backup := Path(folder) / "backup")
        shutil.make_archive(Path(__file__).with_name(sys.argv[1]), "zip", backup)
