"""Leave-one-out kernel sums over all pairs of rows, and their gradient, a tile at a time.

Squared distances, the sums, and the gradient's sum over pairs of c_ij (x_i - x_j)² all expand
into matrix products. The kernel is symmetric, so a tile also serves as its own mirror image.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from core.arrays import Floats, Floats32, Ints
from core.parallel import available_cores, parallel_map
from core.ranking.kernel.loops import add_slopes, add_sums

TILE = 256  # rows a side, so that a tile stays in the second-level cache
PAIRS_PER_THREAD = 4_000_000  # less work than this does not repay starting a thread


class KernelSums:
    """Σ_j exp(-DIST(i, j)) values[j] over the rows j outside row i's group.

    The sums are taken for the first `queries` rows i. No array of all the pairs is ever held.
    """

    def __init__(self, features: Floats32, values: Floats32, groups: Ints, queries: int) -> None:
        # Centring keeps the expanded squares, and so their rounding error, small.
        centred = features - features.mean(axis=0, dtype=np.float64).astype(np.float32)
        self._features = np.ascontiguousarray(centred)
        self._values = np.ascontiguousarray(values)
        self._groups = np.unique(groups, return_inverse=True)[1].astype(np.int32)
        self._queries = queries
        self._tiles = _tiles(queries, len(features))

    def at(self, weights: Floats) -> Floats:
        """The sums, (queries, values), with these weights on the features."""
        left, right = self._distance_factors(weights)

        def add_up(tiles: Ints) -> Floats:
            sums = np.zeros_like(self._values[: self._queries])
            add_sums(tiles, left, right, self._groups, self._values, self._room(), sums)
            return sums.astype(np.float64)

        return self._over_tiles(add_up)

    def gradient(self, weights: Floats, by_sums: Floats) -> Floats:
        """A loss's gradient with respect to the weights, from that with respect to the sums."""
        left, right = self._distance_factors(weights)
        features, asked = self._features, slice(self._queries)
        pull, values = np.ascontiguousarray(by_sums, dtype=np.float32), self._values
        mirrored = np.hstack([pull, values[asked]]), np.hstack([values[asked], pull])
        factors = left, right, self._groups, features, (pull, values), mirrored

        def add_up(tiles: Ints) -> Floats:
            margins = np.zeros((2, len(features)), dtype=np.float32)
            cross = np.zeros_like(features[asked])
            add_slopes(tiles, *factors, self._room(), margins, cross)
            own = np.einsum("i,if,if->f", margins.sum(axis=0), features, features, dtype=np.float64)
            shared = np.einsum("if,if->f", cross, features[asked], dtype=np.float64)
            return np.asarray(shared - own / 2)

        return self._over_tiles(add_up)

    def _over_tiles(self, add_up: Callable[[Ints], Floats]) -> Floats:
        worthwhile = self._queries * len(self._features) // PAIRS_PER_THREAD
        lanes = min(available_cores(), worthwhile) if worthwhile else 1
        if lanes < 2:
            return add_up(self._tiles)
        parts = parallel_map(add_up, [self._tiles[lane::lanes].copy() for lane in range(lanes)])
        return sum(parts[1:], parts[0])

    def _distance_factors(self, weights: Floats) -> tuple[Floats32, Floats32]:
        """Two matrices such that left[i] · right[j] is DIST(i, j)²."""
        scaled = self._features * np.sqrt(weights).astype(np.float32)
        norms = np.einsum("if,if->i", scaled, scaled)[:, None]
        ones = np.ones_like(norms)
        return np.hstack([scaled, norms, ones]), np.hstack([-2 * scaled, ones, norms])

    def _room(self) -> Floats32:
        widest = max(TILE, self._features.shape[1], self._values.shape[1])
        return np.empty((2, TILE * widest), dtype=np.float32)


def _tiles(queries: int, rows: int) -> Ints:
    """Per tile: its range of rows, of columns, and whether it stands for its mirror image too."""
    asked, unasked = _blocks(0, queries), _blocks(queries, rows)
    return np.array(
        [
            (*block, *columns, columns != block and columns[0] < queries)
            for k, block in enumerate(asked)
            for columns in asked[k:] + unasked
        ],
        dtype=np.int64,
    )


def _blocks(start: int, stop: int) -> list[tuple[int, int]]:
    """Ranges of nearly equal length, at most `TILE`."""
    edges = np.linspace(start, stop, -(-(stop - start) // TILE) + 1).round().astype(int)
    return list(pairwise(edges.tolist()))
