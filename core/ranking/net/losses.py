"""The main task's losses that are not a sum over rows, and rankprop's targets."""

import numpy as np
from scipy.special import expit

from core.arrays import Flags, Floats


def pairwise_loss(outcome: Flags, scores: Floats) -> tuple[float, Floats]:
    """The mean logistic loss of ranking each event above each survivor, and its gradient."""
    gradient = np.zeros(len(scores))
    shortfall = scores[~outcome] - scores[outcome, None]  # (events, survivors)
    if not shortfall.size:
        return 0.0, gradient
    wrong = expit(shortfall)
    gradient[outcome] = -wrong.sum(axis=1) / wrong.size
    gradient[~outcome] = wrong.sum(axis=0) / wrong.size
    return float(np.logaddexp(0, shortfall).mean()), gradient


def rankprop_targets(outcome: Flags, predictions: Floats) -> Floats:
    """Each row's position in 0..1, by class and then by prediction. Ties share their mean."""
    targets = np.empty(len(outcome))
    for rows, below in ((~outcome, 0), (outcome, np.count_nonzero(~outcome))):
        _, place, counts = np.unique(predictions[rows], return_inverse=True, return_counts=True)
        targets[rows] = (below + np.cumsum(counts) - counts / 2)[place] / len(outcome)
    return targets
