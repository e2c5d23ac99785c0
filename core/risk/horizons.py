"""A model's scores and probabilities at the horizons after its first.

The method learns twice however many there are: at the first horizon and at the last. A horizon
between them mixes the two scores, by how much of the incidence lies before it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from core.arrays import Floats
from core.evidence.scale import ScoreScale
from core.formats.state import storable
from core.ranking.scorer import Scorer


@storable("later_horizons")
@dataclass(frozen=True)
class LaterHorizons:
    scorer: Scorer  # learnt at the last horizon
    mixtures: Floats  # (later horizons, 2): the weights of the first horizon's score and of this
    scales: tuple[ScoreScale, ...]

    def scores(self, values: Floats, first: Floats) -> Floats:
        """(later horizons, cases), given their scores at the `first`."""
        return mix(self.mixtures, first, self.scorer.score(values))

    def probabilities(self, scores: Floats, first: Floats) -> Floats:
        """Likewise, given their probabilities at the `first`."""
        pairs = zip(self.scales, scores, strict=True)
        return never_falling(first, expit([scale.logit(row) for scale, row in pairs]))


def mix(mixtures: Floats, first: Floats, last: Floats) -> Floats:
    return np.asarray(mixtures[:, :1] * first + mixtures[:, 1:] * last)


def never_falling(first: Floats, later: Floats | list[Floats]) -> Floats:
    """An event by one horizon is an event by the next. A case with no `first` has none later."""
    return np.asarray(np.maximum.accumulate(np.concatenate(([first], later)))[1:])
