"""The ordinary values of each input: aggregates that stand in for the training rows."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Coded, Floats
from core.formats.state import storable
from core.privacy import FEWEST_ROWS, shared_quantiles

QUANTILES = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
FEW_VALUES = 6  # a number with no more values than this is described like a category
MOST_CATEGORIES = 12
COMMON_SHARE = 0.05


@storable("ordinary_values")
@dataclass(frozen=True)
class Ordinary:
    values: Floats  # ascending: quantiles, or the values and codes that enough rows have
    shares: Floats  # of the measured rows that each stands for
    typical: float  # the median or commonest category; NaN if the input is mostly missing
    missing_share: float
    discrete: bool

    @property
    def common(self) -> Floats:
        """The values that at least `COMMON_SHARE` of the rows have, or else the commonest."""
        return self.values[self.shares >= min(COMMON_SHARE, self.shares.max(initial=0))]


def ordinary_values(inputs: Coded) -> tuple[Ordinary, ...]:
    return tuple(
        _ordinary(column, levels > 0)
        for column, levels in zip(inputs.values.T, inputs.levels, strict=True)
    )


def _ordinary(column: Floats, is_category: bool) -> Ordinary:
    measured = np.sort(column[~np.isnan(column)])
    values, counts = np.unique(measured, return_counts=True)
    discrete = is_category or len(values) <= FEW_VALUES
    if discrete:
        kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
        kept = kept[counts[kept] >= FEWEST_ROWS]
        values, shares = values[kept], counts[kept] / max(1, len(measured))
    else:
        values, counts = np.unique(shared_quantiles(measured, QUANTILES), return_counts=True)
        shares = counts / len(QUANTILES)
    missing_share = 1 - len(measured) / len(column)
    typical = np.nan
    if len(values) and missing_share <= 0.5:
        median = np.searchsorted(np.cumsum(shares), shares.sum() / 2)
        typical = values[shares.argmax() if is_category else median]
    return Ordinary(values, shares, float(typical), missing_share, discrete)
