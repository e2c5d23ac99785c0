"""Which Observation gives an input its value."""

import itertools
from datetime import UTC, datetime

import pytest

from core.errors import InputError
from tests.service.mappings.records import (
    EARLIER,
    LATEST,
    SNOMED,
    concept,
    extract,
    observation,
    pressure,
    quantity,
)

TEMPERATURE = {"loinc": ["8310-5", "8331-1"], "unit": "Cel"}
SYSTOLIC, DIASTOLIC = ({"loinc": [code], "unit": "mm[Hg]"} for code in ("8480-6", "8462-4"))
SMOKING = {"loinc": ["72166-2"], "values": {"8517006": "former", f"{SNOMED}|266919005": "never"}}


def temperature(value, when=LATEST, unit="Cel", **fields):
    return observation("8310-5", value, unit, when, **fields)


def value(source, *resources, **options):
    return extract(source, *resources, **options).case["x"]


def test_the_wanted_code_need_not_be_the_first_coding():
    reading = temperature(38.2) | {"code": concept("http://acme.test|BT", "8331-1")}
    assert value(TEMPERATURE, reading) == 38.2


def test_the_same_code_in_another_system_is_another_thing():
    reading = temperature(38.2) | {"code": concept("http://acme.test|8310-5")}
    assert value(TEMPERATURE, reading) is None
    assert value({"codes": ["http://acme.test|8310-5"], "unit": "Cel"}, reading) == 38.2


def test_components_are_found_by_code_though_the_diastolic_comes_first():
    assert [value(half, pressure(162, 93)) for half in (SYSTOLIC, DIASTOLIC)] == [162, 93]


def test_half_a_pressure_gives_that_half_alone():
    assert [value(half, pressure(107, None)) for half in (SYSTOLIC, DIASTOLIC)] == [107, None]
    both = pressure(107, None), pressure(130, 85, EARLIER)
    assert [value(half, *both) for half in (SYSTOLIC, DIASTOLIC)] == [107, 85]


def test_the_latest_of_repeated_readings_is_used_and_cited_in_any_order():
    readings = [
        temperature(37.0, "2025-03-01T13:00:00+03:00"),
        temperature(39.0, "2025-03-01T06:30:00-05:00", id="latest"),
        temperature(38.0, None, effectivePeriod={"start": EARLIER, "end": LATEST}),
        temperature(36.0, None, effectiveInstant="2025-03-01T11:15:00.123Z"),
    ]
    for order in itertools.permutations(readings):
        found = extract(TEMPERATURE, *order)
        assert found.case == {"x": 39.0}
        assert [citation.reference for citation in found.basis] == ["Observation/latest"]
        assert found.notes == found.doubtful == []
        assert found.measured == {"x": "30 min old"}


def test_fahrenheit_is_converted_by_its_code_and_not_by_its_display():
    reading = temperature(1) | {"valueQuantity": quantity(102.2, "[degF]", unit="Cel")}
    assert value(TEMPERATURE, reading) == 39.0
    pounds = observation("29463-7", valueQuantity=quantity(185, "[lb_av]", unit="lbs"))
    assert value({"loinc": ["29463-7"], "unit": "kg"}, pounds) == 83.91458845


@pytest.mark.parametrize(
    ("change", "reason", "may_be_true"),
    [
        ({"status": "entered-in-error"}, "entered in error", False),
        ({"status": "cancelled"}, "cancelled", False),
        ({"status": "registered"}, "no result yet", False),
        ({"focus": [{"display": "fetus"}]}, "other than the patient", False),
        ({"effectiveDateTime": "2025-03-01T12:00:01Z"}, "after the decision", False),
        ({"effectiveDateTime": "2025-02-28T11:59:59Z"}, "is stale: older than 24 h", False),
        ({"effectiveDateTime": "1999-07-02"}, "is stale", False),
        ({"effectiveDateTime": "2025"}, "may be stale", False),
        ({"status": "unknown"}, "no status", True),
        ({"modifierExtension": [{"url": "urn:x:negated"}]}, "modifier extension", True),
        ({"effectiveDateTime": None, "issued": LATEST}, "has no time", True),
        ({"effectiveDateTime": "2025-03-01T11:00:00"}, "no offset", True),
        ({"effectiveDateTime": "2025-02-30"}, "malformed", True),
        ({"effectiveDateTime": "0001-01-01T00:00:00+14:00"}, "malformed", True),
        ({"valueQuantity": quantity(40, "Cel", comparator=">")}, "a bound", True),
        ({"valueQuantity": quantity(40, "F")}, "does not convert", True),
        ({"valueQuantity": {"value": 40}}, "no UCUM unit", True),
        ({"valueQuantity": {"value": 40, "unit": "degrees"}}, "no UCUM unit", True),
        ({"valueQuantity": quantity(40, "K", system=SNOMED)}, "no UCUM unit", True),
        ({"valueQuantity": quantity("40", "Cel")}, "no number", True),
        ({"valueQuantity": quantity(True, "Cel")}, "no number", True),
    ],
)
def test_a_reading_that_is_not_valid_is_left_out_and_named(change, reason, may_be_true):
    bad = temperature(40.0, id="bad") | change
    for others, expected in (([], None), ([temperature(37.0, EARLIER)], 37.0)):
        found = extract(TEMPERATURE, bad, *others)
        assert found.case == {"x": expected}
        (note,) = found.notes
        assert "Observation/bad" in note
        assert reason in note
        assert "Observation/bad" not in [citation.reference for citation in found.basis]
        assert found.doubtful == ["x"] * may_be_true


def test_no_earlier_reading_stands_in_for_an_implausible_one():
    found = extract(TEMPERATURE, temperature(104, id="bad"), temperature(37.0, EARLIER))
    assert (found.case, found.implausible) == ({"x": 104}, ["x"])
    assert "Observation/bad is implausible" in found.notes[0]
    assert not extract(TEMPERATURE, temperature(104, EARLIER), temperature(37.0)).implausible


def test_an_unusable_reading_from_before_the_one_used_raises_no_doubt():
    found = extract(TEMPERATURE, temperature(104, EARLIER, "F"), temperature(37.0))
    assert (found.case, found.doubtful) == ({"x": 37.0}, [])


def test_a_stale_reading_is_routine_only_beside_a_fresh_one():
    old = temperature(37.0, "2019-05-01")
    alone, beside = extract(TEMPERATURE, old), extract(TEMPERATURE, old, temperature(38.0))
    assert len(alone.notes) == len(beside.notes) == 1
    assert (alone.routine, beside.routine) == ([], beside.notes)


def test_the_window_takes_in_both_of_its_ends():
    for when in ("2025-02-28T12:00:00Z", "2025-03-01T12:00:00Z"):
        assert value(TEMPERATURE, temperature(38.0, when)) == 38.0


def test_a_date_alone_must_be_fresh_from_its_start_and_yields_to_a_timed_reading():
    today = temperature(38.0, "2025-03-01")
    found = extract(TEMPERATURE, today)
    assert found.case == {"x": 38.0}
    assert "has no hour" in found.notes[0]
    assert value(TEMPERATURE, today, temperature(39.0, EARLIER)) == 39.0
    assert value(TEMPERATURE, temperature(38.0, "2025-02-28")) is None
    assert value(TEMPERATURE | {"max_age_hours": 36}, temperature(38.0, "2025-02-28")) == 38.0


def test_a_date_is_a_day_where_the_hospital_is():
    reading, at = temperature(38.0, "2025-03-02"), "2025-03-01T20:00:00Z"
    assert value(TEMPERATURE, reading, at=at) is None
    assert value(TEMPERATURE, reading, at=at, time_zone="Australia/Sydney") == 38.0
    assert value(TEMPERATURE, reading, at="2025-03-02T07:00:00+11:00") == 38.0
    assert value(TEMPERATURE, reading, at="2025-03-02T07:00:00 11:00") == 38.0
    assert value(TEMPERATURE, reading, at="2025-03-02") == 38.0


def test_a_time_with_no_offset_is_read_in_the_stated_zone():
    reading = temperature(38.0, "2025-03-01T12:30:00")
    assert value(TEMPERATURE, reading, time_zone="Europe/Oslo") == 38.0
    assert value(TEMPERATURE, reading, time_zone="America/Chicago") is None


def test_age_is_in_real_hours_across_a_change_of_the_clocks():
    reading, at = temperature(38.0, "2025-10-25T12:00:00"), "2025-10-26T11:30:00"
    assert value(TEMPERATURE, reading, at=at, time_zone="Europe/Oslo") is None
    assert value(TEMPERATURE, reading, at=at, time_zone="Asia/Tokyo") == 38.0


def test_a_clock_that_runs_a_little_ahead_does_not_lose_the_newest_reading():
    readings = temperature(37.0), temperature(39.0, "2025-03-01T12:00:40Z")
    readings += (temperature(41.0, "2025-03-01T12:30:00Z"),)
    assert value(TEMPERATURE, *readings, at=None, now=datetime(2025, 3, 1, 12, tzinfo=UTC)) == 39.0


@pytest.mark.parametrize("at", ["2025-03-01T12:00:00", "2025-03", "1740830400", "9999-12-31", ""])
def test_a_vague_time_of_decision_is_refused(at):
    with pytest.raises(InputError, match="offset"):
        extract(TEMPERATURE, at=at)


def test_readings_of_one_time_that_differ_give_the_least_usual_in_any_order():
    arms = [pressure(128, 80), pressure(88, 60)]
    for order in (arms, arms[::-1]):
        found = extract(SYSTOLIC, *order, input={"usual": (90, 130, 175)})
        assert found.case == {"x": 88}
        assert "least usual" in found.notes[0]


def test_a_reading_that_comes_twice_counts_as_it_was_last_written():
    first = temperature(40.0, id="t", meta={"versionId": "9"})
    corrected = temperature(37.0, id="t", meta={"versionId": "10"}, status="corrected")
    plain = temperature(40.0, id="t")
    for copies, expected in (
        ([first, corrected], 37.0),
        ([plain, plain | {"status": "entered-in-error"}], None),
        ([plain, plain], 40.0),
    ):
        assert value(TEMPERATURE, *copies) == value(TEMPERATURE, *copies[::-1]) == expected


def test_the_plausible_range_is_the_mappings_then_the_jobs_then_the_usual_one():
    cold, declared = temperature(28.0), {"plausible": (30, 45)}
    assert extract(TEMPERATURE, cold).implausible == []
    assert extract(TEMPERATURE, cold, input=declared).implausible == ["x"]
    assert extract(TEMPERATURE | {"range": [20, 45]}, cold, input=declared).implausible == []


def test_a_factor_converts_what_depends_on_the_substance():
    glucose, reading = {"loinc": ["2345-7"], "unit": "mg/dL"}, observation("2345-7", 5.5, "mmol/L")
    assert value(glucose, reading) is None
    assert value(glucose | {"factors": {"mmol/L": 18.016}}, reading) == 99.088


def test_a_score_needs_no_unit():
    coma = {"loinc": ["9269-2"], "unit": "{score}"}
    assert value(coma, observation("9269-2", valueInteger=13)) == 13
    assert value(coma, observation("9269-2", valueQuantity={"value": 9})) == 9
    assert value(TEMPERATURE, observation("8310-5", valueInteger=38)) is None


def test_bins_apply_after_conversion_and_an_edge_belongs_to_the_bin_above():
    bins = [{"below": 36, "value": "low"}, {"below": 38, "value": "usual"}, {"value": "fever"}]
    found = [
        value(TEMPERATURE | {"bins": bins}, temperature(degrees, unit="[degF]"))
        for degrees in (95, 96.8, 100.3, 100.4)
    ]
    assert found == ["low", "usual", "usual", "fever"]


def test_coded_values_become_categories_and_an_unlisted_one_is_never_guessed():
    def smoking(*tokens, **fields):
        return observation("72166-2", valueCodeableConcept=concept(*tokens), **fields)

    former, never = f"{SNOMED}|8517006", f"{SNOMED}|266919005"
    assert value(SMOKING, smoking("local|X", former)) == "former"
    assert value(SMOKING, smoking(never)) == "never"
    assert value(SMOKING, smoking("local|266919005")) is None
    assert value(SMOKING, smoking(former), smoking(never)) is None
    found = extract(SMOKING, smoking(f"{SNOMED}|449868002"), smoking(never, when=EARLIER))
    assert (found.case, found.doubtful) == ({"x": "never"}, ["x"])


def test_false_and_zero_are_values():
    oxygen = {"loinc": ["3151-8"], "values": {"true": 1, "false": 0}}
    assert value(oxygen, observation("3151-8", valueBoolean=False)) == 0
    assert value({"loinc": ["72514-3"], "unit": "{score}"}, observation("72514-3", 0, "1")) == 0
