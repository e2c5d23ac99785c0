from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from core.arrays import UNSEEN, Coded
from core.ranking.auto import boosting, forest
from core.ranking.auto.additive import Grouping, fit_additive
from core.ranking.auto.distillation import prepare_distillations, sample_rows
from core.ranking.auto.encoding import MOST_FEATURES, encode
from core.ranking.auto.trees import FLOOR, LEVELS
from core.ranking.metrics import auroc
from tests.core.ranking.cohorts import numbers_only, simulate


def checkerboard(rows, seed):
    features = np.random.default_rng(seed).normal(size=(6, rows)).astype(np.float32)
    return features, ((features[0] > 0) ^ (features[1] > 0)).astype(np.float64)


def slow_leaves(trees, tree, features):
    above = features[trees.features[tree]] > trees.thresholds[tree][:, None]
    return 2 ** np.arange(LEVELS)[::-1] @ above


def slow_node(trees, node, case):
    while np.isfinite(trees.thresholds[node]):
        feature, child = trees.links[node]
        node = child + (case[feature] > trees.thresholds[node])
    return node


def test_boosted_trees_learn_an_interaction_and_score_as_the_slow_reference():
    trees = boosting.boost(checkerboard(600, 0)[0], np.ones(6), checkerboard(600, 0)[1], seed=0)
    features, truth = checkerboard(300, 1)
    expected = sum(
        trees.leaves[t, slow_leaves(trees, t, features)] for t in range(len(trees.leaves))
    )
    np.testing.assert_allclose(trees.predict(features), expected, atol=1e-4)
    assert auroc(truth > 0, expected) > 0.98


def test_a_boosted_leaf_takes_the_newton_step_of_its_nearest_node_of_ten_rows(monkeypatch):
    monkeypatch.setattr(boosting, "PRIOR_ROWS", 1e-6)
    features, _ = checkerboard(2000, 0)
    targets = expit(features[0] - 1.0).astype(np.float64)
    trees = boosting.boost(features, np.ones(6), targets, seed=0)
    leaves = slow_leaves(trees, 3, features)
    scores = logit(targets.mean()) + trees.first(3).predict(features).astype(np.float64)
    sizes = np.bincount(leaves)
    assert ((sizes > 0) & (sizes < 10)).any()
    for leaf in range(2**LEVELS):
        nodes = (leaves >> up == leaf >> up for up in range(LEVELS + 1))
        own = next(node for node in nodes if node.sum() >= 10)
        moved = scores[own] + np.array([[-1e-3], [0], [1e-3]])
        below, at, above = (np.logaddexp(0, moved) - targets[own] * moved).sum(axis=1)
        step = -((above - below) / 2e-3) / ((above - 2 * at + below) / 1e-6)
        assert trees.leaves[3, leaf] == pytest.approx(boosting.STAGES[0][1] * step, abs=1e-4)


def test_a_forest_scores_as_the_slow_reference_and_every_leaf_has_ten_rows():
    features, targets = checkerboard(1200, 0)
    trees = forest.grow_forest(features, targets, seed=0)
    nodes = np.array(
        [[slow_node(trees, root, case) for case in features.T] for root in trees.roots]
    )
    leaves, counts = np.unique(nodes, return_counts=True)
    assert counts.min() >= 10
    totals = np.bincount(nodes.ravel(), np.tile(targets, len(nodes)))[leaves]
    np.testing.assert_allclose(trees.chances[leaves], totals / counts, atol=1e-6)
    expected = logit(FLOOR + (1 - 2 * FLOOR) * trees.chances[nodes].mean(axis=0)) - trees.base_odds
    np.testing.assert_allclose(trees.predict(features), expected, atol=1e-4)
    new, truth = checkerboard(500, 1)
    assert auroc(truth > 0, trees.predict(new)) > 0.9
    with pytest.raises(ValueError, match="past its last node"):
        replace(trees, links=trees.links + np.uint32(1))


def singles(count):
    return Grouping(np.arange(count), *np.zeros((2, count), dtype=np.int64))


@pytest.mark.parametrize("base", [0.0, -6.0])
def test_with_ample_rows_the_additive_model_is_logistic_regression(base):
    random = np.random.default_rng(0)
    features = random.normal(size=(30_000, 3)).astype(np.float32)
    outcome = random.random(30_000) < expit(features @ [2.0, -1.0, 0.5] + base)
    fit = fit_additive(features, outcome.astype(np.float64), singles(3))
    reference = LogisticRegression(C=1e6, tol=1e-8).fit(features, outcome)
    np.testing.assert_allclose(fit.coefficients, reference.coef_[0], rtol=0.03)
    assert fit.intercept == pytest.approx(reference.intercept_[0], abs=0.1)


def test_the_additive_model_shrinks_noise_more_than_signal():
    random = np.random.default_rng(0)
    features = random.normal(size=(500, 60)).astype(np.float32)
    outcome = random.random(500) < expit(1.5 * features[:, 0])
    fit = fit_additive(features, outcome.astype(np.float64), singles(60))
    assert fit.coefficients[0] > 1.1
    assert np.abs(fit.coefficients[1:]).max() < 0.15
    assert fit.importances.argmax() == 0


def test_weights_on_the_pools_fold_into_weights_on_the_features():
    cohort = simulate(300)
    cohort.inputs.values[:, 5] = cohort.inputs.values[:, 5] > 1
    encoded = encode(cohort, 0)
    weights = np.random.default_rng(0).normal(size=encoded.matrix.shape[1])
    served = encoded.unpool(weights) @ encoded.features.by_feature(cohort.inputs.values)
    np.testing.assert_allclose(served, encoded.matrix @ weights, atol=1e-4)
    abnormality = np.nansum(np.abs(cohort.inputs.values[:, :5]), axis=1)
    assert np.corrcoef(encoded.matrix[:, -2], abnormality)[0, 1] > 0.9
    assert np.corrcoef(encoded.matrix[:, -1], cohort.inputs.values[:, 5])[0, 1] > 0.99


def test_a_categorys_rate_leaves_out_the_rows_own_outcome_and_rare_categories():
    random = np.random.default_rng(0)
    codes = random.permutation(np.r_[np.arange(2991) % 249, [300] * 9]).astype(np.float64)
    cohort = replace(simulate(3000), inputs=Coded(codes[:, None], (301,)))
    encoded = encode(cohort, 0)
    rate = np.flatnonzero(encoded.encoder.sources == 1)[0]
    assert auroc(cohort.outcome, encoded.matrix[:, rate]) == pytest.approx(0.5, abs=0.04)
    assert auroc(cohort.outcome, encoded.features.by_feature(codes[:, None])[rate]) > 0.65
    rare, unseen = encoded.features.by_feature(np.array([[300.0], [UNSEEN]]))[rate]
    assert rare == unseen


def test_a_wide_table_keeps_the_inputs_that_matter():
    values = np.random.default_rng(0).normal(size=(200, 900))
    encoder = encode(numbers_only(values, values[:, 850] > 0.5), 0).encoder
    assert len(encoder) == MOST_FEATURES
    assert 850 in encoder.sources


def test_the_teacher_learns_from_the_tasks_values_and_not_from_their_absence():
    cohort = simulate(600, signal=0)
    _, taught = prepare_distillations(cohort, 0)
    assert auroc(cohort.outcome, taught.teacher) > 0.9
    absent = np.where(cohort.outcome, np.nan, np.random.default_rng(0).normal(size=600))
    _, taught = prepare_distillations(replace(cohort, tasks=Coded(absent[:, None], (0,))), 0)
    assert auroc(cohort.outcome, taught.teacher) < 0.7


def test_sampling_spares_a_rare_class():
    outcome = np.arange(10_000) % 200 == 0
    rows = sample_rows(outcome, 1000, 0)
    assert (len(np.unique(rows)), outcome[rows].sum()) == (1000, 50)


def test_a_forest_on_a_sample_of_the_rows_has_ten_of_the_sample_in_every_leaf(monkeypatch):
    monkeypatch.setattr(forest, "SAMPLE_ROWS", 100)
    features, targets = checkerboard(100 + 5 * (forest.TREES - 1), 0)
    trees = forest.grow_forest(features, targets, seed=0)
    for k, root in enumerate(trees.roots):
        own = slice(5 * k, 5 * k + 100)
        nodes = np.array([slow_node(trees, root, case) for case in features.T[own]])
        leaves, counts = np.unique(nodes, return_counts=True)
        assert counts.min() >= 10
        totals = np.bincount(nodes, targets[own])[leaves]
        np.testing.assert_allclose(trees.chances[leaves], totals / counts, atol=1e-6)
