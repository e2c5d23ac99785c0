"""A batch of cases as a model takes them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from core.arrays import Flags, Floats, Ints, Json
from core.cells.options import ReadOptions
from core.inputs.histories import Histories
from core.inputs.kinds.series import Words
from core.timeline.history import GOOD
from core.timeline.readings import Timelines

BLOCK_READINGS = 2**20
# The warnings whose messages speak of a value and leave its column to the field `column`.
OF_VALUES = ("unseen_category", "outside_training", "invalid_value", "unknown_words")


@dataclass(frozen=True)
class CaseOptions:
    id_column: str | None = None
    absent: Literal["refuse", "missing"] = "refuse"
    invalid: Literal["refuse", "flag"] = "refuse"
    # Of these, encoding, separator, sheet and header_row serve a file; decimal and date_order, all.
    file: ReadOptions | None = None
    most_readings: int = sys.maxsize  # that a request's cases may bring between them
    keep: tuple[str, ...] = ()  # fields to hand on in `Cases.kept`, where the cases have them
    plain_id: bool = False  # A field named `id` stands in for a model's `id_column`.


# For stored rows, none of which may be refused.
AS_THEY_ARE = CaseOptions(absent="missing", invalid="flag")


@dataclass(frozen=True)
class CaseWarning:
    code: str
    column: str
    message: str

    @property
    def sentence(self) -> str:
        """For where the message stands alone, as in a table's cell."""
        return f"{self.column}: {self.message}" if self.code in OF_VALUES else self.message


@dataclass(frozen=True)
class Cases:
    values: Floats  # (cases, columns), coded as in `Coded`; an invalid cell is NaN
    ids: list[Any] | None
    warnings: dict[int, list[CaseWarning]]
    invalid: Flags  # (cases,)
    outside: Flags  # (cases, inputs): a number or date far outside training
    doubted: Flags  # (cases, inputs): some of its readings or words are left out, or unusual
    untimely: Flags  # (cases,): decided at a moment unlike any in training
    histories: Histories | None = None
    spans: Ints | None = None  # as in `Summarised`
    notes: tuple[str, ...] = ()
    # As they were sent, for the record of decisions and for reasons to quote.
    cells: Sequence[Sequence[Any] | pl.Series] = ()  # by input; empty for one that was absent
    timelines: Timelines | None = None
    kept: Sequence[Json] = ()
    names: list[str | None] | None = None  # to show beside each, where a request asks

    @classmethod
    def of(
        cls, values: Floats, outside: Flags, ids: list[Any] | None = None, cells: Sequence[Any] = ()
    ) -> "Cases":
        """With nothing yet said of any."""
        invalid, untimely = np.zeros((2, len(values)), dtype=bool)
        return cls(values, ids, {}, invalid, outside, np.zeros_like(outside), untimely, cells=cells)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def lead(self) -> Floats:
        """(cases, inputs): each input's own value, without its further columns."""
        return self.values[:, : self.outside.shape[1]]

    @property
    def set_aside(self) -> Flags:
        """The cases of which nothing can be said, whatever their values."""
        return np.asarray(self.invalid | self.untimely)

    def had(self, test: Callable[[Ints, Floats], Flags]) -> Flags:
        """(cases, inputs): whether any reading in the window meets `test(inputs, values)`."""
        found = np.zeros_like(self.outside)
        if self.histories and self.spans is not None:
            history, count = self.histories.history, len(self.histories.series)
            first = found.shape[1] - count
            parts = [np.empty(0, dtype=np.int64)]
            for start in range(0, len(history.series), BLOCK_READINGS):
                block = slice(start, start + BLOCK_READINGS)
                is_good = (history.states[block] == GOOD) & (history.series[block] < count)
                good = start + is_good.nonzero()[0]
                inputs = history.series[good].astype(np.int64) + first
                parts.append(good[test(inputs, history.values[good])])
            met = np.concatenate(parts)
            before = met.searchsorted(self.spans)
            found[:, first:] = before[..., 1] > before[..., 0]
        return found

    def story(self, row: int, index: int, text: Words, quantity: Words) -> str | None:
        """An input's readings in words; None if it has none, or is one of the case's own cells."""
        if not self.histories:
            return None
        place = index - self.outside.shape[1] + len(self.histories.series)
        if place < 0:
            return None
        ages, values, states = self.histories.known(row, place)
        good, item = states == GOOD, self.histories.series[place]
        return item.tell(ages[good], values[good], text, quantity) if good.any() else None

    def warn(self, row: int, warning: CaseWarning) -> None:
        self.warnings.setdefault(row, []).append(warning)
