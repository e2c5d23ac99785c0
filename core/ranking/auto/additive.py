"""Logistic regression whose penalties are learned from the data, by empirical Bayes.

Each group of coefficients (an input's slope, its bends, its categories) has its own prior
variance, set by MacKay's evidence update and drawn towards that of the other groups of its kind.
Inputs that matter are thus penalised less than those that don't, with no cross-validation.

The summaries of timed readings are many and alike, so they share more. Each sort of summary is a
kind of its own, and each series has a factor on the variances of all its groups.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.special import expit, logit

from core.arrays import Floats, Floats32, Ints
from core.inputs.encoder import Encoder
from core.ranking.auto.encoding import Encoded, is_piece

NEWTON_STEPS = 5
UPDATES = 2  # of the variances, on each Newton step's quadratic approximation
FIRST_VARIANCE = 0.02
SUMMARY_VARIANCE = 0.002  # so that a series' ten or so columns start with one input's in all
SERIES_KINSHIP = 2.0  # how many coefficients' worth of evidence holds a series' factor at 1
KINSHIP = 3.0  # how many coefficients' worth of evidence a group borrows from its kind
RARITY = 0.5  # a rare feature's prior variance is greater by its spread to this power
LEAST_DISPERSION = 0.02  # targets that the features give exactly must still leave a penalty
BLOCK_ROWS = 4096

Likelihood = Callable[[Floats], tuple[Floats, Floats]]  # from scores, each row's mean and variance


@dataclass(frozen=True)
class Grouping:
    groups: Ints  # per coefficient, numbered from 0 without gaps
    kinds: Ints  # per coefficient: even for slopes and categories, odd for bends
    series: Ints  # per coefficient: as `Encoded.series`

    @classmethod
    def of(cls, encoder: Encoder) -> "Grouping":
        pairs = encoder.sources * (encoder.kinds.max(initial=0) + 1) + encoder.kinds
        groups = np.unique(pairs, return_inverse=True)[1]
        return cls(groups, is_piece(encoder).astype(np.int64), np.zeros_like(groups))

    @classmethod
    def of_matrix(cls, encoded: Encoded) -> "Grouping":
        """Of its features and then its pools, each of which is a group."""
        own, pools = cls.of(encoded.encoder), np.arange(encoded.pools.shape[1])
        return cls(
            np.r_[own.groups, own.groups.max() + 1 + pools],
            np.r_[own.kinds + 2 * encoded.summaries, np.zeros_like(pools)],
            np.r_[encoded.series, np.zeros_like(pools)],
        )

    def beside(self, other: "Grouping") -> "Grouping":
        """Both, with nothing borrowed between them."""
        groups = np.r_[self.groups, other.groups + self.groups.max() + 1]
        kinds = np.r_[self.kinds, other.kinds + 2 * (self.kinds.max() // 2 + 1)]
        return Grouping(groups, kinds, np.r_[self.series, np.zeros_like(other.series)])


@dataclass(frozen=True)
class Additive:
    coefficients: Floats
    intercept: float
    importances: Floats  # the variance that the prior expects each feature to add to the log-odds


def binomial(scores: Floats) -> tuple[Floats, Floats]:
    chances = expit(scores)
    return chances, chances * (1 - chances)


def fit_additive(
    features: Floats32, targets: Floats, grouping: Grouping, likelihood: Likelihood = binomial
) -> Additive:
    """`targets` are outcomes or chances. Chances are less noisy, so they are penalised less."""
    groups = grouping.groups
    kinds, series = np.zeros((2, groups.max() + 1), dtype=np.int64)
    kinds[groups], series[groups] = grouping.kinds, grouping.series
    squares = np.einsum("ij,ij->j", features, features).astype(np.float64) / len(features)
    room = np.where(grouping.kinds % 2, 1.0, (np.sqrt(squares) + 0.05) ** -RARITY)
    first_variances = np.where(np.bincount(kinds, series), SUMMARY_VARIANCE, FIRST_VARIANCE)
    kind_variances, factors = first_variances, np.ones(series.max() + 1)
    variances = kind_variances[kinds]
    weights = np.append(np.zeros(len(groups)), logit(min(targets.mean(), 0.999)))  # the intercept
    soft = bool(((targets > 0) & (targets < 1)).any())

    for _ in range(NEWTON_STEPS):
        scores = _scores(features, weights)
        means, slopes = likelihood(scores)
        residuals, slopes = targets - means, np.maximum(slopes, 1e-6)
        hessian = _gram(features, slopes)
        pull = hessian @ weights + np.append(
            residuals.astype(np.float32) @ features, residuals.sum()
        )
        dispersion = max(residuals @ residuals / slopes.sum(), LEAST_DISPERSION) if soft else 1.0
        for update in range(UPDATES + 1):
            # The last term outweighs the rounding of a float32 Gram matrix.
            penalties = np.append(dispersion / (variances[groups] * room), 0)
            penalties += 1e-5 * hessian.diagonal()
            factor, _ = lapack.dpotrf(hessian + np.diag(penalties), lower=True)
            solution = cho_solve((factor, True), pull, check_finite=False)
            if update == UPDATES:
                break
            inverse, _ = lapack.dtrtri(factor, lower=True)
            determined = 1 - np.einsum("ij,ij->j", inverse, inverse) * penalties
            sizes = np.bincount(groups, solution[:-1] ** 2 / room)
            counts = np.bincount(groups, np.maximum(determined[:-1], 0))
            kind_variances = (
                np.bincount(kinds, sizes / variances) * kind_variances + first_variances / 2
            ) / (np.bincount(kinds, counts) + 0.5)
            factors = (np.bincount(series, sizes / variances) * factors + SERIES_KINSHIP) / (
                np.bincount(series, counts) + SERIES_KINSHIP
            )
            factors[0] = 1  # flat inputs are no series
            expected = kind_variances[kinds] * factors[series]
            variances = (sizes + KINSHIP * expected) / (counts + KINSHIP)
        step = solution - weights
        moves = _scores(features, step)
        weights += step * _step_length(likelihood, targets, scores, moves, weights, step, penalties)
    return Additive(weights[:-1], float(weights[-1]), squares * room * variances[groups])


def _scores(features: Floats32, weights: Floats) -> Floats:
    return np.asarray(features @ weights[:-1].astype(np.float32) + weights[-1], dtype=np.float64)


def _gram(features: Floats32, row_weights: Floats) -> Floats:
    """X' W X, where X has a last column of ones."""
    width = features.shape[1] + 1
    gram, roots = np.zeros((width, width)), np.sqrt(row_weights, dtype=np.float32)
    for start in range(0, len(features), BLOCK_ROWS):
        root = roots[start : start + BLOCK_ROWS, None]
        block = np.hstack((features[start : start + BLOCK_ROWS] * root, root))
        gram += block.T @ block
    return gram


def _step_length(
    likelihood: Likelihood,
    targets: Floats,
    scores: Floats,
    moves: Floats,
    weights: Floats,
    step: Floats,
    penalties: Floats,
) -> float:
    """Newton's step overshoots where events are rare: shorten it until the loss nearly levels."""

    def slope(length: float) -> float:
        residuals = likelihood(scores + length * moves)[0] - targets
        return float(residuals @ moves + (penalties * (weights + length * step)) @ step)

    length, tolerance = 1.0, -0.25 * slope(0.0)
    while length > 0.05 and slope(length) > tolerance:
        length *= 0.6
    return length
