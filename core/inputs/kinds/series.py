"""Timed readings of one name. Its value is the latest, and its further columns sum up the rest."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from core.arrays import Floats
from core.cells.categories import SIDES
from core.cells.text import MissingTokens, category_key, cell_text, counted
from core.formats.state import storable
from core.inputs.contrasts import Contrast, of_numbers, of_shares
from core.inputs.kinds.base import ANY, Coder, Doubt, Input, Range
from core.inputs.kinds.category import CategoryInput
from core.inputs.kinds.number import NumberInput
from core.inputs.notations import SpellingHints
from core.timeline.clock import duration
from core.timeline.history import GOOD, UNREADABLE, WORD
from core.timeline.recipe import Recipe

Words = Callable[[float], str]

NO_READING = (math.nan, GOOD)
NOTABLE_CHANGE = 1.0  # in spreads of the training readings, to be told as a rise or a fall
HAPPENED = {"x", "present", "given", "done"} | {word for word, side in SIDES.items() if side}
# The summaries that can be told beside the latest reading.
TOLD = ("lowest", "highest", "mean", "change")
_ALONE = SpellingHints(marks=None)


@dataclass(frozen=True, kw_only=True)
class Series(Input):
    recipe: Recipe
    summaries: tuple[str, ...] = ()
    # In hours.
    window: float  # older readings count for nothing
    half_life: float  # of a reading's weight in the summary `recent`
    stale_after: float  # an older latest reading does not stand for the present
    by_date: bool = False  # its times were dates written as midnight, so midnight means day's end
    timeless: bool = False  # it has no times, and is always known

    holds: ClassVar[Literal["numbers", "categories", "events"]]
    takes_numbers: ClassVar[bool] = False  # whether a plain number is its own coded value

    @property
    def centre(self) -> float:
        """Of readings with the same time, the one farthest from this is taken for the latest."""
        return 0.0

    @property
    def doubtful_codes(self) -> tuple[float, ...]:
        return ()

    @property
    def usual_bounds(self) -> tuple[Range, Range]:
        """Beyond the first an earlier reading is doubted, and to the second it is clipped."""
        return ANY, ANY

    def read(self, coder: Coder, cell: str | float) -> tuple[float, int]:
        """A reading's coded value and state. The value is NaN if it is no reading, or not good."""
        (coded,) = coder.code([cell], _ALONE)
        if coded is None or math.isnan(coded):
            return NO_READING
        return (coded, GOOD) if math.isfinite(coded) else (math.nan, UNREADABLE)

    def tasks(self, mean: Floats, last: Floats) -> list[Floats]:
        """The extra tasks, from the readings after each decision. NaN where there were none."""
        return [last]

    def tell(self, ages: Floats, values: Floats, text: Words, quantity: Words) -> str:
        """Some readings, oldest first, as the words that follow the input's label."""
        return f"{quantity(values[-1])}{self._ago(ages[-1])}"

    def _value_contrasts(self, inside: Floats, others: Floats) -> Iterator[Contrast]:
        for found in super()._value_contrasts(inside, others):
            yield found._replace(text=f"latest reading, {found.text}")
        for place, summary in enumerate(self.summaries, 1):
            if summary in TOLD:
                for found in of_numbers(inside[:, place], others[:, place], self._in_words):
                    yield found._replace(text=f"{summary} of its readings, {found.text}")

    def _ago(self, age: float) -> str:
        return "" if age < 1 / 60 else f", {duration(age)} ago"


@storable("number_series")
@dataclass(frozen=True, kw_only=True)
class NumberSeries(Series, NumberInput):
    centre: float = 0.0  # the median
    spread: float = 1.0
    doubtful_codes: tuple[float, ...] = ()  # such as 999: not measured, unless it is a real value
    words: tuple[str, ...] = ()  # the keys of those that training often had in place of a number

    holds = "numbers"
    takes_numbers = True

    @property
    def usual_bounds(self) -> tuple[Range, Range]:
        return self.familiar, self.credible

    def read(self, coder: Coder, cell: str | float) -> tuple[float, int]:
        value, state = super().read(coder, cell)
        is_word = state == UNREADABLE and category_key(cell_text(cell)) in self.words
        return value, WORD if is_word else state

    def tasks(self, mean: Floats, last: Floats) -> list[Floats]:
        return [mean, last]

    def tell(self, ages: Floats, values: Floats, text: Words, quantity: Words) -> str:
        latest, changes = values[-1], np.abs(values - values[-1])
        if changes.max() >= NOTABLE_CHANGE * self.spread:
            start = len(values) - 1 - int(changes[::-1].argmax())
            if (hours := ages[start] - ages[-1]) >= 1 / 60:
                verb = "rose" if latest > values[start] else "fell"
                ending = f"{quantity(latest)} in {duration(hours)}"
                is_recent = ages[-1] <= min(hours, self.stale_after)
                return f"{verb} from {text(values[start])} to {ending}" + (
                    "" if is_recent else self._ago(ages[-1])
                )
        alone = super().tell(ages, values, text, quantity)
        if len(values) == 1:
            return alone
        if not changes.any():
            return f"{alone} (the same in {counted(len(values), 'reading')})"
        extremes = f"{text(values.min())} to {text(values.max())}"
        return f"{alone} ({extremes} in {counted(len(values), 'reading')})"


@storable("category_series")
@dataclass(frozen=True, kw_only=True)
class CategorySeries(Series, CategoryInput):
    centre: float = 0.0  # the commonest category's code

    holds = "categories"

    @property
    def usual_bounds(self) -> tuple[Range, Range]:
        return self.familiar, ANY

    def doubt(self, coded: float, cell: object) -> Doubt:
        """`cell` is None for the latest reading. An earlier one's text is not kept."""
        doubt = super().doubt(coded, None)
        return doubt if cell is None else doubt._replace(message="A value not seen in training.")

    def tell(self, ages: Floats, values: Floats, text: Words, quantity: Words) -> str:
        earlier = dict.fromkeys(text(code) for code in values[::-1] if code != values[-1])
        alone = super().tell(ages, values, text, quantity)
        return f"{alone} (earlier {', '.join(list(earlier)[:3])})" if earlier else alone


@storable("event_series")
@dataclass(frozen=True, kw_only=True)
class EventSeries(Series, NumberInput):
    """Something that merely happened, such as a diagnosis or a drug: 1 if it did, and else 0."""

    has_values: bool = False  # whether training marked each with a 1 or a yes, and not by a blank
    had_blanks: bool = False  # beside those marks, so that a blank is known to mean that it did not

    holds = "events"
    always_known = True

    def read(self, coder: Coder, cell: str | float) -> tuple[float, int]:
        text = "" if cell != cell else cell_text(cell)
        if text in MissingTokens(self.spelling.missing):
            if not self.has_values:
                return 1.0, GOOD
            return NO_READING if self.had_blanks else (math.nan, WORD)
        if SIDES.get(key := category_key(text)) == 0:
            return NO_READING
        if not self.has_values or key in HAPPENED:
            return 1.0, GOOD
        amount, state = super().read(coder, cell)  # a dose, or a word such as refused
        if amount == 0:
            return NO_READING
        return (1.0, GOOD) if state == GOOD and amount > 0 else (math.nan, UNREADABLE)

    def tasks(self, mean: Floats, last: Floats) -> list[Floats]:
        return [np.nan_to_num(last)]

    def words_by_code(self, words: Mapping[str, str]) -> Mapping[float, str]:
        return {0.0: "not recorded", 1.0: "recorded"}

    def _value_contrasts(self, inside: Floats, others: Floats) -> Iterator[Contrast]:
        return of_shares("recorded", inside[:, 0] == 1, others[:, 0] == 1)

    def tell(self, ages: Floats, values: Floats, text: Words, quantity: Words) -> str:
        times = f" {len(values)} times" if len(values) > 1 else ""
        return f"{text(1.0)}{times}{self._ago(ages[-1]).replace(',', ', last' if times else '')}"
