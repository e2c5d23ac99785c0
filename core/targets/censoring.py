"""Inverse probability of censoring weights: those followed to a horizon stand for those lost."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from core.arrays import Flags, Floats, Ints

FALSE_ALARMS = 0.01  # of finding that censoring depends on risk
STEEPEST = 4.0  # the log hazard ratio of being lost, between the riskiest row and the safest


@dataclass(frozen=True)
class Censoring:
    """Kaplan and Meier's estimate of staying in follow-up, from these rows alone.

    The weighted share of events is then Aalen and Johansen's cumulative incidence.
    """

    steps: Ints  # at how many of the times of loss each row was still followed
    lost: Flags
    hazard_ratios: Floats  # of being lost; all 1 unless that depends on risk

    @classmethod
    def of(cls, times: Floats, lost: Flags) -> "Censoring":
        """An event counts before a loss at the same time."""
        losses = np.unique(times[lost])
        return cls(losses.searchsorted(times) + lost, lost, np.ones(len(times)))

    def take(self, rows: Ints | Flags) -> "Censoring":
        """The rows must be chosen by what was known at the decision, never by their outcome."""
        return Censoring(self.steps[rows], self.lost[rows], self.hazard_ratios[rows])

    def given(self, risk: Floats) -> "Censoring":
        """With Cox's model of loss on the percentile of `risk`, if the two are shown related."""
        from scipy.optimize import minimize_scalar  # large, and scoring does not need it

        _, place, ties = np.unique(risk, return_inverse=True, return_counts=True)
        percentiles = (ties.cumsum() - ties / 2)[place] / len(risk) - 0.5
        losses = np.bincount(self.steps, self.lost)[1:]

        def deviance(slope: float) -> float:
            followed = self._still_followed(np.exp(slope * percentiles))
            return float(2 * (losses @ np.log(followed) - slope * percentiles[self.lost].sum()))

        fit = minimize_scalar(deviance, bounds=(-STEEPEST, STEEPEST), options={"xatol": 0.01})
        if deviance(0.0) - fit.fun < chdtri(1, FALSE_ALARMS):
            return self
        return replace(self, hazard_ratios=np.exp(fit.x * percentiles))

    @cached_property
    def weights(self) -> Floats:
        """Zero for a lost row. Their mean is 1."""
        followed, leaving, losses = self._table
        hazard = -np.log1p(-leaving / followed) * losses / np.where(losses, leaving, 1)
        log_weights = self.hazard_ratios * np.append(0, hazard.cumsum())[self.steps]
        weights = np.exp(np.minimum(log_weights, np.log(len(self.lost))))
        weights[self.lost & ~self._last] = 0
        return np.asarray(weights / weights.mean())

    @property
    def unresolved(self) -> float:
        """The share of the rows of whom nothing is known, as nobody like them was followed on."""
        return float(self.weights[self._last].sum() / len(self.lost))

    @property
    def heaviest(self) -> float:
        """For how many rows one further event could stand."""
        return max(float(self.weights.max()), self.unresolved * len(self.lost))

    def influence(self, at_fixed_weights: Floats) -> Floats:
        """Each row's whole influence on a weighted figure: its own, and that on the weights."""
        followed, leaving, losses = self._table
        borne = self._still_followed(at_fixed_weights * self.hazard_ratios) / (followed - leaving)
        by_leaving = np.append(0, borne)[self.steps] * (self.lost & ~self._last)
        by_staying = np.append(0, np.cumsum(borne * losses / followed))[self.steps]
        return np.asarray(at_fixed_weights + by_leaving - self.hazard_ratios * by_staying)

    @cached_property
    def _last(self) -> Flags:
        """The rows that were lost last, if nobody outlasted them. They count as free of events."""
        last = self.steps == self.steps.max()
        return np.asarray(last & self.lost[last].all())

    @cached_property
    def _table(self) -> tuple[Floats, Floats, Floats]:
        """At each time of loss: the hazard ratios of all and of the lost, and how many were."""
        lost = self.lost & ~self._last
        leaving, losses = (
            np.bincount(self.steps, part)[1:].astype(np.float64)
            for part in (self.hazard_ratios * lost, lost)
        )
        return self._still_followed(self.hazard_ratios), leaving, losses

    def _still_followed(self, values: Floats) -> Floats:
        """At each time of loss, the sum of `values` over the rows that were still followed."""
        return np.asarray(np.bincount(self.steps, values)[:0:-1].cumsum()[::-1], dtype=np.float64)
