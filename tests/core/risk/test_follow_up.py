from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from core.errors import InputError
from core.formats.state import flatten, restore
from core.ranking.registry import METHODS
from core.risk.bands import LOW
from core.risk.cohort import build_cohort
from core.risk.follow_up import FollowUp
from core.risk.judged import FollowUpChanges
from core.risk.revision import recalibrate, revise_bands
from core.risk.rules import Rule
from core.risk.spec import About, BandSettings
from tests.core.risk.wards import (
    assess,
    cases_of,
    cautions,
    evaluated,
    spec_of,
    table_of,
    train,
)
from tests.core.targets.patients import FOLLOW_UP, HORIZONS, JOB, closed_at, simulate, true_risk

PAST, NEW = simulate(5000), simulate(4000, seed=1)
THREE = replace(FOLLOW_UP, horizons=(365.0, 400.0, 1095.0))


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    job = JOB | {"follow_up": THREE, "low_risk_rate": 0.05, "subgroups": ("site",)}
    return train(PAST, tmp_path_factory.mktemp("followed"), about=About("relapse", "a week"), **job)


def risks(model, frame):
    found = model.assess(cases_of(model, frame.select("visit", *JOB["inputs"])))
    return np.vstack((found.probability, found.later_probabilities)), found


def refusal(frame, folder, **changes):
    with pytest.raises(InputError) as raised:
        build_cohort(table_of(frame, folder), spec_of(**JOB | changes))
    return raised.value


def test_risks_are_the_true_ones_at_every_horizon_and_never_fall(followed):
    predicted, found = risks(followed.model, NEW)
    scored = found.rank > 0
    for horizon, row in zip(THREE.horizons, predicted, strict=True):
        truth = true_risk(NEW, horizon)[scored]
        assert row[scored].mean() == pytest.approx(truth.mean(), rel=0.1)
        assert np.abs(row[scored] - truth).mean() < 0.2 * truth.mean()
    assert (np.diff(predicted[:, scored], axis=0) >= 0).all()
    assert (found.band == LOW).mean() > 0.3
    assert true_risk(NEW, 365)[found.band == LOW].mean() <= 0.05


def test_a_stored_model_gives_a_case_the_same_bits_alone_and_in_a_batch(followed):
    batch, _ = risks(followed.model, NEW.head(50))
    alone, _ = risks(restore(*flatten(followed.model)), NEW.slice(7, 1))
    assert alone[:, 0].tolist() == batch[:, 7].tolist()


def test_an_undetermined_case_has_no_probability_at_any_horizon(followed):
    found = assess(followed.model, dict.fromkeys(JOB["inputs"]))
    assert np.isnan(found.later_probabilities).all()


def test_the_horizons_words_come_from_the_follow_up(followed):
    assert followed.model.about == About("relapse", "365 days")
    assert "a week" in cautions(followed.report)


def test_the_report_has_each_horizon_and_each_bands_curve(followed):
    report = followed.report
    horizons, curves = report["follow_up"]["horizons"], report["follow_up"]["curves"]
    assert horizons[0]["auroc"] == report["auroc"]
    for at in horizons:
        rate = at["event_rate"]
        assert rate["low"] < true_risk(PAST, at["at"]).mean() < rate["high"]
        assert at["events"] / len(PAST) < rate["low"]
    for curve, band in zip(curves, report["bands"]["table"], strict=False):
        by_time = {point["time"]: point["event_rate"] for point in curve["points"]}
        assert (curve["band"], by_time[365]) == (band["band"], band["event_rate"])
        assert min(point["followed"] for point in curve["points"]) >= 10
    assert len(curves) == 3


def test_later_horizons_leave_the_firsts_scores_as_they_are(followed, tmp_path):
    alone = train(PAST, tmp_path, **JOB | {"follow_up": replace(THREE, horizons=(365.0,))})
    assert risks(alone.model, NEW)[1].score.tolist() == risks(followed.model, NEW)[1].score.tolist()


def test_death_taken_for_censoring_raises_the_risk_and_draws_a_caution(followed, tmp_path):
    mistaken = train(PAST, tmp_path, **JOB | {"follow_up": replace(THREE, competing=())})
    too_high, right = (np.nanmean(risks(t.model, NEW)[0][-1]) for t in (mistaken, followed))
    assert too_high > 1.12 * right
    assert "List under `competing`" in cautions(mistaken.report)
    assert "competing" not in cautions(followed.report)


@pytest.mark.parametrize("name", METHODS)
def test_no_method_learns_that_a_site_with_short_follow_up_differs(name, tmp_path):
    short = pl.when(pl.col("site") == "new").then(120).otherwise(10_000)
    past = closed_at(simulate(3000, loss=1e-5, relapse=1 / 1500), short)
    quick = {"kernel": {"steps": 5}, "net": {"epochs": 15}, "rankprop": {"epochs": 15}}
    method = METHODS[name](**quick.get(name, {}))
    model = train(past, tmp_path, method, **JOB).model
    new = simulate(1000, seed=1, relapse=1 / 1500)
    for site in ("old", "new"):
        found = np.nanmean(risks(model, new.with_columns(site=pl.lit(site)))[0], axis=1)
        assert found == pytest.approx([true_risk(new, at).mean() for at in HORIZONS], rel=0.15)


def test_probabilities_hold_where_the_well_are_lost_sooner(tmp_path):
    trained = train(simulate(20_000, loss=1 / 1000, loss_by_marker=-0.7), tmp_path, **JOB)
    found = np.nanmean(risks(trained.model, NEW)[0], axis=1)
    assert found == pytest.approx([true_risk(NEW, at).mean() for at in HORIZONS], rel=0.06)
    assert "depends on their predicted risk" in cautions(trained.report)


def test_a_subgroup_that_was_not_followed_to_the_horizon_gets_no_figures(followed, tmp_path):
    short = closed_at(NEW, pl.when(pl.col("site") == "new").then(200).otherwise(10_000))
    report = evaluated(short, tmp_path, followed, subgroups=("site",)).report
    levels = {level["value"]: level for level in report["subgroups"][0]["levels"]}
    assert levels["new"]["events"] > 10
    assert levels["new"]["event_rate"] is levels["new"]["performance"] is None
    assert levels["old"]["performance"]


def test_recalibration_mends_every_horizon(followed, tmp_path):
    sicker, others = (simulate(8000, seed, relapse=1 / 2000) for seed in (2, 3))
    judged = evaluated(sicker, tmp_path, followed)
    for at in judged.report["follow_up"]["horizons"]:
        assert at["calibration"]["observed_expected"]["low"] > 1.2
    revised = recalibrate(followed.model, judged.validation, judged.report)
    found = np.nanmean(risks(revised.model, others)[0], axis=1)
    assert found == pytest.approx([true_risk(others, at).mean() for at in THREE.horizons], rel=0.1)


def test_a_recent_cohort_judges_and_recalibrates_only_the_horizons_that_it_reached(
    followed, tmp_path
):
    judged = evaluated(closed_at(NEW, 500), tmp_path, followed)
    assert [at["at"] for at in judged.report["follow_up"]["horizons"]] == [365, 400]
    assert "not judged at 1095 days" in cautions(judged.report)
    model = recalibrate(followed.model, judged.validation, judged.report).model
    assert model.outcome.follow_up.horizons == (365, 400)
    assert len(risks(model, NEW.head(3))[0]) == 2


def test_new_bands_keep_the_horizons_and_count_a_rule(followed, tmp_path):
    settings = BandSettings(0.08, rules=(Rule("age", above=85),))
    table = table_of(PAST, tmp_path)
    report = revise_bands(
        followed.model, followed.validation, followed.report, settings, table
    ).report
    assert report["bands"]["counted"]
    assert report["follow_up"]["horizons"] == followed.report["follow_up"]["horizons"]


def test_a_rival_is_judged_at_the_same_horizon_where_it_has_it(followed, tmp_path):
    last = train(PAST, tmp_path, **JOB | {"follow_up": replace(THREE, horizons=(1095.0,))})
    (same,) = evaluated(NEW, tmp_path, last, followed).report["comparisons"]
    (other,) = evaluated(NEW, tmp_path, followed, last).report["comparisons"]
    assert same["auroc_difference"]["estimate"] == pytest.approx(0, abs=1e-3)
    assert (same["title"], other["title"][-16:]) == ("m@2", "within 1095 days")


def test_a_model_that_dropped_the_censored_is_shown_to_overstate(tmp_path):
    known = PAST.filter((pl.col("end") != "well") | (pl.col("days") >= 1095))
    known = known.with_columns(relapsed=(pl.col("end") == "relapse") & (pl.col("days") <= 1095))
    naive = train(known, tmp_path, outcome="relapsed", inputs=JOB["inputs"])
    follow_up = FollowUpChanges("days", "days", (1095.0,), ("death",))
    report = evaluated(
        NEW, tmp_path, naive, outcome="end", positive=("relapse",), follow_up=follow_up
    ).report
    assert report["calibration"]["observed_expected"]["high"] < 1


@pytest.mark.parametrize(
    ("frame", "changes", "said"),
    [
        (NEW.rename({"days": "time"}), None, "Name it in `follow_up.column`"),
        (NEW.with_columns(pl.col("days") * 24), None, "It looks like hours"),
        (NEW, FollowUpChanges(horizons=(30.0,)), "its own horizons"),
        (NEW.with_columns(pl.col("end").replace("death", "died")), None, "'died'"),
        (closed_at(NEW, 100), None, "followed for 365 days"),
    ],
)
def test_an_evaluation_that_would_mislead_is_refused(followed, tmp_path, frame, changes, said):
    with pytest.raises(InputError, match=said):
        evaluated(frame, tmp_path, followed, follow_up=changes)


@pytest.mark.parametrize("word", [None, "lost to follow-up", "unknown"])
def test_a_row_with_a_time_and_no_known_outcome_is_censored_not_dropped(tmp_path, word):
    plain, other = (
        build_cohort(table_of(frame, tmp_path), spec_of(**JOB)).cohort.target
        for frame in (PAST, PAST.with_columns(pl.col("end").replace("well", word)))
    )
    assert other.ends.tolist() == plain.ends.tolist()


def test_everyone_may_have_the_event_in_the_end(tmp_path):
    frame = simulate(400, relapse=1 / 500).filter(pl.col("end") == "relapse")
    job = JOB | {"follow_up": FollowUp("days", "days", (100.0,))}
    assert train(frame, tmp_path, METHODS["auto"](), **job).report["auroc"]["estimate"] > 0.6


UNTIMED = PAST.with_columns(days=pl.when(pl.col("end") != "well").then("days"))
DATED = PAST.with_columns(days=pl.date(2020, 1, 1) + pl.duration(days="days"))


@pytest.mark.parametrize(
    ("frame", "changes", "code", "said"),
    [
        (PAST, {"horizons": (365.0, 2000.0)}, "horizon_not_reached", "a horizon of up to 1"),
        (PAST, {"horizons": (1.0,)}, "too_few_events", "by 1 day."),
        (PAST, {"competing": ("dead",)}, "unmatched_competing", "'death'"),
        (PAST, {"competing": ("relapse",)}, "invalid_follow_up", "both"),
        (PAST, {"column": "age"}, "outcome_misused", "`inputs`"),
        (PAST.with_columns(pl.col("days") / 30), {}, "horizon_not_reached", "is in days"),
        (PAST.with_columns(pl.col("days") - 5), {}, "invalid_follow_up", "negative"),
        (UNTIMED, {}, "invalid_follow_up", "without the event have no 'days'"),
        (DATED, {}, "invalid_follow_up", "holds dates"),
    ],
)
def test_a_follow_up_that_cannot_be_used_is_refused(tmp_path, frame, changes, code, said):
    error = refusal(frame, tmp_path, follow_up=replace(FOLLOW_UP, **changes))
    assert error.code == code
    assert said in error.detail


def test_validating_on_later_patients_needs_them_to_reach_the_horizon(tmp_path):
    frame = simulate(3000, loss=1e-5).with_columns(day=pl.int_range(3000) // 2)
    frame = closed_at(frame, 1500 - pl.col("day"))
    error = refusal(frame, tmp_path, time_column="day")
    assert (error.code, "split by 'day'" in error.detail) == ("horizon_not_reached", True)
    job = JOB | {"follow_up": replace(FOLLOW_UP, horizons=(365.0,))}
    found = np.nanmean(risks(train(frame, tmp_path, time_column="day", **job).model, NEW)[0])
    assert found == pytest.approx(true_risk(NEW, 365).mean(), rel=0.15)


def test_a_column_that_tells_whether_the_event_ever_came_is_a_leak(tmp_path):
    frame = simulate(3000, loss=1e-5).with_columns(treated_again=pl.col("end") == "relapse")
    job = JOB | {"inputs": (*JOB["inputs"], "treated_again")}
    assert [leak["column"] for leak in train(frame, tmp_path, **job).report["leaks"]] == [
        "treated_again"
    ]
