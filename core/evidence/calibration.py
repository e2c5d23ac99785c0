"""Calibration: whether predicted probabilities match observed event rates."""

import numpy as np
from scipy.special import expit, log_expit, logit

from core.arrays import Flags, Floats, Json
from core.evidence.intervals import Figure, Sampling
from core.privacy import FEWEST_ROWS, spaced_cuts

CURVE_BINS = 10
NEWTON_STEPS = 40


def calibration(outcome: Flags, probability: Floats, sampling: Sampling) -> Json:
    """The slope is None where probabilities do not vary, or separate the classes."""
    log_odds, ones = logit(probability), np.ones(len(outcome))
    intercept = last_coefficient(ones[:, None], outcome, log_odds)
    slope = last_coefficient(np.column_stack([ones, log_odds - log_odds.mean()]), outcome, 0 * ones)
    ratio = float(outcome.sum() / probability.sum())
    observed_expected = Figure(ratio, (outcome - ratio * probability) / probability.sum())
    return {
        "rows": len(outcome),
        "intercept": intercept and sampling.around(intercept),
        "slope": slope and sampling.around(slope),
        "observed_expected": sampling.around(observed_expected, "log"),
        "brier": sampling.around(brier(outcome, probability), "logit"),
        "brier_without_model": float(outcome.var()),
        "curve": _curve(outcome, probability, sampling),
    }


def brier(outcome: Flags, probability: Floats) -> Figure:
    return Figure.mean(np.square(outcome - probability))


def last_coefficient(design: Floats, outcome: Flags, offset: Floats) -> Figure | None:
    """The last coefficient of an unpenalised logistic regression; None if the fit diverges."""
    signs = np.where(outcome, 1.0, -1.0)
    weights, log_odds = np.zeros(design.shape[1]), offset
    for _ in range(NEWTON_STEPS):
        fitted = expit(log_odds)
        information = design.T @ (design * (fitted * (1 - fitted))[:, None])
        if np.linalg.eigvalsh(information)[0] < 1e-8:
            return None
        inverse = np.linalg.inv(information)
        step = inverse @ (design.T @ (outcome - fitted))
        if np.abs(step).max() < 1e-6:
            return Figure(float(weights[-1] + step[-1]), design @ inverse[-1] * (outcome - fitted))
        # A full step overshoots when the probabilities are far off.
        floor = log_expit(signs * log_odds).mean() - 1e-12
        while log_expit(signs * (log_odds + design @ step)).mean() < floor:
            step /= 2
        weights += step
        log_odds = offset + design @ weights
    return None


def _curve(outcome: Flags, probability: Floats, sampling: Sampling) -> list[Json]:
    ordered = np.sort(probability)
    bins = min(CURVE_BINS, max(1, len(outcome) // (2 * FEWEST_ROWS)))
    edges = ordered[np.arange(1, bins) * len(ordered) // bins]
    edges = edges[spaced_cuts(np.searchsorted(ordered, edges), len(ordered))]
    place = np.searchsorted(edges, probability, "right")
    return [
        {
            "rows": len(rows),
            "predicted": float(probability[rows].mean()),
            "observed": sampling.take(rows).proportion(outcome[rows]),
        }
        for rows in (np.flatnonzero(place == k) for k in range(len(edges) + 1))
    ]
