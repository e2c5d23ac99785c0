"""Fitted trees. They read (features, cases), and take all the cases through one level at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats32
from core.compiled import compiled
from core.formats.state import storable

Indices = NDArray[np.uint32]

LEVELS = 6  # of a boosted tree
FLOOR = 0.01  # a forest's chance stays this far from 0 and 1


@storable("boosted_trees")
@dataclass(frozen=True)
class BoostedTrees:
    """Oblivious trees: every node of a level asks the same question, so a leaf is six bits."""

    features: Indices  # (trees, LEVELS)
    thresholds: Floats32  # (trees, LEVELS)
    leaves: Floats32  # (trees, 2 ** LEVELS); the first level is the highest bit

    def __post_init__(self) -> None:
        trees = len(self.leaves)
        shapes = (self.features.shape, self.thresholds.shape, self.leaves.shape)
        if shapes != ((trees, LEVELS), (trees, LEVELS), (trees, 2**LEVELS)):
            raise ValueError(f"boosted trees cannot have the shapes {shapes}")

    @property
    def features_needed(self) -> int:
        return int(self.features.max()) + 1

    @property
    def size(self) -> str:
        return f"{len(self.leaves)} trees of {LEVELS} levels"

    def first(self, count: int) -> "BoostedTrees":
        return BoostedTrees(self.features[:count], self.thresholds[:count], self.leaves[:count])

    def predict(self, features: Floats32) -> Floats32:
        total = np.zeros(features.shape[1], dtype=np.float32)
        _add_boosted(features, self.features, self.thresholds, self.leaves, total)
        return total


@storable("forest")
@dataclass(frozen=True)
class Forest:
    """Trees whose nodes lie end to end. A leaf is its own child, with an infinite threshold."""

    roots: Indices
    links: Indices  # (nodes, 2): the feature, and the lower child, which the upper one follows
    thresholds: Floats32
    chances: Floats32
    depth: int
    base_odds: float  # the log-odds of the whole cohort

    def __post_init__(self) -> None:
        nodes = len(self.chances)
        if (self.links.shape, self.thresholds.shape) != ((nodes, 2), (nodes,)):
            raise ValueError("a forest's arrays disagree about its nodes")
        furthest = self.links[:, 1].astype(np.int64) + (self.thresholds < np.inf)
        if max(self.roots.max(), furthest.max()) >= nodes:
            raise ValueError("a forest points past its last node")

    @property
    def features_needed(self) -> int:
        return int(self.links[:, 0].max()) + 1

    @property
    def size(self) -> str:
        return f"{len(self.roots)} trees of up to {self.depth} levels"

    def predict(self, features: Floats32) -> Floats32:
        total = np.zeros(features.shape[1], dtype=np.float32)
        _walk(features, self.roots, self.links, self.thresholds, self.chances, self.depth, total)
        return total - np.float32(self.base_odds)


@compiled()
def _add_boosted(
    x: Floats32, features: Indices, thresholds: Floats32, leaves: Floats32, total: Floats32
) -> None:
    leaf = np.empty(len(total), dtype=np.uint32)
    for tree in range(len(leaves)):
        f0, f1, f2, f3, f4, f5 = features[tree]
        t0, t1, t2, t3, t4, t5 = thresholds[tree]
        for i in range(len(total)):
            upper = 32 * (x[f0, i] > t0) | 16 * (x[f1, i] > t1) | 8 * (x[f2, i] > t2)
            leaf[i] = upper | 4 * (x[f3, i] > t3) | 2 * (x[f4, i] > t4) | 1 * (x[f5, i] > t5)
        for i in range(len(total)):
            total[i] += leaves[tree, leaf[i]]


@compiled()
def _walk(
    x: Floats32,
    roots: Indices,
    links: Indices,
    thresholds: Floats32,
    chances: Floats32,
    depth: int,
    total: Floats32,
) -> None:
    """Fill `total` with the log-odds of the trees' mean chance."""
    nodes = np.empty(len(total), dtype=np.uint32)
    # Flat arrays and unsigned indices save a multiplication and a sign test on every step.
    cells, pairs, cases = x.ravel(), links.ravel(), np.uint64(len(total))
    one, two = np.uint64(1), np.uint64(2)
    for root in roots:
        nodes[:] = root
        for _ in range(depth):
            for i in range(cases):
                node = np.uint64(nodes[i])
                above = cells[pairs[two * node] * cases + i] > thresholds[node]
                nodes[i] = pairs[two * node + one] + np.uint32(above)
        for i in range(len(total)):
            total[i] += chances[nodes[i]]
    for i in range(len(total)):
        chance = FLOOR + (1 - 2 * FLOOR) * total[i] / len(roots)
        total[i] = np.log(chance / (1 - chance))
