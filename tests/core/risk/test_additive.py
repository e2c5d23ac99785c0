"""`method: additive`: the inputs that it keeps, its directions, and its curves."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import lsq_linear
from scipy.special import expit

from core.arrays import Coded
from core.errors import InputError
from core.progress import Progress
from core.ranking.additive import terms
from core.ranking.additive.student import Student, _solve
from core.ranking.metrics import auroc
from core.risk.cohort import build_cohort
from core.risk.follow_up import FollowUp
from core.risk.revision import revise_bands
from core.risk.rules import Rule
from core.risk.spec import BandSettings, ColumnMeaning
from core.risk.training import train_risk_model
from tests.core.risk.wards import (
    INPUTS,
    WELL,
    assess,
    cases_of,
    cautions,
    evaluated,
    simulate,
    spec_of,
    table_of,
    verdict,
)

RAISES, LOWERS = ColumnMeaning(direction="raises"), ColumnMeaning(direction="lowers")


def additive(frame, folder, most_inputs=None, **changes):
    options = {"most_inputs": most_inputs} if most_inputs else {}
    spec = spec_of(method="additive", options=options, **changes)
    return train_risk_model(table_of(frame, folder), spec, Progress())


def names(model):
    return [item.name for item in model.inputs]


def curve_of(report, column):
    return next(curve for curve in report["curves"] if curve["column"] == column)


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    return additive(simulate(2000), folder, 2, low_risk_rate=0.1, extra_tasks=("stay",))


def test_the_model_keeps_the_inputs_that_matter_and_asks_for_no_other(two):
    assert names(two.model) == ["age", "pulse"]
    assert verdict(two.model, {"age": 45, "pulse": 72}) == ("low", set())
    assert verdict(two.model, {"age": 85, "pulse": 110})[0] == "high"
    selection = two.report["selection"]
    assert {item["column"] for item in selection["left_out"]} == set(INPUTS) - {"age", "pulse"}
    assert [item["column"] for item in two.report["cohort"]["characteristics"]] == ["age", "pulse"]


def test_the_report_shows_what_each_input_buys_and_what_the_blend_gains(two):
    steps = two.report["selection"]["steps"]
    assert [step["column"] for step in steps[:2]] == ["age", "pulse"]
    assert {step["column"] for step in steps[2:4]} == {"saturation", "ward"}
    assert [step["kept"] for step in steps[:3]] == [True, True, False]
    assert steps[1]["auroc"] == pytest.approx(two.report["auroc"])
    assert steps[1]["gain"]["low"] > 0.02
    assert steps[-1]["gain"]["low"] < 0 < steps[-1]["gain"]["high"] + 0.002
    assert 0.5 + sum(step["gain"]["estimate"] for step in steps) == pytest.approx(
        steps[-1]["auroc"]["estimate"]
    )
    gain = -two.report["selection"]["blend"]["auroc_difference"]["estimate"]
    assert gain > 0.01
    assert f"AUROC by {gain:+.3f}" in " ".join(f["text"] for f in two.report["findings"])


def test_the_reports_curves_give_the_score(two):
    new = simulate(200, 1)
    by_hand = 0
    for curve in two.report["curves"]:
        values, points = zip(*((k["value"], k["points"]) for k in curve["knots"]), strict=True)
        by_hand += np.interp(new[curve["column"]], values, points)
    assert by_hand == pytest.approx(two.model.assess(cases_of(two.model, new)).score, abs=1e-12)


def test_new_bands_and_an_evaluation_keep_the_curves(two, tmp_path):
    revised = revise_bands(two.model, two.validation, two.report, BandSettings(0.02)).report
    assert revised["selection"] == two.report["selection"]
    judged = evaluated(simulate(1500, 2).drop("temp", "ward"), tmp_path, two).report
    assert judged["curves"] == revised["curves"] == two.report["curves"]
    assert judged["auroc"]["estimate"] == pytest.approx(two.report["auroc"]["estimate"], abs=0.04)


def test_a_vital_sign_that_is_left_out_is_a_caution_and_a_rule_keeps_it(two, tmp_path):
    assert "red flags: temp below 35.1; saturation below 90" in cautions(two.report)
    rules = (Rule("saturation", below=90),)
    ruled = additive(simulate(1000), tmp_path, 2, low_risk_rate=0.1, rules=rules)
    assert names(ruled.model) == ["age", "pulse", "saturation"]
    assert {curve["column"] for curve in ruled.report["curves"]} == {"age", "pulse"}
    assert verdict(ruled.model, {"age": 40, "pulse": 70, "saturation": 88})[0] == "high"
    assert "saturation" not in cautions(ruled.report)
    assert "does not read temp, ward, shoe, lactate. A patient" in cautions(ruled.report)


def test_choosing_among_noise_earns_no_skill_and_gives_no_outcome_away(tmp_path):
    random = np.random.default_rng(4)
    noise = pl.DataFrame(random.standard_normal((400, 60)).round(2))
    frame = noise.with_columns(died=random.random(400) < 0.25)
    trained = additive(frame, tmp_path, 5, inputs=tuple(noise.columns), id_column=None)
    assert trained.report["auroc"]["low"] < 0.5
    own = trained.model.assess(cases_of(trained.model, frame)).score
    assert auroc(frame["died"].to_numpy(), own) < 0.78


@pytest.fixture(scope="module")
def pneumonia():
    """Asthma looks protective, since those patients were treated harder."""
    frame, random = simulate(2500), np.random.default_rng(7)
    asthma = random.random(len(frame)) < 0.2
    died = frame["died"].to_numpy() * (~asthma | (random.random(len(frame)) < 0.3))
    return frame.with_columns(asthma=np.where(asthma, "Yes", "no"), died=died)


def test_a_curve_shows_that_asthma_protects_and_a_direction_stops_it(pneumonia, tmp_path):
    inputs, well, asthmatic = (*INPUTS, "asthma"), WELL | {"asthma": "no"}, WELL | {"asthma": "yes"}
    free = additive(pneumonia, tmp_path, inputs=inputs)
    points = {knot["value"]: knot["points"] for knot in curve_of(free.report, "asthma")["knots"]}
    assert points["Yes"] < points["no"] - 0.5
    assert curve_of(free.report, "asthma")["other"] == 0

    columns = {"asthma": RAISES, "shoe": LOWERS, "lactate": RAISES, "saturation": LOWERS}
    held = additive(pneumonia, tmp_path, inputs=inputs, columns=columns)
    assert len(set(assess(held.model, well, asthmatic).score)) == 1
    assert "Risk may only rise with asthma" in cautions(held.report)
    assert "saturation, and these" not in cautions(held.report)
    for name, sign in (("shoe", -1), ("lactate", 1), ("saturation", -1)):
        values = np.linspace(pneumonia[name].min(), pneumonia[name].max(), 200)
        found = assess(held.model, *(well | {name: value} for value in values.tolist()))
        assert (sign * np.diff(found.score) >= -1e-12).all()
    assert found.score[0] > found.score[-1] + 1


def test_a_direction_that_the_data_follow_is_learnt_whichever_code_yes_has(pneumonia, tmp_path):
    job = {"inputs": ("age", "asthma"), "columns": {"asthma": LOWERS}}
    model = additive(pneumonia, tmp_path, **job).model
    without, with_it = assess(model, *({"age": 60, "asthma": a} for a in ("no", "yes"))).score
    assert with_it < without - 0.5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"method": "auto", "columns": {"age": RAISES}}, "needs the method 'additive'"),
        ({"columns": {"ward": RAISES}}, "needs a number or a yes/no"),
        ({"columns": {"stay": RAISES}}, "is not an input"),
        ({"texts": ("ward",)}, "cannot hold the words of 'ward'"),
    ],
)
def test_what_it_cannot_keep_to_is_refused(changes, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        build_cohort(table_of(simulate(300), tmp_path), spec_of(**{"method": "additive"} | changes))


def test_each_horizon_reads_the_same_few_inputs_and_keeps_their_direction(tmp_path):
    frame, random = simulate(1500), np.random.default_rng(0)
    death, lost = random.exponential(20 / frame["risk"].to_numpy()), random.exponential(200, 1500)
    frame = frame.with_columns(days=np.minimum(death, lost).round(1), died=death < lost)
    follow_up = FollowUp("days", "days", (20, 90))
    trained = additive(frame, tmp_path, 2, follow_up=follow_up, columns={"pulse": RAISES})
    assert names(trained.model) == ["age", "pulse"]
    found = assess(trained.model, *({"age": 60, "pulse": pulse} for pulse in range(55, 120)))
    assert (np.diff(found.later_probabilities[0]) >= -1e-12).all()
    assert found.later_probabilities[0, -1] > 2 * found.later_probabilities[0, 0]


def test_inputs_that_tell_nothing_still_give_a_model(tmp_path):
    frame = simulate(300).with_columns(same=1, rare=pl.when(pl.int_range(300) < 4).then(7.5))
    trained = additive(frame, tmp_path, 1, inputs=("same", "rare"))
    assert trained.report["auroc"]["estimate"] == 0.5
    assert "7.5" not in str(trained.report["curves"])


def test_no_knot_or_listed_category_is_a_few_patients_own(tmp_path):
    frame = simulate(600).with_columns(
        ward=pl.when(pl.int_range(600) < 9).then(pl.lit("Mrs Okafor's room")).otherwise("ward"),
        age=pl.when(pl.int_range(600) == 0).then(113).otherwise("age"),
    )
    report = additive(frame, tmp_path, inputs=("age", "ward")).report
    assert [knot["value"] for knot in curve_of(report, "ward")["knots"]] == [
        "day",
        "general",
        "icu",
    ]
    assert curve_of(report, "age")["knots"][-1]["value"] <= frame["age"].sort()[-6]


@pytest.mark.parametrize("seed", range(20))
def test_held_weights_are_those_of_bounded_least_squares(seed):
    random = np.random.default_rng(seed)
    design, target = random.standard_normal((30, 8)), random.standard_normal(30)
    signs = random.integers(-1, 2, 8) * (seed > 0) if seed != 1 else np.ones(8)
    bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
    expected = lsq_linear(design, target, bounds, method="bvls").x
    assert _solve(design.T @ design, design.T @ target, signs) == pytest.approx(expected, abs=1e-8)


def test_a_wide_table_keeps_the_columns_that_follow_the_teacher(monkeypatch):
    monkeypatch.setattr(terms, "MOST_FEATURES", 20)
    values = np.random.default_rng(0).standard_normal((500, 60))
    log_odds = values[:, 57] - values[:, 3]
    model = Student(Coded(values, (0,) * 60), (0,) * 60, log_odds).model(range(60))
    assert len(model.curves) == 10
    assert np.corrcoef(expit(model.score(values)), expit(log_odds))[0, 1] > 0.97
