"""Simulated FHIR resources, and mappings to read them with."""

import itertools
import uuid
from datetime import UTC, datetime, timedelta

from schemas.hospital.mapping import LOINC, FhirMapping
from service.mappings.inputs import Mapped, ModelInput
from service.mappings.record.patients import extract_patients
from service.mappings.record.times import Decision
from service.mappings.record.units import UCUM

AT = "2025-03-01T12:00:00Z"
EARLIER, LATEST = "2025-03-01T09:00:00Z", "2025-03-01T11:00:00Z"
SNOMED = "http://snomed.info/sct"
CONFUSION = f"{SNOMED}|40917007"
_ids = itertools.count(1)

# For the inputs of `tests.service.cohorts.risk_job`.
MAPPING = {
    "applies_to": {"min_age": 18},
    "inputs": {
        "age": {"patient": "age"},
        "sex": {"patient": "sex"},
        "heart_rate": {"loinc": ["8867-4"], "unit": "/min"},
        "respiratory_rate": {"loinc": ["9279-1"], "unit": "/min"},
        "systolic_bp": {"loinc": ["8480-6"], "unit": "mm[Hg]"},
        "temperature": {"loinc": ["8310-5", "8331-1"], "unit": "Cel", "max_age_hours": 24},
        "oxygen_saturation": {"loinc": ["2708-6", "59408-5"], "unit": "%"},
        "arrival": {"encounter": "admit_source", "values": {"gp": "referral", "other": "walk-in"}},
        "confusion": {"condition": [CONFUSION]},
    },
}
SICK = {
    "age": 88,
    "sex": "male",
    "heart_rate": 135,
    "respiratory_rate": 36,
    "systolic_bp": 82,
    "temperature": 39.1,
    "oxygen_saturation": 84,
    "arrival": "referral",
    "confusion": "yes",
}
WELL = {
    "age": 35,
    "sex": "female",
    "heart_rate": 78,
    "respiratory_rate": 16,
    "systolic_bp": 140,
    "temperature": 37.5,
    "oxygen_saturation": 98,
    "arrival": "walk-in",
    "confusion": "no",
}


def concept(*tokens):
    pairs = (token.split("|") if "|" in token else (LOINC, token) for token in tokens)
    return {"coding": [{"system": system, "code": code} for system, code in pairs]}


def quantity(value, code, **fields):
    return {"value": value, "system": UCUM, "code": code} | fields


def patient(id="p", **fields):
    return _resource("Patient", {"id": id, "gender": "female", "birthDate": "1950-06-15"} | fields)


def observation(code, value=None, unit=None, when=LATEST, **fields):
    usual = {"status": "final", "code": concept(code), "effectiveDateTime": when}
    value = {"valueQuantity": quantity(value, unit)} if value is not None else {}
    return _about("Observation", usual | value | fields)


def pressure(systolic, diastolic, when=LATEST, **fields):
    """With the diastolic first. A half that is None is absent."""
    absent = {"dataAbsentReason": concept("absent|not-performed")}
    components = [
        {"code": concept(code)}
        | ({"valueQuantity": quantity(value, "mm[Hg]")} if value else absent)
        for code, value in (("8462-4", diastolic), ("8480-6", systolic))
    ]
    return observation("85354-9", when=when, component=components, **fields)


def condition(token, clinical="active", verification="confirmed", **fields):
    statuses = {
        "clinicalStatus": concept(f"clinical|{clinical}"),
        "verificationStatus": concept(f"verification|{verification}"),
    }
    return _about("Condition", {"code": concept(token)} | statuses | fields)


def diagnosis(token, visit=None, recorded=None, **fields):
    """An encounter's, with no status, as Epic writes it."""
    written = {"encounter": visit and {"reference": f"Encounter/{visit}"}, "recordedDate": recorded}
    category = {"category": [concept("category|encounter-diagnosis")]}
    return _about("Condition", {"code": concept(token)} | category | written | fields)


def problem(token, **fields):
    return condition(token, category=[concept("category|problem-list-item")], **fields)


def outcome(severity, code, **fields):
    issue = {"severity": severity, "code": code} | fields
    return {"resourceType": "OperationOutcome", "issue": [issue]}


def encounter(kind="EMER", start=EARLIER, end=None, **fields):
    period = {"start": start} | ({"end": end} if end else {})
    usual = {"status": "finished" if end else "in-progress", "class": {"code": kind}}
    return _about("Encounter", usual | {"period": period} | fields)


def bundle(*resources, **fields):
    """Each resource may be a pair, with its `fullUrl` first."""
    entries = [
        {"fullUrl": item[0], "resource": item[1]} if isinstance(item, tuple) else {"resource": item}
        for item in resources
    ]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries} | fields


def searchset(*resources, next=None, **fields):
    links = {"link": [{"relation": "next", "url": next}]} if next else {}
    return bundle(*resources, type="searchset", **links, **fields)


def record_of(case, id="p"):
    """Prefetched resources that say, as of now, what `case` does."""
    now, of = datetime.now(UTC), {"subject": {"reference": f"Patient/{id}"}}
    when = (now - timedelta(minutes=10)).isoformat()
    born = (now - timedelta(days=365.25 * case["age"] + 100)).date().isoformat()
    source = {"referral": "gp", "walk-in": "other"}[case["arrival"]]
    admission = {"hospitalization": {"admitSource": concept(f"admit-source|{source}")}}
    fahrenheit = round(case["temperature"] * 1.8 + 32, 2)
    return {
        "patient": patient(id, gender=case["sex"], birthDate=born),
        "observations": searchset(
            observation("8867-4", case["heart_rate"], "/min", when, **of),
            observation("9279-1", case["respiratory_rate"], "{breaths}/min", when, **of),
            pressure(case["systolic_bp"], 60, when, **of),
            observation("8331-1", fahrenheit, "[degF]", when, **of),
            observation("59408-5", case["oxygen_saturation"], "%", when, **of),
        ),
        "conditions": searchset(
            condition(CONFUSION, "active" if case["confusion"] == "yes" else "resolved", **of)
        ),
        "encounters": searchset(encounter(start=when, id=f"visit-{id}", **admission, **of)),
    }


def hook_call(prefetch, id="p", **fields):
    context = {"userId": "Practitioner/7", "patientId": id}
    call = {"hook": "patient-view", "hookInstance": str(uuid.uuid4()), "context": context}
    return call | {"prefetch": prefetch} | fields


def mapped(sources, inputs=None, **fields):
    """A mapping in force. An input is a number unless `inputs` says otherwise."""
    described = [
        ModelInput(**{"name": name, "label": name, "type": "number"} | (inputs or {}).get(name, {}))
        for name in sources
    ]
    return Mapped(revision=1, mapping=FhirMapping(inputs=sources, **fields), inputs=described)


def extracts(mapped, body, at=AT, now=None):
    decision = Decision.of(at, now or datetime.now(UTC), mapped.mapping.time_zone)
    return extract_patients(mapped, decision, body, most=100)


def extract(source, *resources, at=AT, now=None, input=None, **fields):
    """What a mapping of one input, `x`, makes of these, with a Patient if they lack one."""
    if not any(item["resourceType"] == "Patient" for item in resources):
        resources = (patient(), *resources)
    mapping = mapped({"x": source}, {"x": input or {}}, **fields)
    (only,) = extracts(mapping, bundle(*resources), at, now)
    return only


def _about(kind, fields):
    return _resource(kind, {"subject": {"reference": "Patient/p"}} | fields)


def _resource(kind, fields):
    whole = {"resourceType": kind, "id": f"r{next(_ids)}"} | fields
    return {name: value for name, value in whole.items() if value is not None}
