"""Extremely randomised trees on soft labels: the member that sees a patient's near neighbours."""

import numpy as np
from scipy.special import logit

from core.arrays import Floats, Floats32, Ints
from core.compiled import VECTORISE, compiled
from core.privacy import FEWEST_ROWS
from core.ranking.auto.trees import FLOOR, Forest, Indices

TREES = 24
DEPTH = 12
CANDIDATE_SHARE = 0.5
MOST_CANDIDATES = 24
SAMPLE_ROWS = 10_000  # that one tree learns from


def grow_forest(features: Floats32, targets: Floats, seed: int) -> Forest:
    """Learn chances from (features, rows) whose rows are in random order."""
    random = np.random.default_rng(seed)
    sample = min(len(targets), SAMPLE_ROWS)
    candidates = int(np.clip(round(CANDIDATE_SHARE * len(features)), 1, MOST_CANDIDATES))
    room = TREES * 2 * min(2**DEPTH, sample)
    links = np.zeros((room, 2), dtype=np.uint32)
    thresholds, chances = np.zeros((2, room), dtype=np.float32)
    goals, roots = targets.astype(np.float32), [0]
    for start in np.linspace(0, len(targets) - sample, TREES).astype(np.int64):
        rows = np.arange(start, start + sample, dtype=np.uint32)
        nodes = (links, thresholds, chances)
        roots.append(_grow_tree(features, goals, rows, candidates, random, roots[-1], nodes))
    used = roots.pop()
    return Forest(
        np.array(roots, dtype=np.uint32),
        links[:used].copy(),
        thresholds[:used].copy(),
        chances[:used].copy(),
        DEPTH,
        float(logit(FLOOR + (1 - 2 * FLOOR) * targets.mean())),
    )


@compiled(fastmath=VECTORISE)
def _grow_tree(
    x: Floats32,
    targets: Floats32,
    rows: Indices,
    candidates: int,
    random: np.random.Generator,
    root: int,
    nodes: tuple[Indices, Floats32, Floats32],
) -> int:
    """Add one tree to `nodes`, breadth first, and return where the next may start."""
    links, thresholds, chances = nodes
    spans = np.empty((2 * len(rows), 3), np.int64)  # each node's first row, end, and depth
    spans[0, 0], spans[0, 1], spans[0, 2] = 0, len(rows), 0
    order, scratch = np.arange(len(x)), np.empty((2, len(rows)), np.float32)
    done, count = 0, 1
    while done < count:
        start, end, depth = spans[done, 0], spans[done, 1], spans[done, 2]
        own, goals, node, total = rows[start:end], scratch[0], root + done, 0.0
        for i in range(len(own)):
            goals[i] = targets[own[i]]
            total += goals[i]
        links[node, 1], thresholds[node], chances[node] = node, np.inf, total / len(own)
        done += 1
        if depth == DEPTH or len(own) < 2 * FEWEST_ROWS or total in (0.0, float(len(own))):
            continue
        feature, threshold = _best_split(
            x, own, goals, total, candidates, random, order, scratch[1]
        )
        if feature < 0:
            continue
        lower = 0
        for i in range(len(own)):
            row = own[i]
            own[i], own[lower] = own[lower], row
            lower += x[feature, row] <= threshold
        links[node, 0], links[node, 1], thresholds[node] = feature, root + count, threshold
        spans[count, 0], spans[count, 1], spans[count, 2] = start, start + lower, depth + 1
        spans[count + 1, 0], spans[count + 1, 1], spans[count + 1, 2] = (
            start + lower,
            end,
            depth + 1,
        )
        count += 2
    return root + count


@compiled(fastmath=VECTORISE)
def _best_split(
    x: Floats32,
    rows: Indices,
    goals: Floats32,
    total: float,
    candidates: int,
    random: np.random.Generator,
    order: Ints,
    values: Floats32,
) -> tuple[int, np.float32]:
    """The best of one random cut in each of so many features that vary here, or -1 for none."""
    best, best_cut, most, count = -1, np.float32(0), 0.0, len(rows)
    for drawn in range(len(order)):
        other = drawn + int(random.random() * (len(order) - drawn))
        order[drawn], order[other] = order[other], order[drawn]
        feature = order[drawn]
        low = high = x[feature, rows[0]]
        for i in range(count):
            values[i] = x[feature, rows[i]]
            low, high = min(low, values[i]), max(high, values[i])
        if low == high:
            continue
        cut = np.float32(low + random.random() * (high - low))
        upper, upper_total = np.float32(0), np.float32(0)
        for i in range(count):
            above = np.float32(values[i] > cut)
            upper += above
            upper_total += above * goals[i]
        if FEWEST_ROWS <= upper <= count - FEWEST_ROWS:
            excess = float(upper_total) - total * float(upper) / count
            gain = excess * excess / float(upper * (count - upper))
            if gain > most:
                best, best_cut, most = feature, cut, gain
        candidates -= 1
        if candidates <= 0 and best >= 0:
            break
    return best, best_cut
