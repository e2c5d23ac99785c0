"""A date, coded as days since 1970."""

import math
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from core.arrays import Floats
from core.cells.dates import DAY, YEAR_2000, date_label
from core.formats.state import storable
from core.inputs.kinds.ordered import OrderedCoder, OrderedInput
from core.inputs.notations import DateNotation, SpellingHints
from core.inputs.stored import as_births
from core.tables.table import Table, as_floats

EPOCH = date(1970, 1, 1)


@storable("date_input")
@dataclass(frozen=True, kw_only=True)
class DateInput(OrderedInput):
    type = "date"
    moves_on = True

    @property
    def past(self) -> bool:
        """Whether it reached back to the 1900s, as births do."""
        return self.low is not None and self.low < YEAR_2000 / DAY

    def coder(self) -> "DateCoder":
        return DateCoder(self)

    def value(self, coded: float) -> str:
        return (EPOCH + timedelta(days=coded)).isoformat()

    def replayable(self, coded: float, cell: object) -> object:
        return cell if math.isnan(coded) else date_label(round(coded * DAY))

    def _shown(self, coded: float) -> str:
        return date_label(math.floor(coded) * DAY)


class DateCoder(OrderedCoder):
    def __init__(self, item: DateInput) -> None:
        super().__init__(item, DateNotation(item.spelling, item.past), ())
        self._past = item.past

    def code_column(
        self, table: Table, name: str, hints: SpellingHints | None = None
    ) -> tuple[Floats, pl.Series]:
        cells = table.stored(name)
        if cells.dtype != pl.Datetime:
            return super().code_column(table, name, hints)
        return as_floats(cells), cells

    def _code_foreign_column(
        self, table: Table, name: str, hints: SpellingHints | None
    ) -> tuple[Floats, pl.Series]:
        values, cells = self.code_column(table, name, hints)
        if self._past and cells.dtype == pl.Datetime:
            values = as_floats(as_births(table, name))
        return values, cells

    def _of_reading(self, reading: float, cell: str) -> float:
        return float(reading) / DAY
