from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from core.ldr.calibration import fit_calibration, log_loss
from core.ldr.labels import UNLABELLED
from core.ldr.layers import Affine, GaussianBasis
from core.ldr.linear import LinearLearner
from core.ldr.mlp import MlpLearner
from core.ldr.neighbours import neighbour_votes
from core.ldr.networks import class_spans
from core.ldr.rbf import RbfLearner
from tests.core.ldr.grids import arrays, grid

SETTINGS = {
    LinearLearner: {"shrinkage": 0.001},
    RbfLearner: {"narrowness": 0.0, "ridge": 1e-4},
    MlpLearner: {"steps": 800},
}
LEARNERS = [LinearLearner(1), RbfLearner(1, 0), MlpLearner(1, 0), MlpLearner(1, 0, hidden=0)]


def fit(learner, features, labels):
    return next(learner.fit(features, labels, [SETTINGS[type(learner)]], features))


def test_compiled_layers_match_their_formulas():
    random = np.random.default_rng(0)
    rows, weights, bias = random.normal(size=(9, 37)), random.normal(size=(5, 37)), np.arange(5.0)
    np.testing.assert_allclose(Affine(weights, bias)(rows), rows @ weights.T + bias)
    np.testing.assert_allclose(
        GaussianBasis(weights, 0.01, False)(rows), np.exp(-0.01 * cdist(rows, weights) ** 2)
    )


def test_the_linear_outputs_are_fishers_discriminants():
    features, labels = arrays(grid(noise=0.6), ["cell"])
    trial = next(LinearLearner(2).fit(features, labels, [{"shrinkage": 1e-9}], features))
    peer = LinearDiscriminantAnalysis(solver="lsqr").fit(features, labels.codes[:, 0])
    ours = softmax(trial.outputs + np.log(peer.priors_), axis=1)
    np.testing.assert_allclose(ours, peer.predict_proba(features), atol=1e-6)


def test_the_rbf_outputs_are_a_ridge_fit_to_the_labelled_rows():
    features, labels = arrays(grid(120), ["row", "side"])
    labels.codes[::3, 1] = UNLABELLED
    trial = fit(RbfLearner(5, 0, centres=20), features, labels)
    basis = trial.network.basis
    design = np.column_stack([basis(features), np.ones(120)])
    penalty = np.pad(basis(basis.centres) + 1e-6 * np.eye(20), (0, 1))
    for codes, span in zip(labels.codes.T, class_spans(labels.sizes), strict=True):
        weights = labels.row_weights() * (codes != UNLABELLED)
        weighted = design.T * weights / weights.sum()
        unary = labels.one_of_k()[:, span]
        expected = design @ np.linalg.solve(weighted @ design + 1e-4 * penalty, weighted @ unary)
        np.testing.assert_allclose(trial.outputs[:, span], expected, atol=1e-6)
        np.testing.assert_allclose(trial.network.forward(features)[1][:, span], expected, atol=1e-6)


def test_an_unreduced_rbf_representation_is_its_outputs():
    features, labels = arrays(grid(120), ["cell"])
    representation, outputs = fit(RbfLearner(6, 0), features, labels).network.forward(features)
    np.testing.assert_allclose(pdist(representation), pdist(outputs), atol=1e-9)


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)
@pytest.mark.parametrize("heavy", [0, 1])
def test_one_dimension_goes_to_the_label_with_the_weight(learner, heavy):
    weights = [1.0 if k == heavy else 0.02 for k in range(2)]
    features, labels = arrays(grid(400), ["row", "side"], weights)
    line = fit(learner, features, labels).network.forward(features)[0][:, 0]
    explained = [
        np.var((np.bincount(codes, line) / np.bincount(codes))[codes]) / line.var()
        for codes in labels.codes.T
    ]
    assert explained[heavy] > 0.7 > 0.2 > explained[1 - heavy]


@pytest.mark.parametrize("learner", LEARNERS, ids=lambda learner: type(learner).__name__)
def test_rows_that_each_have_one_label_still_teach_both(learner):
    features, whole = arrays(grid(600), ["row", "side"])
    codes = whole.codes.copy()
    codes[::2, 0] = codes[1::2, 1] = UNLABELLED
    outputs = fit(replace(learner, dimensions=3), features, replace(whole, codes=codes)).outputs
    for label, span in enumerate(class_spans(whole.sizes)):
        hidden = codes[:, label] == UNLABELLED
        assert np.mean(outputs[hidden, span].argmax(axis=1) == whole.codes[hidden, label]) > 0.8


def test_the_calibration_gradient():
    random = np.random.default_rng(0)
    given = random.normal(size=(2, 3, 20)), random.integers(3, size=20), np.array([0.5, 0.3, 0.2])
    at = np.array([0.7, 1.5, 0.4, -2.0])
    numeric = approx_fprime(at, lambda point: log_loss(point, *given)[0], 1e-7)
    np.testing.assert_allclose(log_loss(at, *given)[1], numeric, atol=1e-5)


def test_calibration_tames_an_overconfident_network_and_ignores_a_useless_one():
    random = np.random.default_rng(0)
    logits, noise = 1.5 * random.normal(size=(2, 5000, 4))
    codes = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    calibration, _ = fit_calibration([10 * logits, noise], codes, np.bincount(codes))
    assert np.abs(calibration([10 * logits, noise]) - softmax(logits, axis=1)).mean() < 0.01


def test_a_few_rows_without_an_error_do_not_make_a_certainty():
    codes = np.arange(18) % 2
    calibration, _ = fit_calibration([np.eye(2)[codes]], codes, np.bincount(codes))
    assert 0.9 < calibration([np.array([[1e6, 0.0]])]).max() < 0.98


def test_neighbours_vote_by_majority_among_labelled_rows():
    _, labels = arrays(grid(9), ["side"])
    labels.codes[:, 0] = [UNLABELLED, UNLABELLED, 0, 0, 1, 1, 1, 0, 0]
    line = np.arange(9.0)[:, None]
    assert neighbour_votes(line, labels, line[:1]).tolist() == [[1]]
