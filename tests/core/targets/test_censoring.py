import numpy as np
import pytest

from core.evidence.intervals import Figure, Sampling
from core.targets.target import CENSORED, COMPETING, EVENT, Target
from tests.core.targets.patients import simulate, target_of, true_risk


def incidence(target):
    return (target.weights * target.events).mean()


def aalen_johansen(target, weights=None):
    """The product-limit formula, one time at a time."""
    weights = np.ones(len(target)) if weights is None else weights
    unended, total = 1.0, 0.0
    for time in np.unique(target.times[target.times <= target.horizon]):
        at_risk, now = weights[target.times >= time].sum(), target.times == time
        total += unended * weights[now & (target.ends == EVENT)].sum() / at_risk
        unended *= 1 - weights[now & (target.ends != CENSORED)].sum() / at_risk
    return total


def tied(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(3, 40)
    return Target(random.integers(0, 8, rows) * 1.0, random.integers(0, 3, rows), seed % 9 + 0.5)


@pytest.mark.parametrize("seed", range(40))
def test_the_weighted_rate_is_aalen_and_johansens_whatever_the_ties(seed):
    target = tied(seed)
    for at in (target, target.at(target.horizon // 1)):
        assert incidence(at) == pytest.approx(aalen_johansen(at), abs=1e-12)
    times, curve = target.incidence()
    assert curve == pytest.approx([aalen_johansen(target.at(time)) for time in times])


@pytest.mark.parametrize("seed", range(20))
def test_a_rows_influence_is_the_derivative_of_that_rate(seed):
    target = tied(seed)
    sampling = Sampling(censoring=target.censoring())
    found = sampling.whole(Figure.mean(target.events, target.weights).influence)
    nudged = [aalen_johansen(target, 1 + 1e-6 * row) for row in np.eye(len(target))]
    assert found == pytest.approx((np.array(nudged) - aalen_johansen(target)) / 1e-6, abs=1e-5)


def test_a_patient_last_seen_at_the_horizon_is_known_and_an_event_then_counts():
    target = Target(
        np.array([30.0, 30, 30, 5]), np.array([CENSORED, CENSORED, EVENT, COMPETING]), 30
    )
    assert target.censoring() is None
    assert incidence(target) == 0.25


def test_a_yes_no_outcome_is_a_target_that_nobody_is_lost_from():
    events = np.array([True, False, False])
    target = Target.of(events)
    assert target.censoring() is None
    assert target.events.tolist() == events.tolist()


def test_rows_that_were_all_lost_early_promise_nothing():
    target = Target(np.full(500, 10.0), np.full(500, CENSORED), 365)
    rate = Sampling(censoring=target.censoring()).proportion(target.events)
    assert target.censoring().unresolved == 1
    assert rate["high"] > 0.95


def test_a_rate_with_no_event_is_bounded_by_those_who_were_followed():
    target = Target(np.r_[np.full(900, 10.0), np.full(100, 400.0)], np.zeros(1000, int), 365)
    found = Sampling(censoring=target.censoring()).proportion(target.events)
    assert found == pytest.approx(Sampling().proportion(np.zeros(100, bool)))


@pytest.mark.parametrize("loss_by_marker", [-0.7, 0.7])
def test_loss_that_depends_on_risk_is_allowed_for(loss_by_marker):
    frame = simulate(100_000, loss=1 / 1000, loss_by_marker=loss_by_marker)
    target, truth = target_of(frame, 1095), true_risk(frame, 1095)
    adjusted = (target.censoring(truth).weights * target.events).mean()
    assert abs(incidence(target) - truth.mean()) > 0.025
    assert adjusted == pytest.approx(truth.mean(), abs=0.008)


def test_loss_by_chance_leaves_kaplan_and_meiers_weights():
    frame = simulate(5000)
    target = target_of(frame, 365)
    assert (target.censoring(true_risk(frame, 365)).weights == target.weights).all()
