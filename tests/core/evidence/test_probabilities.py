import numpy as np
import pytest
from scipy.optimize import brentq, check_grad
from scipy.special import expit, logit
from scipy.stats import percentileofscore
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from core.evidence.calibration import calibration, last_coefficient
from core.evidence.decisions import decision_curve, threshold_table
from core.evidence.intervals import Sampling
from core.evidence.sample_size import riley_criteria
from core.evidence.scale_fitting import cross_fitted_probability, fit_scale, spline_loss


def sample(rows, seed=0):
    random = np.random.default_rng(seed)
    log_odds = 1.3 * random.standard_normal(rows) - 2
    return random.random(rows) < expit(log_odds), log_odds


@pytest.mark.parametrize(("stretch", "shift"), [(1, 0), (2.5, 1), (0.5, -6)])
def test_calibration_matches_scikit_learn(stretch, shift):
    outcome, truth = sample(2000)
    log_odds = stretch * truth + shift
    probability = expit(log_odds)
    found = calibration(outcome, probability, Sampling())
    regression = LogisticRegression(C=np.inf, tol=1e-10).fit(log_odds[:, None], outcome)
    assert found["slope"]["estimate"] == pytest.approx(regression.coef_[0, 0], rel=1e-4)
    intercept = brentq(lambda a: expit(log_odds + a).sum() - outcome.sum(), -20, 20)
    assert found["intercept"]["estimate"] == pytest.approx(intercept, abs=1e-6)
    assert found["brier"]["estimate"] == pytest.approx(
        metrics.brier_score_loss(outcome, probability)
    )
    ratio = outcome.mean() / probability.mean()
    assert found["observed_expected"]["estimate"] == pytest.approx(ratio)
    observed, predicted = calibration_curve(outcome, probability, n_bins=10, strategy="quantile")
    assert [point["observed"]["estimate"] for point in found["curve"]] == pytest.approx(observed)
    assert [point["predicted"] for point in found["curve"]] == pytest.approx(predicted)


def test_the_slopes_influence_is_its_derivative_by_each_weight():
    outcome, log_odds = sample(60)
    figure = last_coefficient(np.column_stack([np.ones(60), log_odds]), outcome, np.zeros(60))
    regression = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cholesky")
    for row in (0, 7, 30):
        weights = 1 + 1e-3 * np.eye(60)[row]
        nudged = regression.fit(log_odds[:, None], outcome, weights).coef_[0, 0]
        assert figure.influence[row] == pytest.approx((nudged - figure.estimate) / 1e-3, rel=0.01)


def test_no_slope_is_given_for_constant_or_separating_probabilities():
    outcome, _ = sample(200)
    assert calibration(outcome, np.full(200, 0.2), Sampling())["slope"] is None
    assert calibration(outcome, np.where(outcome, 0.9, 0.1), Sampling())["slope"] is None


def test_thresholds_and_net_benefit_follow_from_the_confusion_matrix():
    outcome, log_odds = sample(3000)
    probability = expit(log_odds).round(2)
    table, curve = (
        threshold_table(outcome, probability, Sampling()),
        decision_curve(outcome, probability),
    )
    assert len(table) > 8
    for row in table:
        alert = probability >= row["threshold"]
        precision, recall, *_ = metrics.precision_recall_fscore_support(outcome, alert)
        names = ("negative_predictive_value", "positive_predictive_value")
        found = [row[name]["estimate"] for name in (*names, "specificity", "sensitivity")]
        assert found == pytest.approx([*precision, *recall])
        assert row["alert_rate"]["estimate"] == pytest.approx(alert.mean())
    assert len(curve) > 30
    for point in curve[::5]:
        threshold = point["threshold"]
        for name, alert in (("model", probability >= threshold), ("treat_all", probability >= 0)):
            _, false, _, true = metrics.confusion_matrix(outcome, alert, normalize="all").ravel()
            assert point[name] == pytest.approx(true - false * threshold / (1 - threshold))


def test_riley_criteria_match_the_example_of_pmsampsize():
    found = riley_criteria(650, 0.174, 24, 0.288)
    assert (found["for_shrinkage"], found["for_optimism"], found["for_event_rate"]) == (
        623,
        662,
        221,
    )
    assert (found["rows_needed"], found["enough"]) == (662, False)
    assert riley_criteria(10**6, 0.174, 24, 0.0)["enough"] is False


def test_the_spline_loss_has_the_right_gradient():
    random = np.random.default_rng(0)
    root = random.standard_normal((3, 3))
    data = random.standard_normal((9, 3)), np.full(9, 5.0), random.uniform(0, 5, 9), root @ root.T
    parts = (lambda w: spline_loss(w, *data)[0]), (lambda w: spline_loss(w, *data)[1])
    assert check_grad(*parts, random.standard_normal(4)) < 1e-4


@pytest.mark.parametrize(
    "distort", [lambda s: s, expit, lambda s: s.argsort().argsort() / len(s), lambda s: 1e-6 * s**3]
)
def test_the_scale_recovers_the_true_risk_from_any_rising_score(distort):
    outcome, truth = sample(20_000)
    scores = distort(truth)
    scale = fit_scale(scores, outcome)
    assert np.abs(scale.probability(scores) - expit(truth)).mean() < 0.007
    assert (np.diff(scale.log_odds) >= 0).all()
    assert scale.percentile(scores[:50]) == pytest.approx(
        percentileofscore(scores, scores[:50], "mean"), abs=0.3
    )


def test_tied_scores_get_their_own_rates_and_middle_percentiles():
    scores = np.repeat([0.0, 1.0, 5.0], [60_000, 30_000, 10_000])
    outcome = np.arange(100_000) % 100 < np.repeat([2, 20, 30], [60_000, 30_000, 10_000])
    scale, levels = fit_scale(scores, outcome), np.unique(scores)
    assert scale.probability(levels) == pytest.approx([0.02, 0.2, 0.3], abs=0.005)
    assert scale.percentile(levels) == pytest.approx([30, 75, 95])


def test_a_useless_or_constant_score_gives_everyone_the_event_rate():
    outcome, truth = sample(2000)
    for scores in (-truth, np.zeros(2000)):
        found = fit_scale(scores, outcome).probability(scores)
        assert found == pytest.approx(outcome.mean(), abs=1e-3)


@pytest.mark.parametrize("forward", [False, True])
def test_no_probability_has_seen_its_own_outcome_or_a_later_one(forward):
    outcome, scores = sample(900)
    fold = np.arange(900) // 300
    before, after = (
        cross_fitted_probability(fit_scale, scores, known, fold, forward, Sampling())
        for known in (outcome, outcome | (fold == 2))
    )
    assert (before == after)[fold == 2].all()
    assert (before == after)[fold == 1].all() == forward
    assert np.isnan(logit(before[fold == 0])).all() == forward
