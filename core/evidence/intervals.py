"""95% intervals from each row's influence on a figure: one pass, and no resampling."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np
from scipy.special import betaincinv, expit, logit, ndtri, stdtrit

from core.arrays import Flags, Floats, Ints

TAIL = 0.025


@dataclass(frozen=True)
class Figure:
    """An estimate, and its derivative with respect to the weight of each row."""

    estimate: float
    influence: Floats

    def __sub__(self, other: "Figure") -> "Figure":
        """The paired difference of two figures on the same rows."""
        return Figure(self.estimate - other.estimate, self.influence - other.influence)

    @classmethod
    def mean(cls, values: Floats) -> "Figure":
        estimate = float(values.mean())
        return cls(estimate, (values - estimate) / len(values))


class Interval(TypedDict):
    estimate: float
    low: float
    high: float


def interval(estimate: float, low: float, high: float) -> Interval:
    return {"estimate": float(estimate), "low": float(low), "high": float(high)}


@dataclass(frozen=True)
class Sampling:
    """How rows depend on each other, and confidence intervals that allow for it."""

    groups: Ints | None = None  # numbered from 0, gaps allowed
    inflation: float = 1.0  # of every variance, where the rows trained each other's models

    def take(self, rows: Ints | Flags) -> "Sampling":
        return Sampling(None if self.groups is None else self.groups[rows], self.inflation)

    @cached_property
    def group_sizes(self) -> Ints:
        assert self.groups is not None
        sizes = np.bincount(self.groups)
        return sizes[sizes > 0]

    def units(self, rows: int) -> int:
        """The number of independent units: groups, or rows if there is at most one group."""
        several = self.groups is not None and len(self.group_sizes) > 1
        return len(self.group_sizes) if several else max(2, rows)

    def variance(self, influence: Floats) -> float:
        """The sandwich estimate, with each group's influence summed first if that widens it."""
        squares = float(np.square(influence).sum())
        if self.groups is not None:
            squares = max(squares, float(np.square(np.bincount(self.groups, influence)).sum()))
        units = self.units(len(influence))
        return squares * units / (units - 1) * self.inflation

    def around(self, figure: Figure, scale: Literal["plain", "log", "logit"] = "plain") -> Interval:
        """An interval that is symmetric on `scale`, and so stays within the figure's range."""
        value = figure.estimate
        t_critical = stdtrit(self.units(len(figure.influence)) - 1, 1 - TAIL)
        steps = np.array([-t_critical, t_critical]) * np.sqrt(self.variance(figure.influence))
        if scale == "log" and value > 0:
            return interval(value, *(value * np.exp(steps / value)))
        if scale == "logit" and 0 < value < 1:
            return interval(value, *expit(logit(value) + steps / (value * (1 - value))))
        return interval(value, *(value + steps))

    def proportion(self, hits: Flags | Floats, weights: Floats | None = None) -> Interval:
        """Clopper and Pearson's exact interval, at Korn and Graubard's effective sample size."""
        weights = np.ones(len(hits)) if weights is None else weights
        size = float(weights.sum())
        share = min(1.0, float((weights * hits).sum()) / size)
        effect = self.inflation
        if self.groups is not None:
            if 0 < share < 1:
                variance = self.variance(weights * (hits - share) / size)
                small_sample = stdtrit(self.units(len(hits)) - 1, TAIL) / ndtri(TAIL)
                effect = max(effect, variance * size / (share * (1 - share)) * small_sample**2)
            else:  # Nothing shows how alike a group's rows are, so assume the worst.
                effect *= np.square(self.group_sizes).sum() / len(hits)
        yes, no = share * size / effect, (1 - share) * size / effect
        low = betaincinv(yes, no + 1, TAIL) if yes else 0.0
        return interval(share, low, betaincinv(yes + 1, no, 1 - TAIL) if no else 1.0)
