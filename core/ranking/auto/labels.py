"""A target as one soft label for each row.

A patient who had the event just after the horizon was hardly safer than one who had it just
before. So the label is the mean of the outcomes at times around the horizon, which is less noisy
than the outcome at any one. A yes/no outcome has only one time, and is its own label.
"""

import numpy as np
from scipy.special import expit, logit, ndtri

from core.arrays import Floats, Ints
from core.ranking.auto.encoding import Encoded
from core.ranking.auto.hazards import Hazards
from core.targets.target import COMPETING, Target

QUANTILES = ndtri((np.arange(9) + 0.5) / 9)
SPREAD = 0.7  # of the times, in log-odds of cumulative incidence, at 100 events
NARROWING = -0.2  # the power of the events by which the spread falls, as a kernel's width does
HALF_TRUST = 100  # the events at which they and the hazards have equal shares


def times_around(target: Target) -> Floats:
    """In order, with the horizon in the middle. Some may be equal."""
    times, incidence = target.incidence()
    reached = incidence[times <= target.horizon].max(initial=incidence[0])
    spread = SPREAD * (max(target.events.sum(), 100) / 100) ** NARROWING
    wanted = expit(logit(min(reached, 0.999)) + spread * QUANTILES)
    around = times[np.minimum(incidence.searchsorted(wanted), len(times) - 1)]
    earlier, later = np.minimum(around, target.horizon), np.maximum(around, target.horizon)
    return np.asarray(np.select([QUANTILES < 0, QUANTILES > 0], [earlier, later], target.horizon))


def soft_labels(encoded: Encoded, target: Target, rows: Ints) -> Floats:
    times, counts = np.unique(times_around(target), return_counts=True)
    hazards = Hazards(encoded, target, rows)
    chances = hazards.given_all(times)
    if target.times[target.ends == COMPETING].any():
        # Few events cannot show who dies of something else first, but those deaths can.
        share = HALF_TRUST / (HALF_TRUST + target.events.sum())
        chances += share * (hazards.given_inputs(times) - chances)
    return np.asarray(counts @ chances / counts.sum())
