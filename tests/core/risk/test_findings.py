"""What a reviewer would object to is named, and nothing else."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from core.formats.state import storable
from core.ldr.spec import LabelSpec, LdrSpec
from core.ldr.training import train_ldr_model
from core.progress import Progress
from core.risk.evaluation import Candidate, EvaluationSpec, evaluate
from core.risk.report.findings import findings
from core.tables.table import Exclusion
from core.transfer.spec import TransferSpec
from core.transfer.training import train_transfer_model
from tests.core.risk.wards import INPUTS, Regression, simulate, table_of, train

ROW = pl.int_range(pl.len())
OBJECTIONS = ("dropped_rows", "copies", "missingness")


def said(report, *topics):
    return " ".join(found["text"] for found in report["findings"] if found["topic"] in topics)


def evaluated(trained, frame, folder, **spec):
    candidate = Candidate("ward@1", trained.model, trained.validation)
    return evaluate([candidate], table_of(frame, folder), EvaluationSpec(**spec), Progress()).report


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    spec = LdrSpec(inputs=INPUTS, labels=(LabelSpec("died"),), method="linear", dimensions=2)
    table = table_of(simulate(600, 9), tmp_path_factory.mktemp("base"))
    return train_ldr_model(table, spec, Progress()).model


TRANSFERS = [pytest.param(kind, marks=pytest.mark.slow) for kind in ("transfer", "classes")]


@pytest.fixture(params=["training", "evaluation", "representation", *TRANSFERS])
def report_of(request, trained, base, tmp_path):
    def report(frame):
        if request.param == "training":
            return train(frame, tmp_path).report
        if request.param == "evaluation":
            return evaluated(trained, frame, tmp_path)
        if request.param == "classes":
            frame = frame.with_columns(pl.col("died") + 5)
        table = table_of(frame, tmp_path)
        if request.param == "representation":
            spec = LdrSpec(inputs=INPUTS, labels=(LabelSpec("died"),), method="linear")
            return train_ldr_model(table, spec, Progress()).report
        return train_transfer_model(table, TransferSpec(label="died"), base, Progress()).report

    return report


@storable("test_with_gaps")
@dataclass(frozen=True)
class WithGaps:
    linear: object
    holds_cases = False

    def score(self, values):
        return self.linear.score(np.column_stack([values, np.isnan(values)]))


class GapRegression(Regression):
    """It also learns from which values are blank."""

    def fit_scorer(self, cohort, progress):
        values = cohort.inputs.values
        wide = type(cohort.inputs)(np.column_stack([values, np.isnan(values)]), ())
        return WithGaps(super().fit_scorer(type(cohort)(wide, cohort.target, None), progress))


@storable("test_memory")
@dataclass(frozen=True)
class Memory:
    rows: np.ndarray
    outcome: np.ndarray
    holds_cases = True

    def score(self, values):
        distances = np.abs(np.nan_to_num(values)[:, None] - self.rows).sum(axis=2)
        return self.outcome[distances.argmin(axis=1)] + 1e-3 * np.nan_to_num(values[:, 0])


class Memoriser(Regression):
    def fit_scorer(self, cohort, progress):
        return Memory(np.nan_to_num(cohort.inputs.values), cohort.outcome.astype(float))


def test_a_clean_cohort_draws_no_objection(report_of):
    assert not said(report_of(simulate(500, 1)), *OBJECTIONS)


@pytest.mark.parametrize("seed", range(1, 7))
def test_chance_draws_no_objection(tmp_path, seed):
    frame = simulate(1500, seed).with_columns(
        died=pl.when(ROW % 23 > 0).then("died"), pulse=pl.when(ROW % 20 > 0).then("pulse")
    )
    report = train(frame, tmp_path, GapRegression(), subgroups=("ward", "shoe", "temp")).report
    assert not said(report, *OBJECTIONS)
    assert "observed/expected" not in said(report, "subgroup")


def test_rows_without_an_outcome_are_named_with_how_they_differ(report_of):
    youngest = pl.col("age").rank("ordinal") <= 120
    report = report_of(simulate(600, 1).with_columns(died=pl.when(~youngest).then("died")))
    text = said(report, "dropped_rows")
    assert text.startswith("20% of the rows (120) have no")
    assert "They differ from the rest in “age”" in text
    if "auroc" in report:
        assert report["cohort"]["dropped"]["no_outcome"] == 120
        risk = report["cohort"]["without_outcome"]["predicted_risk"]
        assert risk["dropped"] < risk["kept"]


def test_rows_that_lack_an_outcome_at_random_are_not_said_to_differ(tmp_path):
    frame = simulate(2000, 1).with_columns(died=pl.when(ROW % 5 > 0).then("died"))
    assert "not shown to differ" in said(train(frame, tmp_path).report, "dropped_rows")


def test_copies_are_named_although_they_have_their_own_ids(report_of):
    frame = pl.concat([simulate(400, 1), simulate(400, 1)[:100]]).with_columns(visit=ROW)
    assert said(report_of(frame), "copies").startswith("100 of the 500 rows are copies")


@pytest.mark.parametrize("group_column", [None, "visit"])
def test_copies_do_not_flatter_a_model_that_memorises(tmp_path, group_column):
    coin = simulate(300, 1).with_columns(died=np.random.default_rng(0).integers(2, size=300))
    frame = pl.concat([coin] * 3).with_columns(visit=ROW)
    area = train(frame, tmp_path, Memoriser(), group_column=group_column).report["auroc"]
    assert area["low"] < 0.5 < area["high"]


def test_copies_with_coarse_inputs_are_known_by_the_other_columns(tmp_path):
    def copies(frame):
        return train(frame, tmp_path, inputs=("ward", "age")).report["cohort"]["copies"]

    assert copies(simulate(900, 1)) == 0
    assert copies(pl.concat([simulate(900, 1)] * 2).with_columns(visit=ROW)) == 900


def test_a_held_out_copy_of_a_training_row_is_not_compared_on(base, tmp_path):
    held = pl.concat([simulate(400, 1)[:100], simulate(150, 2)])
    frame = pl.concat([simulate(400, 1).with_columns(held=0), held.with_columns(held=1)])
    spec = TransferSpec(label="died", holdout=(Exclusion("held", (1,)),))
    report = train_transfer_model(table_of(frame, tmp_path), spec, base, Progress()).report
    assert report["transfer"]["comparison"]["rows"] == 150


@pytest.mark.parametrize(
    ("blanked", "named"), [(["shoe"], "shoe was"), (["temp", "shoe"], "temp and shoe were")]
)
def test_risk_that_hangs_on_what_was_recorded_is_named(tmp_path, blanked, named):
    def ward(seed):
        """Nurses measure those who look ill."""
        unmeasured = simulate(1500, seed + 10, shift=-1.2).with_columns(
            pl.when(False).then(name).alias(name) for name in blanked
        )
        return pl.concat([simulate(1500, seed), unmeasured])

    trained = train(ward(1), tmp_path, GapRegression())
    for report in (trained.report, evaluated(trained, ward(2), tmp_path)):
        (gap,) = report["cohort"]["telling_gaps"]
        assert gap["risk_if_blank"] == pytest.approx(ward(1)["risk"][1500:].mean(), abs=0.02)
        assert gap["risk_if_recorded"] == pytest.approx(ward(1)["risk"][:1500].mean(), abs=0.03)
        assert said(report, "missingness").startswith(f"Risk hangs on whether {named} recorded")


@pytest.mark.parametrize(
    ("ratio", "text"),
    [
        ((1.25, 1.08, 1.45), "underestimated (observed/expected 1.25, 1.08 to 1.45)"),
        ((0.8, 0.69, 0.93), "overestimated (observed/expected 0.80, 0.69 to 0.93)"),
        ((2.0, 1.16, 3.45), "underestimated"),
        ((1.25, 0.95, 1.64), None),
        ((1.08, 1.04, 1.12), None),
    ],
)
def test_a_subgroup_is_named_if_misjudged_by_much_and_beyond_chance(trained, ratio, text):
    section = trained.report["subgroups"][0]
    level = section["levels"][0]
    figure = dict(zip(("estimate", "low", "high"), ratio, strict=True))
    figures = level["performance"] | {"calibration": {"observed_expected": figure}}
    levels = [level | {"performance": figures}, *section["levels"][1:]]
    found = findings(trained.report | {"subgroups": [section | {"levels": levels}]})
    told = said({"findings": found}, "subgroup")
    assert text in told if text else "observed/expected" not in told


def test_a_narrow_table_that_was_exported_twice_is_known_by_the_number_of_its_twins(tmp_path):
    def copies(frame):
        inputs = ("age", "pulse", "temp")
        trained = train(frame.select(*inputs, "died"), tmp_path, inputs=inputs, id_column=None)
        return trained.report["cohort"]["copies"]

    assert copies(simulate(1600, 1)) == 0
    assert copies(pl.concat([simulate(800, 1)] * 2)) == pytest.approx(800, abs=10)
