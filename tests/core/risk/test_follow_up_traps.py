"""Follow-up that gives a wrong answer which looks right, or calls a sick patient low."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from core.errors import InputError
from core.formats.state import flatten, restore
from core.ranking.registry import METHODS
from core.risk.bands import LOW
from core.risk.cohort import build_cohort
from core.risk.judged import FollowUpChanges
from core.risk.revision import revise_bands
from core.risk.spec import BandSettings, ColumnMeaning
from service.lifecycle.differences import _outcome
from tests.core.risk.wards import cases_of, evaluated, spec_of, table_of, train
from tests.core.targets.patients import FOLLOW_UP, JOB, closed_at, simulate, true_risk

PAST, NEW = simulate(4000, loss=1 / 2000), simulate(2000, seed=1, loss=1 / 2000)
YEAR = JOB | {"follow_up": replace(FOLLOW_UP, horizons=(365.0,)), "low_risk_rate": 0.06}
IS_NEW = pl.col("site") == "new"


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    return train(PAST, tmp_path_factory.mktemp("year"), **YEAR)


def assessed(model, frame):
    return model.assess(cases_of(model, frame.select("visit", *JOB["inputs"])))


def messages(found):
    return " ".join({warning.message for some in found.warnings.values() for warning in some})


def low_share(report):
    return report["bands"]["table"][LOW]["share"]


def test_a_patient_who_is_safe_at_first_and_doomed_later_is_not_low(tmp_path):
    doomed = IS_NEW & (pl.col("days") > 400)
    past = PAST.with_columns(
        end=pl.when(doomed).then(pl.lit("relapse")).otherwise("end"),
        days=pl.when(doomed).then(401 + pl.col("days") % 50).otherwise("days"),
    )
    trained = train(past, tmp_path, METHODS["auto"](), **JOB | {"low_risk_rate": 0.06})
    old, new = (assessed(trained.model, NEW.filter(rows)) for rows in (~IS_NEW, IS_NEW))
    assert np.nanmedian(new.later_probabilities) > 0.6
    assert (new.band == LOW).mean() < 0.05 < 0.4 < (old.band == LOW).mean()
    assert "at a later horizon is high" in messages(new)
    served = (assessed(trained.model, NEW).band == LOW).mean()
    assert low_share(trained.report) == pytest.approx(served, abs=0.05)
    revised = revise_bands(trained.model, trained.validation, trained.report, BandSettings(0.05))
    assert (assessed(revised.model, NEW.filter(IS_NEW)).band == LOW).mean() < 0.05


def test_a_patient_who_will_die_before_the_event_is_not_low(year):
    found = assessed(restore(*flatten(year.model)), NEW)
    dying = -np.expm1(-365 * NEW["death_rate"].to_numpy()) > 0.36
    assert (dying & (found.score <= year.model.bands.low_cut)).sum() > 50
    assert not (found.band[dying] == LOW).any()
    assert "competing event" in messages(found)
    assert low_share(year.report) == pytest.approx((found.band == LOW).mean(), abs=0.04)
    assert low_share(year.report) > 0.4


@pytest.mark.parametrize(
    ("value", "label", "guarded"),
    [
        ("Discharged home", None, False),
        ("x", "discharged", False),
        ("x", None, True),
        ("discharged to hospice", None, True),
    ],
)
def test_only_a_competing_event_that_is_plainly_good_guards_nothing(
    tmp_path, value, label, guarded
):
    past = PAST.head(1500).with_columns(pl.col("end").replace("death", value))
    job = YEAR | {
        "follow_up": replace(YEAR["follow_up"], competing=(value,)),
        "columns": {"end": ColumnMeaning(values={value: label})} if label else {},
    }
    assert (train(past, tmp_path, **job).model.competing is not None) == guarded


def test_words_can_show_that_death_will_come_first(tmp_path):
    frail = IS_NEW & (pl.int_range(pl.len()) % 4 > 0)
    past = PAST.with_columns(
        note=pl.when(IS_NEW).then(pl.lit("frail and bedbound")).otherwise(pl.lit("walks daily")),
        end=pl.when(frail).then(pl.lit("death")).otherwise("end"),
        days=pl.when(frail).then(pl.col("days") % 90).otherwise("days"),
    )
    job = YEAR | {"inputs": ("marker", "note"), "texts": ("note",)}
    trained = train(past, tmp_path, METHODS["auto"](), **job)
    cases = [{"marker": 8, "note": note} for note in ("bedbound, frail", "walks daily")]
    assert (trained.model.assess(cases_of(trained.model, cases)).band == LOW).tolist() == [0, 1]
    strict = revise_bands(trained.model, trained.validation, trained.report, BandSettings(0.001))
    assert "competing event, hold back" in strict.report["bands"]["why_no_low_band"]


def test_a_site_that_nobody_followed_to_the_horizon_is_neither_low_nor_a_leak(tmp_path):
    past = simulate(4000, loss=1e-5).with_columns(pl.col("end").replace("death", "well"))
    past = closed_at(past, pl.when(IS_NEW).then(330).otherwise(1500))
    job = YEAR | {"follow_up": replace(YEAR["follow_up"], competing=())}
    trained = train(past, tmp_path, **job | {"low_risk_rate": 0.1})
    assert not trained.report["leaks"]
    low = assessed(trained.model, NEW).band == LOW
    is_new = (NEW["site"] == "new").to_numpy()
    assert not low[is_new].any()
    assert low[~is_new].mean() > 0.3


def test_a_copy_of_the_time_is_a_leak_although_many_were_lost(tmp_path):
    past = simulate(3000, loss=1 / 300).filter(pl.col("end") != "death").with_columns(seen="days")
    follow_up = replace(YEAR["follow_up"], competing=())
    job = YEAR | {"inputs": ("marker", "seen"), "follow_up": follow_up}
    assert [leak["column"] for leak in train(past, tmp_path, **job).report["leaks"]] == ["seen"]


def test_a_strong_input_is_no_leak_where_nearly_all_have_the_event_in_the_end(tmp_path):
    job = JOB | {"follow_up": replace(FOLLOW_UP, horizons=(5.0,))}
    past = simulate(3000, relapse=1 / 10)
    assert not train(past, tmp_path, **job).report["leaks"]


def test_a_low_band_is_cut_where_later_patients_validate(tmp_path):
    past = PAST.with_columns(day=pl.int_range(len(PAST)) // 2)
    past = closed_at(past, 2100 - pl.col("day"))
    trained = train(past, tmp_path, time_column="day", **YEAR)
    low = assessed(trained.model, NEW).band == LOW
    assert low.mean() > 0.3
    assert true_risk(NEW, 365)[low].mean() <= 0.06


@pytest.mark.parametrize(("unit", "in_a_day"), [("hours", 24), ("years", 1 / 365)])
def test_an_evaluation_converts_times_from_the_unit_that_it_is_told(year, tmp_path, unit, in_a_day):
    new = closed_at(NEW, 365)
    other = new.with_columns(pl.col("days") * in_a_day)
    told = evaluated(other, tmp_path, year, follow_up=FollowUpChanges(unit=unit)).report
    plain = evaluated(new, tmp_path, year).report
    assert told["cohort"]["event_rate"] == pytest.approx(plain["cohort"]["event_rate"])
    assert told["about"]["horizon"] == "365 days"


def test_a_ward_that_is_truly_far_safer_is_judged_once_the_unit_is_stated(year, tmp_path):
    safer = closed_at(simulate(6000, seed=2, loss=1e-5), 1500).with_columns(pl.col("days") * 24)
    with pytest.raises(InputError, match="looks like hours"):
        evaluated(safer, tmp_path, year)
    report = evaluated(safer, tmp_path, year, follow_up=FollowUpChanges(unit="days")).report
    assert report["calibration"]["observed_expected"]["high"] < 0.2


def test_promotion_asks_where_hours_were_taken_for_days(year, tmp_path):
    hours = train(closed_at(PAST, 1500).with_columns(pl.col("days") * 24), tmp_path, **YEAR).model
    (change,) = _outcome(year.model, hours)
    assert "Check that 'days' is in days" in change
    assert not list(_outcome(year.model, train(NEW, tmp_path, **YEAR).model))


def with_time_of_the_well(days):
    return PAST.with_columns(days=pl.when(pl.col("end") == "well").then(days).otherwise("days"))


@pytest.mark.parametrize(
    ("frame", "changes", "said"),
    [
        (with_time_of_the_well(0), {}, "end by 0 days"),
        (with_time_of_the_well(pl.col("days") % 14), {}, "length of stay"),
        (PAST, {"horizons": (1.0,)}, "that 'days' is in days"),
        (PAST, {"unit": "years", "horizons": (60.0,)}, "more than any life"),
        (PAST.with_columns(pl.col("days") / 30.4), {}, r"up to \d+\.\d\d? days"),
    ],
)
def test_times_that_are_not_the_follow_up_are_refused(tmp_path, frame, changes, said):
    job = JOB | {"follow_up": replace(FOLLOW_UP, **changes)}
    with pytest.raises(InputError, match=said):
        build_cohort(table_of(frame, tmp_path), spec_of(**job))


def test_stays_given_as_follow_up_draw_a_caution_where_a_few_are_long(tmp_path):
    stays = pl.when(pl.col("days") % 50 == 0).then(400).otherwise(pl.col("days") % 14)
    built = build_cohort(table_of(with_time_of_the_well(stays), tmp_path), spec_of(**YEAR))
    assert "length of stay" in " ".join(built.rows.notes)


def test_an_evaluation_does_not_deny_a_low_band_that_its_rows_support(tmp_path):
    small = train(PAST.head(150), tmp_path, **YEAR | {"low_risk_rate": 0.05})
    why = evaluated(simulate(8000, 3), tmp_path, small).report["bands"]["why_no_low_band"]
    assert why.startswith("The rows on which this version's bands were cut")
