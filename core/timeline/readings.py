"""Readings as they were given, from a table or a request, before any name has a type."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats
from core.cells.columns import Spelling

Codes = NDArray[np.int32]

NUMBER = -1  # in place of a cell's code, where the value came as a number
# Not 1.234, which may be a thousand and more.
_PLAIN = re.compile(r"-?[0-9]{1,15}(\.([0-9]{1,2}|[0-9]{4,20}))?")


@dataclass(frozen=True)
class Readings:
    """One entry a reading, in any order."""

    owners: Codes  # whose it is; -1 if nobody's
    times: Floats  # in ticks; NaN if it has none
    name_codes: Codes
    names: Sequence[str]
    spellings: Sequence[Spelling]  # for each of `names`, of the column that held its values
    numbers: Floats  # NaN unless the value is plainly a number
    cell_codes: Codes | None = None  # None where every value is a number or empty
    cells: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.times)

    def cell_codes_of(self, places: NDArray[np.intp]) -> Codes:
        if self.cell_codes is None:
            return np.full(len(places), NUMBER, dtype=np.int32)
        return self.cell_codes[places]


@dataclass(frozen=True)
class Timelines:
    """Some decisions, and the readings of those whom they are about."""

    readings: Readings
    owners: Codes  # for each decision; several may share one
    decisions: Floats  # in ticks; NaN where there is none


def joined(parts: Sequence[Readings]) -> Readings:
    """Names and cells are put side by side, so that one may then be listed twice."""
    if len(parts) == 1:
        return parts[0]
    name_starts = np.cumsum([0, *(len(part.names) for part in parts)], dtype=np.int32)
    cell_starts = np.cumsum([0, *(len(part.cells) for part in parts)], dtype=np.int32)
    cell_codes = None
    if any(part.cell_codes is not None for part in parts):
        own = (part.cell_codes_of(np.arange(len(part))) for part in parts)
        cell_codes = np.concatenate(
            [
                np.where(c == NUMBER, c, c + start)
                for c, start in zip(own, cell_starts, strict=False)
            ]
        )
    return Readings(
        np.concatenate([part.owners for part in parts]),
        np.concatenate([part.times for part in parts]),
        np.concatenate([p.name_codes + k for p, k in zip(parts, name_starts, strict=False)]),
        [name for part in parts for name in part.names],
        [spelling for part in parts for spelling in part.spellings],
        np.concatenate([part.numbers for part in parts]),
        cell_codes,
        [cell for part in parts for cell in part.cells],
    )


def plain_numbers(cells: Sequence[str]) -> Floats:
    """NaN for each text that needs its name's own rules to be read."""
    is_plain = _PLAIN.fullmatch
    return np.array([float(cell) if is_plain(cell) else math.nan for cell in cells], np.float64)
