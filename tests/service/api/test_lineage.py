"""Versions say how they were made, and a model can be retired."""

from tests.service.cohorts import cases, cohort
from tests.service.live import unique
from tests.service.mappings.records import MAPPING, bundle, hook_call, patient
from tests.service.problems import refusal


def test_a_revised_version_says_what_changed_and_whose_auroc_it_has(service, copy_of_model):
    name, later = copy_of_model(), service.upload(cohort(800, seed=21))
    rule = {"column": "age", "above": 90, "name": "Very old"}
    changes = {"high_risk_probability": 0.3, "rules": [rule]}
    banded = service.call("POST", f"/v1/models/{name}/bands", json=changes)
    assert (banded["recalibrated_on"], banded["imported"]) == (None, False)
    assert banded["revision"] == {
        "kind": "bands",
        "changes": [
            "Share of patients called high: none, was 10%.",
            "Risk from which a patient is high: 30%, was none.",
            "Rule added: Very old (age above 90).",
        ],
    }

    job = service.run(kind="evaluate", model=f"{name}@2", dataset=later)
    refitted = service.call(
        "POST", f"/v1/models/{name}@2/recalibrate", json={"evaluation": job["id"]}
    )
    rows = {"source": "evaluation", "dataset": later, "job": job["id"], "rows": 800}
    assert (refitted["revision"]["kind"], refitted["recalibrated_on"]) == ("recalibration", rows)
    assert refitted["auroc"] == job["result"]["auroc"] != banded["auroc"]
    last = service.call("POST", f"/v1/models/{name}@3/bands", json={"rules": []})
    assert last["revision"]["changes"] == ["Rule removed: Very old (age above 90)."]
    assert last["recalibrated_on"] == rows

    archive = {"file": service.http.get(f"/v1/models/{name}@4/export").content}
    copy = service.call("POST", "/v1/models", files=archive, data={"name": unique("copy")})
    assert (copy["imported"], copy["recalibrated_on"]) == (True, rows)
    for asked, expected in ((name, [job["id"]]), (name[:-1], []), (name.upper(), [])):
        listed = service.call("GET", "/v1/jobs", params={"evaluates": asked})["items"]
        assert [item["id"] for item in listed] == expected


def test_a_retired_model_scores_nobody_and_comes_back_as_it_was(service, copy_of_model):
    name, patients = copy_of_model(MAPPING), cases(3)
    service.call("PUT", f"/v1/models/{name}/recording", json={"days": 30})
    before = service.rank(name, patients)

    def is_listed(**query):
        found = service.call("GET", "/v1/models", params={"limit": 1000} | query)["items"]
        return name in {item["name"] for item in found}

    service.command("models", "retire", name)
    job = {"kind": "score", "model": name, "dataset": service.upload(cohort(20))}
    for path, body in {
        f"/v1/models/{name}/rank": {"cases": patients},
        f"/v1/models/{name}@1/embed": {"cases": patients},
        f"/cds-services/{name}": hook_call({}),
        "/v1/jobs": job,
    }.items():
        assert "retired" in refusal(service.http.post(path, json=body), 409, "model_retired")
    assert service.http.get(f"/v2/models/{name}/ready").status_code == 409
    assert service.http.post(f"/fhir/{name}/$predict", json=bundle(patient())).status_code == 409
    assert name not in service.http.get("/cds-services").text
    assert (is_listed(), is_listed(retired=True), is_listed(name=name)) == (False, True, True)
    assert name in service.command("models", "--retired", "--json").stdout
    assert service.call("GET", f"/v1/models/{name}")["retired"]["by"]
    assert len(service.call("GET", "/v1/decisions", params={"model": name})["items"]) == 3
    assert name in [item["model"] for item in service.call("GET", "/v1/recordings")["items"]]

    service.command("models", "restore", name)
    assert service.rank(name, patients) == before
    assert is_listed()
    assert name in service.http.get("/cds-services").text
    log = service.call("GET", "/v1/audit", params={"target": name})["items"]
    assert {"model.retire", "model.restore"} <= {item["action"] for item in log}
    refusal(service.http.put("/v1/models/nobody/retirement"), 404, "model_not_found")
