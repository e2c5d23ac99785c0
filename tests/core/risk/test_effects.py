import numpy as np
import polars as pl
import pytest

from core.evidence.effects import input_effects
from core.privacy import FEWEST_ROWS
from tests.core.risk.wards import INPUTS, cases_of, simulate, train

ROW = pl.int_range(pl.len())


def curve(report, column):
    points = next(item for item in report["inputs"] if item["column"] == column)["curve"]
    return [point["value"] for point in points if point["value"] is not None]


@pytest.mark.parametrize("column", ["age", "pulse", "temp", "saturation", "lactate"])
def test_a_curve_reaches_both_ends_as_far_as_ten_rows_do(trained, column):
    values, shown = np.sort(simulate(4000)[column].drop_nulls()), curve(trained.report, column)
    assert shown == sorted(set(shown))
    assert values[4] <= shown[0] <= values[15]
    assert values[-16] <= shown[-1] <= values[-5]


def test_a_few_extreme_rows_are_on_no_curve(tmp_path):
    frame = simulate(2000).with_columns(pulse=pl.when(ROW < 4).then(211).otherwise("pulse"))
    assert max(curve(train(frame, tmp_path).report, "pulse")) < 140


def test_the_riskiest_rare_categories_are_shown_if_ten_rows_have_them(tmp_path):
    common = (ROW % 15).cast(pl.String).str.zfill(2) + " ward"
    ward = pl.when(ROW < FEWEST_ROWS).then(pl.lit("resus")).when(ROW < 19).then(pl.lit("theatre"))
    frame = simulate(3000).with_columns(ward=ward.otherwise(common))
    shown = curve(train(frame, tmp_path).report, "ward")
    assert "resus" in shown
    assert "theatre" not in shown


def test_importance_is_that_of_the_ordinary_values(model):
    values = cases_of(model, simulate(4000)).values
    scores, place = model.scorer.score(values), INPUTS.index("pulse")
    effect = input_effects(model.scorer, model.scale, values, scores, model.ordinary)[place]
    ordinary = effect.log_odds[np.isin(effect.values, model.ordinary[place].values)]
    assert len(ordinary) < len(effect.values)
    assert effect.spread == pytest.approx(ordinary.std())
