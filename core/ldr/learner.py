"""The interface that every method of learning a representation implements."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from core.arrays import Floats
from core.ldr.labels import Labels
from core.ldr.networks import Layered

Setting = dict[str, float]  # hyperparameters, by name


class Trial(NamedTuple):
    network: Layered
    outputs: Floats  # on the held-out rows


class Learner(Protocol):
    @property
    def settings(self) -> Sequence[Setting]:
        """The alternatives that validation chooses among."""

    def fit(
        self, features: Floats, labels: Labels, settings: Sequence[Setting], held_out: Floats
    ) -> Iterator[Trial]:
        """A network for each setting, in order, sharing what work they can."""
