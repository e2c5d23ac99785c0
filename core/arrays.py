"""Array types, and the coded matrix that every method learns from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Json = dict[str, Any]

UNSEEN = -1.0
"""The code of a category that training did not have."""


@dataclass(frozen=True)
class Coded:
    """Columns as numbers. A missing cell is NaN; a category is its index, or `UNSEEN`.

    Each input has one column, in order. After those come the inputs' `further` columns.
    """

    values: Floats  # (rows, columns)
    levels: tuple[int, ...]  # per column: how many categories it has, or 0 for a number
    further: tuple[tuple[int, str], ...] = ()  # of each, its input and which summary it is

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

    def take(self, rows: Ints) -> "Coded":
        return Coded(self.values[rows], self.levels, self.further)

    @classmethod
    def empty(cls, rows: int) -> "Coded":
        return cls(np.empty((rows, 0)), ())
