"""The ordinary values of each input: aggregates that stand in for the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Coded, Floats, Ints
from core.formats.state import storable
from core.privacy import FEWEST_ROWS, shared_quantiles

QUANTILES = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)
FEW_VALUES = 6  # a number with no more values than this is described like a category
MOST_CATEGORIES = 12
COMMON_SHARE = 0.05
SAMPLE_ROWS = 10_000


@storable("ordinary_values")
@dataclass(frozen=True)
class Ordinary:
    values: Floats  # ascending: quantiles, or the values and codes that enough rows have
    shares: Floats  # of the measured rows that each stands for
    typical: float  # the median or commonest category; NaN if the input is mostly missing
    missing_share: float
    discrete: bool
    places: tuple[int, ...] = ()  # of the input's further columns
    # What is typical of those beside each of `values`, and last beside a gap.
    further: Floats | None = None

    @property
    def common(self) -> Floats:
        """The values that at least `COMMON_SHARE` of the rows have, or else the commonest."""
        return self.values[self.shares >= min(COMMON_SHARE, self.shares.max(initial=0))]

    def put(self, rows: Floats, index: int, values: Floats) -> None:
        """Give the rows these values of the input, with the further columns that go with each."""
        rows[:, index] = values
        if self.further is not None:
            rows[:, self.places] = self.further[_nearest(self.values, values)]


def ordinary_values(inputs: Coded) -> tuple[Ordinary, ...]:
    lead, owners = inputs.lead, inputs.owners
    sample = inputs.values[:: len(inputs) // SAMPLE_ROWS + 1]
    found = [_ordinary(c, levels > 0) for c, levels in zip(lead.values.T, lead.levels, strict=True)]
    for index in np.unique(owners[len(found) :]).tolist():
        item, places = found[index], np.flatnonzero(owners == index)[1:]
        if inputs.of_texts[index]:  # No text is typical. A blank one scores as the average does.
            blank = np.full((len(item.values) + 1, len(places)), np.nan)
            found[index] = replace(item, places=tuple(places.tolist()), further=blank)
            continue
        beside, columns = _nearest(item.values, sample[:, index]), sample[:, places]
        further = [_medians(columns[beside == k], columns) for k in range(len(item.values) + 1)]
        found[index] = replace(item, places=tuple(places.tolist()), further=np.array(further))
    return tuple(found)


def typical_row(ordinary: Sequence[Ordinary]) -> tuple[Floats, Ints]:
    """The typical patient's columns, and the input that each belongs to."""
    width = len(ordinary) + sum(len(item.places) for item in ordinary)
    row, owners = np.empty((1, width)), np.arange(width)
    for index, item in enumerate(ordinary):
        item.put(row, index, np.array([item.typical]))
        owners[list(item.places)] = index
    return row[0], owners


def _nearest(knots: Floats, values: Floats) -> Ints:
    """The place of the nearest knot, or for NaN one past the last."""
    places = ((knots[1:] + knots[:-1]) / 2).searchsorted(values)
    return np.where(np.isnan(values), len(knots), places)


def _medians(columns: Floats, otherwise: Floats) -> list[float]:
    """NaN for a column that is mostly missing. Too few rows are stood in for by `otherwise`."""
    columns = columns if len(columns) >= 2 * FEWEST_ROWS else otherwise
    medians = (shared_quantiles(c, [0.5]) if np.isnan(c).mean() <= 0.5 else () for c in columns.T)
    return [next(iter(median), np.nan) for median in medians]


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
