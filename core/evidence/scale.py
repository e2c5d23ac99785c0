"""From a score to a percentile and a probability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from core.arrays import Floats
from core.formats.state import storable


@storable("score_scale")
@dataclass(frozen=True)
class ScoreScale:
    """Two rising curves through the same knots. Beyond the last, risk is not extrapolated."""

    scores: Floats
    percentiles: Floats
    log_odds: Floats

    def percentile(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.percentiles, left=0.0, right=100.0)

    def logit(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.log_odds)

    def probability(self, scores: Floats) -> Floats:
        return np.asarray(expit(self.logit(scores)))

    def highest_score_below(self, probability: float) -> float:
        """Infinite where every score's probability is below it, or none is."""
        low, high = self.scores[0], self.scores[-1]
        if self.probability(high) < probability:
            return np.inf
        if self.probability(low) >= probability:
            return -np.inf
        # Halving to the last bit, so that no case's band disagrees with its probability.
        while low < (middle := (low + high) / 2) < high:
            low, high = (middle, high) if self.probability(middle) < probability else (low, middle)
        return float(low)

    @property
    def median_probability(self) -> float:
        return float(expit(np.interp(50, self.percentiles, self.log_odds)))
