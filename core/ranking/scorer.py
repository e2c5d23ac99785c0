"""What a fitted ranking method is to those who serve it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Protocol, runtime_checkable

import numpy as np

from core.arrays import Floats, Floats32
from core.formats.state import storable
from core.inputs.encoder import BLOCK_ROWS
from core.parallel import available_cores

THREAD_ROWS = 2600  # a thread's block; on shorter ones, threads spend their time passing the GIL


class Scorer(Protocol):
    """A storable. A case's score is the same, bit for bit, alone or in any batch."""

    @property
    def holds_cases(self) -> bool:
        """Whether training rows can be read back out of it."""

    def score(self, values: Floats) -> Floats:
        """(cases, inputs) of coded values -> (cases,), where higher is riskier."""


@runtime_checkable
class Embedder(Protocol):
    def coordinates(self, values: Floats) -> Floats:
        """(cases, inputs) of coded values -> (cases, units) of one net's hidden layer."""


@storable("average")
@dataclass(frozen=True)
class Average:
    members: tuple[Scorer, ...]

    @property
    def holds_cases(self) -> bool:
        return any(member.holds_cases for member in self.members)

    def score(self, values: Floats) -> Floats:
        total = np.zeros(len(values))
        for member in self.members:
            total += member.score(values)
        return total / len(self.members)


def find_embedder(scorer: Scorer) -> Embedder | None:
    """The net that gives a model its coordinates, if it holds one."""
    if isinstance(scorer, Average):
        return find_embedder(scorer.members[0])
    return scorer if isinstance(scorer, Embedder) else None


def in_blocks(function: Callable[[Floats], Floats | Floats32], values: Floats) -> Floats:
    """Apply a row-wise function a block at a time, so that memory does not grow with the rows."""
    if len(values) > THREAD_ROWS and (cores := available_cores()) > 1:
        rounds = -(-len(values) // (cores * THREAD_ROWS))
        results = list(_threads(cores).map(function, np.array_split(values, cores * rounds)))
    else:
        starts = range(0, max(len(values), 1), BLOCK_ROWS)
        results = [function(values[start : start + BLOCK_ROWS]) for start in starts]
    return np.concatenate(results, dtype=np.float64)


@cache
def _threads(cores: int) -> ThreadPoolExecutor:
    """Kept, since starting threads and limiting BLAS would cost as much as they save on a batch."""
    return ThreadPoolExecutor(cores, thread_name_prefix="scoring")
