"""Predictions for rows that the model did not train on: the source of every reported figure."""

from dataclasses import dataclass

from core.arrays import Flags, Floats, Ints
from core.evidence.intervals import Sampling
from core.evidence.overlap import Fingerprints
from core.formats.state import storable
from core.risk.subgroups import Subgroups


@storable("validation")
@dataclass(frozen=True)
class Validation:
    """One entry a tested row. It holds outcomes, so it is kept apart from the model."""

    outcome: Flags
    score: Floats  # as predicted
    served: Floats  # the same on the scale of the served model, where cuts are made
    probability: Floats  # NaN where no earlier rows could calibrate it
    determined: Flags
    scored_by: Ints  # which fold's model gave the score
    fold: Ints  # over which probabilities and cuts are cross-fitted
    forward: bool  # each fold is later than those before it
    groups: Ints | None
    inflation: float
    subgroups: tuple[Subgroups, ...]
    seen: Fingerprints  # of all rows that the model was trained or calibrated on

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.groups, self.inflation)
