"""Calibration: whether predicted probabilities match observed event rates."""

import numpy as np
from scipy.special import expit, log_expit, logit

from core.arrays import Flags, Floats, Json
from core.evidence.intervals import Figure, Interval, Sampling
from core.privacy import FEWEST_ROWS, spaced_cuts

CURVE_BINS = 10
NEWTON_STEPS = 40


def calibration(outcome: Flags, probability: Floats, sampling: Sampling) -> Json:
    """The slope is None where probabilities do not vary, or separate the classes."""
    log_odds, ones = logit(probability), np.ones(len(outcome))
    weights = sampling.weights(len(outcome))
    intercept = last_coefficient(ones[:, None], outcome, log_odds, weights)
    centred = np.column_stack([ones, log_odds - log_odds.mean()])
    slope = last_coefficient(centred, outcome, 0 * ones, weights)
    rate = Figure.mean(outcome, weights).estimate
    return {
        "rows": len(outcome),
        "intercept": intercept and sampling.around(intercept),
        "slope": slope and sampling.around(slope),
        "observed_expected": observed_expected(outcome, probability, sampling),
        "brier": sampling.around(brier(outcome, probability, weights), "logit"),
        "brier_without_model": rate * (1 - rate),
        "curve": _curve(outcome, probability, sampling),
    }


def observed_expected(outcome: Flags, probability: Floats, sampling: Sampling) -> Interval:
    """Every row has a probability, so only the observed rate is weighted."""
    observed = Figure.mean(outcome, sampling.weights(len(outcome)))
    expected = Figure.mean(probability)
    ratio = observed.estimate / expected.estimate
    influence = sampling.whole(observed.influence) - ratio * expected.influence
    return sampling.uncensored.around(Figure(ratio, influence / expected.estimate), "log")


def brier(outcome: Flags, probability: Floats, weights: Floats | None = None) -> Figure:
    return Figure.mean(np.square(outcome - probability), weights)


def last_coefficient(
    design: Floats, outcome: Flags, offset: Floats, weights: Floats | float = 1.0
) -> Figure | None:
    """The last coefficient of an unpenalised logistic regression; None if the fit diverges."""
    signs = np.where(outcome, 1.0, -1.0)
    coefficients, log_odds = np.zeros(design.shape[1]), offset
    for _ in range(NEWTON_STEPS):
        fitted = expit(log_odds)
        information = design.T @ (design * (weights * fitted * (1 - fitted))[:, None])
        if np.linalg.eigvalsh(information)[0] < 1e-8:
            return None
        inverse, residuals = np.linalg.inv(information), weights * (outcome - fitted)
        step = inverse @ (design.T @ residuals)
        if np.abs(step).max() < 1e-6:
            return Figure(float(coefficients[-1] + step[-1]), design @ inverse[-1] * residuals)
        # A full step overshoots when the probabilities are far off.
        floor = (weights * log_expit(signs * log_odds)).mean() - 1e-12
        while (weights * log_expit(signs * (log_odds + design @ step))).mean() < floor:
            step /= 2
        coefficients += step
        log_odds = offset + design @ coefficients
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
