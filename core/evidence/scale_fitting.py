"""Fitting the score scale on predictions for rows that the model did not train on."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq, isotonic_regression, minimize
from scipy.special import expit, log_expit, logit, ndtr, ndtri

from core.arrays import Flags, Floats, Ints
from core.evidence.intervals import Sampling
from core.evidence.scale import ScoreScale

KNOTS = 201
BENDS = (-np.inf, -1.5, -0.75, 0.0, 0.75, 1.5, np.inf)  # in normal scores
STIFFNESS = 8.0  # a prior of about 0.25 on the change of slope at each bend
RIDGE = 0.02  # keeps the fit finite where the classes separate
MOST_LOG_ODDS = 12.0


def fit_scale(
    scores: Floats, outcome: Flags, weights: Floats | None = None, reliability: float = 1.0
) -> ScoreScale:
    """Fit a monotone logistic spline, penalised toward Platt scaling.

    Out-of-fold scores are noisier than the served ones, which flattens the fitted curve by the
    factor `reliability`. That is undone here.
    """
    ordered, count = np.sort(scores), len(scores)
    reach = min(3.7, -ndtri(0.5 / count))
    knots = np.unique(ordered[(ndtr(np.linspace(-reach, reach, KNOTS)) * count).astype(np.int64)])
    below, through = (np.searchsorted(ordered, knots, side) for side in ("left", "right"))
    shares = (below + through) / (2 * count)
    rows, events = _counts_at_knots(knots, scores, outcome, weights)

    standard = (knots - scores.mean()) / (scores.std() or 1.0)
    pieces = [np.clip(ndtri(shares), start, end) for start, end in pairwise(BENDS)]
    basis = np.column_stack([standard, *pieces])
    bending = np.diff(np.eye(basis.shape[1])[1:], axis=0)
    penalty = STIFFNESS * bending.T @ bending + RIDGE * np.eye(basis.shape[1])
    log_odds = _monotone_fit(basis, rows, events, penalty) / reliability
    return ScoreScale(knots, 100 * shares, _with_intercept(log_odds, rows, events))


def fit_steps(scores: Floats, outcome: Flags, weights: Floats) -> ScoreScale:
    """Each distinct score's own event rate, pooled with its neighbours' where it would fall."""
    knots, ties = np.unique(scores, return_counts=True)
    rows, events = _counts_at_knots(knots, scores, outcome, weights)
    rows = rows.clip(1e-9)  # All of a level's rows may have been lost.
    rates = isotonic_regression(events / rows, weights=rows).x
    log_odds = logit(rates).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
    return ScoreScale(knots, 100 * (ties.cumsum() - ties / 2) / len(scores), log_odds)


def refit_scale(
    scale: ScoreScale, scores: Floats, outcome: Flags, weights: Floats | None = None
) -> ScoreScale:
    """Logistic recalibration: a new intercept and slope, and the same percentiles."""
    rows, events = _counts_at_knots(scale.scores, scores, outcome, weights)
    log_odds = _monotone_fit(scale.log_odds[:, None], rows, events, RIDGE * np.eye(1))
    return replace(scale, log_odds=_with_intercept(log_odds, rows, events))


def cross_fitted_probability(
    fit: Callable[[Floats, Flags, Floats], ScoreScale],
    scores: Floats,
    outcome: Flags,
    fold: Ints,
    forward: bool,
    sampling: Sampling,
) -> Floats:
    """Each fold's probabilities by a scale fitted to the others.

    With `forward` only earlier folds count, which leaves the first fold NaN.
    """
    probability = np.full(len(scores), np.nan)
    for k in np.unique(fold):
        known = fold < k if forward else fold != k
        if known.any():
            scale = fit(scores[known], outcome[known], sampling.take(known).weights(known.sum()))
            probability[fold == k] = scale.probability(scores[fold == k])
    return probability


def spline_loss(
    weights: Floats, basis: Floats, rows: Floats, events: Floats, penalty: Floats
) -> tuple[float, Floats]:
    """The penalised binomial deviance of an intercept and slopes, halved, and its gradient."""
    slopes = weights[1:]
    log_odds = weights[0] + basis @ slopes
    loss = -events @ log_expit(log_odds) - (rows - events) @ log_expit(-log_odds)
    residual = rows * expit(log_odds) - events
    gradient = np.concatenate(([residual.sum()], basis.T @ residual + 2 * penalty @ slopes))
    return float(loss + slopes @ penalty @ slopes), gradient


def _counts_at_knots(
    knots: Floats, scores: Floats, outcome: Flags, weights: Floats | None
) -> tuple[Floats, Floats]:
    """Rows and events nearest each knot, so that fitting costs the same for any cohort."""
    nearest = np.searchsorted((knots[1:] + knots[:-1]) / 2, scores)
    rows = np.bincount(nearest, weights, len(knots)).astype(np.float64)
    events = np.bincount(nearest, outcome if weights is None else weights * outcome, len(knots))
    # Add a tenth of a row of each class, spread over the knots, so that neither class is empty.
    return rows * (1 + 0.2 / len(scores)), events + rows * 0.1 / len(scores)


def _monotone_fit(basis: Floats, rows: Floats, events: Floats, penalty: Floats) -> Floats:
    """Log-odds at the knots, up to a constant, with no slope below zero."""
    total = rows.sum()
    centred = basis - rows @ basis / total
    fit = minimize(
        spline_loss,
        np.zeros(basis.shape[1] + 1),
        args=(centred, rows / total, events / total, penalty / total),
        jac=True,
        method="L-BFGS-B",
        bounds=[(None, None)] + [(0, None)] * basis.shape[1],
        options={"ftol": 1e-12, "gtol": 1e-8},
    )
    return np.asarray(centred @ fit.x[1:])


def _with_intercept(log_odds: Floats, rows: Floats, events: Floats) -> Floats:
    """`log_odds` shifted until as many events are expected as were observed."""
    reach = 40 + np.abs(log_odds).max()
    shift = brentq(lambda step: rows @ expit(log_odds + step) - events.sum(), -reach, reach)
    return np.maximum.accumulate(np.clip(log_odds + shift, -MOST_LOG_ODDS, MOST_LOG_ODDS))
