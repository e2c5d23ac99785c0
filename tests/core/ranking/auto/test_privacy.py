"""What the served model's scores tell of its training patients' outcomes."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from core.arrays import Coded
from core.formats.state import flatten, restore
from core.ranking.auto.estimator import AutoRanker
from core.ranking.auto.restraint import allowed_recovery, recovery
from core.ranking.auto.stand_in import with_stand_in
from core.ranking.cohort import Cohort
from core.targets.target import Target
from tests.core.ranking.cohorts import auroc_on, cross_fit, numbers_only, simulate


def random_outcome(numbers, levels, rate, seed=7, rows=1000):
    random = np.random.default_rng(seed)
    categories = [random.integers(count, size=rows) for count in levels]
    values = np.column_stack((random.normal(size=(rows, numbers)), *categories))
    outcome = random.permutation(rows) < rate * rows
    return Cohort(Coded(values, (0,) * numbers + levels), Target.of(outcome), Coded.empty(rows))


def recovered(cohort, scorer):
    return recovery(cohort.outcome, scorer.score(cohort.inputs.values))


@pytest.mark.parametrize(
    ("numbers", "levels", "rate"),
    [(10, (), 0.5), (10, (), 0.03), (60, (), 0.2), (60, (), 0.03), (3, (60, 60, 85), 0.1)],
)
@pytest.mark.slow
def test_a_random_outcome_is_recovered_at_no_more_than_four_fifths(numbers, levels, rate):
    cohort = random_outcome(numbers, levels, rate)
    fit = cross_fit(AutoRanker(), cohort)
    assert recovered(cohort, fit.scorer) <= 0.8
    coordinates = fit.scorer.coordinates(cohort.inputs.values)
    axes = np.linalg.svd(coordinates - coordinates.mean(axis=0), full_matrices=False)[0]
    assert max(recovery(cohort.outcome, axis) for axis in axes.T[:5]) <= 0.8
    assert fit.summary["held_back_for_privacy"]
    assert sum(m["weight"] for m in fit.summary["members"]) == pytest.approx(1, abs=0.01)
    assert set(fit.scorer.members) == {*fit.scorer.weights, fit.scorer.embedder}


def test_an_extra_task_that_restates_the_outcome_gives_it_away_no_more():
    cohort = random_outcome(20, (), 0.2)
    cohort = replace(cohort, tasks=Coded(cohort.outcome[:, None] * 1.0, (2,)))
    assert recovered(cohort, cross_fit(AutoRanker(), cohort).scorer) <= 0.8


def test_a_faint_signal_is_kept_and_the_folds_scores_describe_the_served_model():
    random = np.random.default_rng(3)
    values = random.normal(size=(9000, 30))
    everyone = numbers_only(values, 0.45 * values[:, 0] + random.logistic(size=9000) > 1.5)
    past, new = everyone.take(np.arange(1000)), everyone.take(np.arange(1000, 9000))
    fit = cross_fit(AutoRanker(), past)
    assert fit.summary["held_back_for_privacy"]
    assert auroc_on(new, fit.scorer) > 0.57
    assert recovered(past, fit.scorer) - auroc_on(new, fit.scorer) < 0.3
    # Bands are cut on the out-of-fold scores, and applied to the served model's.
    cuts = np.quantile(fit.out_of_fold, [0.1, 0.5, 0.9])
    shares = (fit.scorer.score(new.inputs.values)[:, None] < cuts).mean(axis=0)
    np.testing.assert_allclose(shares, [0.1, 0.5, 0.9], atol=0.04)


def test_a_stand_in_gives_coordinates_that_follow_the_scores_and_is_stored():
    cohort = simulate(300)
    values, blend = cohort.inputs.values, cross_fit(AutoRanker(), cohort).scorer
    changed = with_stand_in(blend, values, 0)
    np.testing.assert_array_equal(changed.score(values), blend.score(values))
    coordinates = changed.coordinates(values)
    assert coordinates.shape == blend.coordinates(values).shape
    assert LinearRegression().fit(coordinates, y := blend.score(values)).score(coordinates, y) > 0.9
    np.testing.assert_array_equal(restore(*flatten(changed)).coordinates(values), coordinates)


def test_a_model_that_ranks_new_patients_well_is_not_held_back():
    assert not cross_fit(AutoRanker(), simulate(500)).summary["held_back_for_privacy"]


def test_only_skill_beyond_luck_raises_the_allowance():
    random = np.random.default_rng(0)
    outcome = np.arange(20_000) % 5 == 0
    scores = 0.3 * outcome + random.normal(size=20_000)
    untested = np.full(20_000, np.nan)
    floor = allowed_recovery(Target.of(outcome), untested)
    assert allowed_recovery(Target.of(outcome), np.r_[scores[:100], untested[100:]]) == floor <= 0.8
    assert allowed_recovery(Target.of(outcome), -scores) == floor
    skill = recovery(outcome, scores) - 0.5
    assert allowed_recovery(Target.of(outcome), scores) == pytest.approx(floor + skill, abs=0.005)


@pytest.mark.parametrize(
    ("levels", "usual", "rare"), [(0, 0, 1), (2, 0, 1), (0, 0, np.arange(1, 10)), (0, 5, np.nan)]
)
def test_a_value_that_nine_patients_share_does_not_state_their_outcomes(levels, usual, rare):
    cohort = simulate(200).without_tasks()
    column = np.full(200, usual, dtype=np.float64)
    nine = np.flatnonzero(cohort.outcome)[:9]
    column[nine] = rare
    values = np.column_stack((cohort.inputs.values[:, :2], column))
    scorer = cross_fit(AutoRanker(), replace(cohort, inputs=Coded(values, (0, 0, levels)))).scorer
    without = values[nine]
    without[:, 2] = usual
    np.testing.assert_allclose(scorer.score(values[nine]), scorer.score(without), atol=1e-5)


def test_rare_flags_still_raise_the_risk_by_a_weight_that_they_share():
    random = np.random.default_rng(0)
    flags = (random.permutation(600)[:, None] // 8 == np.arange(15)) * 1.0
    outcome = random.random(600) < 0.1 + 0.5 * flags.sum(axis=1)
    outcome[flags[:, 0] > 0], outcome[flags[:, 1] > 0] = True, False
    scorer = cross_fit(AutoRanker(), numbers_only(flags, outcome)).scorer
    all_died, none_died, no_flag = scorer.score(np.vstack((np.eye(15)[:2], np.zeros(15))))
    assert all_died == pytest.approx(none_died, abs=1e-4)
    assert all_died > no_flag + 1
