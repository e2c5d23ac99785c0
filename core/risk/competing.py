"""Who is likely to meet a competing event first, and so is not called low.

A patient who will die within the month has a low risk of readmission, and is not well.
"""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats
from core.formats.state import storable
from core.ranking.scorer import Scorer


@storable("competing_risk")
@dataclass(frozen=True)
class CompetingRisk:
    scorer: Scorer
    cut: float  # the highest score that may be low

    def is_high(self, values: Floats) -> Flags:
        return np.asarray(self.scorer.score(values) > self.cut)
