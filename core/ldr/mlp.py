"""The MLP extractor: the multitask net with a narrow last hidden layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats
from core.ldr.labels import Labels
from core.ldr.learner import Setting, Trial
from core.ldr.networks import MlpNetwork
from core.ldr.validation import MOST_ROWS
from core.ranking.net.heads import Head
from core.ranking.net.network import Activation
from core.ranking.net.trainer import Recipe, Trainer

HIDDEN = 128
RECIPE = Recipe(rate=0.005, decay=0.1, input_dropout=0.05)
NARROW_INPUT = 32  # features that the recipe's rate suits
STEPS = (100, 200, 400, 800, 1600, 3200)  # where training may halt
LEAST_EPOCH = 25  # steps
AVERAGED_SHARE = 0.3  # The weights are averaged over about this share of the latest steps.


@dataclass(frozen=True)
class MlpLearner:
    dimensions: int
    seed: int
    hidden: int = HIDDEN  # units before the narrow layer; the paper's net has none
    settings: Sequence[Setting] = tuple({"steps": steps} for steps in STEPS)

    def fit(
        self, features: Floats, labels: Labels, settings: Sequence[Setting], held_out: Floats
    ) -> Iterator[Trial]:
        batch = int(np.clip(len(features) // 4, 16, RECIPE.batch))
        # Few rows are repeated, as an epoch of a step or two would be nearly all overhead.
        rows = np.tile(np.arange(len(features)), -(-LEAST_EPOCH * batch // len(features)))
        labels = labels.take(rows)
        heads = [
            Head("category", codes.astype(np.float64), float(weight), size)
            for codes, weight, size in zip(
                labels.codes.T, labels.weights, labels.sizes, strict=True
            )
        ]
        layers: tuple[tuple[int, Activation], ...] = (
            ((self.hidden, "relu"), (self.dimensions, "linear"))
            if self.hidden
            else ((self.dimensions, "tanh"),)
        )
        # Adam moves every weight about as far, so a step saturates a unit with many inputs.
        rate = RECIPE.rate * min(1.0, (NARROW_INPUT / features.shape[1]) ** 0.5)
        recipe = replace(RECIPE, hidden=layers, batch=batch, rate=rate)
        trainer = Trainer(features.astype(np.float32)[rows], heads, recipe, self.seed)
        # Steps are chosen on a sample of a very large table, and all its rows can use more.
        steps_an_epoch = len(rows) / batch / max(1.0, len(rows) / MOST_ROWS) ** 0.5
        average, epochs = trainer.network(), 0
        for setting in settings:
            while epochs * steps_an_epoch < setting["steps"]:
                trainer.epoch()
                epochs += 1
                share = np.float32(min(1, 1 / (AVERAGED_SHARE * epochs)))
                for mean, latest in zip(average.layers, trainer.network().layers, strict=True):
                    mean += share * (latest - mean)
            network = MlpNetwork(replace(average, layers=tuple(map(np.copy, average.layers))))
            yield Trial(network, network.forward(held_out)[1])
