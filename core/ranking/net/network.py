"""A trained net, and the scorer that serves one."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from core.arrays import Floats, Floats32
from core.formats.state import storable
from core.inputs.encoder import Encoder
from core.ranking.net import loops
from core.ranking.net.product import LANES, padded
from core.ranking.scorer import in_blocks

Activation = Literal["linear", "relu", "tanh"]
ACTIVATIONS = {"linear": loops.LINEAR, "relu": loops.RELU, "tanh": loops.TANH}


@storable("network")
@dataclass(frozen=True)
class Network:
    """Each row's result is the same, bit for bit, whatever rows come with it."""

    layers: tuple[Floats32, ...]  # (inputs + 1, units) with the biases last, padded with zeros
    widths: tuple[int, ...]  # of each layer without its padding; the last layer is the outputs
    activations: tuple[Activation, ...]

    def __post_init__(self) -> None:
        units = [layer.shape[1] for layer in self.layers]
        joined = [len(layer) - 1 for layer in self.layers[1:]] == units[:-1]
        if not joined or units != [padded(width) for width in self.widths]:
            raise ValueError("a network's layers do not fit together")

    def outputs(self, features: Floats32) -> Floats32:
        """Numbers and logits, in the order of the heads."""
        return self._run(features, len(self.layers))

    def hidden(self, features: Floats32) -> Floats32:
        """The last hidden layer."""
        return self._run(features, len(self.layers) - 1)

    def with_first_output(self) -> "Network":
        """The net without its extra tasks, which have done their work."""
        last = np.zeros((len(self.layers[-1]), LANES), dtype=np.float32)
        last[:, 0] = self.layers[-1][:, 0]
        return replace(self, layers=(*self.layers[:-1], last), widths=(*self.widths[:-1], 1))

    def _run(self, features: Floats32, depth: int) -> Floats32:
        # A transposed matrix is read as it lies.
        units = np.asarray(features, np.float32, "F" if features.flags.f_contiguous else "C")
        if units.shape[1] != len(self.layers[0]) - 1:
            raise ValueError(f"{units.shape[1]} features for {len(self.layers[0]) - 1} inputs")
        for layer, activation in zip(self.layers[:depth], self.activations, strict=False):
            below, units = units, np.empty((len(units), layer.shape[1]), dtype=np.float32)
            loops.apply_layer(below, layer, ACTIVATIONS[activation], units)
        return units[:, : self.widths[depth - 1]]


@storable("net_scorer")
@dataclass(frozen=True)
class NetScorer:
    encoder: Encoder
    network: Network
    shift: float = 0.0
    scale: float = 1.0

    holds_cases = False

    def score(self, values: Floats) -> Floats:
        outputs = in_blocks(lambda v: self.network.outputs(self.encoder.transform(v))[:, 0], values)
        return (outputs - self.shift) * self.scale

    def coordinates(self, values: Floats) -> Floats:
        return in_blocks(lambda v: self.network.hidden(self.encoder.transform(v)), values)
