"""Tests whose chance of a false alarm holds however often they are looked at."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from core.arrays import Flags, Floats, Ints


def log_evidence(
    events: Flags, limit: Floats, periods: Ints, odds_ratios: Sequence[float]
) -> tuple[float, int]:
    """The evidence that the odds of the event have passed `limit`, and the period since when.

    For each starting period, the likelihood ratio averaged over `odds_ratios` is an e-process, if
    those all lie on one side of 1. So by Ville's inequality it ever exceeds 1/a with a chance of
    at most a, while no patient's probability lies beyond `limit` on that side. Taking the best
    start makes it a CUSUM, and multiplies that chance by the number of starts.
    """
    if not len(events):
        return 0.0, 0
    ratios = np.array(odds_ratios)[:, None]
    by_patient = events * np.log(ratios) - np.log1p(limit * (ratios - 1))
    starts, places = np.unique(periods, return_inverse=True)
    by_period = np.array([np.bincount(places, row) for row in by_patient])
    since = logsumexp(by_period[:, ::-1].cumsum(axis=1)[:, ::-1], axis=0) - math.log(len(ratios))
    return float(since.max()), int(starts[since.argmax()])


def shifted(probability: Floats, odds_ratio: float) -> Floats:
    return probability * odds_ratio / (1 + probability * (odds_ratio - 1))


def longest_credible_gap(gaps: Floats, error: float) -> float:
    """A further gap exceeds this with a chance of at most `error`.

    An exponential gap exceeds k times the longest of n others with a chance of 1 / C(n + k, n).
    Nights and weekends are among those others, so they only raise the limit.
    """
    times = 2
    while math.comb(len(gaps) + times, times) * error < 1:
        times += 1
    return times * float(gaps.max())
