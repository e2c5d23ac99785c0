"""Whose a resource is, what held at the time, and whom a model is for."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import InputError
from tests.service.mappings.records import (
    CONFUSION,
    MAPPING,
    SICK,
    SNOMED,
    bundle,
    concept,
    condition,
    encounter,
    extract,
    extracts,
    mapped,
    observation,
    patient,
    record_of,
    searchset,
)

PULSE = mapped({"x": {"loinc": ["8867-4"], "unit": "/min"}})
AGE, YES_NO = {"patient": "age"}, {"type": "category", "categories": ["no", "yes"]}
HERE, THERE = "https://here.test/fhir", "https://there.test/fhir"


def pulse(rate, reference, **fields):
    return observation("8867-4", rate, "/min", subject={"reference": reference}, **fields)


def pulses(*resources):
    return [found.case["x"] for found in extracts(PULSE, bundle(*resources))]


def test_each_of_two_patients_gets_their_own_readings():
    resources = pulse(120, "Patient/b"), patient("a"), patient("b"), pulse(60, "Patient/a")
    assert pulses(*resources) == [60, 120]


def test_uuid_references_are_followed_and_cited_as_they_were_sent():
    url = "urn:uuid:0c3151bd-1cbf-4d64-b04d-cd9187a4c6e0"
    for id in (None, url.removeprefix("urn:uuid:")):
        (found,) = extracts(PULSE, bundle((url, patient(id)), pulse(88, url)))
        assert (found.case, found.patient.reference) == ({"x": 88}, url)


@pytest.mark.parametrize(
    "reference", ["Patient/p", "Patient/p/_history/3", f"{HERE}/Patient/p/_history/3"]
)
def test_a_reference_may_be_relative_absolute_or_to_a_version(reference):
    assert pulses((f"{HERE}/Patient/p", patient()), pulse(88, reference)) == [88]


def test_a_reference_may_be_a_record_number_if_its_system_matches():
    number = {"system": "urn:here:mrn", "value": "7"}
    for identifier, expected in ((number, 88), (number | {"system": "urn:there:mrn"}, None)):
        reading = pulse(88, None) | {"subject": {"identifier": identifier}}
        assert pulses(patient(identifier=[number]), reading) == [expected]


@pytest.mark.parametrize(
    "stray",
    [
        pulse(150, "Patient/other", id="stray"),
        pulse(150, "Group/p", id="stray"),
        pulse(150, "#p", id="stray"),
        pulse(150, f"{THERE}/Patient/p", id="stray"),
        (f"{THERE}/Observation/stray", pulse(150, "Patient/p", id="stray")),
        observation("8867-4", 150, "/min", subject=None, id="stray"),
    ],
)
def test_another_patients_reading_is_left_out_and_named(stray):
    (found,) = extracts(PULSE, bundle((f"{HERE}/Patient/p", patient()), stray))
    assert found.case == {"x": None}
    assert found.notes == ["Left out, as not shown to be about this patient: Observation/stray."]


def test_a_reading_that_could_be_either_patients_is_neither_ones():
    namesakes = [(f"{server}/Patient/p", patient()) for server in (HERE, THERE)]
    assert pulses(*namesakes, pulse(150, "Patient/p")) == [None, None]
    assert pulses(*namesakes, (f"{THERE}/Observation/1", pulse(150, "Patient/p"))) == [None, 150]
    one_url = [("urn:uuid:1", patient(id)) for id in "ab"]
    assert pulses(*one_url, pulse(150, "urn:uuid:1")) == [None, None]


def test_searches_may_be_nested_and_the_whole_wrapped_in_parameters():
    whole = bundle(patient(), searchset(pulse(88, "Patient/p"), total=1))
    wrapped = {"resourceType": "Parameters", "parameter": [{"name": "data", "resource": whole}]}
    assert extracts(PULSE, wrapped)[0].case == {"x": 88}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (searchset(patient(), next=f"{HERE}/page2"), "incomplete_bundle"),
        (searchset(patient(), link=[{"relation": "previous", "url": HERE}]), "incomplete_bundle"),
        (bundle(patient(), searchset(pulse(88, "Patient/p"), total=2)), "incomplete_bundle"),
        (bundle(entry=[{"response": {"status": "500"}}]), "incomplete_bundle"),
        (
            bundle(patient(), {"resourceType": "OperationOutcome", "issue": [{}]}),
            "incomplete_bundle",
        ),
        (bundle(pulse(88, "Patient/p")), "no_patient"),
        (patient(), "not_a_bundle"),
        ([], "not_a_bundle"),
        (bundle(patient(), observation("8867-4", component=3)), "invalid_request"),
        (bundle(*(patient(str(id)) for id in range(101))), "too_many_cases"),
    ],
)
def test_a_bundle_that_is_partial_or_malformed_is_refused(body, code):
    with pytest.raises(InputError) as refusal:
        extracts(PULSE, body)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("born", "unit", "age", "is_noted"),
    [
        ("1950-03-01", "a", 75, False),
        ("1950-03-02", "a", 74, False),
        ("1948-02-29", "a", 77, False),
        ("1950-06", "a", 74, False),
        ("1950", "a", 74, True),
        ("2024-12-02", "mo", 2, False),
        ("2025-02-27", "d", 2, False),
        ("2024", "mo", None, True),
        ("2025-03-02", "a", None, True),
        ("1800-01-01", "a", None, True),
        (None, "a", None, False),
    ],
)
def test_age_is_as_of_the_decision(born, unit, age, is_noted):
    found = extract(AGE | {"unit": unit}, patient(birthDate=born))
    assert (found.case["x"], bool(found.notes)) == (age, is_noted)


def test_a_birthday_begins_at_the_hospitals_midnight():
    born = patient(birthDate="1950-03-02")
    assert extract(AGE, born, time_zone="Pacific/Auckland").case == {"x": 75}


def test_sex_goes_through_its_table_and_unknown_is_missing():
    coded = {"patient": "sex", "values": {"male": 1, "female": 2}}
    sexes = ("male", "female", "other", "unknown", None)
    assert [extract(coded, patient(gender=s)).case["x"] for s in sexes] == [1, 2, None, None, None]
    assert extract({"patient": "sex"}, patient(gender="unknown")).case == {"x": None}


@pytest.mark.parametrize(
    ("fields", "now", "ever"),
    [
        ({}, "yes", "yes"),
        ({"clinical": "relapse", "verification": "provisional"}, "yes", "yes"),
        ({"clinical": "resolved"}, "no", "yes"),
        ({"abatementDateTime": "2024"}, "no", "yes"),
        ({"clinical": "resolved", "abatementDateTime": "2025-04-01"}, "yes", "yes"),
        ({"verification": "refuted"}, "no", "no"),
        ({"verification": "entered-in-error"}, "no", "no"),
        ({"onsetDateTime": "2025-03-02"}, "no", "no"),
        ({"onsetDateTime": "2025-02-01", "recordedDate": "2025-03-05"}, "no", "no"),
    ],
)
def test_a_condition_counts_as_it_stood_at_the_decision(fields, now, ever):
    source, listed = {"condition": [CONFUSION]}, condition(CONFUSION, **fields)
    assert extract(source, listed, input=YES_NO).case["x"] == now
    assert extract(source | {"ever": True}, listed, input=YES_NO).case["x"] == ever


def test_a_prefix_takes_in_the_codes_under_it():
    source, flag = {"condition": ["icd|J44*"]}, {"usual": (0, 0, 1)}
    codes = ("icd|J44", "icd|J44.1", "icd|J45", "other|J44")
    assert [extract(source, condition(c), input=flag).case["x"] for c in codes] == [1, 1, 0, None]


def test_no_conditions_at_all_is_unknown_unless_the_site_says_otherwise():
    source = {"condition": [CONFUSION]}
    someone_elses = condition("icd|I10", subject={"reference": "Patient/other"})
    assert extract(source, input=YES_NO).case == {"x": None}
    assert extract(source, someone_elses, input=YES_NO).case == {"x": None}
    assert extract(source, condition(f"{SNOMED}|38341003"), input=YES_NO).case == {"x": "no"}
    assumed = extract(source, input=YES_NO, no_conditions_means="none")
    assert assumed.case == {"x": "no"}
    assert "taken as none" in assumed.notes[0]


def test_the_encounter_is_the_one_under_way():
    visits = [
        encounter("AMB", "2024-01-01T08:00:00Z", "2024-01-01T09:00:00Z"),
        encounter("EMER", "2025-03-01T09:30:00Z", "2025-03-01T18:00:00Z", priority=concept("t|2")),
        encounter("IMP", "2025-03-01T18:00:00Z"),
        encounter("IMP", "2025-03-01T11:00:00Z", status="entered-in-error"),
    ]
    for source, expected in (
        ({"encounter": "class", "values": {"AMB": 0, "EMER": 1, "IMP": 2}}, 1),
        ({"encounter": "priority", "values": {"t|2": "urgent"}}, "urgent"),
        ({"encounter": "hours"}, 2.5),
        ({"encounter": "start"}, "2025-03-01"),
    ):
        assert extract(source, *visits).case == {"x": expected}
        assert extract(source, visits[0]).case == {"x": None}


@pytest.mark.parametrize(
    ("rule", "resources", "standing"),
    [
        ({"min_age": 18}, [patient(birthDate="2007-03-01")], "inside"),
        ({"min_age": 18}, [patient(birthDate="2007-03-02")], "outside"),
        ({"min_age": 18}, [patient(birthDate="2007")], "unknown"),
        ({"min_age": 18}, [patient(birthDate=None)], "unknown"),
        ({"max_age": 17}, [patient(birthDate="2007-03-02")], "inside"),
        ({"max_age": 0}, [patient(birthDate="2024-03-01")], "outside"),
        ({"encounter_classes": ["EMER"]}, [encounter("EMER")], "inside"),
        ({"encounter_classes": ["EMER"]}, [encounter("AMB")], "outside"),
        ({"encounter_classes": ["EMER"]}, [encounter("EMER", "2020", "2020")], "outside"),
        ({"encounter_classes": ["EMER"]}, [], "unknown"),
        ({"encounter_classes": ["EMER"]}, [encounter("EMER", "2023-06-02")], "unknown"),
        ({"encounter_classes": ["IMP"]}, [encounter("IMP", "2024-12-01")], "inside"),
        ({"conditions": ["icd|I63*"]}, [condition("icd|I63.9")], "inside"),
        ({"conditions": ["icd|I63*"]}, [condition("icd|S93.4")], "outside"),
        ({"conditions": ["icd|I63*"]}, [], "unknown"),
        ({"conditions": ["icd|I63*"], "min_age": 90}, [], "outside"),
        ({}, [patient(deceasedDateTime="2025-02-01")], "outside"),
        ({}, [patient(deceasedDateTime="2025-04-01")], "inside"),
    ],
)
def test_a_model_is_kept_to_its_population(rule, resources, standing):
    found = extract({"constant": 1}, *resources, applies_to=rule)
    assert (found.standing, bool(found.case)) == (standing, standing == "inside")


def _places(tree):
    if isinstance(tree, dict | list):
        for key in range(len(tree)) if isinstance(tree, list) else list(tree):
            yield tree, key
            yield from _places(tree[key])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.integers(0, 10_000), st.sampled_from([None, "", "²", "0000", -1, 1e308, True, [], {}, [{}]])
)
def test_damage_anywhere_in_a_bundle_is_read_or_refused(place, junk):
    body = bundle(*record_of(SICK).values())
    places = list(_places(body))
    holder, key = places[place % len(places)]
    holder[key] = junk
    try:
        (found,) = extracts(mapped(MAPPING["inputs"], {"confusion": YES_NO}), body, at=None)
    except InputError:
        return
    new_reading = junk if key == "value" and type(junk) in (int, float) else None
    assert found.case.get("heart_rate") in (SICK["heart_rate"], None, new_reading)
