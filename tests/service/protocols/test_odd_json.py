"""What is odd in JSON gets one treatment, on whichever route it comes."""

import json

import pytest

from tests.service.cohorts import cases
from tests.service.mappings.records import WELL, bundle, record_of

pytestmark = pytest.mark.one_backend

LONG = 123456789012345678901
MARK = "MARK"


def by_each_route(service, model, column, written):
    """The replies to one case whose cell in `column` is `written`, letter for letter."""
    case = cases(1)[0] | {column: MARK}
    tensors = [
        {"name": name, "shape": [1], "datatype": "BYTES", "data": [cell]}
        for name, cell in case.items()
    ]
    rank = f"/v1/models/{model}/rank"
    for path, body, media_type in [
        (rank, {"cases": [case]}, "application/json"),
        (rank, [case], "application/octet-stream"),
        (rank, case, "application/x-ndjson"),
        (f"/v2/models/{model}/infer", {"inputs": tensors}, "application/json"),
    ]:
        content = json.dumps(body).replace(f'"{MARK}"', written)
        yield service.http.post(path, content=content, headers={"Content-Type": media_type})


def field(reply, name):
    body = reply.raise_for_status().json()
    if "cases" in body:
        return body["cases"][0][name]
    return next(output["data"][0] for output in body["outputs"] if output["name"] == name)


@pytest.mark.parametrize("written", ["NaN", "Infinity", "-Infinity", '"Inf"', '"-inf"'])
def test_what_is_no_finite_number_is_missing(service, model, written):
    (blank,) = service.rank(model, [cases(1)[0] | {"heart_rate": None}])
    for reply in by_each_route(service, model, "heart_rate", written):
        assert (field(reply, "score"), field(reply, "band")) == (blank["score"], blank["band"])


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ('{"a": 1, "a": 2}', "repeated_column"),
        ("Inf", "invalid_json"),
        ("[" * 40 + "]" * 40, "too_deep"),
        ("[" * 100_000 + "]" * 100_000, "too_deep"),
    ],
    ids=["key twice", "Inf", "deep", "very deep"],
)
def test_a_refusal_is_the_same(service, model, ward, written, code):
    replies = list(by_each_route(service, model, "heart_rate", written))
    record = json.dumps(bundle(*record_of(WELL).values(), id=MARK)).replace(f'"{MARK}"', written)
    headers = {"Content-Type": "application/json"}
    upload = service.http.post("/v1/datasets", files={"file": f'[{{"a": {written}}}]'.encode()})
    job = service.http.post("/v1/jobs", content=f'{{"kind": {written}}}', headers=headers)
    assert {reply.json()["code"] for reply in [*replies, upload, job]} == {code}
    fhir = service.http.post(f"/fhir/{ward}/$predict", content=record, headers=headers)
    assert fhir.status_code == upload.status_code
    assert f'"{code}"' in fhir.text


def test_a_long_id_keeps_its_digits(service, model):
    replies = by_each_route(service, model, "visit", str(LONG))
    assert [field(reply, "id") for reply in replies] == [LONG, LONG, LONG, str(LONG)]
