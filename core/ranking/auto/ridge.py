"""Ridge logistic regression on a sparse matrix, for several sets of rows at once.

Newton's method, with conjugate gradients for each step. The sets share every pass over the
matrix, so eight cost about as much as one.
"""

from functools import cached_property
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from core.arrays import Floats32
from core.compiled import compiled

SETS = 8
NEWTON_STEPS, GRADIENT_STEPS = 3, 8
HALVINGS = 8

Indices = NDArray[np.int32]


class Sparse:
    """Products with (n, `SETS`) matrices."""

    def __init__(self, matrix: csr_array) -> None:
        self._by_row, self._by_column = matrix, matrix.T.tocsr()

    def times(self, weights: Floats32) -> Floats32:
        return _product(self._by_column, self._by_column.data, weights)

    def sums(self, by_row: Floats32, squared: bool = False) -> Floats32:
        """For each column, the sum of its entries or of their squares, weighted `by_row`."""
        return _product(self._by_row, self._squares if squared else self._by_row.data, by_row)

    @cached_property
    def _squares(self) -> Floats32:
        return np.asarray(np.square(self._by_row.data))


def _product(matrix: csr_array, values: Floats32, right: Floats32) -> Floats32:
    """The transpose of `matrix`, with these `values`, times `right`."""
    if right.shape != (matrix.shape[0], SETS):
        raise ValueError(f"{right.shape} cannot multiply {matrix.shape}")
    product = np.zeros((matrix.shape[1], SETS), dtype=np.float32)
    right, values = np.ascontiguousarray(right, np.float32), np.asarray(values, np.float32)
    _scatter(matrix.indptr, matrix.indices, values, right, product)
    return product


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
    diagonal = matrix.sums(slopes, squared=True) + penalties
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


@compiled()
def _scatter(
    starts: Indices, columns: Indices, values: Floats32, right: Floats32, product: Floats32
) -> None:
    for row in range(len(right)):
        for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            _add_row(product, columns[k], right, row, values[k])


def _write_add_row(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """Emit `out[i] += factor * right[j]` as one vector, which numba's own vectoriser will not."""
    vector = ir.VectorType(ir.FloatType(), SETS)
    out, right = (
        builder.gep(
            builder.bitcast(
                context.make_array(signature.args[k])(context, builder, arguments[k]).data,
                vector.as_pointer(),
            ),
            [arguments[k + 1]],
        )
        for k in (0, 2)
    )
    factor = builder.insert_element(vector(None), arguments[4], ir.IntType(32)(0))
    factor = builder.shuffle_vector(factor, factor, ir.VectorType(ir.IntType(32), SETS)(None))
    added = builder.fmul(factor, builder.load(right, align=4))
    builder.store(builder.fadd(builder.load(out, align=4), added), out, align=4)


def _type_add_row(_context: Any, out: Any, i: Any, right: Any, j: Any, factor: Any) -> Any:
    return types.void(out, types.intp, right, types.intp, types.float32), _write_add_row


_add_row: Any = intrinsic(_type_add_row)
