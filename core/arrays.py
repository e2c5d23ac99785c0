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
    """Columns as numbers. A missing cell is NaN; a category is its index, or `UNSEEN`."""

    values: Floats  # (rows, columns)
    levels: tuple[int, ...]  # per column: how many categories it has, or 0 for a number

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> "Coded":
        return Coded(self.values[rows], self.levels)

    @classmethod
    def empty(cls, rows: int) -> "Coded":
        return cls(np.empty((rows, 0)), ())
