"""A measurement, a count or a 0/1 flag."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from core.arrays import Floats
from core.cells.numerals import LARGEST
from core.cells.text import cell_text
from core.formats.state import storable
from core.inputs.kinds.ordered import OrderedCoder, OrderedInput
from core.inputs.notations import NumberNotation, SpellingHints
from core.reading.survey import INFINITE
from core.tables.table import Table, as_floats

_NATIVE = frozenset({float, int, type(None)})


@storable("number_input")
@dataclass(frozen=True, kw_only=True)
class NumberInput(OrderedInput):
    type = "number"
    has_unit = True

    def coder(self) -> "NumberCoder":
        return NumberCoder(self)

    def value(self, coded: float) -> float:
        return float(coded)

    def replayable(self, coded: float, cell: object) -> object:
        return cell if type(cell) is int or math.isnan(coded) else coded

    def _shown(self, coded: float) -> str:
        return f"{coded:.6g}"


class NumberCoder(OrderedCoder):
    reads_infinity = math.nan  # as a division by zero leaves it

    def __init__(self, item: NumberInput) -> None:
        notation = NumberNotation(item.spelling, max(item.high or 0, -(item.low or 0)))
        is_flag = item.low == 0 and item.high in (0, 1)
        super().__init__(item, notation, ("0", "1") if is_flag else ())
        self._missing_numbers = notation.missing

    def code(self, cells: Sequence[Any], hints: SpellingHints) -> Sequence[float | None]:
        if not self._missing_numbers and _NATIVE.issuperset(map(type, cells)):
            return cells
        return super().code(cells, hints)

    def code_column(
        self, table: Table, name: str, hints: SpellingHints | None = None
    ) -> tuple[Floats, pl.Series]:
        cells = table.stored(name)
        if cells.dtype != pl.Float64:
            return super().code_column(table, name, hints)
        values = as_floats(cells)
        return np.where(np.isin(values, self._missing_numbers), np.nan, values), cells

    def _code(self, cell: str) -> float:
        if not self._missing_numbers and cell.isascii() and cell[-1:].isdigit() and "_" not in cell:
            try:  # The commonest cell, for which `float` and `read_number` agree.
                if cell[-4:-3] != "." and abs(value := float(cell)) <= LARGEST and cell[0] >= " ":
                    return value
            except ValueError:
                pass
        return super()._code(cell)

    def _of_reading(self, reading: float, cell: str) -> float:
        return reading

    def _of_word(self, cell: str, code: str | None) -> float:
        return math.nan if INFINITE.fullmatch(cell_text(cell)) else super()._of_word(cell, code)
