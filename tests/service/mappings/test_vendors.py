"""What Epic, Oracle Health and MEDITECH send, in simulated records read by the demo's mapping."""

import pytest

from core.errors import InputError
from service.mappings.pneumonia import MAPPING
from service.mappings.record.codes import ICD_9_CM, ICD_10, ICD_10_CM, SNOMED
from tests.service.mappings.records import (
    EARLIER,
    bundle,
    concept,
    condition,
    diagnosis,
    encounter,
    extract,
    extracts,
    mapped,
    observation,
    outcome,
    patient,
    pressure,
    problem,
    searchset,
)

CONDITIONS = [name for name, source in MAPPING["inputs"].items() if "condition" in source]
DEMO = mapped(MAPPING["inputs"], {name: {"usual": (0, 0, 1)} for name in CONDITIONS})
SUPPRESSED = outcome("warning", "suppressed", diagnostics="Outside records are not included.")
PULSE = observation("8867-4", 88, "/min", EARLIER)


def read(*resources):
    return extracts(DEMO, bundle(patient(), *resources))[0]


def present(*resources):
    case = read(*resources).case
    assert None not in [case[name] for name in CONDITIONS]
    return {name for name in CONDITIONS if case[name]}


def smoking(code, **period):
    status = concept(f"{SNOMED}|{code}")
    return observation("72166-2", when=None, effectivePeriod=period, valueCodeableConcept=status)


@pytest.mark.parametrize(
    ("system", "codes", "names"),
    [
        (SNOMED, "363346000 13645005 709044004 230690007", "cancer copd kidney_disease stroke"),
        (SNOMED, "254637007 185086009 46177005 422504002", "cancer copd kidney_disease stroke"),
        (ICD_10_CM, "Z86.73 I11.0 R41.82", "stroke heart_failure confusion"),
        (ICD_10_CM, "I69.351 B20 I12.0", "stroke immunosuppressed kidney_disease"),
        (ICD_10, "R11 E14.9 J46", "vomiting diabetes asthma"),
        (ICD_10_CM, "R11.0 I11.9 C44.91 Z85.3 R73.03", ""),  # nausea alone, and other near misses
        (SNOMED, "714628002 162573006 10509002", ""),
    ],
)
def test_the_demo_knows_the_usual_codes(system, codes, names):
    assert present(*(condition(f"{system}|{code}") for code in codes.split())) == set(names.split())


def test_the_demo_keeps_a_past_visits_lifelong_disease_but_not_its_symptoms():
    visit = encounter(start="2015-11-01", end="2015-11-01", id="old")
    listed = [
        diagnosis(f"{ICD_10_CM}|{code}", "old") for code in ("R41.0", "R23.0", "J44.9", "C61")
    ]
    assert present(visit, *listed) == {"copd"}


def test_epics_closing_warning_is_a_note_and_is_not_counted_in_the_total():
    found = read(searchset(PULSE, SUPPRESSED, total=1), searchset(SUPPRESSED, total=0))
    assert (found.case["heart_rate"], found.needs_checking) == (88, False)
    assert found.notes.count("The record system warns: Outside records are not included.") == 1
    with pytest.raises(InputError, match="1 of its 2"):
        read(searchset(PULSE, SUPPRESSED, total=2))


@pytest.mark.parametrize("severity", ["error", "fatal", "misspelt"])
def test_an_error_among_the_results_refuses_them(severity):
    with pytest.raises(InputError, match="reports a failure"):
        read(searchset(PULSE, SUPPRESSED, outcome(severity, "processing")))


def test_a_warning_of_a_search_cut_short_needs_checking_and_information_does_not():
    assert read(searchset(PULSE, outcome("warning", "too-costly"))).needs_checking
    found = read(searchset(outcome("information", "informational", details={"text": "No results"})))
    assert (found.routine, found.needs_checking) == (["The record system says: No results."], False)


def test_epics_panel_names_its_parts_in_another_system_that_ends_like_snomeds_oid():
    panel = pressure(118, 76) | {"code": concept("urn:oid:1.2.246.537.6.96|8480-6", "55284-4")}
    found = read(panel)
    assert (found.case["systolic_bp"], found.case["diastolic_bp"], found.doubtful) == (118, 76, [])


def test_an_encounter_left_open_for_years_is_not_the_current_one():
    visit = encounter("4", "2023-06-02T20:49:58Z", id="open")
    vomiting = diagnosis(f"{ICD_10_CM}|R11.10", "open", "2023-06-02")
    assert (read(visit, vomiting).encounter, present(visit, vomiting)) == (None, set())
    assert present(visit, vomiting | {"recordedDate": "2025-03-01"}) == {"vomiting"}


def test_of_oracles_many_undated_open_encounters_none_is_the_current_one():
    visits = [encounter("AMB", period=None, id=id) for id in "ab"]
    vomiting = diagnosis(
        f"{ICD_10_CM}|R11.10", "a", "2020-01-01", clinicalStatus=concept("c|active")
    )
    assert (read(*visits).encounter, present(*visits, vomiting)) == (None, set())
    assert read(visits[0]).encounter.name == "Encounter/a"


def test_oracles_retracted_problems_neither_count_nor_drown_the_rest():
    retracted = {"verification": "entered-in-error", "clinicalStatus": None}
    mistakes = [problem(code, **retracted) for code in ["urn:imo|1"] * 9 + [f"{ICD_10_CM}|I50.9"]]
    asthma = problem("urn:imo|2", code=concept("urn:imo|2", f"{SNOMED}|195967001"))
    others = [problem(f"{SNOMED}|38341003"), problem(f"{ICD_9_CM}|345.0", id="nine")]
    assert present(*mistakes, asthma, *others) == {"asthma"}
    assert read(*mistakes, asthma, *others).notes[-1].endswith("lists: Condition/nine.")


def test_oracles_reading_from_2099_and_its_rate_in_minutes_are_left_out():
    rate = observation("9279-1", valueQuantity={"value": 15, "unit": "minutes"})
    found = read(PULSE, observation("8867-4", 40, "/min", "2099-01-01T00:00:00.000Z"), rate)
    assert (found.case["heart_rate"], found.doubtful) == (88, ["respiratory_rate"])


def test_meditechs_total_may_be_that_of_one_page():
    with pytest.raises(InputError, match="one page of several"):
        read(searchset(PULSE, total=1, next="https://e.test/page2"))


def test_meditechs_undated_diagnosis_takes_its_encounters_date():
    visit = encounter("IMP", "2023-08-15T11:00:00+00:00", status="finished", id="past")
    found = read(visit, diagnosis(f"{ICD_10_CM}|I50.20", "past", id="c"))
    assert found.conditions == {
        "heart_failure": "Condition/c, an encounter's diagnosis of 2023-08-15"
    }


def test_meditechs_counts_need_a_factor_and_its_numbers_in_text_are_not_read():
    source, count = {"loinc": ["6690-2"], "unit": "10*9/L"}, observation("6690-2", 8.7, "K/mm3")
    for unusable in (count, observation("6690-2", valueString="8.7")):
        assert extract(source, unusable).doubtful == ["x"]
    assert extract(source | {"factors": {"K/mm3": 1}}, count).case == {"x": 8.7}


@pytest.mark.parametrize("code", ["428071000124103", "428061000124105"])
@pytest.mark.parametrize("end", [{}, {"end": "2026-01-01"}])
def test_a_habit_whose_period_has_not_ended_is_ongoing(code, end):
    found = read(smoking(code, start="2012-05-01", **end))
    assert (found.case["smoking"], found.needs_checking) == ("current", False)
    assert found.measured["smoking"] == "ongoing since 2012-05-01"


def test_an_open_period_gives_way_to_a_later_reading_even_a_stale_one():
    heavy = smoking("428071000124103", start="2002")
    assert read(heavy, smoking("8517006", start="2010")).case["smoking"] == "former"
    assert read(heavy, smoking("8517006", start="2010", end="2011")).case["smoking"] is None


def test_a_number_that_has_long_been_ongoing_is_used_but_needs_checking():
    found = read(observation("8867-4", 70, "/min", None, effectivePeriod={"start": "2025-02-01"}))
    assert (found.case["heart_rate"], found.doubtful) == (70, ["heart_rate"])
