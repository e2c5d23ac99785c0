"""What the served model would score, had it not trained on a row.

Out-of-fold scores come from one fold's model each. The served model is their average, or a refit on
all rows, so its scores are less noisy and spread differently. Training rows cannot show by how
much, since it has seen them; made-up cases that no model has seen can.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from core.arrays import Floats
from core.tables.sketch import row_hashes

Score = Callable[[Floats], Floats]

FEWEST_PROBES, MOST_PROBES = 1_000, 5_000
SWAPPED_SHARE = 0.3
LEAST_RELIABILITY = 0.8  # The probes are too rough to justify a larger correction.
MATCHED_QUANTILES = ndtr(np.linspace(-2.2, 2.2, 9))
COMMON_SHARE, COMMON_ROWS = 0.002, 5


@dataclass(frozen=True)
class Served:
    scores: Floats  # one for each out-of-fold score
    reliability: float  # a member's correlation with the signal, over the served model's


def estimate_served(
    score: Score, members: Sequence[Score], values: Floats, out_of_fold: Floats, seed: int
) -> Served:
    """`values` are the tested rows, and `out_of_fold` their scores."""
    probes = _probes(values, out_of_fold, np.random.default_rng(seed))
    served = score(probes)
    by_member = [member(probes) for member in members]
    pooled = np.concatenate(by_member)
    source, first = np.unique(np.quantile(pooled, MATCHED_QUANTILES), return_index=True)
    target = np.quantile(served, MATCHED_QUANTILES)[first]
    within = out_of_fold.clip(source[0], source[-1])
    narrowing = served.std() / pooled.std() if pooled.std() else 1.0
    scores = np.interp(within, source, target) + narrowing * (out_of_fold - within)

    # Rows with the same inputs get one served score, and fall on one side of every cut.
    _, example, pattern, counts = np.unique(
        row_hashes(values), return_index=True, return_inverse=True, return_counts=True
    )
    common = counts >= max(COMMON_ROWS, COMMON_SHARE * len(values))
    if common.any():
        exact = np.zeros(len(counts))
        exact[common] = score(values[example[common]])
        scores = np.where(common[pattern], exact[pattern], scores)
    return Served(scores, _reliability(served, by_member))


def _probes(values: Floats, scores: Floats, random: np.random.Generator) -> Floats:
    """Synthetic cases: rows with some cells taken from another row of about the same risk."""
    order = np.argsort(scores, kind="stable")
    count = min(max(len(order), FEWEST_PROBES), MOST_PROBES)
    places = np.linspace(0, len(order) - 1, count).round().astype(np.int64)
    partners = (places + random.choice([-3, -2, -1, 1, 2, 3], count)).clip(0, len(order) - 1)
    swapped = random.random((count, values.shape[1])) < SWAPPED_SHARE
    return np.where(swapped, values[order[partners]], values[order[places]])


def _reliability(served: Floats, by_member: list[Floats]) -> float:
    """The reliability, from the members' correlations with the served model and each other.

    If the served model is the members' average, it is the first correlation. If the served model's
    noise is independent, it is the second over the first. The formula that does not apply gives
    less, so the greater is taken.
    """
    scores = np.array([_normal_scores(each) for each in (served, *by_member)])
    scores = scores[scores.std(axis=1) > 0]
    if len(scores) < 3 or not np.ptp(served):
        return 1.0
    correlation = np.corrcoef(scores)
    among_members = correlation[1:, 1:][np.triu_indices(len(scores) - 1, 1)].mean()
    with_served = max(correlation[0, 1:].mean(), 1e-9)
    return float(np.clip(max(with_served, among_members / with_served), LEAST_RELIABILITY, 1))


def _normal_scores(scores: Floats) -> Floats:
    ordered = np.sort(scores)
    ranks = np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")
    return np.asarray(ndtri(ranks / (2 * len(scores))))
