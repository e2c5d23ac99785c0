import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency

from core.evidence.histograms import MISSING
from core.risk import drift
from tests.core.risk.wards import cases_of, simulate

ROW, FAHRENHEIT = pl.int_range(pl.len()), pl.col("temp") * 1.8 + 32


def counted(model, frame):
    cases = cases_of(model, frame)
    return drift.counts(model, cases, model.assess(cases))


def test_counts_add_up_across_requests(model):
    frame = simulate(60, 1).with_columns(temp=pl.when(ROW < 9).then(FAHRENHEIT).otherwise("temp"))
    singly = sum((counted(model, frame[row]) for row in range(60)), drift.no_counts(model))
    assert singly.dtype == np.int64
    assert (singly == counted(model, frame)).all()


def test_bins_match_numpy(model):
    values, histograms = cases_of(model, simulate(500, 1)).values, model.reference.inputs
    counts = histograms.count(values)
    for column, edges, found, item in zip(
        values.T, histograms.edges, counts, model.inputs, strict=True
    ):
        measured = column[~np.isnan(column)]
        expected = np.bincount(np.digitize(measured, edges) - (item.type == "category"))
        assert found[: len(expected)].tolist() == expected.tolist()
        assert found[MISSING] == len(column) - len(measured)


def test_the_chance_is_scipys_and_the_index_the_textbooks():
    before, after = np.array([40_000, 30_000, 30_000]), np.array([3000, 3000, 4000])
    expected = -0.1 * np.log(3 / 4) + 0.1 * np.log(4 / 3)
    assert drift.stability(before, after)[0] == pytest.approx(expected, abs=5e-4)
    chance = chi2_contingency([before, after // 100]).pvalue
    assert drift.stability(before, after // 100)[1] == pytest.approx(chance)


@pytest.mark.parametrize("cases", [30, 300, 3000])
def test_the_same_population_raises_no_alarm(model, cases):
    found = [drift.compare(model, counted(model, simulate(cases, seed))) for seed in range(1, 16)]
    assert {report["status"] for report in found} == {"stable"}


def test_a_few_cases_show_nothing(model):
    found = drift.compare(model, counted(model, simulate(29, 1)))
    assert (found["status"], found["cases"], found["inputs"]) == ("too_few_cases", 29, [])


@pytest.mark.parametrize(
    ("column", "change", "message"),
    [
        ("temp", FAHRENHEIT, r"100% of the values of Temperature lie above .* °C, at about 9[89]"),
        ("temp", pl.when(ROW < 40).then(FAHRENHEIT).otherwise("temp"), "check the unit"),
        ("saturation", pl.col("saturation") / 100, r"below .* at about 0\.9"),
        ("ward", pl.col("ward") + " ward", "100% of the values of Ward are new categories"),
        ("pulse", pl.when(ROW % 2 == 0).then("pulse"), "missing in 50% of cases, against 0%"),
        ("pulse", pl.lit(None), "missing in 100% of cases"),
        ("age", pl.col("age") + 10, "spread differently"),
    ],
)
def test_a_change_shows_plainly_and_only_where_it_is(model, column, change, message):
    frame = simulate(400, 1).with_columns(change.alias(column))
    found = drift.compare(model, counted(model, frame))
    worst, *others = found["inputs"]
    assert (found["status"], worst["column"], worst["status"]) == ("drifted", column, "drifted")
    assert pl.Series([worst["message"]]).str.contains(message).item(), worst["message"]
    assert {entry["status"] for entry in others} == {"stable"}
