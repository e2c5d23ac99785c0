import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsClassifier

from core.errors import InputError
from core.formats.state import flatten, restore
from core.inputs.batch import CaseOptions
from core.ldr import points
from core.ldr.cohort import build_ldr_cohort
from core.ldr.spec import LabelSpec
from core.tables.table import Exclusion
from service.reports.map_plot import map_png
from tests.core.ldr.grids import INPUTS, cases_of, grid, spec_of, table_of, train

KNOWN, NEW = grid(), grid(300, seed=1)


@pytest.fixture(scope="module", params=["auto", "mlp", "rbf", "linear"])
def trained(request, tmp_path_factory):
    return train(KNOWN, tmp_path_factory.mktemp("ldr"), method=request.param, dimensions=3)


def test_new_cases_lie_among_their_class_as_they_do_not_in_the_raw_inputs(trained):
    def accuracy(known, new):
        return (
            KNeighborsClassifier()
            .fit(known, KNOWN["cell"].to_numpy())
            .score(new, NEW["cell"].to_numpy())
        )

    known, new = (trained.model.embed(cases_of(trained.model, rows)) for rows in (KNOWN, NEW))
    assert new.coordinates.shape == (300, 3)
    assert accuracy(known.coordinates, new.coordinates) > 0.9
    assert accuracy(known.map, new.map) > 0.85
    assert accuracy(KNOWN.select(INPUTS).to_numpy(), NEW.select(INPUTS).to_numpy()) < 0.75


def test_the_report_foretells_the_accuracy_and_confidence_on_new_cases(trained):
    json.dumps(trained.report, allow_nan=False)
    found = trained.model.classify(cases_of(trained.model, NEW))
    for prediction, section in zip(found.predictions, trained.report["labels"], strict=True):
        accuracy = np.mean(np.array(prediction.predicted) == NEW[section["column"]].to_numpy())
        assert accuracy > 0.85
        assert accuracy == pytest.approx(section["accuracy"]["estimate"], abs=0.07)
        assert accuracy == pytest.approx(prediction.probability.mean(), abs=0.07)
        np.testing.assert_allclose(prediction.probabilities.sum(axis=1), 1)


def test_a_restored_model_gives_a_case_alone_what_it_got_in_a_batch(trained):
    tree, stored = flatten(trained.model)
    restored = restore(json.loads(json.dumps(tree, allow_nan=False)), stored)
    together = trained.model.embed(cases_of(trained.model, pl.concat([NEW, NEW])))
    for row in (0, 17, 299):
        alone = restored.embed(cases_of(restored, NEW[row]))
        for place in (row, row + 300):
            assert (alone.coordinates == together.coordinates[place]).all()
            assert (alone.map == together.map[place]).all()
            for one, many in zip(alone.predictions, together.predictions, strict=True):
                assert (one.probabilities == many.probabilities[place]).all()


def test_points_are_where_embed_puts_the_training_rows(trained):
    placed = trained.model.embed(cases_of(trained.model, KNOWN))
    assert (trained.points.select("x", "y").to_numpy() == placed.map).all()
    assert trained.points.drop("x", "y", "group").equals(KNOWN.select("cell", "row", "side"))


def test_a_blank_or_invalid_case_gets_a_place_but_no_class(trained):
    frame = NEW.head(3).select(pl.col(INPUTS).cast(pl.String))
    frame = frame.select(pl.when(pl.int_range(3) > 0).then(pl.all()))
    frame[1, "f0"] = "typo"
    found = trained.model.embed(cases_of(trained.model, frame, CaseOptions(invalid="flag")))
    assert [name is None for name in found.predictions[0].predicted] == [True, True, False]
    assert found.warnings[0][0].code == "too_little_known"
    assert np.isfinite(found.map).all()


def test_the_seed_fixes_the_model(tmp_path):
    first, again, other = (train(KNOWN, tmp_path, seed=seed).points for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_auto_finds_what_no_linear_map_can(tmp_path):
    frame = grid(500)
    frame = frame.with_columns(ring=pl.col("f2").abs() > pl.col("f2").abs().median())
    report = train(frame, tmp_path, labels=(LabelSpec("ring"),)).report
    found = {k: v["estimate"] for k, v in report["labels"][0]["neighbour_accuracy"].items()}
    assert report["method"]["backbone"] == "mlp"
    assert found["model"] > 0.85 > 0.7 > found["linear"]


def test_validation_by_group_is_not_fooled_by_repeated_patients(tmp_path):
    noise = np.random.default_rng(5).integers(2, size=60)
    frame = pl.concat([grid(60).with_columns(coin=noise)] * 5)
    frame = frame.with_columns(pl.col("f0") + 0.001 * (pl.int_range(300) // 60))  # not copies
    job = {"labels": (LabelSpec("coin"),), "method": "rbf"}
    fooled = train(frame.with_columns(id=pl.int_range(300)), tmp_path, **job).report
    honest = train(frame.rename({"id": "patient"}).with_row_index("id"), tmp_path, **job).report
    assert honest["validation"]["group_column"] == "patient"
    assert fooled["labels"][0]["accuracy"]["estimate"] > 0.95
    assert honest["labels"][0]["accuracy"]["low"] < 0.55
    assert [report["findings"][0]["level"] for report in (fooled, honest)] == ["info", "caution"]


def test_missingness_is_used_where_it_tells_the_class(tmp_path):
    frame = KNOWN.with_columns(coin=np.random.default_rng(5).integers(2, size=240))
    frame = frame.with_columns(f0=pl.when(pl.col("coin") == 1).then("f0"))
    report = train(frame, tmp_path, labels=(LabelSpec("coin"),), method="linear").report
    assert json.loads(json.dumps(report))["method"]["uses_missingness"] is True
    assert report["labels"][0]["accuracy"]["estimate"] > 0.95


def test_rows_may_lack_labels_and_a_label_may_be_called_x(tmp_path):
    index = pl.int_range(240)
    frame = KNOWN.with_columns(
        x=pl.when(index % 2 == 0).then("row"), side=pl.when(index % 3 == 0).then("side")
    )
    labels = (LabelSpec("x"), LabelSpec("side"))
    found = train(frame, tmp_path, labels=labels, exclude=(Exclusion("id", ("s0-0",)),))
    assert found.report["cohort"] == {"rows": 159, "dropped": {"excluded": 1, "no_label": 80}}
    assert [section["rows"] for section in found.report["labels"]] == [119, 79]
    assert found.points.columns == ["x", "y", "x (label)", "side", "group"]
    assert found.points["x (label)"].null_count() == 40


@pytest.mark.parametrize("method", ["auto", "rbf"])
def test_a_tiny_wide_table_with_a_lone_class_trains(tmp_path, method):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(10, 30)))
    job = {"inputs": tuple(frame.columns), "labels": (LabelSpec("kind"),), "dimensions": None}
    found = train(
        frame.with_columns(kind=pl.Series(list("aaaabbbbbc"))), tmp_path, method=method, **job
    )
    json.dumps(found.report, allow_nan=False)
    assert np.isfinite(found.points.select("x", "y").to_numpy()).all()


@pytest.mark.parametrize(
    ("method", "options", "holds"),
    [
        ("linear", {}, True),
        ("linear", {"landmarks": 100}, False),
        ("rbf", {"landmarks": 100}, True),
        ("rbf", {"landmarks": 100, "centres": 48}, False),
    ],
)
def test_a_model_says_whether_it_holds_cases(tmp_path, method, options, holds):
    model = train(KNOWN, tmp_path, method=method, options=options).model
    values = cases_of(model, KNOWN).values
    forms = [
        model.embedder.encoder.transform(values)[:, 0],
        model.embedder.coordinates(values)[:, 0],
    ]
    stored = np.concatenate([array.ravel() for array in flatten(model)[1].values()])
    assert model.holds_cases == holds == any(np.isin(form, stored).mean() > 0.5 for form in forms)


def test_the_map_can_be_metric_and_its_points_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(points, "MOST_POINTS", 50)
    found = train(KNOWN, tmp_path, method="linear", options={"map": "metric", "landmarks": 20})
    assert (found.report["map"]["kind"], found.report["map"]["landmarks"]) == ("metric", 20)
    assert len(found.points) == 50


@pytest.mark.parametrize(
    ("changes", "code", "named"),
    [
        ({"labels": (LabelSpec("cell"), LabelSpec("same"))}, "one_class", "'same'"),
        ({"exclude": (Exclusion("side", ("left",)),)}, "one_class", "'side'"),
        ({"inputs": (*INPUTS, "row")}, "label_among_inputs", "'row'"),
        ({"method": "linear", "dimensions": 9}, "too_many_dimensions", "at most 8"),
        ({"method": "rbf", "dimensions": 12}, "too_many_dimensions", "at most 11"),
        ({"method": "mlp", "dimensions": 65}, "too_many_dimensions", "at most 64"),
        ({"options": {"hidden": 1}}, "too_many_dimensions", "`hidden`"),
        ({"dimensions": 0}, "invalid_dimensions", "at least 1"),
        ({"labels": ()}, "invalid_labels", "`labels`"),
        ({"labels": (LabelSpec("cell"),) * 2}, "repeated_column", "'cell'"),
        ({"labels": (LabelSpec("cell", 0),)}, "invalid_weight", "'cell'"),
        ({"labels": (LabelSpec("cell", float("nan")),)}, "invalid_weight", "'cell'"),
        ({"labels": (LabelSpec("id"),)}, "too_many_classes", "'id'"),
        ({"labels": (LabelSpec("cel"),)}, "unknown_column", "'cell'"),
        ({"id_column": "nobody"}, "unknown_column", "'nobody'"),
        ({"inputs": ()}, "no_inputs", "`inputs`"),
        ({"inputs": ("same",)}, "empty_inputs", "one value"),
        ({"group_column": "third"}, "too_few_groups", "'third'"),
        ({"group_column": "cell"}, "label_cannot_be_validated", "'cell'"),
        ({"exclude": (Exclusion("f0", below=100),)}, "too_few_rows", "drops 240"),
        ({"method": "pca"}, "unknown_method", "'pca'"),
        ({"method": "mlp", "options": {"centres": 6}}, "unknown_option", "'centres'"),
    ],
)
def test_bad_input_is_refused_at_submission_by_name(tmp_path, changes, code, named):
    table = table_of(KNOWN.with_columns(same=pl.lit("a")), tmp_path)
    with pytest.raises(InputError) as refusal:
        build_ldr_cohort(table, spec_of(**changes))
    assert refusal.value.code == code
    assert named in refusal.value.detail


def test_a_plot_shows_colours_and_new_cases_and_takes_any_text():
    frame = pl.DataFrame({"x": [0.0, 1, 2], "y": [0.0, 1, 0], r"$\bad$": [r"$\frac$", "_b", None]})
    frame = frame.with_columns(risk=pl.col("x") / 2)
    images = [
        map_png(frame),
        map_png(frame, r"$\bad$", title=r"$\worse$"),
        map_png(frame, "risk"),
        map_png(frame, new_cases=np.array([[1.0, 0.5]])),
    ]
    assert all(image.startswith(b"\x89PNG") for image in images)
    assert len(set(images)) == 4
    with pytest.raises(InputError, match="'risk'"):
        map_png(frame, "colour")


def test_serving_imports_no_training_library():
    code = "import sys, core.transfer.model; print({'sklearn', 'matplotlib'} & set(sys.modules))"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert found.stdout.strip() == "set()"
