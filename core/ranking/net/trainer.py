"""Backpropagation on several tasks at once."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from core.arrays import Floats, Floats32, Ints
from core.ranking.net import loops
from core.ranking.net.heads import Head, build_objective, resting_outputs
from core.ranking.net.network import ACTIVATIONS, Activation, Network
from core.ranking.net.product import padded

BatchGradient = Callable[[Ints, Floats], Floats]
"""From a batch's rows and their first outputs, a further loss's gradient in those outputs."""


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[tuple[int, Activation], ...] = ((64, "relu"),)
    batch: int = 128
    rate: float = 0.003
    decay: float = 0.0  # the share of each weight that a step removes, per unit of rate
    dropout: float = 0.0
    input_dropout: float = 0.0


class Trainer:
    """A net in training, on one thread. The same seed gives the same weights."""

    def __init__(
        self,
        features: Floats32,
        heads: Sequence[Head],
        recipe: Recipe,
        seed: int,
        gains: Floats | None = None,
    ) -> None:
        """A feature with a greater gain is learned sooner, and held back less by weight decay."""
        self.features = np.ascontiguousarray(features, dtype=np.float32)
        self.objective = build_objective(heads)
        if len(self.objective.targets) != len(features):
            raise ValueError(f"{len(self.objective.targets)} targets for {len(features)} rows")
        self.recipe = recipe
        self._random = np.random.default_rng(seed)
        self._steps = 0
        self._widths = (*(width for width, _ in recipe.hidden), self.objective.targets.shape[1])
        self._activations: tuple[Activation, ...] = (*(kind for _, kind in recipe.hidden), "linear")
        self.workspace = self._allocate(np.ones(features.shape[1]) if gains is None else gains)
        self._initialise()

    def epoch(self, pace: float = 1.0, extra: BatchGradient | None = None) -> None:
        """One pass in random order, at `pace` times the recipe's rate.

        `extra` serves losses that compare rows with each other, as ranking losses do.
        """
        count = len(self.features)
        order = self._random.permutation(count)
        draws = self._random.integers(loops.GATE_RUNS, size=count)
        batches = -(-count // self.recipe.batch)
        bounds = np.arange(batches + 1) * count // batches
        net, rate = self.workspace, pace * self.recipe.rate
        if extra is None:
            loops.run_batches(
                net, self.objective, self.features, order, draws, bounds, rate, self._steps
            )
        else:
            for step, (start, end) in enumerate(pairwise(bounds), self._steps + 1):
                rows = order[start:end]
                outputs = loops.forward(net, self.features, rows, draws[start:end])
                errors = loops.compare(net, self.objective, rows)
                errors[:, 0] += extra(rows, outputs[:, 0].astype(np.float64))
                loops.backward(net, len(rows))
                loops.descend(net, rate, step)
        self._steps += batches

    def network(self) -> Network:
        """A copy of the net as it stands."""
        layers = self._layers(self.workspace.weights.copy())
        layers[0][:-1] *= self.workspace.gains[:, None]
        return Network(tuple(layers), self._widths, self._activations)

    def _layers(self, flat: Floats32) -> list[Floats32]:
        parts = np.split(flat, self.workspace.weight_starts[1:])
        widths = self.workspace.widths[1:]
        return [part.reshape(-1, width) for part, width in zip(parts, widths, strict=True)]

    def _allocate(self, gains: Floats) -> loops.Workspace:
        widths = np.array([self.features.shape[1], *map(padded, self._widths)])
        weight_counts, unit_counts = (widths[:-1] + 1) * widths[1:], widths * self.recipe.batch
        dropped = np.array([[self.recipe.input_dropout], [self.recipe.dropout]])
        kept = self._random.random((2, loops.GATE_RUNS + widths.max())) >= dropped

        def zeros(*shape: int) -> Floats32:
            return np.zeros(shape, dtype=np.float32)

        return loops.Workspace(
            widths=widths,
            sizes=np.array(self._widths),
            activations=np.array([ACTIVATIONS[kind] for kind in self._activations]),
            weight_starts=np.cumsum(weight_counts) - weight_counts,
            unit_starts=np.cumsum(unit_counts) - unit_counts,
            weights=zeros(weight_counts.sum()),
            gradient=zeros(weight_counts.sum()),
            moments=zeros(2, weight_counts.sum()),
            decays=zeros(weight_counts.sum()),
            transposed=zeros(weight_counts.max()),
            units=zeros(unit_counts.sum()),
            gates=zeros(unit_counts.sum()),
            errors=zeros(unit_counts.sum()),
            gains=gains.astype(np.float32),
            gate_pool=(kept / (1 - dropped)).astype(np.float32),
        )

    def _initialise(self) -> None:
        """Padding starts at zero, so it gets no gradient and stays there."""
        layers = self._layers(self.workspace.weights)
        shapes = pairwise((self.features.shape[1], *self._widths))
        for layer, (inputs, units) in zip(layers, shapes, strict=True):
            layer[:inputs, :units] = self._random.uniform(-1, 1, (inputs, units)) / np.sqrt(inputs)
        layers[-1][-1, : self._widths[-1]] = resting_outputs(self.objective)
        for decays in self._layers(self.workspace.decays):
            decays[:-1] = self.recipe.decay


def best_on_halt_set(
    curve: Iterable[Network], error: Callable[[Network], float | tuple[float, ...]]
) -> Network:
    """The best point of the whole curve: halt-set error often rises before it falls further."""
    return min(curve, key=error)
