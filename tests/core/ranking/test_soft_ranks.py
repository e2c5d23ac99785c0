import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import rankdata

from core.ranking.metrics import Metric
from core.ranking.soft_ranks import rank_loss, soft_rank_loss, soft_ranks

METRICS = [Metric("auroc"), Metric("average_precision"), Metric("lowest_risk_rate", 0.4)]
each_metric = pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)


def spaced_scores(seed, rows=40):
    """Scores with no span narrow enough for its gradient to be limited."""
    rng = np.random.default_rng(seed)
    scores = rng.permutation(np.cumsum(rng.uniform(0.2, 1, rows)))
    return scores + rng.normal(0, scores.std(), rows) > np.quantile(scores, 0.7), scores


def test_the_papers_example_follows_its_formula():
    ranks = soft_ranks(np.array([0.25, 0.13, 0.54, 0.27, 0.08]))
    assert ranks == pytest.approx([3.357, 1.794, 5, 3.569, 1], abs=5e-4)


def test_equal_values_share_their_mean_rank():
    assert soft_ranks(np.array([2.0, 0, 2, 2, 5, 5])).tolist() == [3, 1, 3, 3, 5.5, 5.5]
    assert soft_ranks(np.ones(4)).tolist() == [2.5] * 4
    assert soft_ranks(np.ones(1)).tolist() == [1]


def test_ranks_are_continuous_through_a_swap():
    for nudge in (-1e-9, 0, 1e-9):
        assert soft_ranks(np.array([0, 1 + nudge, 1, 3])) == pytest.approx([1, 2.5, 2.5, 4])


@pytest.mark.parametrize("seed", range(10))
def test_soft_ranks_stay_near_hard_ones_whatever_the_order_and_scale(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=60).round(1 + seed % 3)
    order = rng.permutation(60)
    assert np.abs(soft_ranks(values) - rankdata(values)).max() < 0.5
    assert soft_ranks(3 * values[order] + 1) == pytest.approx(soft_ranks(values)[order])


@each_metric
@pytest.mark.parametrize("seed", range(3))
def test_gradient_matches_finite_differences(metric, seed):
    outcome, scores = spaced_scores(seed)
    numeric = approx_fprime(scores, lambda s: soft_rank_loss(outcome, s, metric)[0], 1e-7)
    assert soft_rank_loss(outcome, scores, metric)[1] == pytest.approx(numeric, abs=1e-7)
    assert np.abs(numeric).max() > 1e-3


@each_metric
def test_loss_on_hard_ranks_is_the_metrics_error(metric):
    outcome, scores = spaced_scores(0, rows=2000)
    blur = 0.01 if metric.name == "lowest_risk_rate" else 1e-12
    loss, _ = rank_loss(outcome, rankdata(scores), metric)
    assert loss == pytest.approx(metric.error(outcome, scores), abs=blur)


def test_crowded_values_do_not_explode_the_gradient():
    scores = np.array([0, 1, 2, 3, 3 + 1e-12, 3 + 2e-12, 4, 5, 6])
    _, gradient = soft_rank_loss(np.arange(9) % 2 == 1, scores, Metric())
    assert 0 < np.abs(gradient).max() < 1


@each_metric
def test_nothing_to_rank_gives_no_gradient(metric):
    assert not soft_rank_loss(np.arange(6) < 2, np.ones(6), metric)[1].any()
    loss, gradient = soft_rank_loss(np.zeros(6, dtype=bool), np.arange(6.0), metric)
    assert loss == 0
    assert not gradient.any()
