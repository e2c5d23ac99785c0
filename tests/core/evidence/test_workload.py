"""A model beside a five-level scale, on simulated patients."""

import numpy as np
import pytest
from scipy.special import expit

from core.evidence.decisions import paired_net_benefit
from core.evidence.intervals import Sampling
from core.evidence.workload import SameWorkload
from core.targets.target import Target

EDGES = [-1.5, -0.3, 0.9, 2.0]


def patients(rows, seed):
    random = np.random.default_rng(seed)
    risk, by_model, by_nurse, luck = *random.standard_normal((3, rows)), random.random(rows)
    level = np.searchsorted(EDGES, risk + by_nurse)
    return luck < expit(1.5 * risk - 1), risk + 0.6 * by_model, level


def matched(outcome, scores, level, sampling=None):
    return SameWorkload(outcome, scores, level, 0 * level, sampling or Sampling())


def test_the_figures_are_those_of_sorting_the_patients():
    outcome, scores, level = patients(600, 0)
    given = np.sort(level)[scores.argsort().argsort()]
    found = matched(outcome, scores, level)
    for cut in range(1, 5):
        caught = found.caught(cut)
        assert caught["rows"] == (level >= cut).sum()
        assert caught["caught_by_baseline"] == pytest.approx((level >= cut)[outcome].mean())
        assert caught["caught_by_model"] == pytest.approx((given >= cut)[outcome].mean())
    for name, side in (("events", outcome), ("non_events", ~outcome)):
        moved, step = found.moves()[name], np.sign(given - level)[side]
        assert (moved["up"], moved["down"]) == pytest.approx(((step > 0).mean(), (step < 0).mean()))
        assert moved["net_up"]["estimate"] == pytest.approx(step.mean())


def test_ties_are_shared_whatever_the_order_of_the_rows():
    outcome, scores, level = patients(600, 1)
    first, last = (
        matched(outcome[order], scores.round()[order], level[order])
        for order in (outcome.argsort(), (~outcome).argsort())
    )
    assert first.caught(3)["difference"] == pytest.approx(last.caught(3)["difference"])
    assert first.moves()["events"]["net_up"] == pytest.approx(last.moves()["events"]["net_up"])
    blind = matched(outcome, 0 * scores, level).caught(3)
    assert blind["caught_by_model"] == pytest.approx(blind["share"])
    itself = matched(outcome, level * 1.0, level)
    assert itself.caught(3)["difference"] == {"estimate": 0, "low": 0, "high": 0}
    assert itself.moves()["events"]["up"] == 0


def test_folds_that_score_differently_are_matched_one_by_one():
    outcome, scores, level = patients(600, 2)
    fold = np.arange(600) % 3
    alike, apart = (
        SameWorkload(outcome, scores + offset * fold, level, fold, Sampling()).caught(3)
        for offset in (0, 10)
    )
    assert alike == apart


def test_a_few_who_move_are_not_shown():
    outcome, _, level = patients(600, 3)
    scores = level * 1.0
    scores[[level.argmin(), level.argmax()]] = 4, 0
    assert matched(outcome, scores, level).moves() is None


def gains(outcome, scores, level, sampling):
    found = matched(outcome, scores, level, sampling)
    curve = paired_net_benefit(outcome, expit(scores - 1), expit(0.9 * level - 2.2), sampling)
    return [
        *(found.caught(cut)["difference"] for cut in (2, 3, 4)),
        *(moved["net_up"] for moved in found.moves().values()),
        next(point["difference"] for point in curve if point["threshold"] == 0.3),
    ]


@pytest.fixture(scope="module")
def truth():
    return [gain["estimate"] for gain in gains(*patients(200_000, 999), Sampling())]


@pytest.mark.parametrize("design", ["plain", "grouped", "censored"])
def test_intervals_cover_the_truth_and_are_no_wider_than_they_need_be(truth, design):
    found = []
    for seed in range(200):
        (outcome, scores, level), sampling = patients(800, seed), Sampling()
        if design == "grouped":
            outcome, scores, level = (part.repeat(3) for part in (outcome, scores, level))
            sampling = Sampling(np.arange(800).repeat(3))
        if design == "censored":
            random = np.random.default_rng(1000 + seed)
            ends, lost = np.where(outcome, random.random(800), 2), random.exponential(2, 800)
            target = Target(np.minimum(ends, lost), (outcome & (ends < lost)) * 1, 1.0)
            outcome, sampling = target.events, Sampling(censoring=target.censoring())
        found.append([[*gain.values()] for gain in gains(outcome, scores, level, sampling)])
    estimate, low, high = np.transpose(found, (2, 0, 1))
    covered = (low <= truth) & (truth <= high)
    assert covered.mean() > 0.935
    assert covered.mean(axis=0).min() > 0.9
    assert (high - low).mean(axis=0) / 3.92 == pytest.approx(estimate.std(axis=0), rel=0.2)


def test_sparing_a_few_who_had_no_event_shows_no_net_benefit():
    outcome, everyone = np.arange(1000) >= 700, np.full(1000, 0.3)
    for spared, is_shown in ((40, False), (400, True)):
        ours = np.where(np.arange(1000) < spared, 0.015, 0.3)
        point = paired_net_benefit(outcome, ours, everyone, Sampling())[0]
        assert point["threshold"] == 0.02
        assert (point["difference"]["low"] > 0) == is_shown
