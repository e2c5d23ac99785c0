"""The red flags are offered over the API and on the command line, and applied only when asked."""

import polars as pl
import pytest

from tests.service.cohorts import INPUTS, cases, cohort, risk_job
from tests.service.live import unique
from tests.service.problems import refusal

pytestmark = pytest.mark.one_backend

HYPOXIC = cases(1)[0] | {"age": 30, "respiratory_rate": 18, "oxygen_saturation": 89}


def offered_before(service, dataset, **fields):
    return service.call("POST", f"/v1/datasets/{dataset}/red-flags", json=fields)["red_flags"]


def offers(service, model):
    findings = service.call("GET", f"/v1/models/{model}/report")["findings"]
    texts = [finding["text"] for finding in findings if finding["topic"] == "red_flags"]
    return service.call("GET", f"/v1/models/{model}/schema")["red_flags"], texts


def test_the_offer_is_one_before_and_after_training_and_can_be_sent_back(service, dataset):
    job = risk_job(dataset, name := unique("flags"))
    service.train(**job)
    flags, (finding,) = offers(service, name)
    assert flags == offered_before(service, dataset, inputs=INPUTS, columns=job["columns"])
    assert [flag["column"] for flag in flags] == INPUTS[2:7]
    assert all(flag["name"] in finding for flag in flags)
    assert service.rank(name, [HYPOXIC])[0]["rules"] == []

    service.call("POST", f"/v1/models/{name}/bands", json={"rules": flags})
    (case,) = service.rank(f"{name}@2", [HYPOXIC])
    assert (case["band"], case["rules"]) == ("high", ["Oxygen saturation below 90"])
    assert offers(service, f"{name}@2") == ([], [])


def test_children_must_be_excluded_before_adults_limits_are_offered(service):
    dataset = service.upload(cohort(600).with_columns(pl.col("age") - 45))
    assert not offered_before(service, dataset, inputs=INPUTS)
    assert offered_before(service, dataset, inputs=INPUTS, exclude=[{"column": "age", "below": 18}])
    path = f"/v1/datasets/{dataset}/red-flags"
    assert "'age'" in refusal(service.http.post(path, json={"inputs": ["agee"]}), 422)
    refusal(service.http.post("/v1/datasets/none/red-flags", json={"inputs": []}), 404)


def test_the_command_line_offers_them_and_adds_them_when_asked(service, dataset):
    def rules(version):
        schema = service.call("GET", f"/v1/models/{name}@{version}/schema")
        return [rule["name"] for rule in schema["bands"]["rules"]]

    name, own = unique("flags"), '{"rules": [{"column": "age", "above": 99, "name": "Old"}]}'
    train = ("train", dataset, "--model", name, "--outcome", "died", "--method", "net")
    train += ("--inputs", "age,oxygen_saturation", "--job", own)
    assert f"wardrank models bands {name}@1 --red-flags" in service.command(*train).stdout
    changed = service.command("models", "bands", name, '{"high_risk_share": 0.2}')
    assert f"wardrank models bands {name}@2 --red-flags" in changed.stdout
    assert rules(1) == rules(2) == ["Old"]
    service.command("models", "bands", name, "--red-flags")
    assert "--red-flags" not in service.command(*train, "--red-flags").stdout
    assert rules(3) == rules(4) == ["Old", "oxygen_saturation below 90"]
    again = service.command("models", "bands", f"{name}@4", "--red-flags", check=False)
    assert "no red flag to add" in again.stderr
