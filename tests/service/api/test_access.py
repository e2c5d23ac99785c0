import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.service.cohorts import cases, cohort, risk_job
from tests.service.live import unique, until
from tests.service.problems import refusal

ROLES = ("none", "score", "train", "admin")
# Written out here, so that loosening a route takes two changes. Every other route is an admin's.
LEAST_ROLE = {
    "none": r"GET /(healthz|readyz|v2/health/(live|ready))"
    r"|GET /fhir/(({ref}/)?metadata|StructureDefinition/{id}|OperationDefinition/predict)",
    "score": r"GET /(metrics|v1/me|v1/models(/{ref}(/schema|/fhir-mapping)?)?)"
    r"|POST /v1/models/{ref}/(rank|embed|classify)|\w+ /(cds-services|fhir|v2)\b.*",
    "train": r"\w+ /v1/(datasets|jobs)\b.*|\w+ /v1/models/{\w+}(?!/export|/recording).*"
    r"|GET /v1/(decisions|alerts|recordings|models/{name}/recording)|POST /v1/alerts/check",
}


def least_role(route):
    return next((role for role, form in LEAST_ROLE.items() if re.fullmatch(form, route)), "admin")


@pytest.mark.parametrize("role", ROLES)
def test_every_route_with_every_role_and_with_none(service, role):
    client = service.client(None if role == "none" else service.key(role))
    paths = service.client().get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
    assert len(routes) > 30
    wrong = {}
    for route in routes:
        method, path = re.sub(r"{\w+}", "nothing", route).split()
        status = client.request(method, path).status_code
        if ROLES.index(role) < ROLES.index(least_role(route)):
            is_right = status == (401 if role == "none" else 403)
        else:
            is_right = status < 500 and status not in (401, 403)
        if not is_right:
            wrong[route] = status
    assert not wrong


def test_a_key_is_checked_before_the_body_is_read(service):
    reply = service.client("wrong").post("/v1/jobs", content=b"{not json")
    refusal(reply, 401, "invalid_key")
    assert reply.headers["www-authenticate"] == "Bearer"


def test_a_score_key_sees_only_its_models(service, model):
    inside, outside = (
        service.client(service.key("score", models=[name])) for name in (model, "other")
    )
    assert inside.post(f"/v1/models/{model}/rank", json={"cases": cases(1)}).status_code == 200
    assert {item["name"] for item in inside.get("/v1/models").json()["items"]} == {model}
    assert outside.get("/v1/models").json()["items"] == []
    # The same answer whether or not the model exists.
    for reference in (model, f"{model}@1", "nothing"):
        for method, path in (
            ("POST", "/rank"),
            ("POST", "/embed"),
            ("GET", "/schema"),
            ("GET", ""),
        ):
            reply = outside.request(method, f"/v1/models/{reference}{path}")
            refusal(reply, 403, "model_not_allowed")
    request = {"name": unique("k"), "role": "train", "models": [model]}
    assert "only a score key" in refusal(service.http.post("/v1/keys", json=request), 422)


def test_a_score_key_cannot_read_patients_names_from_a_schema(service):
    inputs = {"inputs": ["age", "sex", "visit"], "categorical": ["visit"], "columns": {}}
    model = service.train(**risk_job(service.upload(cohort(300)), unique("m"), **inputs))
    path = f"/v1/models/{model}/schema"
    assert "V0-00001" in service.http.get(path).text
    scorer = service.client(service.key("score"))
    categories = [item["categories"] for item in scorer.get(path).json()["inputs"]]
    assert categories == [None, ["female", "male"], None]
    reply = scorer.post(f"/v1/models/{model}/rank?explain=true", json={"cases": cases(1)})
    assert "unseen_category" in reply.text
    assert "V0-" not in reply.text


def test_a_key_is_shown_once_and_stops_when_revoked(service):
    request = {"name": unique("board"), "role": "score"}
    secret = service.call("POST", "/v1/keys", json=request)["key"]
    assert service.client(secret).get("/v1/me").json() == request | {
        "models": None,
        "username": None,
    }
    assert secret not in service.http.get("/v1/keys").text
    stored = [path for path in service.folder.rglob("*") if path.is_file()]
    assert not [path for path in stored if secret.encode() in path.read_bytes()]
    service.call("DELETE", f"/v1/keys/{request['name']}")
    refusal(service.client(secret).get("/v1/me"), 401, "invalid_key")
    refusal(service.http.post("/v1/keys", json=request), 409, "key_exists")


def test_a_key_expires(service):
    soon = datetime.now(UTC) + timedelta(seconds=2)
    client = service.client(service.key("score", expires_at=soon.isoformat()))
    until(lambda: client.get("/v1/me").status_code != 200)
    assert datetime.now(UTC) >= soon
    refusal(client.get("/v1/me"), 401, "expired_key")


def test_each_key_has_its_own_rate(service):
    limited, other = (service.client(service.key("score", requests_per_minute=2)) for _ in range(2))
    assert [limited.get("/v1/me").status_code for _ in range(2)] == [200, 200]
    reply = limited.get("/v1/me")
    refusal(reply, 429, "rate_limited")
    assert int(reply.headers["retry-after"]) > 0
    assert other.get("/v1/me").status_code == 200


def test_the_audit_log_says_who_did_what_and_holds_no_value(service, model):
    name = unique("analyst")
    client = service.client(service.key("train", name=name))
    dataset = client.post("/v1/datasets", files={"file": b"name,age\nZebedee,71\n"}).json()["id"]
    client.get(f"/v1/datasets/{dataset}/rows")
    patients = [case | {"visit": "Zebedee"} for case in cases(3)]
    receipt = client.post(f"/v1/models/{model}/rank", json={"cases": patients}).json()["audit"]
    client.put(f"/v1/models/{model}/aliases/live", json={"version": 1})
    client.delete(f"/v1/datasets/{dataset}")

    records = service.call("GET", "/v1/audit", params={"actor": name})["items"]
    assert [(r["action"], r["target"]) for r in sorted(records, key=lambda r: r["at"])] == [
        ("dataset.upload", dataset),
        ("dataset.read", dataset),
        ("model.rank", f"{model}@1"),
        ("model.promote", f"{model}@1"),
        ("dataset.delete", dataset),
    ]
    (scoring,) = service.call("GET", "/v1/audit", params={"id": receipt["id"]})["items"]
    assert (scoring["at"], scoring["details"]) == (receipt["at"], {"cases": 3})
    trained = service.call(
        "GET", "/v1/audit", params={"action": "model.train", "target": f"{model}@1"}
    )
    assert [record["actor"] for record in trained["items"]] == ["(owner)"]
    assert "Zebedee" not in str(records) + service.log.read_text()
