"""The three protocols on a running service, and other people's readers of them."""

import json

import pytest

from core.examples.pneumonia import BEDSIDE, pneumonia_job, simulate_cohort
from service.mappings.pneumonia import MAPPING as DEMO_MAPPING
from service.scoring.dispatch import COLD_BYTES
from tests.service.cohorts import MARKERS, ldr_job, risk_job, tumours
from tests.service.live import ADMIN_KEY, unique
from tests.service.mappings.records import (
    CONFUSION,
    MAPPING,
    SICK,
    WELL,
    bundle,
    diagnosis,
    hook_call,
    observation,
    outcome,
    patient,
    problem,
    record_of,
    searchset,
)

pytestmark = pytest.mark.one_backend

NO_VITALS = {"observations": None}
CHILD = WELL | {"age": 4}


def predict(service, model, *records, **query):
    body = bundle(*(found for record in records for found in record.values() if found))
    return service.http.post(f"/fhir/{model}/$predict", json=body, params=query)


def cards(service, model, prefetch, **fields):
    return service.call("POST", f"/cds-services/{model}", json=hook_call(prefetch, **fields))


def tensors(cases):
    return [
        {
            "name": name,
            "shape": [len(cases), 1],
            "datatype": "BYTES" if isinstance(cell, str) else "FP64",
            "data": [case[name] for case in cases],
        }
        for name, cell in cases[0].items()
    ]


def infer(service, path, cases, **fields):
    reply = service.call(
        "POST", f"/v2/models/{path}/infer", json={"inputs": tensors(cases)} | fields
    )
    return {output["name"]: output for output in reply["outputs"]}


def ours(resource, name):
    url = f"https://wardrank.invalid/fhir/StructureDefinition/{name}"
    (found,) = (e for e in resource["extension"] if e["url"] == url)
    return next(value for key, value in found.items() if key != "url")


@pytest.mark.parametrize("case", [SICK, WELL])
def test_a_patient_gets_one_probability_by_every_protocol(service, ward, case):
    (own,) = service.rank(ward, [case])
    record = record_of(case)
    assessment = predict(service, ward, record).json()
    (viewed,) = cards(service, ward, record)["cards"]
    visit = {"encounter": record["encounters"]["entry"][0]["resource"]}
    context = {"patientId": "p", "encounterId": "visit-p"}
    started = cards(service, ward, record | visit, hook="encounter-start", context=context)
    assert own["missing"] == []
    assert {own["probability"]} == {
        ours(assessment, "probability"),
        viewed["extension"]["wardrank.probability"],
        started["cards"][0]["extension"]["wardrank.probability"],
        *infer(service, ward, [case])["probability"]["data"],
    }
    assert assessment["prediction"][0]["probabilityDecimal"] == 100 * own["probability"]
    assert ours(assessment, "band") == viewed["extension"]["wardrank.band"] == own["band"]


@pytest.mark.parametrize("change", [{"heart_rate": 0}, {"heart_rate": 20}, {"temperature": 98.6}])
def test_one_wild_value_is_undetermined_by_every_protocol(service, ward, change):
    case = WELL | change
    assert {
        service.rank(ward, [case])[0]["band"],
        ours(predict(service, ward, record_of(case)).json(), "band"),
        cards(service, ward, record_of(case))["cards"][0]["extension"]["wardrank.band"],
        *infer(service, ward, [case])["band"]["data"],
    } == {"undetermined"}


def test_a_rule_sees_an_implausible_reading_and_its_patient_is_listed_early(service, copy_of_model):
    name = copy_of_model(MAPPING)
    rules = [{"column": "heart_rate", "below": 55}]
    service.call("POST", f"/v1/models/{name}/bands", json={"rules": rules, "high_risk_share": 0})
    changes = {"well": {}, "slow": {"heart_rate": 54}, "sick": SICK, "wild": {"heart_rate": -1}}
    records = [record_of(WELL | change, id) for id, change in changes.items()]
    records.append(record_of(WELL, "unknown") | NO_VITALS)
    found = [entry["resource"] for entry in predict(service, f"{name}@2", *records).json()["entry"]]
    order = [resource["subject"]["reference"].removeprefix("Patient/") for resource in found]
    assert order == ["unknown", "wild", "slow", "sick", "well"]
    assert [ours(resource, "band") for resource in found[:3]] == ["undetermined", "high", "high"]


def test_both_answers_date_a_condition_and_pass_a_warning_on(service, ward):
    warning = outcome("warning", "suppressed", diagnostics="Some were left out.")
    listed = problem(CONFUSION, id="c", onsetDateTime="2024-05-06")
    record = record_of(WELL) | {"conditions": searchset(listed, warning, total=1)}
    (card,) = cards(service, ward, record)["cards"]
    for text in (card["detail"], str(predict(service, ward, record).json()["note"])):
        assert "Condition/c, since 2024-05-06" in text
        assert "The record system warns: Some were left out." in text


@pytest.mark.parametrize(("visit", "value"), [("visit-p", "yes"), ("another", "no")])
def test_a_hooks_encounter_decides_whether_a_diagnosis_counts(service, ward, visit, value):
    record = record_of(WELL) | {"conditions": searchset(diagnosis(CONFUSION, visit))}
    context = {"patientId": "p", "encounterId": "visit-p"}
    (card,) = cards(service, ward, record, context=context)["cards"]
    (own,) = service.rank(ward, [WELL | {"confusion": value}])
    assert card["extension"]["wardrank.probability"] == own["probability"]


def test_tritons_client_gets_it_too(run_outside, service, ward):
    blank = dict.fromkeys(SICK) | {"sex": "", "arrival": "", "confusion": ""}
    cases = [SICK, WELL | {"heart_rate": None}, blank]
    found = run_outside(
        "triton.py", {"url": service.url, "key": ADMIN_KEY, "model": ward, "cases": cases}
    )
    own = service.rank(ward, cases)
    expected = {name: [case[name] for case in own] for name in ("probability", "band")}
    assert expected["band"][2] == "undetermined"
    assert found["defaults"] == found["single"] == found["json"] == expected
    assert (found["healthy"], found["server"]) == ([True] * 3, "wardrank")
    assert found["refusal"] == "There is no model 'nowhere'."


def test_an_assessment_cites_its_readings_its_model_and_its_audit_record(service, ward):
    record = record_of(SICK)
    reply = predict(service, f"{ward}@1", record)
    assessment = reply.json()
    readings = {f"Observation/{e['resource']['id']}" for e in record["observations"]["entry"]}
    assert readings < {basis["reference"] for basis in assessment["basis"]}
    assert assessment["subject"] == {"reference": "Patient/p"}
    assert assessment["encounter"] == {"reference": "Encounter/visit-p"}
    assert assessment["method"]["text"] == f"Wardrank {ward}@1"
    assert reply.headers["content-type"] == "application/fhir+json"
    assert reply.headers["wardrank-audit-id"] == ours(assessment, "audit")
    logged = service.call("GET", f"/v1/models/{ward}/drift")  # which writes the pending records
    records = service.call("GET", "/v1/audit", params={"target": f"{ward}@1"})["items"]
    assert logged["cases"] > 0
    assert ours(assessment, "audit") in {record["id"] for record in records}


def waiting_room():
    nameless = record_of(SICK, "nameless") | {"patient": patient("nameless", birthDate=None)}
    unseen = record_of(WELL, "unseen") | NO_VITALS
    return (
        record_of(WELL, "well"),
        record_of(CHILD, "child"),
        nameless,
        record_of(SICK, "sick"),
        unseen,
    )


def test_a_waiting_room_is_ranked_with_the_undetermined_first(service, ward):
    *found, child = (e["resource"] for e in predict(service, ward, *waiting_room()).json()["entry"])
    order = [assessment["subject"]["reference"].removeprefix("Patient/") for assessment in found]
    assert order == ["nameless", "unseen", "sick", "well"]
    assert [ours(assessment, "band") for assessment in found[:2]] == ["undetermined"] * 2
    own = service.rank(ward, [SICK, WELL])
    assert [ours(a, "probability") for a in found[2:]] == [case["probability"] for case in own]
    assert "Patient/child" in child["issue"][0]["details"]["text"]
    assert predict(service, ward, record_of(SICK), ranked=True).json()["resourceType"] == "Bundle"


def test_outside_its_population_a_model_gives_no_card_and_no_assessment(service, ward):
    assert cards(service, ward, record_of(CHILD)) == {"cards": []}
    reply = predict(service, ward, record_of(CHILD))
    assert (reply.status_code, reply.json()["issue"][0]["code"]) == (422, "business-rule")


def test_the_time_of_the_decision_can_be_set(service, ward):
    assessment = predict(service, ward, record_of(SICK), at="2020-01-01T10:00:00+02:00").json()
    assert assessment["occurrenceDateTime"] == "2020-01-01T08:00:00Z"
    assert ours(assessment, "band") == "undetermined"
    assert "made after the decision" in str(assessment["note"])


def test_our_resources_pass_both_validators(run_outside, service, ward):
    noted = record_of(SICK) | {"stray": observation("8867-4", 1, "/min", subject=None, id=None)}
    resources = [
        predict(service, ward, noted).json(),
        predict(service, ward, record_of(WELL) | NO_VITALS).json(),
        predict(service, ward, *waiting_room()).json(),
        predict(service, ward, record_of(CHILD)).json(),
        predict(service, "nowhere", record_of(SICK)).json(),
    ]
    resources += [entry["resource"] for entry in resources[2]["entry"]]
    broken = {name: value for name, value in resources[0].items() if name != "subject"}
    *findings, control = run_outside("validate_fhir.cjs", [*resources, broken])
    assert findings == [{"medplum": [], "fhir": []}] * len(resources)
    assert all(control.values())


def test_our_cards_pass_healthchain_and_have_no_empty_field(run_outside, service, ward):
    records = [record_of(SICK), record_of(WELL), record_of(WELL) | NO_VITALS, record_of(CHILD)]
    responses = [cards(service, ward, record) for record in records]
    discovery = service.call("GET", "/cds-services")
    for empty in ("null", '""', "[]", "{}"):
        assert f": {empty}" not in json.dumps([*responses[:3], discovery])
    broken = {"cards": [responses[0]["cards"][0] | {"indicator": "hard-stop"}]}
    found = run_outside("read_cards.py", [*responses, broken])
    assert found == [["critical"], ["info"], ["warning"], [], None]


def test_data_that_was_not_supplied_is_a_412(service, ward):
    call = hook_call({"patient": patient()})
    reply = service.http.post(f"/cds-services/{ward}", json=call)
    assert (reply.status_code, reply.json()["code"]) == (412, "data_not_supplied")


def test_each_protocol_refuses_in_its_own_form_and_keeps_a_key_to_its_models(service, ward, model):
    stranger, limited = service.client(), service.client(service.key("score", models=[model]))
    for path, field in (
        (f"/fhir/{ward}/$predict", "issue"),
        (f"/cds-services/{ward}", "detail"),
        (f"/v2/models/{ward}/infer", "error"),
        (f"/v2/models/{ward}/versions/1/infer", "error"),
    ):
        for client, status in ((stranger, 401), (limited, 403), (service.http, 422)):
            reply = client.post(path, content=b"{")
            assert (reply.status_code, field in reply.json()) == (status, True)
    assert limited.post(f"/cds-services/{ward}/feedback", json={"feedback": []}).status_code == 403
    assert limited.get("/cds-services").json() == {"services": []}
    assert limited.put(f"/v1/models/{model}/fhir-mapping", json={}).status_code == 403
    assert (
        limited.post(f"/fhir/{model}/$predict", json={}).json()["issue"][0]["code"] == "not-found"
    )
    assert stranger.get("/cds-services").status_code == 401
    assert stranger.get("/fhir/Patient/1").json()["resourceType"] == "OperationOutcome"
    assert stranger.get("/v2/health/ready").json() == {"live": True, "ready": True}


def test_large_bodies_get_the_same_answers(service, ward):
    (own,) = service.rank(ward, [SICK])
    record = record_of(SICK)
    record["patient"]["text"] = {"div": "x" * COLD_BYTES}
    (card,) = cards(service, ward, record)["cards"]
    assert card["extension"]["wardrank.probability"] == own["probability"]
    room = predict(service, ward, *(record_of(SICK, f"p{n}") for n in range(300))).json()
    assert [ours(e["resource"], "probability") for e in room["entry"]] == [own["probability"]] * 300
    found = infer(service, ward, [SICK] * 6000)["probability"]
    assert (found["shape"], found["data"]) == ([6000, 1], [own["probability"]] * 6000)


def test_inference_takes_the_options_of_our_own_route(service, ward):
    cases = [SICK | {"bed": "7"}, WELL | {"bed": "9", "age": "old"}]
    options = {"invalid": "flag", "id_column": "bed", "explain": True}
    found = infer(service, f"{ward}/versions/live", cases, parameters=options)
    for row, own in enumerate(service.rank(ward, cases, **options)):
        for name, output in found.items():
            cell = output["data"][row]
            assert (json.loads(cell) if isinstance(own[name], list | dict) else cell) == own[name]
    assert (found["rank"]["data"], "explanation" in found) == ([1, None], True)
    assert list(infer(service, ward, [SICK], outputs=[{"name": "band"}])) == ["band"]


def test_representations_and_transfer_models_answer_inference(service):
    table, base, transfer = tumours(), unique("tumours"), unique("family")
    dataset, cases = service.upload(table), table.select(MARKERS).head(3).to_dicts()
    service.train(**ldr_job(dataset, base))
    service.train(kind="transfer", dataset=dataset, model=transfer, base=base, label="family")
    own = service.call("POST", f"/v1/models/{base}/embed", json={"cases": cases})["cases"]
    found = infer(service, base, cases)
    assert found["coordinates"]["shape"] == [3, 3]
    assert found["coordinates"]["data"] == [x for case in own for x in case["coordinates"]]
    metadata = service.call("GET", f"/v2/models/{base}")
    assert [output["name"] for output in metadata["outputs"]] == list(found)
    own = service.call("POST", f"/v1/models/{transfer}/classify", json={"cases": cases})["cases"]
    assert infer(service, transfer, cases)["label"]["data"] == [case["label"] for case in own]
    assert infer(service, transfer, cases, parameters={"action": "embed"})["map"]["shape"] == [3, 2]
    refusal = service.http.put(f"/v1/models/{base}/fhir-mapping", json={"inputs": {}})
    assert refusal.json()["code"] == "cannot_rank"


def test_the_demos_mapping_gives_an_answer_from_ordinary_vitals(service):
    name, columns = unique("demo"), pneumonia_job()["columns"]
    job = risk_job(
        service.upload(simulate_cohort(3000)), name, inputs=list(BEDSIDE), columns=columns
    )
    service.train(**job)
    service.call("PUT", f"/v1/models/{name}/fhir-mapping", json=DEMO_MAPPING)
    found = []
    for case in (SICK, WELL):
        vitals = record_of(case) | {"conditions": None, "encounters": None}
        (card,) = cards(service, name, vitals)["cards"]
        found.append(card["extension"]["wardrank.probability"])
        assert ours(predict(service, name, vitals).json(), "probability") == found[-1]
    assert found[0] > 3 * found[1]
