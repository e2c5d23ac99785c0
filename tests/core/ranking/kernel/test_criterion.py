from functools import partial

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import rankdata

from core.arrays import Coded
from core.ranking.kernel import sums
from core.ranking.kernel.criterion import Criterion, squared_error_loss, task_targets
from core.ranking.kernel.descent import descend
from core.ranking.kernel.smooth_ranks import WIDTH, smooth_rank_loss
from core.ranking.metrics import Metric
from core.ranking.soft_ranks import rank_loss, soft_rank_loss

SMOOTH = partial(smooth_rank_loss, metric=Metric())
METRICS = [Metric("auroc"), Metric("average_precision"), Metric("lowest_risk_rate")]


def problem(seed=0, rows=70):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 4)).astype(np.float32)
    features[1] = features[0]
    outcome = features[:, 0] + rng.normal(size=rows) > 0.7
    targets = (features[:, :3] + rng.normal(size=(rows, 3))).astype(np.float32)
    targets[rng.random(rows) < 0.4, 1] = np.nan
    targets[rng.random(rows) < 0.2, 2] = np.nan
    groups = rng.integers(rows // 2, size=rows) * 2**32  # more than 32 bits can tell apart
    return (features, outcome, targets, groups), rng.uniform(0.3, 2, 4)


def slow_loss(weights, features, outcome, targets, groups, queries, main_loss, task_weight):
    """The paper's formulas, one prediction at a time."""

    def predict(i, values):
        others = (groups != groups[i]) & ~np.isnan(values)
        differences = features[others].astype(float) - features[i]
        kernel = np.exp(-np.sqrt((weights * differences**2).sum(axis=1)))
        return (values[others] * kernel).sum() / kernel.sum()

    main, _ = main_loss(outcome[:queries], np.array([predict(i, outcome) for i in range(queries)]))
    extra = np.nansum([(predict(i, t) - t[i]) ** 2 for t in targets.T for i in range(queries)])
    return (1 - task_weight) * main + task_weight * extra / queries


@pytest.mark.parametrize(
    ("tile", "queries", "task_weight", "threads"),
    [(256, 70, 0.5, 1), (16, 70, 0, 1), (16, 70, 1, 3), (16, 41, 0.3, 2), (9, 20, 0.5, 5)],
)
def test_loss_and_gradient_match_the_slow_reference(
    monkeypatch, tile, queries, task_weight, threads
):
    monkeypatch.setattr(sums, "TILE", tile)
    monkeypatch.setattr(sums, "PAIRS_PER_THREAD", 1)
    monkeypatch.setattr(sums, "available_cores", lambda: threads)
    data, weights = problem()
    options = {"queries": queries, "main_loss": SMOOTH, "task_weight": task_weight}
    criterion = Criterion(*data, **options)
    point = criterion.at(weights)
    assert point.loss == pytest.approx(slow_loss(weights, *data, **options), rel=1e-4)
    numeric = approx_fprime(weights, lambda w: slow_loss(w, *data, **options), 1e-6)
    assert criterion.gradient(point) == pytest.approx(numeric, abs=2e-3 * np.abs(numeric).max())


@pytest.mark.parametrize(
    "main_loss", [partial(soft_rank_loss, metric=Metric()), squared_error_loss]
)
def test_the_other_losses_gradients_match_finite_differences(main_loss):
    data, weights = problem(seed=1, rows=16)
    options = {"queries": 16, "main_loss": main_loss, "task_weight": 0}
    criterion = Criterion(*data, **options)
    numeric = approx_fprime(weights, lambda w: slow_loss(w, *data, **options), 1e-7)
    gradient = criterion.gradient(criterion.at(weights))
    assert gradient == pytest.approx(numeric, abs=1e-2 * np.abs(numeric).max())


def test_far_rows_and_lonely_tasks_stay_finite():
    (features, outcome, targets, groups), weights = problem()
    features[5] = 300
    targets[1:, 0] = np.nan
    criterion = Criterion(
        features, outcome, targets, groups, queries=70, main_loss=SMOOTH, task_weight=0.5
    )
    point = criterion.at(weights)
    assert np.isfinite(point.loss)
    assert np.abs(criterion.gradient(point)).max() < 1


def test_every_step_lowers_the_loss_and_the_descent_ends():
    data, _ = problem()
    criterion = Criterion(*data, queries=70, main_loss=SMOOTH, task_weight=0.5)
    path = [np.ones(4), *descend(criterion, np.ones(4))]
    assert len(path) > 3
    assert (np.diff([criterion.at(weights).loss for weights in path]) < 0).all()
    assert np.min(path) >= 0
    assert path[-1].argmin() == 3  # the one feature that no task depends on


def test_each_task_has_unit_variance_and_keeps_its_missing_cells():
    rng = np.random.default_rng(0)
    columns = [rng.lognormal(0, 3, 200), rng.random(200) < 0.1, rng.integers(3, size=200)]
    values = np.column_stack([*columns, np.ones(200)])
    values[:20, 2] = np.nan
    targets = task_targets(Coded(values, (0, 2, 3, 0)))
    variances = np.nanvar(targets, axis=0)
    assert [*variances[:2], variances[2:].sum()] == pytest.approx([1, 1, 1], rel=1e-4)
    assert np.isnan(targets).sum(axis=0).tolist() == [0, 0, 20, 20, 20]


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_smooth_ranks_match_their_sum_over_pairs_and_finite_differences(metric):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=50)
    outcome = scores + rng.normal(size=50) > 0

    def slow(scores):
        gaps = (scores[:, None] - scores) / (WIDTH * scores.std())
        ranks = 0.5 + (0.5 + np.sign(gaps) * (1 - np.exp(-np.abs(gaps))) / 2).sum(axis=1)
        assert ranks.sum() == pytest.approx(rankdata(scores).sum())
        return rank_loss(outcome, ranks, metric)[0]

    loss, gradient = smooth_rank_loss(outcome, scores, metric)
    assert loss == pytest.approx(slow(scores))
    assert gradient == pytest.approx(approx_fprime(scores, slow, 1e-7), abs=1e-6)
    assert smooth_rank_loss(outcome, np.ones(50), Metric())[0] == pytest.approx(0.5)
