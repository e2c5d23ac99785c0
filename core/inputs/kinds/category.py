"""One of a list of labels, coded as its place in that list."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import polars as pl

from core.arrays import UNSEEN, Floats
from core.cells.categories import SIDES, Categories, has_decimals, yes_no_words
from core.cells.dates import date_label
from core.cells.numerals import LARGEST
from core.cells.text import as_written, category_key, cell_text, number_label, quote
from core.formats.state import storable
from core.inputs.kinds.base import Coder, Doubt, Input, InputType, Range
from core.inputs.notations import DateNotation, Notation, NumberNotation, SpellingHints
from core.reading.survey import INFINITE
from core.tables.table import Table, as_text

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


@storable("category_input")
@dataclass(frozen=True, kw_only=True)
class CategoryInput(Input):
    categories: tuple[str, ...] = ()
    made_of: Literal["text", "number", "date"] = "text"  # what its cells were stored as
    identifying: bool = False  # its categories are about one a row, as names or record numbers are
    by_value: bool = False  # a numeral means the category of its value, whatever zeros it has

    type = "category"
    ordered = False
    unseen_code = UNSEEN

    @property
    def stored_as(self) -> InputType:
        return "category" if self.made_of == "text" else self.made_of

    @property
    def familiar(self) -> Range:
        return 0, LARGEST

    @property
    def credible(self) -> Range:
        return self.familiar

    @property
    def sense(self) -> int:
        """Yes is more than no, whichever code each has."""
        words, named = yes_no_words(self.name), self.words_by_code(dict(self.names))
        for texts in ([named.get(0, ""), named.get(1, "")], self.categories):
            sides = [words.get(category_key(text)) for text in texts]
            if self.levels == 2 and sides in ([0, 1], [1, 0]):
                return 1 if sides[1] else -1
        return 0

    def finder(self) -> Categories:
        return Categories(self.categories, self.by_value, self.made_of == "number")

    def coder(self) -> "CategoryCoder":
        return CategoryCoder(self)

    def doubt(self, coded: float, cell: object) -> Doubt:
        what = "Its latest value" if cell is None else quote(as_written(cell))
        return Doubt("unseen_category", f"{what} did not occur in training.", is_far=False)

    def value(self, coded: float) -> str | None:
        return None if coded == UNSEEN else self.categories[int(coded)]

    def replayable(self, coded: float, cell: object) -> object:
        is_own = self.made_of == "text" or type(cell) in (int, bool) or math.isnan(coded)
        return cell if is_own else self.value(coded) or cell

    def codes_meant(self, cell: object) -> list[float]:
        """Where training spelt yes in several ways, each is a category, and all are meant."""
        sides = [SIDES.get(category_key(label)) for label in self.categories]
        side = SIDES.get(category_key(as_written(cell)))
        if len(sides) > 2 and None not in sides and side in sides:
            return [float(place) for place, other in enumerate(sides) if other == side]
        return [code for code in super().codes_meant(cell) if code != UNSEEN]

    def words_by_code(self, words: Mapping[str, str]) -> Mapping[float, str]:
        find = self.finder().find
        return {place: text for code, text in words.items() if (place := find(code)) is not None}


Categorical = TypeVar("Categorical", bound=CategoryInput)


def with_categories(item: Categorical, labels: Sequence[str]) -> Categorical:
    ordered = sorted(sorted(labels), key=float if item.made_of == "number" else str)
    return replace(item, categories=tuple(ordered), by_value=not has_decimals(labels))


class CategoryCoder(Coder):
    def __init__(self, item: CategoryInput) -> None:
        notations: dict[str, Notation] = {
            "number": NumberNotation(item.spelling),
            "date": DateNotation(item.spelling),
        }
        super().__init__(item, notations.get(item.made_of), item.categories)
        self._made_of, self._by_value = item.made_of, item.by_value
        self._exact = {label: float(code) for code, label in enumerate(item.categories)}
        self._categories = item.finder()

    def code_column(
        self, table: Table, name: str, hints: SpellingHints | None = None
    ) -> tuple[Floats, pl.Series]:
        if self._made_of == "date" and (cells := table.stored(name)).dtype == pl.Datetime:
            cells = as_text(cells)
            return self.code_texts(cells, hints or SpellingHints()), cells
        return super().code_column(table, name, hints)

    def _code(self, cell: str) -> float:
        if cell in self._exact and type(cell) is str:
            return self._exact[cell]
        return super()._code(cell)

    def _of_reading(self, reading: float, cell: str) -> float:
        if self._made_of == "date":
            return self._exact.get(date_label(int(reading)), UNSEEN)
        numeral = as_written(cell).replace(",", ".")
        is_plain = _PLAIN.fullmatch(numeral) and float(numeral) == reading
        code = self._find(numeral) if is_plain else UNSEEN
        if code == UNSEEN and (self._by_value or not is_plain):
            return self._find(number_label(reading))
        return code

    def _of_word(self, cell: str, code: str | None) -> float:
        if self._made_of == "text" and (own := self._find(as_written(cell))) != UNSEEN:
            return own
        if self._made_of == "number" and INFINITE.fullmatch(cell_text(cell)):
            return math.nan
        if code is None:
            return UNSEEN
        return math.nan if code in self._missing else self._find(code)

    def _find(self, text: str) -> float:
        place = self._categories.find(text)
        return UNSEEN if place is None else float(place)
