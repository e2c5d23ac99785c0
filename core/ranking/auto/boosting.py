"""Gradient boosting of oblivious trees on soft labels, with splits chosen among random ones."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from core.arrays import Floats, Floats32, Ints
from core.compiled import VECTORISE, compiled
from core.privacy import FEWEST_ROWS
from core.ranking.auto.trees import LEVELS, BoostedTrees, Indices
from core.ranking.net.loops import fast_exp

Pulls = NDArray[np.complex64]  # the gradient and, as the imaginary part, the curvature: one add

# Trees and their rate. The rate rises, so that few trees span faint signals and strong ones.
STAGES = ((150, 0.025), (150, 0.04), (250, 0.1))
PRIOR_ROWS = 3.0  # how many rows' worth of weight holds a node to its parent's value
CUTS = 64  # of one feature
CUT_ROWS = 20_000  # enough to place them
CANDIDATE_SHARE = 0.2  # splits tried at each level, per feature
CANDIDATES = (6, 32)  # the fewest and the most
SAMPLE_ROWS = 2000  # these and a sixteenth of all rows choose a tree's splits; all set its leaves
LONGEST_STEP = 4.0  # in log-odds; Newton's step has no bound where the curvature vanishes


def boost(
    features: Floats32,
    appeal: Floats,
    targets: Floats,
    seed: int,
    candidates: tuple[int, int] = CANDIDATES,
) -> BoostedTrees:
    """Learn log-odds less the mean's, from (features, rows) whose rows are in random order.

    A feature is tried in proportion to its `appeal`.
    """
    random = np.random.default_rng(seed)
    rates = np.repeat([rate for _, rate in STAGES], [count for count, _ in STAGES])
    rows, mean = len(targets), float(targets.mean())
    shape = (len(rates), LEVELS, int(np.clip(CANDIDATE_SHARE * appeal.sum(), *candidates)))
    tried = random.choice(len(features), shape, p=appeal / appeal.sum()).astype(np.uint32)
    cuts = np.array([_cuts(column) for column in features[:, :CUT_ROWS]])
    cuts = cuts[tried, random.integers(CUTS, size=shape)]
    sample = min((rows + 1) // 2, SAMPLE_ROWS + rows // 16)
    starts = random.integers(-sample // 2, rows - sample // 2, len(rates)).clip(0, rows - sample)
    trees = BoostedTrees(
        np.empty(shape[:2], dtype=np.uint32),
        np.empty(shape[:2], dtype=np.float32),
        np.empty((len(rates), 2**LEVELS), dtype=np.float32),
    )
    _grow_trees(
        features,
        targets.astype(np.float32),
        np.full(rows, logit(mean), dtype=np.float32),
        (tried, cuts, np.column_stack((starts, starts + sample)), rates),
        PRIOR_ROWS * mean * (1 - mean),
        (trees.features, trees.thresholds, trees.leaves),
    )
    return trees


def _cuts(column: Floats32) -> Floats32:
    """Thresholds midway between values, spread as the rows are, but reaching rare values too."""
    distinct, counts = np.unique(column, return_counts=True)
    if len(distinct) == 1:
        return np.repeat(distinct, CUTS)
    reach = np.cumsum(np.sqrt(counts[:-1] + counts[1:]))
    below = np.searchsorted(reach, (np.arange(CUTS) + 0.5) / CUTS * reach[-1])
    return np.asarray((distinct[below] + distinct[below + 1]) / 2, dtype=np.float32)


@compiled(fastmath=VECTORISE)
def _grow_trees(
    x: Floats32,
    targets: Floats32,
    scores: Floats32,
    plan: tuple[Indices, Floats32, Ints, Floats],
    prior: float,
    trees: tuple[Indices, Floats32, Floats32],
) -> None:
    tried, cuts, samples, rates = plan
    features, thresholds, leaves = trees
    gradients, leaf = np.empty(len(targets), np.complex64), np.empty(len(targets), np.uint32)
    one = np.float32(1)
    for tree in range(len(rates)):
        for i in range(len(targets)):
            chance = one / (one + fast_exp(-scores[i]))
            gradients[i] = complex(targets[i] - chance, chance * (one - chance))
            leaf[i] = 0
        for level in range(LEVELS):
            best = _best_split(
                x,
                gradients,
                leaf,
                samples[tree],
                tried[tree, level],
                cuts[tree, level],
                level,
                prior,
            )
            feature, threshold = tried[tree, level, best], cuts[tree, level, best]
            features[tree, level], thresholds[tree, level] = feature, threshold
            for i in range(len(targets)):
                leaf[i] = 2 * leaf[i] + (x[feature, i] > threshold)
        _set_leaves(gradients, leaf, prior, rates[tree], leaves[tree])
        for i in range(len(targets)):
            scores[i] += leaves[tree, leaf[i]]


@compiled(fastmath=VECTORISE)
def _best_split(
    x: Floats32,
    gradients: Pulls,
    leaf: Indices,
    sample: Ints,
    tried: Indices,
    cuts: Floats32,
    level: int,
    prior: float,
) -> int:
    """Which of the candidate splits lowers the sample's loss most."""
    sums = np.zeros((1 << level, len(tried), 2), np.complex64)
    for i in range(np.uint64(sample[0]), np.uint64(sample[1])):
        node, pull = leaf[i], gradients[i]
        for c in range(len(tried)):
            sums[node, c, np.uint8(x[tried[c], i] > cuts[c])] += pull
    best, most = 0, -1.0
    for c in range(len(tried)):
        gain = 0.0
        for parent in range(len(sums)):
            lower, upper = sums[parent, c, 0], sums[parent, c, 1]
            excess = lower.real * upper.imag - upper.real * lower.imag
            excess /= lower.imag + upper.imag + 1e-9
            gain += excess * excess * (1 / (lower.imag + prior) + 1 / (upper.imag + prior))
        if gain > most:
            best, most = c, gain
    return best


@compiled(fastmath=VECTORISE)
def _set_leaves(
    gradients: Pulls, leaf: Indices, prior: float, rate: float, leaves: Floats32
) -> None:
    """Newton steps, each shrunk towards its parent's, so that interactions need more evidence.

    A node of too few rows takes its parent's step, so that no leaf tells of a handful of patients.
    """
    count = len(leaves)
    sums, steps = np.zeros(2 * count, np.complex64), np.zeros(2 * count)  # heaps, rooted at 1
    rows = np.zeros(2 * count, np.uint32)
    for i in range(len(gradients)):
        sums[np.uint64(count) + leaf[i]] += gradients[i]
        rows[np.uint64(count) + leaf[i]] += 1
    for node in range(count - 1, 0, -1):
        sums[node] = sums[2 * node] + sums[2 * node + 1]
        rows[node] = rows[2 * node] + rows[2 * node + 1]
    for node in range(1, 2 * count):
        steps[node] = steps[node // 2]
        if rows[node] >= FEWEST_ROWS:
            steps[node] = (sums[node].real + prior * steps[node]) / (sums[node].imag + prior)
    for k in range(count):
        leaves[k] = rate * min(max(steps[count + k], -LONGEST_STEP), LONGEST_STEP)
