"""The model that `additive` serves: a table of points."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats
from core.formats.state import storable


@storable("curve")
@dataclass(frozen=True)
class Curve:
    """The points that one column adds to the score.

    A number's run straight from knot to knot, and stay level beyond the first and the last.
    """

    column: int
    knots: Floats  # rising: a number's values, or the codes of the categories that are listed
    points: Floats  # at each knot
    missing: float
    other: float | None = None  # of a category that is not listed; None for a number

    def __post_init__(self) -> None:
        is_whole = len(self.knots) == len(self.points) and (len(self.knots) or self.is_category)
        if not is_whole or (np.diff(self.knots) <= 0).any():
            raise ValueError("a curve needs rising knots, and points for each")

    @property
    def is_category(self) -> bool:
        return self.other is not None

    @property
    def is_level(self) -> bool:
        """Whether all the values at its knots have the same points."""
        return len(np.unique(self.points)) <= 1

    @property
    def span(self) -> float:
        return float(np.ptp([*self.points, self.missing, self.other or 0.0]))

    def of(self, column: Floats) -> Floats:
        if self.other is None:
            points = np.interp(column, self.knots, self.points)
        else:
            place = self.knots.searchsorted(column)
            is_listed = np.append(self.knots, np.nan)[place] == column
            points = np.where(is_listed, np.append(self.points, 0.0)[place], self.other)
        return np.where(np.isnan(column), self.missing, points)


@storable("additive_scorer")
@dataclass(frozen=True)
class AdditiveScorer:
    """The score is the sum of the curves' points, and nothing else."""

    curves: tuple[Curve, ...]

    holds_cases = False

    def score(self, values: Floats) -> Floats:
        total = np.zeros(len(values))
        for curve in self.curves:
            total += curve.of(values[:, curve.column])
        return total

    def among(self, columns: Sequence[int]) -> "AdditiveScorer":
        """The same model for cases that have only these columns."""
        curves = (replace(curve, column=columns.index(curve.column)) for curve in self.curves)
        return AdditiveScorer(tuple(curves))
