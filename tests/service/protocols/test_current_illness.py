"""What is wrong with the patient today is not lost to how a record system files or dates it."""

import pytest

from tests.service.mappings.records import (
    CONFUSION,
    LATEST,
    bundle,
    diagnosis,
    encounter,
    extract,
    extracts,
    mapped,
    observation,
    outcome,
    patient,
    searchset,
)
from tests.service.protocols.calls import NOW, read_call
from tests.service.protocols.outside import MockServer

SOURCE, FLAG = {"condition": [CONFUSION]}, {"usual": (0, 0, 1)}
MAPPED = mapped({"x": SOURCE}, {"x": FLAG})
PULSE = {"loinc": ["8867-4"], "unit": "/min"}
STAY = encounter("IMP", "2025-01-10T08:00:00Z", id="now")


def visit(start, end):
    return encounter("EMER", start, end, id="other")


def prefetch(*conditions):
    return {"patient": patient(), "conditions": searchset(*conditions)}


@pytest.fixture
def server():
    with MockServer() as mock:
        yield mock


@pytest.mark.parametrize(
    ("listed", "encounters", "value"),
    [
        (diagnosis(CONFUSION, "now", "2025-01-11"), [STAY], 1),
        (diagnosis(CONFUSION, "now"), [STAY], 1),
        (
            diagnosis(CONFUSION, id="c"),
            [STAY | {"diagnosis": [{"condition": {"reference": "Condition/c"}}]}],
            1,
        ),
        (diagnosis(CONFUSION, "other"), [STAY, visit("2025-01-10", "2025-01-10T07:50:00Z")], 1),
        (diagnosis(CONFUSION, "other"), [STAY, visit("2025-03-01", LATEST)], 1),
        (diagnosis(CONFUSION, "other"), [STAY, visit("2025-01-07", "2025-01-08")], 0),
        (diagnosis(CONFUSION, "other"), [STAY, visit("2025-02-07", "2025-02-07")], 0),
        (
            diagnosis(CONFUSION, "other"),
            [STAY, visit("2025-02-07", "2025-02-07") | {"partOf": {"reference": "Encounter/now"}}],
            1,
        ),
        (
            diagnosis(CONFUSION, "now", "2025-03-01"),
            [encounter(id="now", status="planned")],
            1,
        ),
        (
            diagnosis(CONFUSION, "other", "2025-02-01"),
            [STAY, visit(LATEST, LATEST) | {"status": "cancelled"}],
            0,
        ),
        (diagnosis(CONFUSION, "now", "2025-03-02"), [STAY], 1),
        (diagnosis(CONFUSION, "now"), [encounter(start="2025-03-02", id="now")], 1),
        (diagnosis(CONFUSION, "now", "2025-03-04"), [STAY], 0),
    ],
)
def test_every_route_places_a_diagnosis_alike(listed, encounters, value, server):
    server.pages["/fhir/Encounter"] = searchset(*encounters)
    results = extracts(MAPPED, bundle(patient(), listed, *encounters), None, NOW)
    for named in ({}, {"encounterId": "now"}):
        context = {"userId": "Practitioner/7", "patientId": "p"} | named
        whole = prefetch(listed) | {"encounters": searchset(*encounters)}
        results.append(read_call(MAPPED, whole, context=context))
        results.append(read_call(MAPPED, prefetch(listed), server, context=context))
    assert [result.case["x"] for result in results] == [value] * 5


def test_a_past_decision_knows_nothing_of_the_next_day():
    later = diagnosis(CONFUSION, "now", "2025-03-02")
    assert extract(SOURCE, later, STAY, input=FLAG).case == {"x": 0}


@pytest.mark.parametrize(
    "page",
    [(403, {}), searchset(outcome("error", "timeout")), searchset(STAY, next="Elsewhere?page=2")],
)
def test_encounters_that_only_place_diagnoses_can_be_done_without(page, server):
    server.pages["/fhir/Encounter"] = page
    given = prefetch(diagnosis(CONFUSION, "now"))
    unlisted = {"fhirServer": f"{server.url}/unlisted"}
    for result in (
        read_call(MAPPED, given),
        read_call(MAPPED, given, server),
        read_call(MAPPED, given, server, **unlisted),
    ):
        assert (result.case, result.needs_checking) == ({"x": None}, True)


def test_with_no_condition_no_encounter_is_fetched(server):
    assert (read_call(MAPPED, prefetch(), server).case, server.requests) == ({"x": 0}, [])


def test_a_condition_of_an_unknown_patient_is_not_taken_for_none():
    stray = diagnosis(CONFUSION, subject={"display": "A patient"})
    assert extract(SOURCE, stray, input=FLAG, no_conditions_means="none").case == {"x": None}


@pytest.mark.parametrize(
    ("value", "when", "is_doubtful"),
    [
        (150, "2025-03-01T12:05:00Z", True),
        (150, "2025-03-02", True),
        (150, "2099-01-01T00:00:00Z", False),
        (150, "2025-03-01", True),
        (80, "2025-03-01", False),
    ],
)
def test_a_reading_that_may_be_the_latest_keeps_a_patient_from_being_low(value, when, is_doubtful):
    readings = observation("8867-4", 80, "/min"), observation("8867-4", value, "/min", when)
    result = extract(PULSE, *readings, at=None, now=NOW)
    assert (result.case, result.needs_checking) == ({"x": 80}, is_doubtful)
