"""Threshold metrics and decision curves, for an alert on cases at or above a probability."""

import numpy as np
from scipy.special import ndtri

from core.arrays import Flags, Floats, Json
from core.evidence.intervals import TAIL, Figure, Sampling, interval
from core.privacy import FEWEST_ROWS, spaced_cuts

THRESHOLDS = np.array([0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9])
CURVE_THRESHOLDS = np.concatenate([np.arange(1, 10) / 1000, np.arange(1, 96) / 100])
PAIRED_THRESHOLDS = np.array([2, 5, 10, 20, 30, 40, 50, 75, *range(100, 901, 50)]) / 1000


def threshold_table(outcome: Flags, probability: Floats, sampling: Sampling) -> list[Json]:
    table = []
    for threshold in _usable(THRESHOLDS, probability):
        alert = probability >= threshold
        table.append(
            {
                "threshold": float(threshold),
                "alert_rate": sampling.uncensored.proportion(alert),
                "sensitivity": sampling.proportion(alert, among=outcome),
                "specificity": sampling.proportion(~alert, among=~outcome),
                "positive_predictive_value": sampling.take(alert).proportion(outcome[alert]),
                "negative_predictive_value": sampling.take(~alert).proportion(~outcome[~alert]),
            }
        )
    return table


def decision_curve(
    outcome: Flags, probability: Floats, weights: Floats | float = 1.0
) -> list[Json]:
    """Vickers and Elkin's net benefit: true alerts less false ones at the threshold's odds."""
    thresholds = _usable(CURVE_THRESHOLDS, probability)
    passed = np.searchsorted(thresholds, probability, "right")
    true, false = (
        np.bincount(passed, weights * among, len(thresholds) + 1)[:0:-1].cumsum()[::-1]
        / len(outcome)
        for among in (outcome, ~outcome)
    )
    odds, rate = thresholds / (1 - thresholds), (weights * outcome).mean()
    return [
        {"threshold": float(threshold), "model": float(model), "treat_all": float(everyone)}
        for threshold, model, everyone in zip(
            thresholds, true - false * odds, rate - (1 - rate) * odds, strict=True
        )
    ]


def paired_net_benefit(
    outcome: Flags, probability: Floats, baseline: Floats, sampling: Sampling
) -> list[Json]:
    """The net benefit of two sets of probabilities for the same rows, and its difference."""
    weights, curve = sampling.weights(len(outcome)), []
    last = np.full(2, len(outcome))
    for threshold in PAIRED_THRESHOLDS.tolist():
        alerts = np.array([probability, baseline]) >= threshold
        counts = alerts.sum(axis=1)
        steps = np.append(last - counts, counts)
        is_moot = not alerts.any() or alerts.all()
        if is_moot or ((steps > 0) & (steps < FEWEST_ROWS)).any():  # A few outcomes would show.
            continue
        last, odds = counts, threshold / (1 - threshold)
        worth = np.where(outcome, 1, -odds)
        ours, theirs = (Figure.mean(worth * alert, weights) for alert in alerts)
        gain = sampling.around(ours - theirs)
        # Few disputed rows may have no event by luck. Were their risk the threshold itself, each
        # would add `odds` to the variance, so the interval is never narrower than that.
        disputed = (weights * (alerts[0] != alerts[1])) @ weights
        least = -ndtri(TAIL) * np.sqrt(sampling.inflation * odds * disputed) / len(outcome)
        middle, reach = gain["estimate"], max(gain["high"] - gain["estimate"], least)
        curve.append(
            {
                "threshold": threshold,
                "model": ours.estimate,
                "baseline": theirs.estimate,
                "treat_all": Figure.mean(worth, weights).estimate,
                "difference": interval(middle, middle - reach, middle + reach),
            }
        )
    return curve


def _usable(thresholds: Floats, probability: Floats) -> Floats:
    """The thresholds that leave enough rows between and beyond them to be shown."""
    below = np.searchsorted(np.sort(probability), thresholds)
    return thresholds[spaced_cuts(below, len(probability))]
