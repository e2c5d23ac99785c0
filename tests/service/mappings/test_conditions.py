"""Which Conditions count, and when the record cannot say."""

import random

import pytest
from pydantic import ValidationError

from schemas.hospital.mapping import FhirMapping
from service.mappings.record.codes import ICD_9_CM, ICD_10_CM
from tests.service.mappings.records import (
    CONFUSION,
    SNOMED,
    bundle,
    concept,
    condition,
    diagnosis,
    encounter,
    extract,
    extracts,
    mapped,
    observation,
    patient,
    problem,
)

FLAG = {"usual": (0, 0, 1)}
OTHER = f"{SNOMED}|38341003"
NOW = encounter(id="now")
LAST_WEEK = encounter(start="2025-02-20", end="2025-02-23", id="week")
LONG_AGO = encounter(start="2015-11-01", end="2015-11-01", id="old")
SCOPES = (
    {},
    {"in_encounter": True},
    {"on_problem_list": True},
    {"within_days": 10},
    {"ever": True},
)


def found(*resources, codes=(CONFUSION,), **scope):
    return extract({"condition": list(codes), **scope}, *resources, input=FLAG)


def said(text):
    return condition(OTHER, code={"text": text})


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        (diagnosis(CONFUSION, "now"), [1, 1, 0, 1, 1]),
        (diagnosis(CONFUSION, "week", "2025-02-20"), [0, 0, 0, 1, 1]),
        (diagnosis(CONFUSION, "old", "2015-11-01"), [0, 0, 0, 0, 1]),
        (diagnosis(CONFUSION, "old", clinicalStatus=concept("c|active")), [0, 0, 0, 0, 1]),
        (diagnosis(CONFUSION, "old", category=None), [0, 0, 0, 0, 1]),
        (diagnosis(CONFUSION, "now", clinicalStatus=concept("c|resolved")), [0, 0, 0, 0, 1]),
        (diagnosis(CONFUSION, None, "2025-03-01"), [1, 1, 0, 1, 1]),
        (diagnosis(CONFUSION, None, "2025-02-27"), [0, 0, 0, 1, 1]),
        (diagnosis(CONFUSION, None, "2025"), [None, None, 0, None, 1]),
        (diagnosis(CONFUSION, "not-sent"), [None, None, 0, None, 1]),
        (problem(CONFUSION, onsetDateTime="2015", recordedDate="2025-02-27"), [1, 0, 1, 0, 1]),
        (problem(CONFUSION, onsetDateTime="2025-02-19"), [1, 0, 1, 1, 1]),
        (problem(CONFUSION, onsetDateTime="2025-02-18"), [1, 0, 1, 0, 1]),
        (problem(CONFUSION, encounter={"reference": "Encounter/now"}), [1, 1, 1, None, 1]),
        (problem(CONFUSION), [1, 0, 1, None, 1]),
        (condition(CONFUSION), [1, 1, 1, None, 1]),
    ],
)
def test_a_condition_counts_by_default_and_in_each_scope(listed, expected):
    record = (listed, NOW, LAST_WEEK, LONG_AGO)
    assert [found(*record, **scope).case["x"] for scope in SCOPES] == expected


@pytest.mark.parametrize(
    ("recorded", "value"), [("2025-03-01T03:00:00Z", 1), ("2025-02-20", None), ("2015-11-01", 0)]
)
def test_with_no_encounter_a_diagnosis_goes_by_its_date(recorded, value):
    result = found(diagnosis(CONFUSION, "not-sent", recorded))
    assert (result.case["x"], result.needs_checking) == (value, value is None)


def test_a_scope_is_a_choice_of_ways_and_ever_adds_those_that_are_over():
    either = {"on_problem_list": True, "within_days": 10}
    recent = diagnosis(CONFUSION, "week")
    assert found(recent, LAST_WEEK, **either).case == found(problem(CONFUSION), **either).case
    over = problem(CONFUSION, clinical="resolved", onsetDateTime="2025-02-25")
    assert [found(over, within_days=10, ever=ever).case["x"] for ever in (False, True)] == [0, 1]
    assert found(diagnosis(CONFUSION, "not-sent"), within_days=50_000).case == {"x": 1}


def test_a_diagnosis_finds_its_encounter_however_the_two_are_tied():
    mapping, old = mapped({"x": {"condition": [CONFUSION]}}, {"x": FLAG}), "2025-02-01"
    stay = encounter("IMP", old, id="stay")
    part = encounter("SS", old, old, id="part", partOf={"reference": "Encounter/stay"})
    for resources in (
        [stay, part, diagnosis(CONFUSION, "part")],
        [
            stay | {"diagnosis": [{"condition": {"reference": "Condition/c"}}]},
            diagnosis(CONFUSION, id="c"),
        ],
        [("urn:uuid:7", stay), diagnosis(CONFUSION, encounter={"reference": "urn:uuid:7"})],
        [stay, diagnosis(CONFUSION, encounter={"reference": "https://e.test/Encounter/stay"})],
    ):
        assert extracts(mapping, bundle(patient(), *resources))[0].case == {"x": 1}


def test_the_one_used_and_the_one_left_out_are_dated():
    old = diagnosis(CONFUSION, "old", id="a")
    assert found(old, LONG_AGO).notes == [
        "x: left out Condition/a (an encounter's diagnosis of 2015-11-01), as the mapping wants"
        " one in this encounter or on the problem list."
    ]
    listed = [problem(CONFUSION, id=year, onsetDateTime=year) for year in ("2019", "2024", "2021")]
    result = found(old, LONG_AGO, *listed)
    assert (result.conditions, result.notes) == ({"x": "Condition/2024, since 2024"}, [])


@pytest.mark.parametrize(
    ("rule", "listed", "standing"),
    [
        ([CONFUSION], diagnosis(CONFUSION, "now"), "inside"),
        ([CONFUSION], diagnosis(CONFUSION, "old"), "outside"),
        ([CONFUSION], said("Confused"), "unknown"),
        ({"condition": [CONFUSION], "within_days": 10}, diagnosis(CONFUSION, "week"), "inside"),
        ({"condition": [CONFUSION], "in_encounter": True}, problem(CONFUSION), "outside"),
    ],
)
def test_a_population_takes_the_same_scopes(rule, listed, standing):
    record = (listed, NOW, LAST_WEEK, LONG_AGO)
    assert extract({"constant": 1}, *record, applies_to={"conditions": rule}).standing == standing


@pytest.mark.parametrize("in_record", [ICD_10_CM, "urn:oid:2.16.840.1.113883.6.90"])
@pytest.mark.parametrize("in_mapping", [ICD_10_CM, "urn:oid:2.16.840.1.113883.6.90"])
def test_a_system_may_go_by_its_oid_and_an_icd_code_lack_its_dot(in_record, in_mapping):
    values = [
        found(condition(f"{in_record}|{code}"), codes=[f"{in_mapping}|I11.0*"]).case["x"]
        for code in ("I11.0", "I110", "I11.9")
    ]
    assert values == [1, 1, 0]


def test_a_readings_code_unit_and_value_may_go_by_oids():
    loinc, ucum, snomed = (f"urn:oid:2.16.840.1.113883.6.{end}" for end in (1, 8, 96))
    heat = observation(
        f"{loinc}|8310-5", valueQuantity={"value": 104, "system": ucum, "code": "[degF]"}
    )
    assert extract({"loinc": ["8310-5"], "unit": "Cel"}, heat).case == {"x": 40}
    smoker = observation("72166-2", valueCodeableConcept=concept(f"{snomed}|77176002"))
    for system in (SNOMED, snomed):
        source = {"loinc": ["72166-2"], "values": {f"{system}|77176002": 1}}
        assert extract(source, smoker).case == {"x": 1}


@pytest.mark.parametrize(
    "unread", [said("Muddled"), condition(f"{ICD_9_CM}|298.9"), condition("urn:local|17")]
)
def test_unread_conditions_are_named_and_where_they_are_half_the_input_is_unknown(unread):
    few, half = found(unread, condition(OTHER), condition(OTHER)), found(unread, condition(OTHER))
    assert (few.case["x"], half.case["x"]) == (0, None)
    assert f"Condition/{unread['id']}" in few.notes[0]
    assert found(unread, condition(CONFUSION)).case == {"x": 1}


def test_only_conditions_that_could_count_are_weighed():
    past = [diagnosis(OTHER, "old") for _ in range(5)]
    assert found(said("Muddled"), LONG_AGO, *past).case == {"x": None}
    result = found(diagnosis("urn:local|17", "old"), LONG_AGO)
    assert (result.case, result.notes) == ({"x": 0}, [])


def test_a_modified_condition_is_left_out_and_named():
    negated = condition(CONFUSION, id="m", modifierExtension=[{"url": "https://e.test/negated"}])
    result = found(negated)
    assert (result.case, result.unsettled, result.basis) == ({"x": None}, ["x"], [])
    assert "Condition/m" in result.notes[0]
    assert found(negated, condition(CONFUSION)).case == {"x": 1}


def test_a_wider_scope_loses_no_condition_and_order_changes_nothing():
    draw = random.Random(0)
    dates, visits = (None, "2015", "2025-02-23", "2025-03-01"), (None, "now", "week", "old", "x")
    for _ in range(60):
        record = draw.sample([NOW, LAST_WEEK, LONG_AGO], draw.randrange(4))
        for code in draw.choices((CONFUSION, OTHER, "urn:local|17"), k=3):
            recorded = draw.choice(dates)
            kinds = (
                problem(code, recordedDate=recorded),
                diagnosis(code, draw.choice(visits), recorded),
            )
            record.append(draw.choice(kinds))
        widening = (
            {"within_days": 3},
            {"within_days": 30},
            SCOPES[2] | {"within_days": 30},
            SCOPES[4],
        )
        present = [found(*record, **scope).case["x"] == 1 for scope in widening]
        assert present == sorted(present)
        assert found(*record) == found(*draw.sample(record, len(record)))


def value_set(*members, **fields):
    return {"resourceType": "ValueSet", "expansion": {"contains": list(members)} | fields}


CONFUSED = {"system": SNOMED, "code": "40917007"}


def test_a_value_set_stands_for_the_codes_of_its_expansion():
    group = {"abstract": True, "contains": [CONFUSED | {"inactive": True}]}
    codes = [f"{ICD_10_CM}|F05", value_set(group, {"system": SNOMED, "code": "2776000"}, total=2)]
    mapping = FhirMapping(
        inputs={"x": {"condition": codes}, "y": {"codes": codes, "unit": "1"}},
        applies_to={"conditions": codes},
    )
    listed = [codes[0], CONFUSION, f"{SNOMED}|2776000"]
    assert mapping.inputs["x"].condition == mapping.inputs["y"].codes == listed
    assert mapping.applies_to.conditions == listed
    assert found(condition(CONFUSION), codes=codes).case == {"x": 1}


@pytest.mark.parametrize(
    ("given", "fault"),
    [
        ({"resourceType": "ValueSet", "compose": {}}, "with an `expansion`"),
        (value_set(CONFUSED, total=2), "not whole"),
        (value_set(CONFUSED, offset=1000), "not whole"),
        (
            value_set(CONFUSED, extension=[{"url": "x/valueset-toocostly", "valueBoolean": True}]),
            "not whole",
        ),
        (value_set(), "must have codes"),
        (value_set({"code": "40917007"}), "each with its `system`"),
        (value_set(*({"system": "s", "code": n} for n in range(20_001))), "at most 20000"),
    ],
)
def test_a_value_set_that_is_not_a_whole_list_is_refused(given, fault):
    with pytest.raises(ValidationError, match=fault):
        FhirMapping(inputs={"x": {"condition": [given]}})
