import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from core.ranking.metrics import Metric, auroc, average_precision, lowest_risk_rate, rank_sum_error


def sample(seed):
    """Coarse scores, so that most are tied."""
    random = np.random.default_rng(seed)
    outcome = np.r_[True, False, random.random(random.integers(0, 200)) < 0.2]
    return outcome, np.round(random.standard_normal(len(outcome)) + outcome, seed % 3)


@pytest.mark.parametrize("seed", range(30))
def test_metrics_are_scikit_learns(seed):
    outcome, scores = sample(seed)
    assert auroc(outcome, scores) == pytest.approx(roc_auc_score(outcome, scores))
    assert rank_sum_error(outcome, scores) == pytest.approx(1 - roc_auc_score(outcome, scores))
    expected = average_precision_score(outcome, scores)
    assert average_precision(outcome, scores) == pytest.approx(expected)


def test_rank_sum_error_is_scaled_as_in_the_paper():
    outcome = np.array([False, False, False, True])
    assert rank_sum_error(outcome, np.arange(4.0)) == 0
    assert rank_sum_error(outcome, np.zeros(4)) == 0.5
    assert rank_sum_error(outcome, -np.arange(4.0)) == 1


def test_lowest_risk_rate_counts_the_lowest_fraction():
    outcome = np.array([0, 1, 0, 0, 0, 1, 1, 0, 1, 1], dtype=bool)
    assert lowest_risk_rate(outcome, np.arange(10.0), 0.1) == 0
    assert lowest_risk_rate(outcome, np.arange(10.0), 0.4) == 0.25
    assert lowest_risk_rate(outcome, np.zeros(10), 0.1) == 0.5


@pytest.mark.parametrize("name", ["auroc", "average_precision", "lowest_risk_rate"])
def test_an_error_ignores_the_order_of_rows_and_rewards_the_truth(name):
    outcome, scores = sample(3)
    error, order = Metric(name).error, np.random.default_rng(0).permutation(len(outcome))
    assert error(outcome[order], scores[order]) == pytest.approx(error(outcome, scores))
    assert error(outcome, outcome * 1.0) == 0 < error(outcome, -scores)
