"""The terms that a text has, as bits in a few columns of the coded matrix.

Any number of terms fits, so no text is cut short. A blank text has NaN in every column.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray
from scipy.sparse import csr_array

from core.arrays import Floats, Floats32, Ints
from core.compiled import compiled

BITS = 52  # a float holds that many exactly
# A text's terms are divided by their length to this power. At 1, a long note would say no more
# than its average word; at 0, it would outweigh every other input.
DAMPING = 0.75

trailing_zeros: Any = numbers.trailing_zeros


def width(terms: int) -> int:
    return max(1, -(-terms // BITS))


def bit(term: int) -> int:
    """A bag of one term. Bags are whole numbers, which `|` joins."""
    return 1 << (64 * (term // BITS) + term % BITS)


def pack(bags: Sequence[int], terms: int) -> Floats:
    """(bags, `width(terms)`)"""
    size = 8 * width(terms)
    joined = b"".join([bag.to_bytes(size, "little") for bag in bags])
    return np.frombuffer(joined, dtype="<u8").reshape(len(bags), size // 8).astype(np.float64)


def count(packed: Floats) -> Ints:
    """How many terms each text has."""
    return np.asarray(np.bitwise_count(np.nan_to_num(packed).astype(np.int64)).sum(1, np.int64))


def project(packed: Floats, weights: Floats, axes: Floats32) -> Floats:
    """`matrix(packed, weights) @ axes`, row by row, and NaN for a blank text."""
    if packed.shape[1] != width(len(weights)) or len(axes) != len(weights):
        raise ValueError(f"{packed.shape[1]} columns and {len(axes)} axes for {len(weights)} terms")
    projected = np.zeros((len(packed), axes.shape[1]))
    _project(np.ascontiguousarray(packed), weights, axes, projected)
    return projected


def matrix(packed: Floats, weights: Floats) -> csr_array:
    """(texts, terms): each term's weight where a text has it, damped for the text's length."""
    bits = np.nan_to_num(packed).astype(np.int64)
    starts = np.append(0, count(packed).cumsum())
    terms, values = np.empty(starts[-1], dtype=np.int32), np.empty(starts[-1], dtype=np.float32)
    _unpack(bits, weights, starts, terms, values)
    return csr_array((values, terms, starts.astype(np.int32)), shape=(len(bits), len(weights)))


@compiled()
def _project(packed: Floats, weights: Floats, axes: Floats32, projected: Floats) -> None:
    for row in range(len(packed)):
        squares, blanks = 0.0, 0
        for column in range(packed.shape[1]):
            blanks += np.isnan(packed[row, column])
            bits = int(packed[row, column]) if packed[row, column] > 0 else 0
            while bits:
                term = min(BITS * column + trailing_zeros(bits), len(weights) - 1)
                weight = weights[term]
                squares += weight * weight
                for axis in range(axes.shape[1]):
                    projected[row, axis] += weight * axes[term, axis]
                bits &= bits - 1
        damping = squares ** (-DAMPING / 2) if squares else 0.0
        for axis in range(axes.shape[1]):
            projected[row, axis] *= np.nan if blanks == packed.shape[1] else damping


@compiled()
def _unpack(
    packed: Ints,
    weights: Floats,
    starts: Ints,
    terms: NDArray[np.int32],
    values: Floats32,
) -> None:
    for row in range(len(packed)):
        place, squares = starts[row], 0.0
        for column in range(packed.shape[1]):
            bits = packed[row, column]
            while bits:
                terms[place] = BITS * column + trailing_zeros(bits)
                squares += weights[terms[place]] ** 2
                bits &= bits - 1
                place += 1
        damping = squares ** (-DAMPING / 2) if squares else 0.0
        for k in range(starts[row], place):
            values[k] = weights[terms[k]] * damping
