"""The compiled loops. They live in one file because numba's cache watches one file at a time."""

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats, Floats32, Ints
from core.compiled import VECTORISE, compiled

Groups = NDArray[np.int32]
f32 = np.float32

FARTHEST = f32(50.0)  # greater distances count as this one, so that no sum of kernels underflows
NEAREST = f32(1e-3)  # smaller ones too: float32 cannot resolve them, and the slope divides by them
CASES_AT_ONCE = 2048  # their distances stay in the first-level cache


@compiled(fastmath=VECTORISE)
def _decay(distance: np.float32) -> np.float32:
    """exp(-distance) to float32's precision, in arithmetic that vectorises as libm's does not."""
    power = np.floor(f32(0.5) - distance * f32(1.442695041))
    r = -distance - power * f32(0.693147181)
    tail = f32(0.166665053) + r * (f32(0.0419175072) + r * f32(0.00836914849))
    series = f32(1.00000008) + r * (f32(1.00000001) + r * (f32(0.499988694) + r * tail))
    return f32(series * np.int32((power + f32(127)) * f32(2**23)).view(f32))


@compiled(fastmath=VECTORISE)
def _to_kernel(tile: Floats32, row_groups: Groups, column_groups: Groups) -> None:
    """Turn squared distances into exp(-DIST), or 0 within a group."""
    for i in range(tile.shape[0]):
        group = row_groups[i]
        for j in range(tile.shape[1]):
            distance = np.sqrt(min(max(tile[i, j], NEAREST * NEAREST), FARTHEST * FARTHEST))
            kernel = _decay(distance)
            tile[i, j] = kernel if column_groups[j] != group else f32(0)


@compiled(fastmath=VECTORISE)
def _to_slope(
    tile: Floats32,
    squares: Floats32,
    row_groups: Groups,
    column_groups: Groups,
    row_sums: Floats32,
    column_sums: Floats32,
) -> None:
    """Multiply `tile` by exp(-DIST) / DIST, and add up its rows and its columns."""
    for i in range(tile.shape[0]):
        group = row_groups[i]
        total = f32(0)
        for j in range(tile.shape[1]):
            square = squares[i, j]
            distance = np.sqrt(min(max(square, NEAREST * NEAREST), FARTHEST * FARTHEST))
            slope = tile[i, j] * _decay(distance) / distance
            counts = (column_groups[j] != group) & (square < FARTHEST * FARTHEST)
            slope = slope if counts else f32(0)
            tile[i, j] = slope
            total += slope
            column_sums[j] += slope
        row_sums[i] += total


@compiled()
def _product(left: Floats32, right: Floats32, room: Floats32) -> Floats32:
    """left @ right, written into memory that is already in the cache."""
    product = room[: len(left) * right.shape[1]].reshape(len(left), right.shape[1])
    np.dot(left, right, product)
    return product


@compiled()
def _add(part: Floats32, total: Floats32) -> None:
    for i in range(part.shape[0]):
        for j in range(part.shape[1]):
            total[i, j] += part[i, j]


@compiled()
def add_sums(
    tiles: Ints,
    left: Floats32,
    right: Floats32,
    groups: Groups,
    values: Floats32,
    room: Floats32,
    sums: Floats32,
) -> None:
    """Add each tile's kernel @ values to `sums`. DIST² is left @ right.T."""
    for k in range(len(tiles)):
        rows, columns = slice(tiles[k, 0], tiles[k, 1]), slice(tiles[k, 2], tiles[k, 3])
        kernel = _product(left[rows], right[columns].T, room[0])
        _to_kernel(kernel, groups[rows], groups[columns])
        _add(_product(kernel, values[columns], room[1]), sums[rows])
        if tiles[k, 4]:
            _add(_product(kernel.T, values[rows], room[1]), sums[columns])


@compiled()
def add_slopes(
    tiles: Ints,
    left: Floats32,
    right: Floats32,
    groups: Groups,
    features: Floats32,
    plain: tuple[Floats32, Floats32],
    mirrored: tuple[Floats32, Floats32],
    room: Floats32,
    margins: Floats32,
    cross: Floats32,
) -> None:
    """Add each tile's c @ features to `cross`, and c's row and column sums to `margins`.

    c is exp(-DIST) / DIST times the loss's gradient in the kernel, which is the product of
    the two `plain` factors, or of the `mirrored` ones for a tile and its mirror image together.
    """
    for k in range(len(tiles)):
        rows, columns = slice(tiles[k, 0], tiles[k, 1]), slice(tiles[k, 2], tiles[k, 3])
        one, other = mirrored if tiles[k, 4] else plain
        c = _product(one[rows], other[columns].T, room[0])
        squares = _product(left[rows], right[columns].T, room[1])
        _to_slope(c, squares, groups[rows], groups[columns], margins[0][rows], margins[1][columns])
        _add(_product(c, features[columns], room[1]), cross[rows])


@compiled(fastmath=VECTORISE)
def measure(probe: Floats32, cases: Floats32, distances: Floats32) -> None:
    """Write the distance from `probe` to each column of `cases`."""
    whole = len(probe) // 4 * 4
    for start in range(0, len(distances), CASES_AT_ONCE):
        part = distances[start : start + CASES_AT_ONCE]
        for j in range(len(part)):
            part[j] = 0
        # Four features a pass, since the passes over `part` cost more than the arithmetic.
        for f in range(0, whole, 4):
            a, b = cases[f, start:], cases[f + 1, start:]
            c, d = cases[f + 2, start:], cases[f + 3, start:]
            pa, pb, pc, pd = probe[f], probe[f + 1], probe[f + 2], probe[f + 3]
            for j in range(len(part)):
                part[j] += (a[j] - pa) ** 2 + (b[j] - pb) ** 2 + (c[j] - pc) ** 2 + (d[j] - pd) ** 2
        for f in range(whole, len(probe)):
            a, pa = cases[f, start:], probe[f]
            for j in range(len(part)):
                part[j] += (a[j] - pa) ** 2
        for j in range(len(part)):
            part[j] = np.sqrt(part[j])


@compiled(fastmath=VECTORISE)
def regress(
    probes: Floats32, cases: Floats32, outcome: Floats32, distances: Floats32, scores: Floats
) -> None:
    """The paper's PRED for each probe on its own. `distances` is room to work in."""
    # Floats that are not negative order as their bits do, and a minimum of integers vectorises.
    bits = distances.view(np.int32)
    for i in range(len(probes)):
        measure(probes[i], cases, distances)
        least = bits[0]
        for j in range(len(bits)):
            least = min(least, bits[j])
        nearest = np.int32(least).view(f32)
        events, total = f32(0), f32(0)
        for j in range(len(distances)):
            kernel = _decay(min(distances[j] - nearest, FARTHEST))
            events += kernel * outcome[j]
            total += kernel
        scores[i] = events / total
