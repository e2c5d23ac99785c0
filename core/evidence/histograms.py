"""Counts of values in fixed bins, which add up across requests, restarts and replicas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import UNSEEN, Coded, Flags, Floats, Ints
from core.compiled import compiled
from core.evidence.ordinary import Ordinary
from core.formats.state import storable
from core.privacy import shared_quantiles

QUANTILES = (0.01, *(np.arange(1, 10) / 10), 0.99)
EDGES = 12
# A column's slots: its bins (for a category, the commonest and then all others), and these.
MISSING, NOT_SEEN, SHORTFALL, EXCESS = range(EDGES + 1, EDGES + 5)
SLOTS = EDGES + 5
STEPS = 1000  # distances beyond the edges are summed in these parts of the edges' span
MOST_STEPS = 1e9


@storable("histograms")
@dataclass(frozen=True)
class Histograms:
    edges: Floats  # (columns, EDGES), padded with infinity; a category's are its codes
    is_category: Flags

    @classmethod
    def of_numbers(cls, values: Floats) -> "Histograms":
        return cls(_padded(_number_edges(values))[None, :], np.zeros(1, dtype=bool))

    @classmethod
    def of_inputs(cls, inputs: Coded, ordinary: Sequence[Ordinary]) -> "Histograms":
        edges = [
            _padded(item.values if levels else _number_edges(column))
            for column, levels, item in zip(inputs.values.T, inputs.levels, ordinary, strict=True)
        ]
        return cls(np.array(edges), np.array(inputs.levels) > 0)

    def count(self, values: Floats) -> Ints:
        """(columns, SLOTS)"""
        counts = np.zeros((len(self.edges), SLOTS), dtype=np.int64)
        _count(np.ascontiguousarray(values), self.edges, self.is_category, counts)
        return counts


def _number_edges(values: Floats) -> Floats:
    """Bins include their lower edge, so one more edge keeps the top quantile itself inside."""
    edges = np.unique(shared_quantiles(values, QUANTILES))
    return np.append(edges, np.nextafter(edges[-1:], np.inf))


def _padded(edges: Floats) -> Floats:
    return np.append(edges, np.full(EDGES - len(edges), np.inf))


@compiled()
def _count(values: Floats, edges: Floats, is_category: Flags, counts: Ints) -> None:
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            value = values[row, column]
            passed, used = 0, 0
            for k in range(EDGES):
                passed += value >= edges[column, k]
                used += edges[column, k] < np.inf
            if np.isnan(value):
                counts[column, MISSING] += 1
            elif is_category[column]:
                is_named = passed > 0 and edges[column, passed - 1] == value
                slot = NOT_SEEN if value == UNSEEN else passed - 1 if is_named else EDGES
                counts[column, slot] += 1
            else:
                counts[column, passed] += 1
                if used > 2 and (passed == 0 or passed == used):
                    low, high = edges[column, 0], edges[column, used - 1]
                    steps = max(low - value, value - high) / (high - low) * STEPS
                    counts[column, EXCESS if passed else SHORTFALL] += int(min(steps, MOST_STEPS))
