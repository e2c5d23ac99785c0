"""Predictions for rows that the model did not train on: the source of every reported figure."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.evidence.intervals import Sampling
from core.evidence.overlap import Fingerprints
from core.formats.state import storable
from core.risk.baselines import BaselineScores
from core.risk.guards import Guards, RuleRows
from core.risk.rules import CodedRule
from core.risk.subgroups import Subgroups
from core.targets.target import Target


@storable("later_predictions")
@dataclass(frozen=True)
class LaterPredictions:
    horizon: float
    score: Floats
    probability: Floats


@storable("validation")
@dataclass(frozen=True)
class Validation:
    """One entry a tested row. It holds outcomes, so it is kept apart from the model."""

    target: Target  # at the first horizon, as are the scores and probabilities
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
    guards: Guards | None = None  # None where the guards were never applied to these rows
    # The data set and rows that hold the inputs, for counting a new rule. Left out of exports.
    dataset: str | None = None
    places: Ints | None = None
    later: tuple[LaterPredictions, ...] = ()
    baselines: tuple[BaselineScores, ...] = ()

    @property
    def outcome(self) -> Flags:
        return self.target.events

    @cached_property  # Each has its own censoring to estimate, which is worth doing once.
    def at_later_horizons(self) -> list["Validation"]:
        """The same rows as each later horizon has them."""
        return [
            replace(
                self, target=self.target.at(at.horizon), score=at.score, probability=at.probability
            )
            for at in self.later
        ]

    @property
    def horizons(self) -> list["Validation"]:
        return [self, *self.at_later_horizons]

    @property
    def lifts(self) -> Floats:
        return self.guards.lifts if self.guards else np.zeros(len(self.outcome))

    def rows_of(self, rule: CodedRule) -> RuleRows | None:
        counted = self.guards.rules if self.guards else ()
        return next((rows for rows in counted if rows.rule == rule), None)

    @cached_property
    def sampling(self) -> Sampling:
        return Sampling(self.groups, self.inflation, self.target.censoring(self.score))

    @property
    def weights(self) -> Floats:
        return self.sampling.weights(len(self.target))

    @property
    def event_rate(self) -> float:
        return float(np.average(self.outcome, weights=self.weights))
