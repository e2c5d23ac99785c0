"""Ridge logistic regression on a sparse matrix, for several sets of rows at once.

Newton's method, with conjugate gradients for each step. The sets share every pass over the
matrix, so eight cost about as much as one.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from core.arrays import Floats32
from core.compiled import VECTORISE, compiled

SETS = 8
NEWTON_STEPS, GRADIENT_STEPS = 3, 8
HALVINGS = 8

Indices = NDArray[np.uint32]


class Sparse:
    """Products with (n, `SETS`) matrices."""

    def __init__(self, matrix: csr_array) -> None:
        self.shape: tuple[int, int] = matrix.shape
        self._starts, self._columns = (
            matrix.indptr.astype(np.uint32),
            matrix.indices.astype(np.uint32),
        )
        self._values = matrix.data.astype(np.float32)

    def times(self, weights: Floats32) -> Floats32:
        scores = np.empty((self.shape[0], SETS), dtype=np.float32)
        _gather(self._starts, self._columns, self._values, weights, scores)
        return scores

    def sums(self, by_row: Floats32, power: int = 1) -> Floats32:
        """For each column, the sum of its entries to this power, weighted `by_row`."""
        sums = np.zeros((self.shape[1], SETS), dtype=np.float32)
        values = self._values if power == 1 else self._values**power
        _scatter(self._starts, self._columns, values, by_row, sums)
        return sums


def fit_ridge(
    matrix: Sparse, offset: float, targets: Floats32, taken: Floats32, variances: Floats32
) -> Floats32:
    """(columns, `SETS`) of coefficients, which add to the log-odds `offset`.

    `taken` is (rows, `SETS`): the weight of each row in each set. `variances` are the
    coefficients' before any evidence. `targets` is one column.
    """

    def loss(weights: Floats32, scores: Floats32) -> Floats32:
        misfit = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores))) - targets * scores
        return np.asarray(_dots(taken, misfit) + _dots(weights, weights / variances) / 2)

    weights, scores = np.zeros_like(variances), np.full_like(taken, offset)
    for _ in range(NEWTON_STEPS):
        chances = expit(scores)
        descent = matrix.sums(taken * (targets - chances)) - weights / variances
        step = _solve(matrix, taken * chances * (1 - chances), np.reciprocal(variances), descent)
        moves, before = matrix.times(step), loss(weights, scores)
        lengths = np.ones(SETS, dtype=np.float32)
        for _ in range(HALVINGS):  # A whole step overshoots where events are rare.
            worse = loss(weights + lengths * step, scores + lengths * moves) > before * 1.0001
            if not worse.any():
                break
            lengths[worse] /= 2
        weights += lengths * step
        scores += lengths * moves
    return weights


def _solve(matrix: Sparse, slopes: Floats32, penalties: Floats32, descent: Floats32) -> Floats32:
    """Nearly the x of (X' slopes X + penalties) x = descent, preconditioned by the diagonal."""
    diagonal = matrix.sums(slopes, power=2) + penalties
    solution, residual = np.zeros_like(descent), descent.copy()
    direction = residual / diagonal
    size = _dots(residual, direction)
    for _ in range(GRADIENT_STEPS):
        image = matrix.sums(slopes * matrix.times(direction)) + penalties * direction
        length = size / (_dots(direction, image) + 1e-20)
        solution += length * direction
        residual -= length * image
        scaled = residual / diagonal
        size, last = _dots(residual, scaled), size
        direction = scaled + size / (last + 1e-20) * direction
    return solution


def _dots(left: Floats32, right: Floats32) -> Floats32:
    return np.asarray(np.einsum("ij,ij->j", left, right))


@compiled(fastmath=VECTORISE)
def _gather(
    starts: Indices, columns: Indices, values: Floats32, weights: Floats32, scores: Floats32
) -> None:
    for row in range(len(scores)):
        a = b = c = d = e = f = g = h = np.float32(0)  # in registers, as an array would not be
        for k in range(starts[row], starts[row + 1]):
            w, x = weights[columns[k]], values[k]
            a, b, c, d = a + x * w[0], b + x * w[1], c + x * w[2], d + x * w[3]
            e, f, g, h = e + x * w[4], f + x * w[5], g + x * w[6], h + x * w[7]
        for j, total in enumerate((a, b, c, d, e, f, g, h)):
            scores[row, j] = total


@compiled(fastmath=VECTORISE)
def _scatter(
    starts: Indices, columns: Indices, values: Floats32, by_row: Floats32, sums: Floats32
) -> None:
    for row in range(len(by_row)):
        r = by_row[row]
        weights = (r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7])
        for k in range(starts[row], starts[row + 1]):
            total, x = sums[columns[k]], values[k]
            for j in range(SETS):
                total[j] += x * weights[j]
