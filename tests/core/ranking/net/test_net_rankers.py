from dataclasses import replace

import numpy as np
import pytest

from core.arrays import Coded
from core.progress import Progress
from core.ranking.metrics import Metric
from core.ranking.net.estimators import SUBSAMPLES, NetRanker, Rankprop
from core.ranking.net.losses import pairwise_loss, rankprop_targets
from tests.core.ranking.cohorts import auroc_on, simulate

TRAIN, NEW = simulate(800, rate=0.1), simulate(4000, seed=1, rate=0.1)


def scores(method, cohort=TRAIN):
    return method.fit_scorer(cohort, Progress()).score(NEW.inputs.values)


def test_rankprop_starts_from_the_papers_targets():
    outcome = np.arange(10_000) % 100 == 0
    targets = rankprop_targets(outcome, np.zeros(10_000))
    np.testing.assert_allclose(targets, np.where(outcome, 0.995, 0.495))


def test_rankprop_sorts_by_class_and_then_by_prediction():
    outcome = np.array([True, False, False, True, False])
    targets = rankprop_targets(outcome, np.array([-5.0, 9.0, 1.0, -7.0, 1.0]))
    np.testing.assert_allclose(targets, [0.9, 0.5, 0.2, 0.7, 0.2])


def test_the_pairwise_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    outcome, values = random.random(20) < 0.3, random.normal(size=20)
    numerical = [
        (pairwise_loss(outcome, values + step)[0] - pairwise_loss(outcome, values - step)[0]) / 2e-6
        for step in 1e-6 * np.eye(20)
    ]
    np.testing.assert_allclose(pairwise_loss(outcome, values)[1], numerical, atol=1e-8)
    assert not pairwise_loss(np.zeros(20, bool), values)[1].any()


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "squared_error"},
        {"loss": "squared_error", "balance": "weights"},
        {"loss": "pairwise"},
        {"loss": "soft_rank"},
        {"loss": "soft_rank", "metric": Metric("lowest_risk_rate")},
        {"balance": "weights"},
        {"balance": "subsample"},
    ],
)
def test_each_option_learns_without_extra_tasks_and_changes_the_model(options):
    scorer = NetRanker(task_weight=0, epochs=40, **options).fit_scorer(TRAIN, Progress())
    assert auroc_on(NEW, scorer) > 0.76
    usual = scores(NetRanker(task_weight=0, epochs=40))
    assert not np.allclose(scorer.score(NEW.inputs.values), usual)


def test_subsampling_averages_several_nets():
    scorer = NetRanker(balance="subsample", epochs=2).fit_scorer(TRAIN, Progress())
    assert len({member.shift for member in scorer.members}) == SUBSAMPLES


@pytest.mark.parametrize("method", [NetRanker, Rankprop])
def test_a_task_weight_of_zero_is_single_task_learning(method):
    single = method(task_weight=0, epochs=5)
    np.testing.assert_array_equal(scores(single), scores(single, TRAIN.without_tasks()))


def test_related_tasks_help_a_small_cohort_and_shuffled_ones_do_not():
    def mean_auroc(change):
        cohorts = [change(simulate(200, seed, rate=0.1)) for seed in range(2, 10)]
        method = NetRanker(task_weight=0.5, hidden=32)
        return np.mean([auroc_on(NEW, method.fit_scorer(c, Progress())) for c in cohorts])

    def shuffled(cohort):
        return replace(cohort, tasks=Coded(cohort.tasks.values[::-1], cohort.tasks.levels))

    related = mean_auroc(lambda cohort: cohort)
    assert related > mean_auroc(lambda cohort: cohort.without_tasks()) + 0.01
    assert related > mean_auroc(shuffled) + 0.01


@pytest.mark.parametrize("metric", [Metric(), Metric("average_precision")])
def test_the_net_kept_is_the_best_on_the_halt_set_by_the_jobs_metric(metric):
    progress = Progress()
    scorer = NetRanker(epochs=60, metric=metric).fit_scorer(TRAIN, progress)
    halt = TRAIN.take(TRAIN.design.halt(0.2, 0).test)
    assert len(progress.curve) == 60
    error = metric.error(halt.outcome, scorer.score(halt.inputs.values))
    assert error == pytest.approx(min(progress.curve))
