"""Calibrates networks' held-out outputs against the rows' true classes."""

import numpy as np
from scipy.optimize import minimize

from core.arrays import Floats, Ints
from core.ldr.networks import ClassCalibration

STEEPEST = 100.0  # logits per standard deviation of an output
MOST_DOUBT = 0.5


def fit_calibration(
    outputs: list[Floats], codes: Ints, counts: Ints
) -> tuple[ClassCalibration, float]:
    """The calibration of least log-loss on these rows, and that loss.

    `counts` are the classes' sizes in training. The slopes also weigh the networks against each
    other, so that one which adds nothing gets none.
    """
    prior = (counts + 0.5) / (counts + 0.5).sum()
    if not len(codes):
        return ClassCalibration(np.zeros(len(outputs)), np.log(prior), prior, 0.0), 0.0
    # Classes before rows, since NumPy is slow to reduce a short last axis.
    terms = np.array([(output - output.mean(axis=1, keepdims=True)).T for output in outputs])
    spreads = np.sqrt((terms**2).mean(axis=(1, 2))) + 1e-9
    terms /= spreads[:, None, None]
    # By the rule of succession, n rows without an error do not show that there is never one.
    least_doubt = min(1 / (len(codes) + 2), MOST_DOUBT)
    best = minimize(
        log_loss,
        np.r_[np.full(len(outputs), 2 / len(outputs)), 0.5, np.log(max(least_doubt, 0.02))],
        args=(np.ascontiguousarray(terms), codes, prior),
        jac=True,
        method="L-BFGS-B",
        bounds=[*[(0, STEEPEST)] * len(outputs), (-1, 1), np.log([least_doubt, MOST_DOUBT])],
        options={"ftol": 1e-4, "maxiter": 50},
    )
    slopes, prior_power, doubt = best.x[:-2] / spreads, best.x[-2], float(np.exp(best.x[-1]))
    return ClassCalibration(slopes, prior_power * np.log(prior), prior, doubt), float(best.fun)


def log_loss(parameters: Floats, terms: Floats, codes: Ints, prior: Floats) -> tuple[float, Floats]:
    """The mean log-loss and its gradient.

    The parameters are a slope for each network, the prior's exponent, and the log of the prior's
    weight in the final mixture (`doubt`). `terms` is (networks, classes, rows).
    """
    slopes, prior_power, doubt = parameters[:-2], parameters[-2], np.exp(parameters[-1])
    rows = np.arange(len(codes))
    logits = np.tensordot(slopes, terms, 1) + prior_power * np.log(prior)[:, None]
    shares = np.exp(logits - logits.max(axis=0))
    shares /= shares.sum(axis=0)
    predicted = shares[codes, rows]
    likelihood = (1 - doubt) * predicted + doubt * prior[codes]
    shares[codes, rows] -= 1
    by_logit = shares * ((1 - doubt) * predicted / likelihood / len(codes))
    gradient = np.r_[
        np.tensordot(terms, by_logit, 2),
        np.log(prior) @ by_logit.sum(axis=1),
        doubt * np.mean((predicted - prior[codes]) / likelihood),
    ]
    return float(-np.log(likelihood).mean()), gradient
