"""From a hospital's two tables to inputs and extra tasks."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest

from core.inputs.cases import CaseReader
from core.inputs.fitting import submission_cautions
from core.risk.cohort import build_cohort
from core.risk.spec import ColumnMeaning, RiskSpec
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings
from tests.core.timeline.stays import DECISION, as_cases, linked, simulate, stored
from tests.core.uploads import refused

STAYS, READINGS = simulate(150)
ADMITTED = datetime(2024, 3, 5, 9, 7)


def build(table, **fields):
    return build_cohort(table, RiskSpec(**({"outcome": "died", "inputs": ("age",)} | fields)))


def columns(built, name):
    """By summary."""
    coded, index = built.cohort.inputs, max(k for k, i in enumerate(built.inputs) if i.name == name)
    names = ["latest", *built.inputs[index].summaries]
    return dict(zip(names, coded.values[:, coded.owners == index].T, strict=True))


def same(one, other):
    return np.array_equal(one.cohort.inputs.values, other.cohort.inputs.values, equal_nan=True)


def added(name, value, time=200, ids=STAYS["id"], to=READINGS):
    values = [value] * len(ids) if isinstance(value, str) else value
    more = pl.DataFrame({"id": ids, "time": [time] * len(ids), "name": name, "value": values})
    return pl.concat([to, more], how="vertical_relaxed")


def dated(frame, column, offsets=(None,)):
    def spelt(k, minutes):
        moment, hours = ADMITTED + timedelta(minutes=minutes), offsets[k % len(offsets)]
        if hours is not None:
            moment = moment.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=hours)))
        return moment.isoformat()

    return frame.with_columns(pl.Series(column, [spelt(*p) for p in enumerate(frame[column])]))


@pytest.fixture(scope="module")
def plain():
    return build(linked(STAYS, READINGS))


def test_each_name_is_typed_by_itself(plain):
    holds = {item.name: item.holds for item in plain.inputs[1:]}
    numbers = dict.fromkeys(("HR", "SBP", "lactate"), "numbers")
    assert holds == numbers | {"alertness": "categories", "dx:diabetes": "events"}
    assert submission_cautions(plain.timeline) == []


def test_the_summaries_are_what_their_names_say(plain):
    known = READINGS.filter(pl.col("name") == "HR", pl.col("time") <= DECISION).sort("time")
    pulse = pl.col("value").cast(float)
    expected = known.group_by("id").agg(
        latest=pulse.last(),
        lowest=pulse.min(),
        highest=pulse.max(),
        mean=pulse.mean(),
        change=pulse.last() - pulse.first(),
        count=pl.len(),
        age=(DECISION - pl.col("time").max()) / 60,
    )
    expected = STAYS.select("id").join(expected, on="id", maintain_order="left").drop("id")
    found = columns(plain, "HR")
    for column in expected:
        assert found[column.name] == pytest.approx(column.to_numpy()), column.name


def test_nothing_after_the_decision_reaches_an_input(plain):
    """Here the dead have no later readings, and the others gain names and wild values."""
    dead = STAYS.filter(pl.col("died") == 1)["id"].implode()
    cut = READINGS.filter((pl.col("time") <= DECISION) | ~pl.col("id").is_in(dead))
    alive = STAYS.filter(pl.col("died") == 0)["id"]
    cut = added("HR", "9000", 9000, alive, added("discharged", "", 9000, alive, cut))
    built = build(linked(STAYS, cut.sample(fraction=1, shuffle=True, seed=0)))
    assert same(built, plain)
    assert built.inputs == plain.inputs


def test_the_future_is_the_extra_tasks(plain):
    later = READINGS.filter(pl.col("name") == "HR", pl.col("time") > DECISION)
    means = later.group_by("id", maintain_order=True).agg(pl.col("value").cast(float).mean())
    assert np.corrcoef(plain.cohort.tasks.values[:, 0], means["value"])[0, 1] > 0.99


def test_wide_and_long_tables_together_are_as_one_long_one(plain):
    is_vital = pl.col("name").is_in(["HR", "SBP"])
    wide = READINGS.filter(is_vital).pivot("name", index=["id", "time"], values="value")
    own = {"name": None, "value": None, "columns": ("HR", "SBP")}
    assert same(build(linked(STAYS, (wide, own), READINGS.filter(~is_vital))), plain)


@pytest.mark.parametrize("offsets", [(None,), (0, -5, 9.5)])
def test_dates_in_any_zones_are_as_numbers(plain, offsets):
    stays, readings = dated(STAYS, "at", offsets), dated(READINGS, "time", offsets[::-1])
    built = build(linked(stays, readings, unit=None))
    assert same(built, plain)
    cases = CaseReader(built.inputs).from_records(as_cases(stays, readings))
    assert np.array_equal(cases.values, plain.cohort.inputs.values, equal_nan=True)


def test_times_without_a_zone_beside_others_need_one(plain):
    stays, readings = dated(STAYS, "at", (0,)), dated(READINGS, "time")
    with refused("mixed_zones", "`zone`"):
        build(linked(stays, readings, unit=None))
    assert same(build(linked(stays, readings, unit=None, zone="Europe/London")), plain)
    assert not same(build(linked(stays, readings, unit=None, zone="Europe/Paris")), plain)


@pytest.mark.parametrize("ending", ["", " 00:00:00"])
def test_a_date_alone_is_known_only_by_the_end_of_its_day(ending):
    stays, readings = dated(STAYS, "at"), dated(READINGS, "time")
    readings = added("sepsis", "", f"2024-03-05{ending}", STAYS["id"][:50], readings)
    readings = added("sepsis", "", f"2024-03-04{ending}", STAYS["id"][50:100], readings)
    built = build(linked(stays, readings, unit=None))
    found = columns(built, "sepsis")
    assert found["latest"].tolist() == [0] * 50 + [1] * 50 + [0] * 50
    assert found["age"][50] == pytest.approx(15 + 7 / 60)
    cases = CaseReader(built.inputs).from_records(as_cases(stays, readings))
    assert np.array_equal(cases.values, built.cohort.inputs.values, equal_nan=True)


@pytest.mark.parametrize("code", ["-1", "9999", "not done", "NA"])
def test_a_code_for_not_measured_is_no_reading(plain, code):
    assert same(build(linked(STAYS, added("HR", code, DECISION, STAYS["id"][:30]))), plain)


def test_a_declared_range_drops_impossible_readings(plain):
    readings = added("HR", "7", DECISION, STAYS["id"][:30])
    built = build(linked(STAYS, readings), columns={"HR": ColumnMeaning(range=(20, 300))})
    assert same(built, plain)


def test_rare_names_and_free_text_are_left_out_and_listed(plain):
    readings = added("note", [f"seen by Dr {k}" for k in range(150)])
    built = build(linked(STAYS, added("rare test", "4", ids=STAYS["id"][:4], to=readings)))
    assert same(built, plain)
    rare, text = submission_cautions(built.timeline)
    assert "'rare test'" in rare
    assert "free text: 'note'" in text


def test_a_name_for_every_reading_is_only_counted(plain):
    notes = pl.DataFrame({"id": "s1", "time": 5, "name": [f"note {k}" for k in range(30_000)]})
    built = build(linked(STAYS, pl.concat([READINGS, notes], how="diagonal_relaxed")))
    assert same(built, plain)
    assert "and 29970 more" in submission_cautions(built.timeline)[0]


def test_use_limits_the_inputs_but_not_the_tasks():
    built = build(linked(STAYS, READINGS, use=("hr",)), inputs=())
    assert [item.name for item in built.inputs] == ["HR"]
    assert "SBP" in built.timeline.future_names
    with refused("unknown_reading", "Did you mean 'lactate'"):
        build(linked(STAYS, READINGS, use=("lactat",)))


def test_several_decisions_of_one_key_stay_on_one_side(plain):
    stays = pl.concat([STAYS, STAYS.with_columns(at=pl.lit(200, pl.Int64))])
    built = build(linked(stays, READINGS))
    for fold in built.folds:
        assert not set(fold.train % 150) & set(fold.test % 150)
    counts = columns(built, "HR")["count"]
    assert (counts[:150] == columns(plain, "HR")["count"]).all()
    assert (counts[150:] < counts[:150]).all()


def test_a_table_by_patient_serves_each_of_their_stays():
    stays = STAYS.with_columns(patient=pl.int_range(150) // 3)
    diagnoses = pl.DataFrame({"patient": range(20), "time": -9, "name": "copd", "value": 1})
    built = build(linked(stays, READINGS, (diagnoses, {"key": "patient"})))
    assert columns(built, "copd")["latest"].tolist() == [1] * 60 + [0] * 90
    assert len(np.unique(built.cohort.groups)) == 50


def test_keys_match_though_a_spreadsheet_dropped_their_zeros(plain):
    stays = STAYS.with_columns(pl.col("id").str.slice(1).str.zfill(5))
    assert same(build(linked(stays, READINGS.with_columns(pl.col("id").str.slice(1)))), plain)


def test_meds_needs_no_column_names():
    stays = dated(STAYS, "at").rename({"id": "subject_id", "at": "prediction_time"})
    readings = dated(READINGS, "time").select(
        "time",
        subject_id="id",
        code="name",
        numeric_value=pl.col("value").cast(float, strict=False),
    )
    static = pl.DataFrame({"subject_id": STAYS["id"][:70], "code": "GENDER//F"})
    meds = stored(pl.concat([readings, static], how="diagonal"))
    built = build(with_readings(stored(stays), [(meds, TimelineSpec())]))
    assert columns(built, "GENDER//F")["latest"].tolist() == [1] * 70 + [0] * 80
    assert columns(built, "HR")["count"].min() >= 7


@pytest.mark.parametrize(
    ("stays", "fields", "code"),
    [
        (STAYS.with_columns(id="x" + pl.col("id")), {}, "unmatched_keys"),
        (STAYS.with_columns(at=pl.lit(-50_000)), {}, "decisions_before_readings"),
        (STAYS.with_columns(at=pl.lit(DECISION * 60)), {}, "time_unit"),
        (STAYS, {"unit": None}, "time_unit"),
        (dated(STAYS, "at"), {}, "time_type"),
        (STAYS, {"time": "when"}, "unknown_column"),
        (STAYS, {"columns": ("value",)}, "invalid_timeline"),
    ],
)
def test_tables_that_do_not_fit_are_refused(stays, fields, code):
    readings = READINGS.filter(pl.col("name") != "dx:diabetes")
    with refused(code):
        build(linked(stays, readings, **fields))


def test_a_decision_in_hours_among_minutes_is_refused():
    with refused("time_unit", "another unit"):
        build(linked(STAYS.with_columns(at=pl.lit(6)), READINGS))


def test_keys_that_match_nothing_are_counted():
    stays = STAYS.with_columns(pl.col("id").str.replace("s1", "t1"))
    unmatched, strangers = submission_cautions(build(linked(stays, READINGS)).timeline)
    assert "41% of the rows (61)" in unmatched
    assert "matches no row of the cohort" in strangers
