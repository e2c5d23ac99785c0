"""95% intervals from each row's influence on a figure: one pass, and no resampling."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np
from scipy.special import betaincinv, expit, logit, ndtri, stdtrit

from core.arrays import Flags, Floats, Ints
from core.targets.censoring import Censoring

TAIL = 0.025


@dataclass(frozen=True)
class Figure:
    """An estimate, and its derivative with respect to the weight of each row."""

    estimate: float
    influence: Floats
    # Each row's class, for a figure that averages within classes, as the AUROC does.
    classes: Flags | Ints | None = None

    def __sub__(self, other: "Figure") -> "Figure":
        """The paired difference of two figures on the same rows."""
        difference = self.estimate - other.estimate
        return Figure(difference, self.influence - other.influence, self.classes)

    @classmethod
    def mean(cls, values: Flags | Floats, weights: Floats | None = None) -> "Figure":
        weights = np.ones(len(values)) if weights is None else weights
        estimate = float((weights * values).sum() / weights.sum())
        return cls(estimate, weights * (values - estimate) / weights.sum())


class Interval(TypedDict):
    estimate: float
    low: float
    high: float


def interval(estimate: float, low: float, high: float) -> Interval:
    return {"estimate": float(estimate), "low": float(low), "high": float(high)}


@dataclass(frozen=True)
class Sampling:
    """How rows depend on each other and were lost, and confidence intervals that allow for it."""

    groups: Ints | None = None  # numbered from 0, gaps allowed
    inflation: float = 1.0  # of every variance, where the rows trained each other's models
    censoring: Censoring | None = None

    def take(self, rows: Ints | Flags) -> "Sampling":
        """Censoring is estimated again within `rows`, so their outcomes must not choose them."""
        groups = None if self.groups is None else self.groups[rows]
        censoring = self.censoring and self.censoring.take(rows)
        is_empty = censoring is None or not len(censoring.lost)
        return Sampling(groups, self.inflation, None if is_empty else censoring)

    @property
    def uncensored(self) -> "Sampling":
        """For a figure that needs no outcome."""
        return replace(self, censoring=None)

    def weights(self, rows: int) -> Floats:
        """How much each row's outcome counts: nothing if it is not known."""
        return self.censoring.weights if self.censoring else np.ones(rows)

    def whole(self, influence: Floats) -> Floats:
        """With each row's influence on the `weights` added."""
        return self.censoring.influence(influence) if self.censoring else influence

    @cached_property
    def group_sizes(self) -> Ints:
        assert self.groups is not None
        sizes = np.bincount(self.groups)
        return sizes[sizes > 0]

    def units(self, rows: int) -> int:
        """The number of independent units: groups, or rows if there is at most one group."""
        several = self.groups is not None and len(self.group_sizes) > 1
        return len(self.group_sizes) if several else max(2, rows)

    def variance(self, figure: Figure) -> float:
        """The sandwich estimate, with each group's influence summed first if that widens it."""
        units = self._units_in_class(figure)
        influence = self.whole(figure.influence) * np.sqrt(units / (units - 1))
        squares = float(np.square(influence).sum())
        if self.groups is not None:
            squares = max(squares, float(np.square(np.bincount(self.groups, influence)).sum()))
        return squares * self.inflation

    def _units_in_class(self, figure: Figure) -> Ints | int:
        """For Bessel's correction: a mean over 10 events has 9 degrees of freedom in any cohort."""
        if figure.classes is None:
            return self.units(len(figure.influence))
        classes = figure.classes.astype(np.int64)
        units = np.bincount(classes)
        if self.groups is not None and len(self.group_sizes) > 1:
            units = np.bincount(np.unique(self.groups * len(units) + classes) % len(units))
        return np.asarray(units.clip(2)[classes])

    def around(self, figure: Figure, scale: Literal["plain", "log", "logit"] = "plain") -> Interval:
        """An interval that is symmetric on `scale`, and so stays within the figure's range."""
        value = figure.estimate
        t_critical = stdtrit(self.units(len(figure.influence)) - 1, 1 - TAIL)
        steps = np.array([-t_critical, t_critical]) * np.sqrt(self.variance(figure))
        if scale == "log" and value > 0:
            return interval(value, *(value * np.exp(steps / value)))
        if scale == "logit" and 0 < value < 1:
            return interval(value, *expit(logit(value) + steps / (value * (1 - value))))
        return interval(value, *(value + steps))

    def proportion(self, hits: Flags | Floats, among: Flags | Floats | None = None) -> Interval:
        """Clopper and Pearson's exact interval, at Korn and Graubard's effective sample size.

        `among` says how much of each row is in the denominator.
        """
        parts = np.ones(len(hits)) if among is None else among.astype(np.float64)
        weights = parts * self.weights(len(hits))
        figure, size = Figure.mean(hits, weights), float(weights.sum())
        share, counted = min(1.0, figure.estimate), weights > 0
        effect = self.uncensored.take(counted)._design_effect(hits[counted], parts[counted])
        yes, no = share * size / effect, (1 - share) * size / effect
        by_loss = self.censoring_effects(figure, size)
        low = 1 - betaincinv(*upper_beta(no, yes, *by_loss), 1 - TAIL) if yes else 0.0
        high = betaincinv(*upper_beta(yes, no, *by_loss), 1 - TAIL) if no else 1.0
        return interval(share, low, high)

    def censoring_effects(self, share: Figure, size: float) -> tuple[float, float]:
        """By how much censoring multiplies a share's variance, and the weight of one more event."""
        if not self.censoring:
            return 1.0, 1.0
        binomial = share.estimate * (1 - share.estimate) / size
        variance = float(np.square(self.whole(share.influence)).sum())
        effect = max(1.0, variance / binomial) if binomial > 1e-15 else 1.0
        return effect, max(effect, self.censoring.heaviest)

    def _design_effect(self, hits: Flags | Floats, parts: Floats) -> float:
        if self.groups is None:
            return self.inflation
        figure = Figure.mean(hits, parts)
        if not 0 < figure.estimate < 1:  # Nothing shows how alike a group's rows are.
            return self.inflation * float(np.square(self.group_sizes).sum() / len(hits))
        binomial = figure.estimate * (1 - figure.estimate) / parts.sum()
        small_sample = stdtrit(self.units(len(hits)) - 1, TAIL) / ndtri(TAIL)
        return float(max(self.inflation, self.variance(figure) / binomial * small_sample**2))


def upper_beta(yes: float, no: float, effect: float, heaviest: float) -> tuple[float, float]:
    """The beta distribution whose quantiles are upper limits on a share of weighted counts.

    Clopper and Pearson's has one event more than was seen. Here it has the heaviest weight, as in
    Fay and Feuer's interval, since late events are those that censoring hides.
    """
    scale = (effect * yes + heaviest**2) / (yes + heaviest)
    return (yes + heaviest) / scale, no / scale
