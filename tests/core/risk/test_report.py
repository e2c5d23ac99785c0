import json
import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score

from core.risk.bands import LOW
from tests.core.risk.wards import INPUTS, Regression, cases_of, simulate, train

ROW, DIED = pl.int_range(pl.len()), pl.col("died") == 1


def said(report, topic):
    return " ".join(finding["text"] for finding in report["findings"] if finding["topic"] == topic)


def test_the_figures_are_those_of_the_out_of_fold_scores(trained):
    report, validation, frame = trained.report, trained.validation, simulate(4000)
    assert (report["cohort"]["rows"], report["cohort"]["events"]) == (4000, frame["died"].sum())
    by_fold = [
        roc_auc_score(frame["died"].filter(rows), validation.score[rows])
        for rows in (validation.fold == k for k in range(5))
    ]
    assert report["auroc"]["estimate"] == pytest.approx(np.mean(by_fold), abs=1e-4)
    icu = (frame["ward"] == "icu").to_numpy()
    level = report["subgroups"][0]["levels"][2]
    assert (level["value"], level["rows"]) == ("Intensive care", icu.sum())
    expected = average_precision_score(validation.outcome[icu], validation.score[icu])
    assert level["performance"]["average_precision"]["estimate"] == pytest.approx(expected)
    assert sum(level["rows"] for level in report["subgroups"][1]["levels"]) == 4000
    assert sum(band["events"] or 0 for band in report["bands"]["table"]) == frame["died"].sum()
    assert report["bands"]["rules"][0]["rows"] == (frame["saturation"] < 88).sum()
    assert report["leaks"] == []


def test_inputs_are_ordered_by_their_true_effects(trained):
    inputs = trained.report["inputs"]
    assert [(entry["column"], entry["direction"]) for entry in inputs[:3]] == [
        ("age", "rises"),
        ("pulse", "rises"),
        ("saturation", "falls"),
    ]
    assert {entry["column"] for entry in inputs[-2:]} == {"shoe", "lactate"}


def test_it_says_in_words_when_the_model_is_no_better_or_worse(trained, tmp_path):
    logistic, twin = trained.report["comparisons"]
    assert twin["auroc_difference"] == {"estimate": 0, "low": 0, "high": 0}
    assert "not shown to rank better than the same method without" in twin["statement"]
    frame = simulate(4000)
    features = frame.select(INPUTS).drop("lactate").to_dummies("ward").to_numpy()
    fit = LogisticRegression(solver="newton-cholesky").fit(features, frame["died"])
    in_sample = roc_auc_score(frame["died"], fit.decision_function(features))
    assert 0 < in_sample - logistic["auroc"]["estimate"] < 0.01

    off = {"extra_tasks": ("stay",), "compare_without_extra_tasks": False}
    noisy = train(simulate(1000), tmp_path, Regression(noise=1.0), **off).report
    assert [rival["name"] for rival in noisy["comparisons"]] == ["logistic"]
    assert "ranks worse than a plain logistic regression" in said(noisy, "comparison")


@pytest.mark.parametrize(
    ("rate", "reason"),
    [
        (None, "has not said"),
        (0.001, "takes 2,995 independent"),
        (0.005, "No lowest-risk fraction"),
    ],
)
def test_it_says_why_there_is_no_low_band(tmp_path, rate, reason):
    trained = train(simulate(1000), tmp_path, low_risk_rate=rate)
    assert reason in said(trained.report, "bands")
    assert "would make" in trained.report["bands"]["why_no_low_band"]
    assert not (trained.model.assess(cases_of(trained.model, simulate(500, 1))).band == LOW).any()


NOISE = pl.col("shoe").cast(int)


@pytest.mark.parametrize(
    ("planted", "code"),
    [
        (pl.col("died") * 12 + NOISE, "telling_input"),
        (pl.when(DIED).then(41).otherwise(41 + (ROW % 2 * 2 - 1) * NOISE), "telling_input"),
        (pl.when(DIED & (ROW % 2 == 0)).then(pl.lit("morgue")).otherwise("ward"), "telling_input"),
        (pl.when(~DIED & (ROW % 20 > 0)).then(NOISE), "telling_missingness"),
        (pl.when(DIED & (ROW % 2 == 0)).then(NOISE), "telling_missingness"),
        (ROW * 17 + 100_000, "id_as_input"),
        (ROW * 7 % 800, "id_as_input"),
        (pl.lit(date(2024, 1, 1)) + pl.duration(days=ROW % 300), "date_as_input"),
    ],
)
def test_a_planted_leak_is_named_first(tmp_path, planted, code):
    frame = simulate(800).with_columns(planted=planted)
    report = train(frame, tmp_path, inputs=(*INPUTS, "planted")).report
    assert [(leak["code"], leak["column"]) for leak in report["leaks"]] == [(code, "planted")]
    assert "planted" in report["findings"][0]["text"]


def test_a_repeating_patient_stays_in_one_fold_unasked(tmp_path):
    visits = pl.concat([simulate(300)] * 3).with_columns(pl.col("pulse") + ROW // 300)

    def grouping(frame, **changes):
        trained = train(frame, tmp_path, **changes)
        return trained.model.group_column, trained.report["cohort"]["groups"]

    assert grouping(visits) == ("visit", 300)
    assert grouping(visits.rename({"visit": "PatientID"}), id_column=None) == ("PatientID", 300)
    named = train(visits, tmp_path, group_column="visit").report
    assert train(visits, tmp_path).report["auroc"] == named["auroc"]
    assert grouping(simulate(900), inputs=("ward", "age")) == (None, None)


def test_copies_within_groups_do_not_narrow_the_interval(tmp_path):
    once = train(simulate(600), tmp_path).report["auroc"]
    copied = train(pl.concat([simulate(600)] * 4), tmp_path, group_column="visit").report["auroc"]
    assert copied["high"] - copied["low"] == pytest.approx(once["high"] - once["low"], rel=0.15)


def test_validation_by_time_shows_a_rise_in_risk_that_random_folds_hide(tmp_path):
    frame = pl.concat([simulate(600, k, shift=0.4 * k - 1) for k in range(5)]).with_columns(day=ROW)
    by_time = train(frame, tmp_path, time_column="day", low_risk_rate=0.1).report
    assert by_time["validation"]["rows"] == 1800
    assert by_time["calibration"]["observed_expected"]["low"] > 1.05
    assert "do not match" in said(by_time, "calibration")
    assert "are consistent" in said(train(frame, tmp_path).report, "calibration")


def test_a_subgroup_that_the_model_fails_is_named(tmp_path):
    sites = [simulate(2500).with_columns(site=0), simulate(700, 1, shift=1.8).with_columns(site=1)]
    report = train(pl.concat(sites), tmp_path, subgroups=("site",), low_risk_rate=0.06).report
    faults = r"Where site is 1, the low band's event rate is too high \(.*\) and risk is underest"
    assert re.search(faults, said(report, "subgroup"))


def test_no_one_row_shows_in_the_report(tmp_path):
    random = np.random.default_rng(0)
    frame = simulate(400).with_columns(
        weight=pl.Series(random.normal(80, 15, 400)),
        age=pl.when(ROW == 0).then(65_526).otherwise("age"),
        ward=pl.when(ROW == 1).then(pl.lit("leprosy")).otherwise("ward"),
        rare=pl.when(ROW < 3).then(ROW + 777_001),
    )
    inputs, subgroups = (*INPUTS, "weight", "rare"), ("ward", "weight", "rare")
    report = train(frame, tmp_path, inputs=inputs, subgroups=subgroups, low_risk_rate=0.1).report
    text = json.dumps(report, allow_nan=False)
    numbers = {float(number) for number in re.findall(r"\d+\.?\d*", text)}
    assert not numbers & {65_526, 777_001, 777_002, 777_003, *frame["weight"]}
    assert "leprosy" not in text
    assert not re.search(r'"rows": [1-9],', text)
    low = report["bands"]["table"][0]["rows"]
    for subgroup in report["subgroups"]:
        assert sum(level["rows"] for level in subgroup["levels"]) == 400
        shown = sum(level["low_band"]["rows"] for level in subgroup["levels"] if level["low_band"])
        assert not 0 < low - shown < 10
