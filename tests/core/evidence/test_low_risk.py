import numpy as np
import pytest
from scipy.stats import binom

from core.evidence.intervals import Sampling
from core.evidence.low_risk import Cuts, rows_needed


def largest(outcome, rate, groups=None, scores=None):
    scores = np.arange(len(outcome), dtype=float) if scores is None else scores
    cuts = Cuts.of(outcome, scores, scores, Sampling(groups), np.inf)
    return int((scores <= cuts.shown_within(rate).max(initial=-np.inf)).sum())


def test_the_search_keeps_its_promise_where_testing_each_cut_alone_does_not():
    """Every row's risk is just above the limit, so every band is a broken promise."""
    random = np.random.default_rng(0)
    draws = random.random((1000, 3000)) < 0.0501
    sizes = np.arange(30, 3000, 30)
    naive = (binom.cdf(draws.cumsum(axis=1)[:, sizes - 1], sizes, 0.05) <= 0.05).any(axis=1)
    assert naive.mean() > 0.15
    assert np.mean([largest(outcome, 0.05) > 0 for outcome in draws]) <= 0.05


def test_the_promise_holds_when_a_patients_rows_share_their_outcome():
    random = np.random.default_rng(1)
    groups = np.repeat(np.arange(500), 6)
    draws = (random.random((400, 500)) < 0.0501)[:, groups]
    assert np.mean([largest(outcome, 0.05) > 0 for outcome in draws]) > 0.2
    assert np.mean([largest(outcome, 0.05, groups) > 0 for outcome in draws]) <= 0.05


def test_it_gives_up_little_against_a_cut_known_in_advance():
    risk = np.linspace(0, 0.2, 20_000)
    outcome = np.random.default_rng(2).random(20_000) < risk
    sizes = np.arange(1, 20_001)
    pointwise = sizes[binom.cdf(outcome.cumsum(), sizes, 0.04) <= 0.05].max()
    assert 0.93 * pointwise <= largest(outcome, 0.04) <= pointwise


@pytest.mark.parametrize(("rows", "has_band"), [(105, False), (150, True)])
def test_even_a_cohort_without_events_must_be_large_enough(rows, has_band):
    assert rows_needed(0.03) == 99
    assert (largest(np.zeros(rows, dtype=bool), 0.03) > 0) == has_band


def test_scores_that_have_seen_the_outcomes_cannot_make_a_band_alone():
    outcome, held_out = np.arange(2000) % 10 == 0, np.arange(2000.0)
    cuts = Cuts.of(outcome, outcome * 1.0, held_out, Sampling(), np.inf)
    assert not len(cuts.shown_within(0.05))


def test_a_block_of_equal_scores_is_never_split():
    outcome = np.arange(2000) >= 900
    assert largest(outcome, 0.05, scores=np.repeat([0.0, 1.0, 2.0], [500, 1000, 500])) == 500


@pytest.mark.parametrize("seed", range(30))
def test_a_higher_rate_never_buys_a_smaller_fraction(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(200, 2000)
    outcome = random.random(rows) < np.linspace(*np.sort(random.uniform(0, 0.3, 2)), rows)
    sizes = [largest(outcome, rate) for rate in np.linspace(0.005, 0.4, 80)]
    assert sizes == sorted(sizes)
    assert sizes[-1] > 0
