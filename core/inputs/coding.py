"""One input's cells as the numbers that a model takes. The model's own type decides."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from core.arrays import UNSEEN, Floats
from core.cells.categories import aliases
from core.cells.dates import DAY, YEAR_2000, date_label, read_date
from core.cells.numerals import LARGEST, decimal_mark, missing_numbers, proven_marks, read_number
from core.cells.text import MissingTokens, as_written, cell_text, number_label, value_key
from core.inputs.stored import as_births, disputed
from core.reading.survey import INFINITE
from core.tables.table import Table, as_floats, as_text

if TYPE_CHECKING:
    from core.inputs.description import Input

# No value is infinite, so these two can mark the cells that have none.
INVALID = math.inf
TWO_WAYS = -math.inf

_NATIVE = frozenset({float, int, type(None)})
_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


@dataclass(frozen=True)
class SpellingHints:
    """What a request says about cells that could be read in two ways."""

    decimal: str | None = None
    date_order: str | None = None
    separator: str | None = None
    # The decimal marks proven in any of its columns; None where each cell must stand alone.
    marks: Callable[[], Set[str]] | None = frozenset
    decimals: bool = False  # whether an upload has already found each mark to be a decimal one


class Coder:
    def __init__(self, item: "Input") -> None:
        self.item = item
        self.reads = item.made_of if item.type == "category" else item.type
        self._missing = MissingTokens(item.spelling.missing, item.spelling.keep)
        self._missing_numbers = missing_numbers(item.spelling.missing)
        self._takes_natives = item.type == "number" and not self._missing_numbers
        self._exact = {label: float(code) for code, label in enumerate(item.categories)}
        self._categories = item.finder()
        is_flag = item.type == "number" and item.low == 0 and item.high in (0, 1)
        self._codes = ("0", "1") if is_flag else item.categories
        self._aliases = aliases(self._codes, item.names, item.name)
        self._past = item.type == "date" and item.low is not None and item.low < YEAR_2000 / DAY

    def code(self, cells: Sequence[Any], context: SpellingHints) -> Sequence[float | None]:
        """Each cell's number or category code; None or NaN if missing; or one of the markers."""
        if self._takes_natives and _NATIVE.issuperset(map(type, cells)):
            return cells
        if (
            len(cells) == 1
            and type(cells[0]) is str
            and (value := self._code(cells[0])) != TWO_WAYS
        ):
            return (value,)
        texts = [cell if isinstance(cell, str) else _text(cell) for cell in cells]
        values = {text: self._code(text) for text in set(texts)}
        if TWO_WAYS in values.values():
            self._settle(values, context)
        return [values[text] for text in texts]

    def code_texts(self, cells: pl.Series, context: SpellingHints) -> Floats:
        """As `code`, reading each distinct text once."""
        texts = pl.Categories.random()  # its own, so that it holds these cells' texts alone
        cells = cells.cast(pl.Categorical(texts))  # `texts` is emptied once no series uses it
        places = cells.to_physical()
        distinct = [text or "" for text in texts.to_series().to_list()]
        if places.has_nulls():
            places = places.fill_null(len(distinct))
            distinct.append("")
        codes = np.array(self.code(distinct, context), dtype=np.float64)
        return codes.take(places.to_numpy())

    def code_column(
        self, table: Table, name: str, context: SpellingHints | None = None
    ) -> tuple[Floats, pl.Series]:
        """A stored column's values, and the cells that they were read from."""
        cells, context = table.stored(name), context or SpellingHints()
        kind = {pl.Float64: "number", pl.Datetime: "date"}.get(cells.dtype.base_type())
        if self.item.type == kind:
            values = as_floats(cells)
            tokens = self._missing_numbers if self.item.type == "number" else []
            return np.where(np.isin(values, tokens), np.nan, values), cells
        if self.reads == kind == "date":
            cells = as_text(cells)
        else:
            cells = table.codes(name, self.item.spelling.keep)
        return self.code_texts(cells, replace(context, decimals=kind == "number")), cells

    def code_foreign(
        self, table: Table, name: str, context: SpellingHints | None = None
    ) -> tuple[Floats, Sequence[Any] | pl.Series]:
        """As `code_column`, for a table whose file may have had other conventions than training."""
        column = table.column(name)
        if recoding := self.recoding(column.values):
            recoded = recode(table.codes(name), recoding)
            return np.array(self.code(recoded, context or SpellingHints()), np.float64), recoded
        values, cells = self.code_column(table, name, context)
        if self._past and cells.dtype == pl.Datetime:
            values = as_floats(as_births(table, name))
        doubts = disputed(table, name, self.item.spelling) if column.type == self.reads else None
        if doubts is None:
            return values, cells
        return np.where(doubts, TWO_WAYS, values), table.written(name)

    def recoding(self, labels: Sequence[tuple[str, str]]) -> dict[str, str]:
        """For each code that a file's labels show to mean something else, the cell to read.

        Stata's `encode` numbers the texts that a file happens to have, so codes shift.
        """
        if not labels:
            return {}
        said = {value_key(code): words for code, words in labels}
        names = {value_key(code): value_key(words) for code, words in self.item.names}
        known = self._aliases
        if self.reads == "text":
            known = known | {value_key(label): label for label in self.item.categories}
        meant = {
            code: code if names.get(code) == key else known[key]
            for code, words in said.items()
            if (key := value_key(words)) in known or names.get(code) == key
        }
        if not names and meant.keys() <= set(map(value_key, self._codes)):
            return {}  # training had these codes, and did not say what they meant
        taken = set(map(value_key, meant.values()))
        # An unknown label is a new wording, unless another code has taken its code's meaning.
        return {code: f"{code} ({said[code]})" for code in said.keys() & taken - meant.keys()} | {
            code: cell for code, cell in meant.items() if value_key(cell) != code
        }

    def _code(self, cell: str | None) -> float:
        if cell is None:
            return INVALID
        if cell in self._exact and type(cell) is str:
            return self._exact[cell]
        if self._takes_natives and cell.isascii() and cell[-1:].isdigit() and "_" not in cell:
            try:  # The commonest cell, for which `float` and `read_number` agree.
                if cell[-4:-3] != "." and abs(value := float(cell)) <= LARGEST and cell[0] >= " ":
                    return value
            except ValueError:
                pass
        text = cell_text(cell)
        if text in self._missing:
            return math.nan
        if self.reads == "text":
            code = self._category(as_written(cell))
            return self._alias(text) if code == UNSEEN else code
        readings = set(self._readings(text).values())
        if not readings:
            if self.reads == "number" and INFINITE.fullmatch(text):
                return math.nan
            return self._alias(text)
        return self._value(readings.pop(), cell) if len(readings) == 1 else TWO_WAYS

    def _alias(self, text: str) -> float:
        """The value of the code that a word stands for."""
        code = self._aliases.get(value_key(text))
        if code is not None and code in self._missing:
            return math.nan
        if self.item.type == "category":
            return UNSEEN if code is None else self._category(code)
        return read_number(code).get(".", read_number(code).get("", INVALID)) if code else INVALID

    def _category(self, text: str) -> float:
        place = self._categories.find(text)
        return UNSEEN if place is None else float(place)

    def _readings(self, text: str) -> Mapping[str, float]:
        if self.reads == "date":
            return read_date(text, past=self._past)
        return read_number(text, self.item.spelling)

    def _value(self, reading: float, cell: str) -> float:
        if self.reads == "number" and reading in self._missing_numbers:
            return math.nan
        if self.item.type != "category":
            return float(reading) / DAY if self.reads == "date" else reading
        if self.reads == "date":
            return self._exact.get(date_label(int(reading)), UNSEEN)
        numeral = as_written(cell).replace(",", ".")
        is_plain = _PLAIN.fullmatch(numeral) and float(numeral) == reading
        code = self._category(numeral) if is_plain else UNSEEN
        if code == UNSEEN and (self.item.by_value or not is_plain):
            return self._category(number_label(reading))
        return code

    def _settle(self, values: dict[str | None, float], context: SpellingHints) -> None:
        """Read the cells that have two readings, where the request and the model leave one."""
        texts = {cell: cell_text(cell) for cell in values if cell is not None}
        has_comma = {"," in texts[cell] for cell in texts if values[cell] == TWO_WAYS}
        conventions = {
            comma: self._convention(comma, list(texts.values()), context) for comma in has_comma
        }
        if context.marks is None:  # The other cells can still cast doubt, but cannot decide.
            conventions = {
                comma: found if found == self._convention(comma, [], context) else None
                for comma, found in conventions.items()
            }
        for cell, text in texts.items():
            if values[cell] == TWO_WAYS:
                reading = self._readings(text).get(conventions["," in text] or "")
                values[cell] = TWO_WAYS if reading is None else self._value(reading, cell)

    def _convention(
        self, comma: bool, witnesses: Sequence[str], context: SpellingHints
    ) -> str | None:
        if self.reads == "date":
            return context.date_order or self._date_order(witnesses)
        if context.decimals:
            return "," if comma else "."
        own = proven_marks(witnesses, self.item.spelling)
        return self._decimal_mark("," if comma else ".", own, context)

    def _date_order(self, texts: Iterable[str]) -> str | None:
        trained = self.item.spelling.date_order
        orders = {trained} if trained else {"dmy", "mdy", "ymd"}
        for readings in map(read_date, texts):
            if readings and "" not in readings:
                orders &= readings.keys()
        return orders.pop() if len(orders) == 1 else None

    def _decimal_mark(self, written: str, own: Set[str], context: SpellingHints) -> str | None:
        spelling = self.item.spelling
        if context.decimal:  # unless both training and the column's other cells say otherwise
            trained = spelling.decimal or "."
            return trained if own == {trained} else context.decimal
        elsewhere = context.marks() if context.marks and not own else set()
        votes = {decimal_mark({written}, own, elsewhere, context.separator)}
        # Training tells how such a cell is read only if it could have had one.
        if spelling.decimal == written or spelling.thousands:
            votes.add(spelling.decimal)
        if len(own) > 1 and votes == {None}:
            return None
        votes.discard(None)
        if not votes and written == "." and max(self.item.high or 0, -(self.item.low or 0)) < 500:
            return "."  # a pH of 7.412: this input never came near a thousand
        return votes.pop() if len(votes) == 1 else None


def recode(cells: Iterable[Any], recoding: Mapping[str, str]) -> list[Any]:
    return [recoding.get(value_key(as_written(cell)), cell) for cell in cells]


def _text(cell: object) -> str | None:
    return None if isinstance(cell, list | dict) else cell_text(cell)
