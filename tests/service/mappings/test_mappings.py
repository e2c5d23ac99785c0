"""A mapping's life beside its version's, and the feedback on its cards."""

import io
import os
import re
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path

import polars as pl
import pytest

from tests.service.cohorts import cohort, risk_job
from tests.service.live import ADMIN_KEY, ROOT, unique
from tests.service.mappings.records import MAPPING, SICK, hook_call, record_of

OLDER_ONLY = MAPPING | {"applies_to": {"min_age": 65}}


def mapping_of(service, reference):
    return service.http.get(f"/v1/models/{reference}/fhir-mapping").json()


def promote(service, name, version, **fields):
    return service.http.put(f"/v1/models/{name}/aliases/live", json={"version": version} | fields)


def card(service, name):
    return service.call("POST", f"/cds-services/{name}", json=hook_call(record_of(SICK)))["cards"][
        0
    ]


def hooks(service, name):
    services = service.call("GET", "/cds-services")["services"]
    return [entry["hook"] for entry in services if entry["id"] == name]


def test_a_mapping_keeps_its_revisions_and_makes_a_service(service, copy_of_model):
    name = copy_of_model()
    path = f"/v1/models/{name}/fhir-mapping"
    assert (mapping_of(service, name)["code"], hooks(service, name)) == ("mapping_not_found", [])
    wrong = {"inputs": MAPPING["inputs"] | {"temperature": {"loinc": ["8310-5"], "unit": "[degF]"}}}
    assert service.http.put(path, json=wrong).json()["code"] == "mapping_does_not_fit"
    for mapping in (MAPPING, OLDER_ONLY):
        assert service.call("PUT", path, json=mapping)["mapping"] == mapping
    assert mapping_of(service, name)["mapping"] == OLDER_ONLY
    assert hooks(service, name) == ["patient-view", "encounter-start"]
    service.call("DELETE", path)
    assert hooks(service, name) == []
    page = service.call("GET", f"{path}/revisions", params={"limit": 2})
    rest = service.call("GET", f"{path}/revisions", params={"cursor": page["next"]})
    revisions = [(item["revision"], item["mapping"]) for item in page["items"] + rest["items"]]
    assert (revisions, rest["next"]) == ([(3, None), (2, OLDER_ONLY), (1, MAPPING)], None)
    audited = service.call("GET", "/v1/audit", params={"target": f"{name}@1"})["items"]
    assert [item["action"] for item in audited[:3]] == ["model.unmap", "model.map", "model.map"]


def test_a_mapping_is_inherited_promoted_and_rolled_back(service, dataset, copy_of_model):
    name = copy_of_model(MAPPING)
    second = service.train(**risk_job(dataset, name, seed=1))
    assert mapping_of(service, second)["inherited_from"] == f"{name}@1"
    service.call("PUT", f"/v1/models/{second}/fhir-mapping", json=OLDER_ONLY)
    service.call("POST", f"/v1/models/{second}/bands", json={"high_risk_share": 0.2})
    assert mapping_of(service, f"{name}@3")["inherited_from"] == second
    for version, mapping in ((3, OLDER_ONLY), (1, MAPPING)):
        promote(service, name, version)
        assert mapping_of(service, name)["mapping"] == mapping
        assert card(service, name)["extension"]["wardrank.model"] == f"{name}@{version}"
    service.call("DELETE", f"/v1/models/{second}")


@pytest.mark.one_backend
def test_a_version_in_other_units_inherits_nothing_and_cannot_go_live(service, copy_of_model):
    name = copy_of_model(MAPPING)
    fahrenheit = service.upload(cohort().with_columns(pl.col("temperature") * 1.8 + 32))
    second = service.train(**risk_job(fahrenheit, name, columns={}))
    refusal = promote(service, name, 2, confirm=True)
    assert (refusal.status_code, refusal.json()["code"]) == (409, "mapping_required")
    path = f"/v1/models/{second}/fhir-mapping"
    assert "median in training" in service.http.put(path, json=MAPPING).json()["detail"]
    draft = service.call("GET", f"{path}/draft")["mapping"]
    assert draft["inputs"]["temperature"]["unit"] == "[degF]"
    service.call("PUT", path, json=draft)
    assert promote(service, name, 2).json()["code"] == "needs_confirmation"  # /rank gets Celsius
    assert promote(service, name, 2, confirm=True).status_code == 200


@pytest.mark.one_backend
def test_a_mapping_travels_with_an_export_and_is_checked(service, ward):
    archive, name = service.http.get(f"/v1/models/{ward}/export").content, unique("copy")
    service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    assert mapping_of(service, name)["mapping"] == MAPPING
    altered = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as source, zipfile.ZipFile(altered, "w") as target:
        for member in source.namelist():
            content = source.read(member)
            is_mapping = member == "fhir-mapping.json"
            target.writestr(
                member, content.replace(b"8867-4", b"9279-1") if is_mapping else content
            )
    reply = service.http.post("/v1/models", data={"name": name}, files={"file": altered.getvalue()})
    assert reply.json()["code"] == "damaged_model"


def test_feedback_counts_each_card_once_for_the_version_that_gave_it(service, copy_of_model, ward):
    name = copy_of_model(MAPPING)
    first, second = (card(service, name)["uuid"] for _ in range(2))
    service.call("POST", f"/v1/models/{name}/bands", json={"high_risk_share": 0.2})
    promote(service, name, 2)
    reports = [
        (first, "accepted", "10:05:00Z"),
        (first, "overridden", "11:00:00+02:00"),
        (second, "accepted", "10:00:00Z"),
        (second, "overridden", "10:01:00Z"),
        (card(service, name)["uuid"], "overridden", "10:00:00Z"),
        (card(service, ward)["uuid"], "accepted", "10:00:00Z"),
        (str(uuid.uuid4()), "accepted", "10:00:00Z"),
    ]
    feedback = [
        {"card": id, "outcome": outcome, "outcomeTimestamp": f"2025-03-01T{time}"}
        for id, outcome, time in reports
    ]
    for _ in range(2):
        receipt = service.call(
            "POST", f"/cds-services/{name}/feedback", json={"feedback": feedback}
        )
        assert receipt == {"counted": 5, "unknown": 2}
    counts = [service.call("GET", f"/v1/models/{name}@{n}/feedback") for n in (1, 2)]
    assert [(count["accepted"], count["overridden"]) for count in counts] == [(1, 1), (0, 1)]


@pytest.mark.one_backend
def test_the_integration_page_leads_from_a_model_to_a_card(
    program, service, copy_of_model, tmp_path
):
    program("curl")
    name, page = copy_of_model(), (ROOT / "docs/integration.md").read_text()
    _, *commands = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)  # The first sets these three.
    ours = {"WARDRANK_URL": service.url, "WARDRANK_API_KEY": ADMIN_KEY, "MODEL": name}
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", "\n".join(commands)],
        env=service.environment | ours | {"PATH": path, "no_proxy": "127.0.0.1"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert '"summary":"High risk of death within 30 days: ' in done.stdout
    assert "Missing:** Arrival\\n" in done.stdout
