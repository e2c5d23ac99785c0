"""Leave-one-out kernel sums over all pairs of rows, and their gradient, a tile at a time.

Squared distances, the sums, and the gradient's sum over pairs of c_ij (x_i - x_j)² all expand
into matrix products. The kernel is symmetric, so a tile also serves as its own mirror image.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from core.arrays import Floats, Floats32, Ints
from core.parallel import available_cores, parallel_map
from core.ranking.kernel.loops import to_kernel, to_slope

TILE = 256
PAIRS_PER_THREAD = 4_000_000  # less work than this does not repay starting a thread

Tile = tuple[slice, slice, bool]  # rows, columns, and whether it stands for its mirror image too


class KernelSums:
    """Σ_j exp(-DIST(i, j)) values[j] over the rows j outside row i's group.

    The sums are taken for the first `queries` rows i. Memory is linear in the rows.
    """

    def __init__(self, features: Floats32, values: Floats32, groups: Ints, queries: int) -> None:
        # Centring keeps the expanded squares, and so their rounding error, small.
        self._features = features - features.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._values = values
        self._groups = np.unique(groups, return_inverse=True)[1].astype(np.int32)
        self.queries = queries
        asked = _blocks(0, queries)
        self._strips = [(rows, asked[k + 1 :]) for k, rows in enumerate(asked)]
        self._unasked = _blocks(queries, len(features))

    def at(self, weights: Floats) -> Floats:
        """The sums, (queries, values), with these weights on the features."""
        left, right = self._distance_factors(weights)
        values, groups = self._values, self._groups

        def add_up(tiles: Iterator[Tile]) -> Floats:
            sums = np.zeros((self.queries, values.shape[1]), dtype=np.float32)
            room = np.empty(TILE * TILE, dtype=np.float32)
            for rows, columns, mirrored in tiles:
                kernel = _product(left[rows], right[columns], room)
                to_kernel(kernel, groups[rows], groups[columns])
                sums[rows] += kernel @ values[columns]
                if mirrored:
                    sums[columns] += kernel.T @ values[rows]
            return sums.astype(np.float64)

        return self._over_tiles(add_up)

    def gradient(self, weights: Floats, by_sums: Floats) -> Floats:
        """A loss's gradient with respect to the weights, from that with respect to the sums."""
        left, right = self._distance_factors(weights)
        features, values, groups = self._features, self._values, self._groups
        pull = by_sums.astype(np.float32)
        pull_values = np.hstack([pull, values[: self.queries]])
        values_pull = np.hstack([values[: self.queries], pull])

        def add_up(tiles: Iterator[Tile]) -> Floats:
            margins = np.zeros((2, len(features)), dtype=np.float32)
            cross = np.zeros((self.queries, features.shape[1]), dtype=np.float32)
            room = np.empty((2, TILE * TILE), dtype=np.float32)
            for rows, columns, mirrored in tiles:
                one, other = (pull_values, values_pull) if mirrored else (pull, values)
                slope = _product(one[rows], other[columns], room[0])
                squares = _product(left[rows], right[columns], room[1])
                sides = groups[rows], groups[columns], margins[0, rows], margins[1, columns]
                to_slope(slope, squares, *sides)
                cross[rows] += slope @ features[columns]
            own = np.einsum("i,if,if->f", margins.sum(axis=0), features, features, dtype=np.float64)
            shared = np.einsum("if,if->f", cross, features[: self.queries], dtype=np.float64)
            return np.asarray(shared - own / 2)

        return self._over_tiles(add_up)

    def tiles(self, lane: int = 0, lanes: int = 1) -> Iterator[Tile]:
        """One thread's part of the tiles that cover every pair of a query and a row."""
        turn = 0
        for rows, later in self._strips:
            for blocks, mirrored in (([rows], False), (later, True), (self._unasked, False)):
                for columns in blocks[(lane - turn) % lanes :: lanes]:
                    yield rows, columns, mirrored
                turn += len(blocks)

    def _over_tiles(self, add_up: Callable[[Iterator[Tile]], Floats]) -> Floats:
        worthwhile = self.queries * len(self._features) // PAIRS_PER_THREAD
        if worthwhile < 2:
            return add_up(self.tiles())
        lanes = min(available_cores(), worthwhile)
        parts = parallel_map(add_up, [self.tiles(lane, lanes) for lane in range(lanes)])
        return sum(parts[1:], parts[0])

    def _distance_factors(self, weights: Floats) -> tuple[Floats32, Floats32]:
        """Two matrices such that left[i] · right[j] is DIST(i, j)²."""
        scaled = self._features * np.sqrt(weights).astype(np.float32)
        norms = np.einsum("if,if->i", scaled, scaled)[:, None]
        ones = np.ones_like(norms)
        return np.hstack([scaled, norms, ones]), np.hstack([-2 * scaled, ones, norms])


def _blocks(start: int, stop: int) -> list[slice]:
    """Slices of nearly equal length, at most `TILE`."""
    edges = np.linspace(start, stop, -(-(stop - start) // TILE) + 1).round().astype(int).tolist()
    return [slice(*pair) for pair in pairwise(edges)]


def _product(left: Floats32, right: Floats32, room: Floats32) -> Floats32:
    """left @ right.T, written into memory that is already in the cache."""
    tile = room[: len(left) * len(right)].reshape(len(left), len(right))
    np.matmul(left, right.T, out=tile)
    return tile
