"""The RBF network: Gaussians on fixed centres, and outputs fitted to unary codes by ridge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from core.arrays import Floats
from core.ldr.labels import UNLABELLED, Labels
from core.ldr.layers import Affine, GaussianBasis
from core.ldr.learner import Setting, Trial
from core.ldr.networks import RbfNetwork, class_spans
from core.maps.landmarks import CASES_PER_CENTRE, cell_centres, leading_axes, sample_rows

CENTRES = 400
# From 0, where a Gaussian spans all the rows, to 1, where it just reaches the next centre.
NARROWNESS = (0.0, 0.3, 0.6, 1.0)
WIDTH_RANGE = (16, 2_000)  # bounds on the squared ratio of the widest Gaussian to the narrowest
RIDGES = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
BLOCK = 8192


@dataclass(frozen=True)
class RbfLearner:
    dimensions: int
    seed: int
    centres: int = CENTRES  # at most; never more than one a row
    settings: Sequence[Setting] = tuple(
        {"narrowness": narrowness, "ridge": ridge} for narrowness in NARROWNESS for ridge in RIDGES
    )

    def fit(
        self, features: Floats, labels: Labels, settings: Sequence[Setting], held_out: Floats
    ) -> Iterator[Trial]:
        sample = sample_rows(features, 20 * self.centres, self.seed)
        centres = cell_centres(sample, self.centres, 1)
        holds_cases = len(sample) < CASES_PER_CENTRE * len(centres)
        among_centres = _squared_distances(centres, centres)
        widest = 8 * sample.var(axis=0).sum() or 1.0
        to_next = np.where(among_centres > 1e-9 * widest, among_centres, widest).min(axis=1)
        narrowest = np.clip(np.median(to_next), widest / WIDTH_RANGE[1], widest / WIDTH_RANGE[0])
        scales = np.repeat(np.sqrt(labels.weights), labels.sizes)

        for narrowness, ridges in groupby(settings, lambda setting: setting["narrowness"]):
            gamma = float((widest / narrowest) ** narrowness / widest)
            basis = GaussianBasis(centres, gamma, holds_cases)
            moments = _moments(basis, features, labels)
            # The penalty is the function's norm, which does not grow with the number of centres.
            penalty = np.exp(-gamma * among_centres) + 1e-6 * np.eye(len(centres))
            held_activity = _activity(basis, held_out)
            for setting in ridges:
                weights, bias = np.zeros((len(scales), len(centres))), np.zeros(len(scales))
                for part in moments:
                    factor = cho_factor(part.covariance + setting["ridge"] * penalty)
                    weights[part.outputs] = cho_solve(factor, part.cross).T
                    bias[part.outputs] = part.targets - weights[part.outputs] @ part.mean
                fullest = max(moments, key=lambda part: part.share)
                scaled = weights * scales[:, None]
                axes = np.eye(len(scales))
                if self.dimensions < len(scales):
                    axes = leading_axes(scaled @ fullest.covariance @ scaled.T, self.dimensions)
                reduction = Affine.centred(axes * scales, weights @ fullest.mean + bias)
                network = RbfNetwork(basis, Affine(weights, bias), reduction)
                yield Trial(network, held_activity @ weights.T + bias)


@dataclass(frozen=True)
class _Moments:
    """Weighted moments of the basis over the rows that some label sets have in common."""

    outputs: list[int]
    share: float  # of the rows' weight
    mean: Floats
    covariance: Floats
    targets: Floats  # the mean of each output's unary code
    cross: Floats  # (centres, outputs)


def _moments(basis: GaussianBasis, features: Floats, labels: Labels) -> list[_Moments]:
    row_weights = labels.row_weights()
    sharing_rows: dict[bytes, tuple[Floats, list[int]]] = {}
    for codes, span in zip(labels.codes.T, class_spans(labels.sizes), strict=True):
        known = codes != UNLABELLED
        if known.any():
            entry = sharing_rows.setdefault(known.tobytes(), (known * row_weights, []))
            entry[1].extend(range(span.start, span.stop))

    found = []
    count = len(basis.centres)
    for weights, outputs in sharing_rows.values():
        share = float(weights.sum())
        # One product gives every moment: [basis, codes, 1]' W [basis, codes, 1].
        products = np.zeros((count + len(outputs) + 1,) * 2)
        for start in range(0, len(features), BLOCK):
            rows = np.arange(start, min(start + BLOCK, len(features)))
            unary = labels.take(rows).one_of_k()[:, outputs]
            block = np.hstack([_activity(basis, features[rows]), unary, np.ones((len(rows), 1))])
            block *= np.sqrt(weights[rows] / share)[:, None]
            products += block.T @ block
        means = products[-1, :-1]
        centred = products[:count, :-1] - np.outer(means[:count], means)
        found.append(
            _Moments(
                outputs, share, means[:count], centred[:, :count], means[count:], centred[:, count:]
            )
        )
    return found


def _activity(basis: GaussianBasis, rows: Floats) -> Floats:
    """`basis(rows)` by a matrix product: faster, but its last digits depend on the batch."""
    distances = _squared_distances(rows, basis.centres)
    distances *= -basis.gamma
    return np.exp(distances, out=distances)


def _squared_distances(rows: Floats, centres: Floats) -> Floats:
    origin = centres.mean(axis=0)
    rows, centres = rows - origin, centres - origin
    distances: Floats = rows @ (-2 * centres.T)
    distances += (rows**2).sum(axis=1)[:, None]
    distances += (centres**2).sum(axis=1)
    return distances
