"""A record as timed readings, and the mappings of models that read them."""

from datetime import UTC, datetime, timedelta

import pytest

from core.errors import InputError
from schemas.cohorts import About
from schemas.hospital.mapping import FhirMapping
from service.mappings.draft import draft_mapping
from service.mappings.fit import inherit, require_fit
from service.mappings.inputs import Mapped, ModelInput
from service.mappings.record.codes import ICD_10_CM
from service.protocols.cds_hooks.discovery import templates
from tests.service.mappings.records import (
    CONFUSION,
    SNOMED,
    bundle,
    condition,
    diagnosis,
    encounter,
    extract,
    extracts,
    mapped,
    observation,
    patient,
    problem,
    quantity,
)

NOW = datetime(2025, 3, 1, 12, tzinfo=UTC)
ABOUT = About(outcome="death", horizon="in hospital")
PULSE, CONFUSED = {"loinc": ["8867-4"], "unit": "/min"}, {"condition": [CONFUSION]}
LIVE = {"at": None, "now": NOW}


def series(holds="numbers", timeline=None, **fields):
    """In hours, with the decision at 0, so that a reading's time is minus its age."""
    clock = {"decision": "at", "unit": "hours", "shortest": 0, "longest": 24} | (timeline or {})
    hours = {"window": 24, "reach": 60, "stale_after": 6}
    if holds == "events":
        hours = dict.fromkeys(hours, 240)
    return {"series": {"timeline": clock, "holds": holds} | hours | fields}


NUMBERS, EVENTS = series(), series("events")


def ago(hours):
    return (NOW - timedelta(hours=hours)).isoformat()


def pulse(value, hours, issued=None, **fields):
    when = hours if isinstance(hours, str) else ago(hours)
    return observation("8867-4", value, "/min", when, issued=issued and ago(issued), **fields)


def given(found):
    return sorted((round(one["time"], 3), one["value"]) for one in found.case["readings"])


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([pulse(80, 5), pulse(90, 50), pulse(70, 61), pulse(99, -1)], [(-50, 90), (-5, 80)]),
        ([pulse(80, 5, status="entered-in-error"), pulse(90, 1)], [(-1, 90)]),
        ([pulse(80, 3, issued=2)], [(-2, 80)]),
        ([pulse(80, 3, issued=-1)], []),
        ([pulse(80, 3, issued=4)], [(-3, 80)]),
        ([pulse(80, 20, issued=1)], [(-20, 80)]),
        ([pulse(80, 3, issued=1, status="corrected")], [(-3, 80)]),
        ([pulse(80, 4, issued=1), pulse(140, 2, issued=2)], [(-4, 80), (-2, 140)]),
        ([pulse(80, 4, issued=1), pulse(140, 3, issued=1)], [(-4, 80), (-1, 140)]),
        ([pulse(80, "2025-02-28")], [(-12, 80)]),
        ([pulse(80, "2025-03-01", issued=2)], [(-2, 80)]),
        ([pulse(80, 0, effectiveDateTime=None, effectivePeriod={"end": ago(2)})], [(-2, 80)]),
        ([pulse(1, 2, valueQuantity=quantity(3, "/s", comparator=">"))], [(-2, ">180.0000000000")]),
    ],
)
def test_each_reading_is_timed_by_when_it_became_known(readings, expected):
    for order in (readings, readings[::-1]):
        found = extract(PULSE, *order, input=NUMBERS)
        assert (given(found), found.case["at"], found.needs_checking) == (expected, 0, False)


def test_a_site_may_time_readings_by_when_they_were_made():
    readings = pulse(80, 3, issued=2), pulse(90, 1, issued=-5)
    found = extract(PULSE, *readings, input=NUMBERS, series_timed_by="effective")
    assert given(found) == [(-3, 80), (-1, 90)]


def test_what_is_in_hand_is_known_now_whatever_the_servers_clock_says():
    found = extract(PULSE, pulse(80, 3, issued=-5), pulse(90, -0.02), input=NUMBERS, **LIVE)
    assert given(found) == [(-3, 80), (0, 90)]


@pytest.mark.parametrize(
    "odd",
    [
        pulse(150, 9, valueQuantity=quantity(150, "kg")),
        pulse(150, "2025-03-01"),
        pulse(150, "2025-03"),
        pulse(150, 9, effectiveDateTime=None),
        pulse(150, 9, issued=-1, status="amended"),
        pulse(0, 9),
    ],
)
def test_a_reading_in_the_window_that_is_in_doubt_needs_checking(odd):
    found = extract(PULSE, odd, pulse(80, 1), input=NUMBERS)
    assert (found.gapped, found.implausible) == (["x"], [])


def test_an_implausible_latest_reading_is_told_and_an_old_unusable_one_is_not():
    assert extract(PULSE, pulse(80, 2), pulse(0, 1), input=NUMBERS).implausible == ["x"]
    old = pulse(1, 30, valueQuantity=quantity(1, "kg"))
    assert extract(PULSE, old, pulse(80, 1), input=NUMBERS).notes == []


def test_a_decision_comes_at_the_encounters_age_where_training_counted_from_admission():
    item = series(timeline={"unit": "minutes", "origin": 10, "usual_decision": 360})
    found = extract(PULSE, pulse(80, 1), encounter(start=ago(240)), input=item)
    assert (found.case["at"], given(found)) == (14_410, [(14_350, 80)])
    assert extract(PULSE, pulse(80, 1), input=item).case["at"] == 360


@pytest.mark.parametrize(
    ("source", "resources", "times"),
    [
        (CONFUSED, [condition(CONFUSION, "resolved", recordedDate=ago(30))], [-30]),
        (CONFUSED, [problem(CONFUSION, onsetDateTime="2020", recordedDate=ago(3))], [-3]),
        (CONFUSED, [problem(CONFUSION, onsetDateTime=ago(9), recordedDate=ago(-1))], []),
        (CONFUSED, [problem(CONFUSION, verification="refuted", recordedDate=ago(3))], []),
        (CONFUSED, [diagnosis(CONFUSION, recorded="2020-01-01")], []),
        (CONFUSED, [diagnosis(CONFUSION, "e"), encounter("IMP", ago(90), ago(50), id="e")], [-50]),
        (
            CONFUSED | {"on_problem_list": True},
            [problem(CONFUSION, recordedDate="2020"), encounter(start=ago(5))],
            [-5],
        ),
        ({"loinc": ["600-7"], "any_value": True}, [observation("600-7", when=ago(2))], [-2]),
        (PULSE, [pulse(60, 3)], [-3]),
        (
            {"loinc": ["600-7"], "values": {"true": 1, "false": 0}},
            [observation("600-7", when=ago(k), valueBoolean=k == 2) for k in (1, 2)],
            [-2],
        ),
        (
            {"encounter": "class", "values": {"EMER": 1}},
            [encounter("EMER", ago(90), ago(80)), encounter("AMB", ago(9), ago(8))],
            [-90],
        ),
        ({"patient": "sex", "values": {"female": 1, "male": 0}}, [], [0]),
        ({"constant": 0}, [], []),
    ],
)
def test_events_come_from_any_source(source, resources, times):
    found = extract(source, *resources, input=EVENTS)
    assert (given(found), found.needs_checking) == ([(time, 1) for time in times], False)


@pytest.mark.parametrize(
    ("source", "resources"),
    [
        ({"constant": None}, []),
        (CONFUSED, []),
        (CONFUSED, [condition("local|17")]),
        (CONFUSED, [problem(CONFUSION)]),
        (CONFUSED, [problem(CONFUSION, recordedDate="2020-01-01")]),
        (CONFUSED, [problem(CONFUSION, recordedDate="2025-03-01")]),
        (CONFUSED, [problem(f"{SNOMED}|1"), problem(CONFUSION, subject=None)]),
        ({"loinc": ["600-7"], "any_value": True}, []),
        (
            {"loinc": ["600-7"], "any_value": True},
            [observation("600-7", when=ago(300), issued=ago(1))],
        ),
        ({"encounter": "start"}, []),
        ({"patient": "sex", "values": {"female": 1, "male": 0}}, [patient(gender=None)]),
    ],
)
def test_an_event_that_may_have_happened_does_not_pass_for_absent(source, resources):
    found = extract(source, *resources, input=EVENTS)
    assert (given(found), found.unknown_events, found.needs_checking) == ([], ["x"], True)


def test_a_condition_dated_today_is_known_now():
    found = extract(CONFUSED, problem(CONFUSION, recordedDate="2025-03-01"), input=EVENTS, **LIVE)
    assert given(found) == [(0, 1)]


def described(name="x", **fields):
    return ModelInput(**{"name": name, "label": name, "type": "number"} | fields)


def test_one_source_serves_a_column_and_a_series_of_its_name():
    inputs = [described(), described(**NUMBERS)]
    both = Mapped(revision=1, mapping=FhirMapping(inputs={"x": PULSE}), inputs=inputs)
    require_fit(both.mapping, ABOUT, inputs)
    (found,) = extracts(both, bundle(patient(), pulse(80, 20), pulse(90, 10)))
    assert (found.case["x"], given(found)) == (90, [(-20, 80), (-10, 90)])
    assert [found.states[item.key] for item in inputs] == ["found", "stale"]
    assert list(draft_mapping(inputs).mapping["inputs"]) == ["x"]


def test_a_decision_time_that_is_an_input_comes_from_its_source_or_is_unknown():
    both = mapped({"at": {"encounter": "hours"}, "x": PULSE}, {"x": NUMBERS})
    (found,) = extracts(both, bundle(patient(), pulse(80, 1), encounter(start=ago(5))))
    assert (found.case["at"], given(found)) == (5, [(4, 80)])
    assert extracts(both, bundle(patient(), pulse(80, 1)))[0].case["at"] is None


def test_the_basis_of_a_long_stay_is_bounded_and_has_the_latest_and_the_extremes():
    values = {0: 100, 400: 60, 450: 150}
    readings = [pulse(values.get(k, 90), k / 60, id=f"k{k}") for k in range(500)]
    found = extract(PULSE, *readings, input=NUMBERS)
    assert (len(found.case["readings"]), len(found.basis)) == (500, 200)
    assert [one.name for one in found.basis[:3]] == [f"Observation/k{k}" for k in values]


def test_a_single_reading_needs_checking_where_training_mostly_had_several():
    item = series(usual_count=8)
    assert extract(PULSE, pulse(80, 1), input=item).is_latest_only
    assert not extract(PULSE, pulse(80, 1), pulse(80, 2), input=item).needs_checking


@pytest.mark.parametrize(("old", "new"), [({}, NUMBERS), (NUMBERS, {}), (NUMBERS, EVENTS)])
def test_a_mapping_is_not_inherited_by_another_kind_of_input(old, new):
    earlier = mapped({"x": PULSE}, {"x": old})
    assert inherit(earlier, ABOUT, [described(**old)])
    assert inherit(earlier, ABOUT, [described(**new)]) is None


@pytest.mark.parametrize(
    ("source", "item", "words"),
    [
        ({"loinc": ["600-7"], "any_value": True}, NUMBERS, "is for a series of events"),
        ({"loinc": ["600-7"], "values": {"a": "grown"}}, EVENTS, "1 if it happened"),
        (CONFUSED | {"values": {"true": 0, "false": 1}}, EVENTS, "leave out its `values`"),
        ({"encounter": "class"}, EVENTS, "what is this event"),
    ],
)
def test_a_source_that_cannot_give_its_series_is_refused(source, item, words):
    with pytest.raises(InputError, match=words):
        require_fit(FhirMapping(inputs={"x": source}), ABOUT, [described(**item)])


def test_a_draft_knows_common_tests_and_names_that_are_codes():
    inputs = [
        described("Creatinine", usual=(0.5, 1, 3), **NUMBERS),
        described("pH", usual=(7.2, 7.4, 7.5), **NUMBERS),
        described("LOINC/8310-5", usual=(96, 98, 101), **NUMBERS),
        described("DIAGNOSIS//ICD//10//E119", **EVENTS),
        described("SNOMED/44054006", **EVENTS),
        described("PROCEDURE//ICD//10//B211", **EVENTS),
    ]
    draft = draft_mapping(inputs).mapping
    require_fit(FhirMapping(**draft), ABOUT, inputs)
    creatinine, _, temperature, diabetes, coded, procedure = draft["inputs"].values()
    assert creatinine == {"loinc": ["2160-0"], "unit": "mg/dL"}
    assert temperature == {"loinc": ["8310-5"], "unit": "[degF]"}
    assert f"{ICD_10_CM}|E119*" in diabetes["condition"]
    assert (coded, procedure) == ({"condition": [f"{SNOMED}|44054006"]}, {"constant": None})


def test_the_templates_of_many_series_are_short_and_ask_for_the_window():
    sources = {f"x{k}": {"loinc": [f"{1000 + k}-1"], "unit": "1"} for k in range(250)}
    wanted = templates(mapped(sources, dict.fromkeys(sources, NUMBERS)), "patient-view", NOW)
    assert list(wanted) == ["patient", "observations", "observations2", "observations3"]
    searches = list(wanted.values())[1:]
    assert all(len(one) < 3000 and one.endswith("&date=ge2025-02-26") for one in searches)
    assert sum(one.count("loinc.org") for one in searches) == 250
