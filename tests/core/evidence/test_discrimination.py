import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from core.evidence.discrimination import (
    Ordering,
    auroc_within,
    discrimination,
    shared_training_inflation,
)
from core.evidence.intervals import Sampling
from core.ldr.figures import balanced_accuracy, class_aurocs, mean_of
from core.ranking.metrics import lowest_risk_rate, rank_sum_error


def sample(rows, seed, digits=6):
    random = np.random.default_rng(seed)
    scores = random.standard_normal(rows).round(digits)
    return random.random(rows) < expit(scores - 1), scores


@pytest.mark.parametrize("digits", [0, 6], ids=["tied", "distinct"])
@pytest.mark.parametrize(
    ("name", "library"), [("auroc", roc_auc_score), ("average_precision", average_precision_score)]
)
def test_figures_and_influences_match_scikit_learn_under_weights(name, library, digits):
    outcome, scores = sample(40, 0, digits)
    figure = getattr(Ordering(outcome, scores), name)()
    assert figure.estimate == pytest.approx(library(outcome, scores))
    nudged = [library(outcome, scores, sample_weight=1 + 1e-6 * row) for row in np.eye(40)]
    assert figure.influence == pytest.approx((np.array(nudged) - figure.estimate) / 1e-6, abs=1e-6)


def test_the_auroc_within_folds_weighs_them_by_their_pairs_and_ignores_their_offsets():
    outcome, scores = sample(60, 5, 1)
    fold = np.where((np.arange(60) < 9) & ~outcome, 3, np.arange(60) // 40)

    def weighted(weights):
        folds = [(outcome[rows], scores[rows], weights[rows]) for rows in (fold == 0, fold == 1)]
        areas = [roc_auc_score(y, s, sample_weight=w) for y, s, w in folds]
        return np.average(areas, weights=[w[y].sum() * w[~y].sum() for y, _, w in folds])

    figure = auroc_within(outcome, scores + 10 * fold, fold)
    assert figure.estimate == pytest.approx(weighted(np.ones(60)))
    nudged = np.array([weighted(1 + 1e-6 * row) for row in np.eye(60)])
    assert figure.influence == pytest.approx((nudged - figure.estimate) / 1e-6, abs=1e-6)
    apart = auroc_within(outcome, scores, outcome.astype(int))
    assert apart.estimate == pytest.approx(roc_auc_score(outcome, scores))


@pytest.mark.parametrize("events", [10, 150])
def test_the_paired_variance_is_delongs(events):
    outcome, first = sample(600, 1, 1)
    outcome &= outcome.cumsum() <= events
    second = first + np.random.default_rng(2).standard_normal(600)
    wins = [np.sign(s[outcome][:, None] - s[~outcome]) / 2 for s in (first, second)]
    gain = wins[0] - wins[1]
    delong = sum(gain.mean(axis=1 - k).var(ddof=1) / gain.shape[k] for k in (0, 1))
    difference = Ordering(outcome, first).auroc() - Ordering(outcome, second).auroc()
    assert difference.estimate == pytest.approx(gain.mean())
    assert Sampling().variance(difference) == pytest.approx(delong)


@pytest.mark.parametrize("name", ["auroc", "average_precision"])
def test_ten_events_seen_three_times_each_are_still_ten(name):
    outcome, scores = sample(200, 1)
    outcome &= outcome.cumsum() <= 10
    once = getattr(Ordering(outcome, scores), name)()
    thrice = getattr(Ordering(outcome.repeat(3), scores.repeat(3)), name)()
    patients = Sampling(2 * np.arange(200).repeat(3))
    assert patients.variance(thrice) == pytest.approx(Sampling().variance(once))


def test_figures_of_several_classes_allow_for_a_class_of_ten():
    random = np.random.default_rng(0)
    truth = np.repeat([0, 1], [300, 10])
    chance = expit(random.normal(truth - 0.5))
    areas = class_aurocs(truth, np.column_stack([1 - chance, chance]), 0 * truth)
    assert Sampling().variance(mean_of(areas)) == pytest.approx(Sampling().variance(areas[1]))
    right = (chance > 0.5) == truth
    of_recalls = sum(right[truth == k].var(ddof=1) / (truth == k).sum() for k in (0, 1))
    balanced = balanced_accuracy(truth, (chance > 0.5).astype(int))
    assert Sampling().variance(balanced) == pytest.approx(of_recalls / 4)


def test_the_section_agrees_with_the_rank_metrics_and_the_roc_curve():
    outcome, scores = sample(500, 3, 1)
    section = discrimination(outcome, scores, np.zeros(500, dtype=int), Sampling())
    assert section["rank_sum_error"]["estimate"] == pytest.approx(rank_sum_error(outcome, scores))
    assert [row["rate"]["estimate"] for row in section["lowest_risk"]] == pytest.approx(
        [lowest_risk_rate(outcome, scores, fraction) for fraction in (0.1, 0.2, 0.3, 0.4, 0.5)]
    )
    false_alarms, caught, _ = roc_curve(outcome, scores, drop_intermediate=False)
    assert len(section["roc"]) > 15
    for point in section["roc"]:
        apart = abs(false_alarms - 1 + point["specificity"]) + abs(caught - point["sensitivity"])
        assert apart.min() < 1e-12


def test_the_lowest_risk_fraction_is_taken_from_each_fold():
    (outcome, scores), fold = sample(600, 6), np.arange(600) % 2
    found = discrimination(outcome, scores + 10 * fold, fold, Sampling())["lowest_risk"][2]
    rates = [lowest_risk_rate(outcome[fold == k], scores[fold == k], 0.3) for k in (0, 1)]
    assert found["rate"]["estimate"] == pytest.approx(np.mean(rates))


def test_variance_doubles_for_noise_and_hardly_grows_for_a_clear_signal():
    outcome, scores = sample(5000, 4)
    assert shared_training_inflation(outcome, scores, 10) < 1.02
    assert shared_training_inflation(outcome, scores[::-1], 10) == 2
