"""Whether a table shares rows with a model's training data, without keeping those rows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.arrays import Flags, Floats
from core.formats.state import storable


@storable("row_sketch")
@dataclass(frozen=True)
class RowSketch:
    """A Bloom filter with one hash, half full on purpose.

    Every training row passes it, and so does half of everybody else. So it says little of one
    person, but much of a table: a share of passes above a half means shared rows.
    """

    bits: Flags

    @classmethod
    def of(cls, values: Floats) -> "RowSketch":
        hashes = np.unique(row_hashes(values))
        bits = np.zeros(math.ceil(len(hashes) / math.log(2)), dtype=bool)
        bits[hashes % np.uint64(len(bits))] = True
        return cls(bits)

    @property
    def chance(self) -> float:
        """The false-positive rate: the share of unrelated rows that pass."""
        return float(self.bits.mean())

    def passes(self, values: Floats) -> Flags:
        """False for a row of coded inputs that certainly was not among the training rows."""
        return np.asarray(self.bits[row_hashes(values) % np.uint64(len(self.bits))])


def row_hashes(values: Floats) -> NDArray[np.uint64]:
    hashes = np.zeros(len(values), dtype=np.uint64)
    for column in values.T:
        # Single precision forgives the last digits of an export, and adding 0 turns -0 into 0.
        cells = np.where(np.isnan(column), np.inf, column.clip(-1e38, 1e38) + 0.0)
        hashes += cells.astype(np.float32).view(np.uint32) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
            hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
        hashes ^= hashes >> np.uint64(31)
    return hashes
