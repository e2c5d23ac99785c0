"""Fitted networks, and what turns their outputs into probabilities."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np
from scipy.special import softmax

from core.arrays import Floats
from core.formats.state import storable
from core.ldr.layers import Affine, GaussianBasis
from core.ranking.net.network import Network


def class_spans(sizes: tuple[int, ...]) -> list[slice]:
    """Where each label set lies among outputs that stand side by side."""
    return [slice(start, end) for start, end in pairwise([0, *accumulate(sizes)])]


class Layered(Protocol):
    @property
    def holds_cases(self) -> bool: ...

    def forward(self, features: Floats) -> tuple[Floats, Floats]:
        """The representation, and an output for each class of each label set."""


@storable("linear_network")
@dataclass(frozen=True)
class LinearNetwork:
    projection: Affine
    discriminant: Affine

    @property
    def holds_cases(self) -> bool:
        return False

    def forward(self, features: Floats) -> tuple[Floats, Floats]:
        return self.projection(features), self.discriminant(features)


@storable("rbf_network")
@dataclass(frozen=True)
class RbfNetwork:
    basis: GaussianBasis
    output: Affine
    reduction: Affine  # of the outputs, to their principal components

    @property
    def holds_cases(self) -> bool:
        return self.basis.holds_cases

    def forward(self, features: Floats) -> tuple[Floats, Floats]:
        outputs = self.output(self.basis(features))
        return self.reduction(outputs), outputs


@storable("mlp_network")
@dataclass(frozen=True)
class MlpNetwork:
    net: Network

    @property
    def holds_cases(self) -> bool:
        return False

    def forward(self, features: Floats) -> tuple[Floats, Floats]:
        rows = features.astype(np.float32)
        return self.net.hidden(rows).astype(np.float64), self.net.outputs(rows).astype(np.float64)


@storable("class_calibration")
@dataclass(frozen=True)
class ClassCalibration:
    """Turns some networks' outputs for one label set into probabilities."""

    slopes: Floats  # one a network
    offsets: Floats  # one a class
    prior: Floats  # each class's share of the training rows
    doubt: float  # the prior's weight in a mixture with the networks' softmax

    def __call__(self, outputs: list[Floats]) -> Floats:
        logits = self.offsets + self.slopes[0] * outputs[0]
        for slope, output in zip(self.slopes[1:], outputs[1:], strict=True):
            logits += slope * output
        return np.asarray((1 - self.doubt) * softmax(logits, axis=1) + self.doubt * self.prior)


def calibrate(calibrations: tuple[ClassCalibration, ...], outputs: list[Floats]) -> Floats:
    """Every label set's probabilities, side by side."""
    spans = class_spans(tuple(len(calibration.prior) for calibration in calibrations))
    return np.hstack(
        [
            calibration([output[:, span] for output in outputs])
            for calibration, span in zip(calibrations, spans, strict=True)
        ]
    )
