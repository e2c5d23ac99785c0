"""Simulated wards with the scores that their staff use."""

import numpy as np
import polars as pl
from scipy.special import logit

from core.risk.spec import Baseline
from tests.core.risk.wards import simulate

ESI = Baseline("esi", "lower")


def with_triage(frame, risk, seed=0):
    """`esi` runs from 1, the riskiest, to 5, and is a noisy view of the true `risk`."""
    seen = logit(risk) + np.random.default_rng(seed + 100).normal(0, 1.8, len(frame))
    edges = np.quantile(seen, [0.1, 0.45, 0.8, 0.96])
    return frame.with_columns(esi=5 - np.searchsorted(edges, seen))


def triaged(rows, seed=0, shift=0.0):
    frame = simulate(rows, seed, shift)
    return with_triage(frame, frame["risk"].to_numpy(), seed)


def recoded(frame, every, value):
    """With `value` as the `esi` of one row in `every`."""
    chosen = pl.int_range(pl.len()) % every == 0
    return frame.with_columns(esi=pl.when(chosen).then(pl.lit(value)).otherwise("esi"))
