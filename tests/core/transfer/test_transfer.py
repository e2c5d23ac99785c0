import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from core.errors import InputError
from core.formats.state import flatten, restore
from core.progress import Progress
from core.risk.bands import HIGH
from core.risk.revision import revise_bands
from core.risk.spec import BandSettings, RiskSpec
from core.risk.training import train_risk_model
from core.tables.table import Exclusion
from core.transfer.cohort import build_transfer_cohort
from core.transfer.spec import TransferSpec
from core.transfer.training import train_transfer_model
from tests.core.ldr.grids import INPUTS, cases_of, grid, table_of, train

KNOWN, OTHER, NEW = grid(), grid(100, seed=1), grid(200, seed=2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("transfer")


@pytest.fixture(scope="module")
def base(folder):
    return train(KNOWN, folder, method="linear").model


def transfer(frame, folder, base, **spec):
    return train_transfer_model(table_of(frame, folder), TransferSpec(**spec), base, Progress())


@pytest.fixture(scope="module")
def ranking(folder, base):
    return transfer(OTHER, folder, base, label="odd")


@pytest.fixture(scope="module")
def three_way(folder, base):
    return transfer(pl.concat([KNOWN.head(60), OTHER.head(60)]), folder, base, label="third")


def test_a_checkerboard_is_learnt_on_the_representation_and_not_on_the_raw_inputs(ranking):
    json.dumps(ranking.report, allow_nan=False)
    section = ranking.report["transfer"]
    error = section["comparison"]["error"]
    assert error["representation"]["estimate"] < 0.1 < 0.3 < error["raw"]["estimate"]
    assert section["comparison"]["verdict"] == "better"
    assert not section["extractor_overlap"]["found"]


def test_two_classes_rank_and_classify_with_one_probability(ranking):
    cases = cases_of(ranking.model, NEW)
    assessed, (prediction,) = ranking.model.assess(cases), ranking.model.classify(cases).predictions
    assert roc_auc_score(NEW["odd"], assessed.score) > 0.97
    assert ranking.report["auroc"]["estimate"] > 0.95
    assert NEW["odd"].to_numpy()[assessed.band == HIGH].mean() > 0.95
    np.testing.assert_array_equal(prediction.probabilities[:, 1], assessed.probability)
    assert np.mean(np.array(prediction.predicted) == NEW["odd"].cast(pl.String).to_numpy()) > 0.9


def test_new_bands_keep_the_findings_of_the_transfer(ranking):
    settings = BandSettings(high_risk_share=0.3)
    revised = revise_bands(ranking.model.risk, ranking.validation, ranking.report, settings).report
    assert revised["kind"] == "transfer"
    assert revised["findings"][:2] == ranking.report["transfer"]["findings"]


def test_positive_decides_which_way_the_ranking_runs(folder, base):
    model = transfer(OTHER.head(50), folder, base, label="side", positive=("left",)).model
    cases, left = cases_of(model, NEW), (NEW["side"] == "left").to_numpy()
    assert roc_auc_score(left, model.assess(cases).score) > 0.95
    assert (
        np.mean((np.array(model.classify(cases).predictions[0].predicted) == "left") == left) > 0.9
    )


def test_the_event_is_never_guessed(folder, base):
    found = transfer(OTHER.head(30), folder, base, label="side")
    assert "does not rank" in found.report["findings"][-1]["text"]
    with pytest.raises(InputError, match="`positive`"):
        found.model.assess(cases_of(base, NEW))


def test_three_classes_classify_but_do_not_rank(three_way):
    cases = cases_of(three_way.model, NEW)
    (prediction,) = three_way.model.classify(cases).predictions
    assert np.mean(np.array(prediction.predicted) == NEW["third"].to_numpy()) > 0.9
    with pytest.raises(InputError, match="3 classes"):
        three_way.model.assess(cases)


def test_the_report_says_where_rows_of_another_data_set_trained_the_extractor(three_way):
    section = three_way.report["transfer"]
    share = section["extractor_overlap"]["share"]
    assert share["low"] < 0.5 < share["high"]
    assert "also trained the extractor" in three_way.report["findings"][1]["text"]
    assert 15 < section["comparison_on_new_rows"]["rows"] <= 60


@pytest.mark.parametrize("kind", ["ranking", "three_way"])
def test_a_stored_model_stands_alone_and_keeps_the_map_of_its_base(kind, base, request):
    model = request.getfixturevalue(kind).model
    tree, stored = flatten(model)
    restored = restore(json.loads(json.dumps(tree, allow_nan=False)), stored)
    together = model.embed(cases_of(model, NEW))
    assert (together.map == base.embed(cases_of(base, NEW)).map).all()
    for row in (0, 7, 199):
        (alone,) = restored.embed(cases_of(restored, NEW[row])).predictions
        assert (alone.probabilities == together.predictions[0].probabilities[row]).all()
    assert model.holds_cases


def test_holdout_rows_do_not_train(folder, base):
    # Their labels are the wrong way round, and they outnumber the rows that train.
    late = NEW.head(80).with_columns(
        side=pl.col("side").replace({"left": "right", "right": "left"})
    )
    frame = pl.concat([KNOWN.head(40).with_columns(late=0), late.with_columns(late=1)])
    found = transfer(frame, folder, base, label="side", holdout=(Exclusion("late", (1,)),))
    section = found.report["transfer"]
    assert (section["rows"], section["comparison"]["rows"]) == (40, 80)
    assert section["comparison"]["error"]["representation"]["estimate"] > 0.9
    assert not section["extractor_overlap"]["found"]


def test_a_risk_model_with_a_net_is_a_base(folder):
    spec = RiskSpec(
        outcome="side",
        positive=("left",),
        inputs=INPUTS,
        extra_tasks=("row",),
        method="net",
        options={"task_weight": 0.5},
        compare_without_extra_tasks=False,
    )
    risk = train_risk_model(table_of(KNOWN, folder), spec, Progress()).model
    found = transfer(KNOWN.head(100), folder, risk, label="row")
    assert found.report["transfer"]["extractor_overlap"]["share"]["estimate"] == 1
    placed = found.model.embed(cases_of(risk, NEW))
    assert (placed.map == risk.embed(cases_of(risk, NEW)).map).all()
    assert np.mean(np.array(placed.predictions[0].predicted) == NEW["row"].to_numpy()) > 0.8


def test_categories_keep_the_codes_of_the_base(folder):
    inputs = (*INPUTS, "third")
    base = train(KNOWN, folder, method="linear", inputs=inputs).model
    rows = OTHER.filter(pl.col("third") != "t0")
    cohort = build_transfer_cohort(table_of(rows, folder), TransferSpec(label="row"), base)
    assert (cohort.coded.values == cases_of(base, rows).values).all()


@pytest.mark.parametrize(
    ("frame", "spec", "code", "named"),
    [
        (OTHER.drop("f2", "f5"), {}, "base_inputs_missing", "'f2', 'f5'"),
        (OTHER.with_columns(f3="row"), {}, "base_input_type", "'f3'"),
        (OTHER.with_columns(odd=1), {}, "one_class", "'odd'"),
        (OTHER, {"label": "f0"}, "label_among_inputs", "'f0'"),
        (OTHER, {"positive": ("2",)}, "unmatched_positive", "'0' or '1'"),
        (OTHER, {"label": "row", "positive": ("r0",)}, "cannot_rank", "has 3"),
        (OTHER, {"label": "side", "low_risk_rate": 0.1}, "cannot_rank", "`low_risk_rate`"),
        (OTHER.head(14), {}, "too_few_events", "'odd'"),
        (OTHER, {"holdout": (Exclusion("row", ("r9",)),)}, "too_few_rows", "0 to compare"),
        (OTHER, {"holdout": (Exclusion("odd", (1,)),)}, "one_class", "`holdout`"),
        (
            OTHER,
            {"holdout": (Exclusion("f0", below=0),), "group_column": "cell"},
            "holdout_splits_group",
            "'cell'",
        ),
    ],
)
def test_bad_input_is_refused_at_submission_by_name(folder, base, frame, spec, code, named):
    with pytest.raises(InputError) as refusal:
        build_transfer_cohort(
            table_of(frame, folder), TransferSpec(**{"label": "odd"} | spec), base
        )
    assert refusal.value.code == code
    assert named in refusal.value.detail
