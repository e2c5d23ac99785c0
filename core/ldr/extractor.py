"""A trained extractor: from a case's inputs to its coordinates and its classes' probabilities."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.formats.state import storable
from core.inputs.encoder import Encoder
from core.ldr.layers import Affine
from core.ldr.networks import ClassCalibration, Layered, calibrate
from core.ranking.scorer import in_blocks


@storable("extractor")
@dataclass(frozen=True)
class Extractor:
    encoder: Encoder
    networks: tuple[Layered, ...]  # all predict; the first one's representation is used
    calibrations: tuple[ClassCalibration, ...]  # one a label set
    blend: Affine | None = None  # from `joint` to the coordinates

    @property
    def holds_cases(self) -> bool:
        return any(network.holds_cases for network in self.networks)

    def coordinates(self, values: Floats) -> Floats:
        return in_blocks(lambda block: self._apply(block)[0], values)

    def apply(self, values: Floats) -> tuple[Floats, Floats]:
        """Coded inputs -> coordinates, and every label set's probabilities side by side."""
        both = in_blocks(lambda block: np.hstack(self._apply(block)), values)
        classes = sum(len(calibration.prior) for calibration in self.calibrations)
        return np.ascontiguousarray(both[:, :-classes]), both[:, -classes:]

    def _apply(self, values: Floats) -> tuple[Floats, Floats]:
        features = self.encoder.transform(values).astype(np.float64)
        passes = [network.forward(features) for network in self.networks]
        representation = passes[0][0]
        probabilities = calibrate(self.calibrations, [outputs for _, outputs in passes])
        if self.blend is None:
            return representation, probabilities
        return self.blend(joint(probabilities, representation)), probabilities


def joint(probabilities: Floats, representation: Floats) -> Floats:
    """The space that a blend reduces. Between roots of probabilities, distance is Hellinger's."""
    return np.hstack([np.sqrt(probabilities), representation])
