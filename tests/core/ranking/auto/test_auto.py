from dataclasses import replace

import numpy as np
import pytest

from core.arrays import Coded
from core.progress import Progress
from core.ranking.auto.choice import BlendCandidate, Judge, choose
from core.ranking.auto.estimator import AutoRanker
from core.ranking.auto.families import ESSENTIAL
from core.ranking.auto.trials import run_trials
from core.ranking.contract import plan_folds
from core.ranking.metrics import Metric, auroc
from core.targets.target import Target
from tests.core.ranking.cohorts import auroc_on, cross_fit, numbers_only, simulate

NEW = simulate(4000, seed=99)


@pytest.mark.slow
def test_related_tasks_help_and_the_twin_is_the_model_without_them():
    cohort = simulate(150, rate=0.12)
    taught, plain = (cross_fit(AutoRanker(), c) for c in (cohort, cohort.without_tasks()))
    assert auroc_on(NEW, taught.scorer) > auroc_on(NEW, plain.scorer) + 0.01
    np.testing.assert_array_equal(taught.without_tasks, plain.out_of_fold)
    assert plain.without_tasks is None
    assert (plain.summary["task_weight"], plain.summary["extra_tasks_share"]) == (0, 0)
    assert taught.summary["task_weight"] > 0
    assert sum(m["weight"] for m in taught.summary["members"]) == pytest.approx(1, abs=0.01)
    assert not taught.scorer.holds_cases


def test_the_validation_curve_has_a_point_for_each_member_tried():
    cohort, progress = simulate(200), Progress()
    fit = AutoRanker().cross_fit(cohort, plan_folds(cohort, 0), progress)
    assert len(progress.curve) == 14
    assert progress.curve[-1] == pytest.approx(1 - auroc(cohort.outcome, fit.out_of_fold), abs=0.2)


def test_no_member_sees_anything_of_the_rows_that_test_it():
    cohort = simulate(200)
    folds = plan_folds(cohort, 0)[:2]
    test = folds[0].test
    outcome, tasks = cohort.outcome.copy(), cohort.tasks.values.copy()
    outcome[test], tasks[test] = ~outcome[test], tasks[test[::-1]]
    changed = replace(cohort, target=Target.of(outcome), tasks=Coded(tasks, cohort.tasks.levels))
    before, after = (
        run_trials(
            c, folds, most_rows=150, deadline=np.inf, metric=Metric(), seed=0, progress=Progress()
        ).scores
        for c in (cohort, changed)
    )
    for candidate, scores in before.items():
        np.testing.assert_array_equal(after[candidate][test], scores[test])
        assert not np.array_equal(after[candidate][folds[1].test], scores[folds[1].test])


@pytest.mark.parametrize(
    ("repeats", "tolerance"), [(5, 0.045), pytest.param(100, 0.012, marks=pytest.mark.soak)]
)
@pytest.mark.slow
def test_noise_ranks_at_chance_even_when_the_tasks_restate_the_outcome(repeats, tolerance):
    figures = []
    for seed in range(repeats):
        cohort = simulate(400, seed, signal=0, rate=0.3)
        restated = np.column_stack((cohort.tasks.values, cohort.outcome))
        cohort = replace(cohort, tasks=Coded(restated, (*cohort.tasks.levels, 2)))
        figures.append(auroc(cohort.outcome, cross_fit(AutoRanker(), cohort).out_of_fold))
    assert np.mean(figures) == pytest.approx(0.5, abs=tolerance)


def test_a_pure_interaction_drops_the_additive_model():
    values = np.random.default_rng(0).normal(size=(3000, 6))
    cohort = numbers_only(values, values[:, 0] * values[:, 1] > 0)
    fit = cross_fit(AutoRanker(), cohort.take(np.arange(1000)))
    assert auroc_on(cohort.take(np.arange(1000, 3000)), fit.scorer) > 0.98
    assert "additive" not in fit.scorer.weights


def test_with_a_time_column_the_served_model_learns_from_the_latest_rows():
    values = np.random.default_rng(0).normal(size=(600, 3))
    values[:540, 2] = np.nan  # a test that the hospital took up late
    cohort = numbers_only(
        values, np.where(np.isnan(values[:, 2]), values[:, 0], values[:, 2]) > 0.5
    )
    scorer = cross_fit(AutoRanker(), replace(cohort, time=np.arange(600.0))).scorer
    low, high = scorer.score(np.array([[0, 0, -1.0], [0, 0, 1.5]]))
    assert high > low + 1


def test_a_time_limit_leaves_a_smaller_model_that_says_so():
    fit = cross_fit(AutoRanker(time_limit=1e-3), simulate(3000))
    assert set(fit.scorer.members) <= set(ESSENTIAL)
    assert (fit.summary["rows"], fit.summary["cut_short_by_time_limit"]) == (1000, True)
    assert np.isfinite(fit.out_of_fold).all()
    assert auroc_on(NEW, fit.scorer) > 0.8


def test_an_ample_time_limit_changes_nothing():
    free, limited = (cross_fit(AutoRanker(time_limit=t), simulate(100)) for t in (None, 1e4))
    np.testing.assert_array_equal(limited.out_of_fold, free.out_of_fold)
    assert not limited.summary["cut_short_by_time_limit"]


A, B, TAUGHT = (
    BlendCandidate("a", False, 0),
    BlendCandidate("b", False, 0),
    BlendCandidate("a", True, 0),
)


def choices(outcome, scores, metric="auroc"):
    judge = Judge(outcome, np.array_split(np.arange(len(outcome)), 5), Metric(metric))
    return choose(scores, {"a": 0.5, "b": 0.5}, judge, seed=0)


def noisy(rows, *strengths):
    random = np.random.default_rng(0)
    outcome = random.random(rows) < 0.3
    return outcome, [strength * outcome + random.normal(size=rows) for strength in strengths]


def test_ample_evidence_gives_a_useless_member_and_harmful_tasks_no_weight():
    outcome, (good, harmed, useless) = noisy(5000, 1.5, 1.0, -0.3)
    assert choices(outcome, {TAUGHT: harmed, A: good, B: useless})[-1] == {A: 1.0, B: 0.0}


def test_scant_evidence_leaves_the_weights_near_the_prior():
    outcome, (first, second) = noisy(40, 0.3, 0.0)
    assert choices(outcome, {A: first, B: second})[-1][A] == pytest.approx(0.5, abs=0.1)


def test_a_folds_blend_is_chosen_without_its_outcomes():
    outcome, (first, second) = noisy(1000, 1.0, 0.5)
    flipped = np.r_[~outcome[:200], outcome[200:]]
    before, after = (choices(o, {A: first, B: second}) for o in (outcome, flipped))
    assert after[0] == before[0]
    assert after[1] != before[1]


def test_the_metric_decides_between_the_top_of_the_list_and_the_bottom():
    outcome, (top, bottom) = noisy(5000, 0, 0)
    some = np.random.default_rng(1).random(5000) < 0.5
    scores = {A: top + 4 * (some & outcome), B: bottom - 4 * (some & ~outcome)}
    by_precision, by_rule_out = (
        choices(outcome, scores, name)[-1] for name in ("average_precision", "lowest_risk_rate")
    )
    assert by_precision[A] > by_rule_out[A] + 0.2
