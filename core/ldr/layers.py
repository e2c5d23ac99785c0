"""The steps that extractors are made of. Each treats a row alone, the same in any batch."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.compiled import VECTORISE, compiled
from core.formats.state import storable


@storable("affine")
@dataclass(frozen=True)
class Affine:
    weights: Floats  # (outputs, inputs)
    bias: Floats

    @classmethod
    def centred(cls, weights: Floats, origin: Floats) -> "Affine":
        """The map with these weights that takes `origin` to zero."""
        return cls(np.ascontiguousarray(weights), -(weights @ origin))

    def __call__(self, rows: Floats) -> Floats:
        out = np.empty((len(rows), len(self.bias)))
        weights = np.ascontiguousarray(self.weights)
        _affine(np.ascontiguousarray(rows, dtype=np.float64), weights, self.bias, out)
        return out


@storable("gaussian_basis")
@dataclass(frozen=True)
class GaussianBasis:
    """Radial basis functions: exp(-gamma * squared distance to each centre)."""

    centres: Floats  # (centres, inputs)
    gamma: float
    holds_cases: bool  # some centre is the mean of too few cases to hide them

    def __call__(self, rows: Floats) -> Floats:
        out = np.empty((len(rows), len(self.centres)))
        _gaussians(np.ascontiguousarray(rows, dtype=np.float64), self.centres, self.gamma, out)
        return out


@compiled(fastmath=VECTORISE)
def _affine(rows: Floats, weights: Floats, bias: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        for unit in range(len(weights)):
            total = 0.0
            for k in range(rows.shape[1]):
                total += rows[row, k] * weights[unit, k]
            out[row, unit] = total + bias[unit]


@compiled(fastmath=VECTORISE)
def _gaussians(rows: Floats, centres: Floats, gamma: float, out: Floats) -> None:
    for row in range(len(rows)):
        for unit in range(len(centres)):
            total = 0.0
            for k in range(rows.shape[1]):
                total += (rows[row, k] - centres[unit, k]) ** 2
            out[row, unit] = np.exp(-gamma * total)
