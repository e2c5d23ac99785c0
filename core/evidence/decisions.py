"""Threshold metrics and decision curves, for an alert on cases at or above a probability."""

import numpy as np

from core.arrays import Flags, Floats, Json
from core.evidence.intervals import Sampling
from core.privacy import spaced_cuts

THRESHOLDS = np.array([0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9])
CURVE_THRESHOLDS = np.concatenate([np.arange(1, 10) / 1000, np.arange(1, 96) / 100])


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


def _usable(thresholds: Floats, probability: Floats) -> Floats:
    """The thresholds that leave enough rows between and beyond them to be shown."""
    below = np.searchsorted(np.sort(probability), thresholds)
    return thresholds[spaced_cuts(below, len(probability))]
