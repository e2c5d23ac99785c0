"""Readings as hospitals export them, where a slip could pass a sick patient off as low."""

import io
from datetime import datetime, timedelta

import polars as pl
import pytest
import xlsxwriter

from core.cells.options import ReadOptions
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.inputs.description import recipe_of
from core.inputs.fitting import fit_inputs
from core.inputs.series_fitting import Declared
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings
from tests.core.timeline.stays import DECISION, LONG, linked, simulate, stored
from tests.core.uploads import refused, upload

DAY_FIRST, MONTH_FIRST, ISO = "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%Y-%m-%dT%H:%M"
STAYS, READINGS = simulate(60)
IS_LAB = pl.col("name").is_in(["lactate", "oxygen"])
OXYGEN = STAYS.head(30).select("id", time=pl.lit(50, pl.Int64), name=pl.lit("oxygen"))
READINGS = pl.concat([READINGS, OXYGEN.with_columns(value=pl.lit("given"))])
KNOWN = READINGS.filter(pl.col("time") <= DECISION)
NOON = "2024-03-05T12:00"


def dated(frame, column, form):
    """Each stay begins on another morning."""
    days = pl.duration(days=pl.col("id").str.slice(1).cast(int))
    moment = pl.lit(datetime(2024, 3, 1, 6)) + days + pl.duration(minutes=column)
    return frame.with_columns(moment.dt.strftime(form).alias(column))


def tables(labs=DAY_FIRST, others=DAY_FIRST, readings=READINGS):
    vitals = dated(readings.filter(~IS_LAB), "time", others)
    return dated(STAYS, "at", others), vitals, dated(readings.filter(IS_LAB), "time", labs)


def reader_of(*frames):
    return CaseReader(fit_inputs(linked(*frames, unit=None), ["age"], Declared()).inputs)


@pytest.fixture(scope="module")
def reader():
    return reader_of(*tables())


def from_files(reader, stays, *readings, **options):
    files = [one if isinstance(one, bytes) else one.write_csv().encode() for one in readings]
    return reader.from_file(stays.write_csv().encode(), CaseOptions(**options), readings=files)


def one_case(reader, *more, **fields):
    times = (datetime.fromisoformat(NOON) - timedelta(minutes=m) for m in range(0, DECISION, 45))
    pulses = [{"time": time.isoformat(), "name": "HR", "value": 80} for time in times]
    return reader.from_records([{"age": 50, "at": NOON, "readings": [*pulses, *more]} | fields])


def codes(cases):
    return [warning.code for warning in cases.warnings.get(0, ())]


def latest(cases, name):
    names = [item.name for item in cases.histories.series]
    return cases.lead[0, names.index(name) - len(names)]


def same(one, other):
    return one.values.tobytes() == other.values.tobytes()


def test_a_file_that_turned_month_first_is_not_read_in_both_orders(reader):
    with refused("invalid_value", "day or the month first"):
        from_files(reader, *tables(labs=MONTH_FIRST))
    turned = tables(MONTH_FIRST, MONTH_FIRST)
    with refused("invalid_value", "date_order"):
        from_files(reader, *turned)
    told = from_files(reader, *turned, file=ReadOptions(date_order="mdy"))
    assert same(told, from_files(reader, *tables(ISO, ISO)))
    assert same(told, from_files(reader, *tables()))


def test_tables_that_differed_in_training_settle_no_order():
    lactate = {"time": "03/05/2024 11:00", "name": "lactate", "value": 2}
    with refused("invalid_value", "day or the month first"):
        one_case(reader_of(*tables(labs=MONTH_FIRST)), lactate)


@pytest.mark.parametrize(("day", "is_doubted"), [("2024-03-05", True), ("2024-03-06", False)])
def test_a_result_with_only_the_decisions_date_is_not_dropped_in_silence(reader, day, is_doubted):
    cases = one_case(reader, {"time": day, "name": "lactate", "value": 12})
    assert cases.doubted.any() == is_doubted
    assert codes(cases) == ["same_day_reading"] * is_doubted


@pytest.mark.parametrize("time", ["2024-03-05", "2024-03-05 00:00:00"])
def test_a_name_trained_on_dates_alone_never_sees_that_days_result(time):
    stays, vitals, labs = tables(labs="%Y-%m-%d")
    earlier = pl.col("time").str.to_date() - timedelta(days=1)
    reader = reader_of(stays, vitals, labs.with_columns(earlier))
    cases = one_case(reader, {"time": time, "name": "lactate", "value": 2})
    assert same(cases, one_case(reader))
    assert not cases.doubted.any()


@pytest.mark.parametrize(
    ("value", "happened", "is_doubted"),
    [("Yes", 1, False), (4, 1, False), ("no", 0, False), (None, 0, True), ("refused", 0, True)],
)
def test_an_event_marked_otherwise_than_in_training_is_doubted(reader, value, happened, is_doubted):
    cases = one_case(reader, {"time": NOON, "name": "oxygen", "value": value})
    assert (latest(cases, "oxygen"), cases.doubted.any()) == (happened, is_doubted)


def test_a_blank_means_no_event_where_training_had_such_blanks():
    blanks = OXYGEN.head(12).with_columns(time=pl.col("time") + 1, value=pl.lit(""))
    reader = reader_of(*tables(readings=pl.concat([READINGS, blanks])))
    cases = one_case(reader, {"time": NOON, "name": "oxygen"})
    assert (latest(cases, "oxygen"), codes(cases)) == (0, [])


def test_a_value_with_no_name_is_doubted_if_it_was_known(reader):
    assert one_case(reader, {"time": NOON, "name": None, "value": 190}).doubted.any()
    assert not codes(one_case(reader, {"time": NOON, "name": None, "value": None}))
    assert not codes(one_case(reader, {"time": "2024-03-05T12:01", "name": "", "value": 190}))


def test_a_value_under_another_field_is_refused(reader):
    with refused("invalid_value", "'result', but no `value`"):
        one_case(reader, {"time": NOON, "name": "lactate", "result": 12})
    diagnosis = {"time": NOON, "name": "dx:diabetes", "source": "clinic"}
    assert latest(one_case(reader, diagnosis), "dx:diabetes") == 1


def test_a_measurement_among_a_cases_own_fields_is_named(reader):
    assert one_case(reader).notes == ()
    (note,) = one_case(reader, hr=190).notes
    assert "Did not read the cases' own 'hr'" in note


def test_readings_after_the_decision_are_not_ignored_in_silence(reader):
    assert one_case(reader, {"time": NOON, "name": "HR", "value": 190}).notes == ()
    (note,) = one_case(reader, {"time": "2024-03-05T12:01", "name": "HR", "value": 190}).notes
    assert "after the decision, for 1 case. To count them, give a later time in 'at'" in note
    late = READINGS.filter(pl.col("time") > DECISION)["id"].n_unique()
    (note,) = from_files(reader, *tables()).notes
    assert f"for {late} cases" in note


def test_a_forgotten_table_is_refused_and_a_merged_one_is_not(reader):
    stays, vitals, labs = tables(readings=KNOWN)
    whole = from_files(reader, stays, vitals, labs)
    with refused("absent_input", "no readings of 'lactate'"):
        from_files(reader, stays, vitals)
    with refused("absent_input", "no readings of 'lactate'"):
        reader.from_table(linked(stays, vitals, recipe=recipe_of(whole.histories.series)))
    assert "'lactate'" in from_files(reader, stays, vitals, absent="missing").notes[-1]
    assert same(from_files(reader, stays, pl.concat([vitals, labs])), whole)
    assert whole.notes == ()


def test_last_years_table_is_named(reader):
    stays, vitals, labs = tables(readings=KNOWN)
    old = labs.with_columns(pl.col("time").str.replace("2024", "2023"))
    (note,) = from_files(reader, stays, vitals, old).notes
    assert "Far fewer cases than in training have a recent reading of 'lactate'" in note


def test_readings_with_no_key_are_told_from_other_patients(reader):
    stays, vitals, labs = tables(readings=KNOWN)
    keyless = labs.head(3).with_columns(id=pl.lit(None, pl.String))
    (note,) = from_files(reader, stays, vitals, pl.concat([labs, keyless])).notes
    assert "3 readings with no key" in note


def test_every_sheet_of_readings_is_read(reader):
    stays, vitals, labs = tables()
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, frame in {"Stays": stays, "Vitals": vitals, "Labs": labs}.items():
            frame.write_excel(book, name)
    assert same(from_files(reader, stays, content.getvalue()), from_files(reader, *tables()))


@pytest.mark.parametrize("write", [pl.DataFrame.write_excel, pl.DataFrame.write_parquet])
def test_midnight_among_times_stays_midnight_in_any_format(reader, write):
    stays = pl.DataFrame({"id": "s1", "age": 50, "at": "2024-03-05T00:30"})
    times = [datetime(2024, 3, 5) - timedelta(hours=hours) for hours in range(6)]
    pulses = pl.DataFrame({"id": "s1", "time": times, "name": "HR", "value": [120, *[80] * 5]})
    write(pulses, content := io.BytesIO())
    sent = from_files(reader, stays, content.getvalue())
    readings = [(upload(content.getvalue()).table, TimelineSpec(**LONG))]
    kept = reader.from_table(with_readings(stored(stays), readings))
    assert latest(sent, "HR") == latest(kept, "HR") == 120
