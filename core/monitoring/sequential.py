"""Tests whose chance of a false alarm holds however often they are looked at."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from core.arrays import Flags, Floats, Ints

MOST_ENDS = 60


def log_evidence(
    events: Flags, limit: Floats, periods: Ints, odds_ratios: Sequence[float], open_rows: int = 0
) -> tuple[float, int]:
    """The evidence that the odds of the event have passed `limit`, and the period since when.

    For each starting period, the likelihood ratio averaged over `odds_ratios` is an e-process, if
    those all lie on one side of 1. So by Ville's inequality it ever exceeds 1/a with a chance of
    at most a, while no patient's probability lies beyond `limit` on that side. Taking the best
    start makes it a CUSUM, and multiplies that chance by the number of starts.

    Rows are in order of time. The bound holds wherever the sum stops, so it takes the best end
    among the last `open_rows`, some of whose events may be yet to come.
    """
    if not len(events):
        return 0.0, 0
    ratios = np.array(odds_ratios)[:, None]
    by_patient = events * np.log(ratios) - np.log1p(limit * (ratios - 1))
    running = np.pad(by_patient.cumsum(axis=1), ((0, 0), (1, 0)))
    names, starts = np.unique(periods, return_index=True)
    ends = np.unique(np.linspace(len(events) - open_rows, len(events), MOST_ENDS).astype(np.int64))
    sums = running[:, np.maximum(starts[:, None], ends)] - running[:, starts, None]
    since = logsumexp(sums, axis=0).max(axis=1) - math.log(len(ratios))
    return float(since.max()), int(names[since.argmax()])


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
