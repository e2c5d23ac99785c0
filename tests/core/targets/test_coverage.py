"""With known truth, heavy censoring and a competing event, promises hold at their stated rates."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import binom

from core.evidence.calibration import calibration
from core.evidence.decisions import threshold_table
from core.evidence.discrimination import Ordering, discrimination
from core.evidence.intervals import Sampling
from core.evidence.low_risk import Cuts
from tests.core.targets.patients import simulate, target_of, true_risk

HORIZON = 730  # by which 77% of those who could be are lost
POPULATION = true_risk(simulate(300_000, seed=10**6), HORIZON)
ALERT = 0.2
TRIALS = [150, pytest.param(2000, marks=pytest.mark.soak)]


def truths():
    risk = POPULATION
    both = Ordering(np.arange(2 * len(risk)) < len(risk), np.r_[risk, risk], np.r_[risk, 1 - risk])
    alert = risk >= ALERT
    return {
        "rate": risk.mean(),
        "auroc": both.auroc().estimate,
        "average_precision": both.average_precision().estimate,
        "lowest_fifth": risk[risk <= np.quantile(risk, 0.2)].mean(),
        "brier": (risk * (1 - risk)).mean(),
        "slope": 1.0,
        "intercept": 0.0,
        "observed_expected": 1.0,
        "sensitivity": risk[alert].sum() / risk.sum(),
        "specificity": (1 - risk[~alert]).sum() / (1 - risk).sum(),
        "positive_predictive_value": risk[alert].mean(),
        "negative_predictive_value": 1 - risk[~alert].mean(),
    }


def sample(rows, seed, **options):
    frame = simulate(rows, seed, **options)
    target, risk = target_of(frame, HORIZON), true_risk(frame, HORIZON)
    return target.events, risk, Sampling(censoring=target.censoring(risk))


@pytest.mark.parametrize("trials", TRIALS)
def test_intervals_cover_the_truth(trials):
    truth, misses = truths(), Counter()
    for seed in range(trials):
        events, risk, sampling = sample(2000, seed)
        found = discrimination(events, risk, np.zeros(len(risk), int), sampling)
        found |= calibration(events, risk, sampling)
        found |= next(t for t in threshold_table(events, risk, sampling) if t["threshold"] == ALERT)
        found |= {
            "rate": sampling.proportion(events),
            "lowest_fifth": found["lowest_risk"][1]["rate"],
        }
        misses.update(
            n for n, value in truth.items() if not found[n]["low"] <= value <= found[n]["high"]
        )
    print({name: round(1 - misses[name] / trials, 3) for name in truth})
    assert max(misses.values()) <= binom.isf(0.01 / len(truth), trials, 0.05), misses
    assert min(misses[name] for name in ("rate", "auroc", "observed_expected")) >= 0.01 * trials


@pytest.mark.parametrize(("loss", "by_marker"), [(1 / 500, 0), (1 / 1200, -0.5), (1 / 500, 0.5)])
@pytest.mark.parametrize("trials", [40, pytest.param(1000, marks=pytest.mark.soak)])
def test_the_low_bands_rate_is_seldom_above_what_was_promised(trials, loss, by_marker):
    broken, shares = 0, []
    for seed in range(trials):
        events, risk, sampling = sample(3000, seed, loss=loss, loss_by_marker=by_marker)
        cut = Cuts.of(events, risk, risk, sampling, np.inf).shown_within(0.08).max(initial=0)
        low = POPULATION[cut >= POPULATION]
        broken += len(low) and low.mean() > 0.08
        shares.append(len(low) / len(POPULATION))
    print(broken / trials, np.mean(shares))
    assert broken <= binom.isf(0.01, trials, 0.05)
    assert np.mean(shares) > 0.25
