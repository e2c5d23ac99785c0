"""The contract of a way to extract a representation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from core.arrays import Floats, Json
from core.ldr.labels import Labels
from core.ldr.networks import Layered


class Trial(NamedTuple):
    network: Layered
    outputs: Floats  # on the held-out rows


class Learner(Protocol):
    @property
    def settings(self) -> Sequence[Json]:
        """The alternatives that validation chooses among."""

    def fit(
        self, features: Floats, labels: Labels, settings: Sequence[Json], held_out: Floats
    ) -> Iterator[Trial]:
        """A network for each setting, in order, sharing what work they can."""
