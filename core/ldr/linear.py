"""The linear extractor: Fisher's discriminants for several label sets at once, with shrinkage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.ldr.labels import UNLABELLED, Labels
from core.ldr.layers import Affine
from core.ldr.learner import Setting, Trial
from core.ldr.networks import LinearNetwork, class_spans
from core.maps.landmarks import principal_axes, sample_rows

SHRINKAGES = (0.001, 0.01, 0.1, 1.0, 10.0)  # added to the noise, in units of a feature's variance
MOST_COMPONENTS = 512
# This much of all variance counts as signal, so that dimensions beyond what the labels need
# are principal components and not accidents of rounding.
UNSUPERVISED_SHARE = 0.01


@dataclass(frozen=True)
class LinearLearner:
    dimensions: int
    settings: Sequence[Setting] = tuple({"shrinkage": value} for value in SHRINKAGES)

    def fit(
        self, features: Floats, labels: Labels, settings: Sequence[Setting], held_out: Floats
    ) -> Iterator[Trial]:
        origin = features.mean(axis=0)
        count = max(self.dimensions, min(*features.shape, MOST_COMPONENTS))
        axes = principal_axes(sample_rows(features, 20 * MOST_COMPONENTS, 0), count)
        rows = (features - origin) @ axes.T
        total = rows.T @ rows / len(rows)
        unit = np.trace(total) / count or 1.0

        unary = labels.one_of_k()
        members = unary.sum(axis=0)
        means = unary.T @ rows / np.maximum(members, 1)[:, None]  # (all classes, components)
        between, noises = UNSUPERVISED_SHARE * total, []
        spans = class_spans(labels.sizes)
        for label, span in enumerate(spans):
            codes = labels.codes[:, label]
            labelled = max(1, members[span].sum())
            residuals = (rows - means[span][codes])[codes != UNLABELLED]
            noises.append(np.linalg.eigh(residuals.T @ residuals / labelled))
            spread = means[span] - members[span] @ means[span] / labelled
            between += labels.weights[label] * (spread.T * members[span]) @ spread / labelled
        # What one label explains is not noise to another, so noise is what all of them leave.
        variances, directions = np.linalg.eigh(_unexplained(rows, unary))

        for setting in settings:
            shrinkage = setting["shrinkage"] * unit
            whiten = directions / np.sqrt(variances + shrinkage)
            ratios, turn = np.linalg.eigh(whiten.T @ between @ whiten)
            ratios, turn = ratios[::-1][: self.dimensions], turn[:, ::-1][:, : self.dimensions]
            # A direction that tells classes apart poorly should count for little in a distance.
            reliability = np.sqrt(ratios.clip(0) / (1 + ratios))
            projection = Affine.centred((whiten @ turn * reliability).T @ axes, origin)

            slopes = np.vstack(
                [
                    (means[span] @ vectors / (values + shrinkage)) @ vectors.T
                    for span, (values, vectors) in zip(spans, noises, strict=True)
                ]
            )
            bias = -0.5 * (slopes * means).sum(axis=1) - slopes @ axes @ origin
            discriminant = Affine(slopes @ axes, bias)
            yield Trial(LinearNetwork(projection, discriminant), discriminant(held_out))


def _unexplained(rows: Floats, unary: Floats) -> Floats:
    """The covariance of what is left of centred `rows` after regression on the unary codes."""
    cross = unary.T @ rows
    explained = cross.T @ np.linalg.pinv(unary.T @ unary, 1e-10, hermitian=True) @ cross
    return np.asarray((rows.T @ rows - explained) / len(rows))
