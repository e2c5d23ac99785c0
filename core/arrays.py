"""Array types, and the coded matrix that every method learns from."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Json = dict[str, Any]

UNSEEN = -1.0
"""The code of a category that training did not have."""


class TextColumns(NamedTuple):
    """Where a text's columns lie."""

    input: int
    topics: slice
    terms: slice  # not numbers but bits, which `core.words.bags` reads
    weights: Floats  # of each term


@dataclass(frozen=True)
class Coded:
    """Columns as numbers. A missing cell is NaN; a category is its index, or `UNSEEN`.

    Each input has one column, in order. After those come the inputs' `further` columns.
    """

    values: Floats  # (rows, columns)
    levels: tuple[int, ...]  # per column: how many categories it has, or 0 for a number
    further: tuple[tuple[int, str], ...] = ()  # of each, its input and which summary it is
    texts: tuple[TextColumns, ...] = ()  # The other further columns sum up timed readings.

    def __len__(self) -> int:
        return len(self.values)

    @property
    def lead(self) -> "Coded":
        """Without the further columns."""
        count = len(self.levels) - len(self.further)
        return Coded(self.values[:, :count], self.levels[:count])

    @property
    def owners(self) -> Ints:
        """Each column's input."""
        count = len(self.levels) - len(self.further)
        return np.array([*range(count), *(owner for owner, _ in self.further)], dtype=np.int64)

    @property
    def of_texts(self) -> Flags:
        """Which columns belong to a text."""
        return np.isin(self.owners, [text.input for text in self.texts])

    @property
    def packed(self) -> Flags:
        """Which columns hold bits, and mean nothing as numbers."""
        packed = np.zeros(len(self.levels), dtype=bool)
        for text in self.texts:
            packed[text.terms] = True
        return packed

    @property
    def has_series(self) -> bool:
        return bool({owner for owner, _ in self.further} - {text.input for text in self.texts})

    def take(self, rows: Ints) -> "Coded":
        return replace(self, values=self.values[rows])

    @classmethod
    def empty(cls, rows: int) -> "Coded":
        return cls(np.empty((rows, 0)), ())
