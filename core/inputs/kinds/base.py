"""What every kind of input must say of itself, and the reading of cells that all share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import polars as pl

from core.arrays import Floats
from core.cells.categories import aliases
from core.cells.columns import Spelling
from core.cells.numerals import LARGEST
from core.cells.text import MissingTokens, as_written, cell_text, quote, value_key
from core.inputs.contrasts import Contrast, of_levels, of_numbers, of_shares
from core.inputs.notations import Notation, SpellingHints
from core.inputs.stored import disputed
from core.tables.table import Table

InputType = Literal["number", "category", "date", "text"]
Range = tuple[float, float]

ANY = (-LARGEST, LARGEST)
# No value is infinite, so these two can mark the cells that have none.
INVALID = math.inf
TWO_WAYS = -math.inf


class Doubt(NamedTuple):
    """Why a cell that could be read still needs a warning."""

    code: str
    message: str
    is_far: bool  # too far outside training to trust a score


@dataclass(frozen=True)
class Input(ABC):
    """A column that a model reads, as training found it."""

    name: str
    _: KW_ONLY
    missing_share: float = 0.0
    spelling: Spelling = field(default_factory=Spelling)
    names: tuple[tuple[str, str], ...] = ()  # codes, each with its name in words

    type: ClassVar[InputType]  # as the API names it
    ordered: ClassVar[bool] = True  # whether its values have quantiles and a direction
    has_unit: ClassVar[bool] = False  # whether it is a measurement, which a unit could rescale
    moves_on: ClassVar[bool] = False  # whether new cases lie beyond training as time passes
    always_known: ClassVar[bool] = False  # whether saying nothing of it is itself a value
    reads_words: ClassVar[bool] = False  # whether its value only says how well those are known
    unseen_code: ClassVar[float] = math.nan  # of a value that training lacked; NaN equals nothing

    @property
    def categories(self) -> tuple[str, ...]:
        return ()

    @property
    def levels(self) -> int:
        """How many codes its value has, or 0 for a number."""
        return len(self.categories)

    @property
    def summaries(self) -> tuple[str, ...]:
        """The names of its further columns, beyond the one that holds its value."""
        return ()

    @property
    def sense(self) -> int:
        """1 if a greater coded value is more of it, -1 if it is less, and 0 if neither."""
        return int(self.ordered)

    @property
    def identifying(self) -> bool:
        """Whether its categories could name patients."""
        return False

    @property
    def stored_as(self) -> InputType:
        """The type of the data set's column that it was described from."""
        return self.type

    @property
    @abstractmethod
    def familiar(self) -> Range:
        """A coded value beyond this gets a warning."""

    @property
    @abstractmethod
    def credible(self) -> Range:
        """A coded value beyond this says nothing that training can vouch for."""

    @property
    def plausible(self) -> Range:
        """As the job declared. Training takes a cell beyond it for missing."""
        return ANY

    @property
    def seen(self) -> Range | None:
        """The lowest and highest values in training, if it has an order and was measured."""
        return None

    @abstractmethod
    def coder(self) -> "Coder": ...

    @abstractmethod
    def doubt(self, coded: float, cell: object) -> Doubt:
        """Of a value beyond `familiar`."""

    @abstractmethod
    def value(self, coded: float) -> float | str | None:
        """A coded value that is not missing, as a caller would send it; None if unseen."""

    def replayable(self, coded: float, cell: object) -> object:
        """A cell that is coded the same without its file, whose conventions may have told how."""
        return cell

    def codes_meant(self, cell: object) -> list[float]:
        """The coded values that a rule means by listing `cell`."""
        (code,) = self.coder().code([cell], SpellingHints(decimal="."))
        return [float(code)] if code is not None and math.isfinite(code) else []

    def words_by_code(self, words: Mapping[str, str]) -> Mapping[float, str]:
        """A job's words for its values, where the job may spell those otherwise than `value`."""
        return {}

    def contrasts(self, inside: Floats, others: Floats) -> Iterator[Contrast]:
        """The ways in which some patients differ from the others, given this input's columns."""
        own, theirs = inside[:, 0], others[:, 0]
        yield from of_shares("not recorded", np.isnan(own), np.isnan(theirs))
        yield from self._value_contrasts(inside, others)

    def _value_contrasts(self, inside: Floats, others: Floats) -> Iterator[Contrast]:
        compare = of_numbers if self.ordered else of_levels
        return compare(inside[:, 0], others[:, 0], self._in_words)

    def _in_words(self, coded: float) -> str:
        value = self.value(coded)
        spelt = f"{value:.6g}" if isinstance(value, float) else str(value)
        return dict(self.names).get(spelt, spelt)


class Coder(ABC):
    """Reads one input's cells as the numbers that a model takes."""

    reads_infinity: ClassVar[float] = INVALID  # what an infinite number in a cell is taken for

    def __init__(self, item: Input, notation: Notation | None, codes: Collection[str]) -> None:
        """`codes` are the values for which a word, such as yes, may stand."""
        self.item, self.notation, self._codes = item, notation, codes
        self._missing = MissingTokens(item.spelling.missing, item.spelling.keep)
        self._aliases = aliases(codes, item.names, item.name)

    def code(self, cells: Sequence[Any], hints: SpellingHints) -> Sequence[float | None]:
        """Each cell's number or category code; None or NaN if missing; or one of the markers."""
        if (
            len(cells) == 1
            and type(cells[0]) is str
            and (value := self._code(cells[0])) != TWO_WAYS
        ):
            return (value,)
        texts = [cell if isinstance(cell, str) else _text(cell) for cell in cells]
        values = {text: INVALID if text is None else self._code(text) for text in set(texts)}
        if self.notation and TWO_WAYS in values.values():
            self._settle(self.notation, values, hints)
        return [values[text] for text in texts]

    def code_texts(self, cells: pl.Series, hints: SpellingHints) -> Floats:
        """As `code`, reading each distinct text once."""
        texts = pl.Categories.random()  # its own, so that it holds these cells' texts alone
        cells = cells.cast(pl.Categorical(texts))  # `texts` is emptied once no series uses it
        places = cells.to_physical()
        distinct = [text or "" for text in texts.to_series().to_list()]
        if places.has_nulls():
            places = places.fill_null(len(distinct))
            distinct.append("")
        codes = np.array(self.code(distinct, hints), dtype=np.float64)
        return codes.take(places.to_numpy())

    def code_column(
        self, table: Table, name: str, hints: SpellingHints | None = None
    ) -> tuple[Floats, pl.Series]:
        """A stored column's values, and the cells that they were read from."""
        cells = table.codes(name, self.item.spelling.keep)
        decimals = table.stored(name).dtype == pl.Float64
        return self.code_texts(cells, replace(hints or SpellingHints(), decimals=decimals)), cells

    def code_foreign(
        self, table: Table, name: str, hints: SpellingHints | None = None
    ) -> tuple[Floats, Sequence[Any] | pl.Series]:
        """As `code_column`, for a table whose file may have had other conventions than training."""
        column = table.column(name)
        if recoding := self.recoding(column.values):
            recoded = recode(table.codes(name), recoding)
            return np.array(self.code(recoded, hints or SpellingHints()), np.float64), recoded
        values, cells = self._code_foreign_column(table, name, hints)
        is_same_type = self.notation and column.type == self.item.stored_as
        doubts = disputed(table, name, self.item.spelling) if is_same_type else None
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
        if not self.notation:
            known = known | {value_key(label): label for label in self._codes}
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

    def fault(self, cell: object, marker: float) -> str:
        """Why a cell that was coded as `INVALID` or `TWO_WAYS` has no value."""
        if isinstance(cell, list | dict) or not self.notation:
            return "A list or an object is not a single value."
        text = quote(as_written(cell))
        if marker == TWO_WAYS and isinstance(cell, str):
            return f"{text} {self.notation.ambiguity}"
        return (
            f"{text} is not a {self.item.type}. Send one such as {self.notation.example}, or null."
        )

    @abstractmethod
    def _of_reading(self, reading: float, cell: str) -> float:
        """The value of a cell that the notation read."""

    @abstractmethod
    def _of_word(self, cell: str, code: str | None) -> float:
        """The value of any other cell. `code` is the one that it names in words, if any."""

    def _code(self, cell: str) -> float:
        text = cell_text(cell)
        if text in self._missing:
            return math.nan
        readings = set(self.notation.readings(text).values()) if self.notation else ()
        if not readings:
            return self._of_word(cell, self._aliases.get(value_key(text)))
        return self._read(*readings, cell=cell) if len(readings) == 1 else TWO_WAYS

    def _read(self, reading: float, *, cell: str) -> float:
        is_missing = self.notation and reading in self.notation.missing
        return math.nan if is_missing else self._of_reading(reading, cell)

    def _code_foreign_column(
        self, table: Table, name: str, hints: SpellingHints | None
    ) -> tuple[Floats, pl.Series]:
        return self.code_column(table, name, hints)

    def _settle(
        self, notation: Notation, values: dict[str | None, float], hints: SpellingHints
    ) -> None:
        """Read the cells that have two readings, where the request and the model leave one."""
        texts = {cell: cell_text(cell) for cell in values if cell is not None}
        has_comma = {"," in texts[cell] for cell in texts if values[cell] == TWO_WAYS}
        conventions = {
            comma: notation.convention(comma, list(texts.values()), hints) for comma in has_comma
        }
        if hints.marks is None:  # The other cells can still cast doubt, but cannot decide.
            conventions = {
                comma: found if found == notation.convention(comma, [], hints) else None
                for comma, found in conventions.items()
            }
        for cell, text in texts.items():
            if values[cell] == TWO_WAYS:
                reading = notation.readings(text).get(conventions["," in text] or "")
                values[cell] = TWO_WAYS if reading is None else self._read(reading, cell=cell)


def recode(cells: Iterable[Any], recoding: Mapping[str, str]) -> list[Any]:
    return [recoding.get(value_key(as_written(cell)), cell) for cell in cells]


def _text(cell: object) -> str | None:
    return None if isinstance(cell, list | dict) else cell_text(cell)
