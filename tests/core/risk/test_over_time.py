import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from core.errors import InputError
from core.formats.state import flatten, restore
from core.risk.bands import HIGH, LOW
from core.risk.revision import recalibrate, revise_bands
from core.risk.rules import Rule
from core.risk.spec import BandSettings
from tests.core.risk.wards import cases_of, cautions, evaluated, simulate, table_of, train


def test_revised_bands_are_those_that_training_would_have_given(trained, tmp_path):
    validation = restore(*flatten(trained.validation))
    rules = (Rule("age", above=90), trained.model.bands.settings.rules[0])
    settings, table = BandSettings(0.05, 0.2, rules), table_of(simulate(4000), tmp_path)
    revised = revise_bands(trained.model, validation, trained.report, settings, table)
    fresh = train(simulate(4000), tmp_path, low_risk_rate=0.05, high_risk_share=0.2, rules=rules)
    assert revised.model.bands == fresh.model.bands != trained.model.bands
    assert revised.report["bands"] == fresh.report["bands"]
    assert revised.report["auroc"] == trained.report["auroc"]


def test_versions_are_compared_on_the_same_rows(trained, tmp_path):
    weak = train(simulate(1000, seed=5), tmp_path, inputs=("pulse", "ward"))
    frame = simulate(2000, seed=6).rename({"died": "dead"})
    report = evaluated(frame, tmp_path, trained, weak, outcome="dead", subgroups=("ward",)).report
    ours, theirs = (
        roc_auc_score(frame["dead"], t.model.assess(cases_of(t.model, frame)).score)
        for t in (trained, weak)
    )
    (rival,) = report["comparisons"]
    assert report["auroc"]["estimate"] == pytest.approx(ours)
    assert rival["auroc_difference"]["estimate"] == pytest.approx(ours - theirs)
    assert (rival["name"], rival["verdict"]) == ("m@2", "better")
    assert [found["rows"] for found in report["overlap"]] == [0, None]  # two inputs often repeat
    assert len(report["subgroups"][0]["levels"]) == 3


def test_rows_that_trained_the_model_are_noticed_and_cannot_recalibrate_it(trained, tmp_path):
    result = evaluated(pl.concat([simulate(4000)[:500], simulate(1500, 7)]), tmp_path, trained)
    assert "About 25% of these rows (500) were used to fit m@1" in cautions(result.report)
    with pytest.raises(InputError, match="other patients"):
        recalibrate(trained.model, result.validation, result.report)


def test_a_table_without_an_input_or_in_another_unit_is_named(trained, tmp_path):
    frame = simulate(500, 8)
    with pytest.raises(InputError, match="pulse"):
        evaluated(frame.drop("pulse"), tmp_path, trained)
    report = evaluated(frame.with_columns(pl.col("temp") * 1.8 + 32), tmp_path, trained).report
    assert "100% of the values of Temperature are unlike any" in cautions(report)


def test_a_leak_is_named_in_an_evaluation_too(trained, tmp_path):
    frame = simulate(500, 8).with_columns(lactate=pl.when(pl.col("died") == 1).then(1.0))
    leaks = evaluated(frame, tmp_path, trained).report["leaks"]
    assert [(leak["code"], leak["column"]) for leak in leaks] == [
        ("telling_missingness", "lactate")
    ]


def test_recalibration_mends_probabilities_and_bands_at_a_sicker_site(trained, tmp_path):
    site = simulate(15_000, 9, shift=1.0)
    result = evaluated(site, tmp_path, trained)
    assert result.report["calibration"]["intercept"]["estimate"] == pytest.approx(1, abs=0.15)
    assert "breaks the promise of 3%" in cautions(result.report)

    mended = recalibrate(trained.model, result.validation, result.report)
    frame = simulate(10_000, 10, shift=1.0)
    before, after = (t.model.assess(cases_of(t.model, frame)) for t in (trained, mended))
    risk = frame["risk"].to_numpy()
    assert (after.score == before.score).all()
    assert (after.percentile == before.percentile).all()
    assert np.nanmean(np.abs(after.probability - risk)) < 0.025
    assert risk[after.band == LOW].mean() <= 0.03 < risk[before.band == LOW].mean()
    assert (after.band == HIGH).mean() == pytest.approx(0.1, abs=0.02)
    assert mended.report["calibration"]["observed_expected"]["estimate"] == pytest.approx(
        1, abs=0.02
    )
    assert evaluated(site, tmp_path, mended).report["overlap"][0]["share"] > 0.95


def test_recalibration_needs_an_evaluation_on_which_the_model_ranks(trained, tmp_path):
    with pytest.raises(InputError, match="evaluation"):
        recalibrate(trained.model, trained.validation, trained.report)
    result = evaluated(simulate(800, 11), tmp_path, trained, positive=(0,))
    with pytest.raises(InputError, match="better than chance"):
        recalibrate(trained.model, result.validation, result.report)
