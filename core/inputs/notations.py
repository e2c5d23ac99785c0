"""How an input's numbers or dates are written, and which reading an ambiguous cell gets."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass

from core.cells.columns import Spelling
from core.cells.dates import read_date
from core.cells.numerals import decimal_mark, missing_numbers, proven_marks, read_number


@dataclass(frozen=True)
class SpellingHints:
    """What a request says about cells that could be read in two ways."""

    decimal: str | None = None
    date_order: str | None = None
    separator: str | None = None
    # The decimal marks proven in any of its columns; None where each cell must stand alone.
    marks: Callable[[], Set[str]] | None = frozenset
    decimals: bool = False  # whether an upload has already found each mark to be a decimal one


class NumberNotation:
    example = "12.5"
    ambiguity = "could be a decimal or thousands. Leave out thousands marks, or set decimal."

    def __init__(self, spelling: Spelling, largest: float = 0.0) -> None:
        """`largest` is the greatest size that training saw."""
        self._spelling, self._largest = spelling, largest
        self.missing = missing_numbers(spelling.missing)

    def readings(self, text: str) -> Mapping[str, float]:
        return read_number(text, self._spelling)

    def convention(self, comma: bool, witnesses: Sequence[str], hints: SpellingHints) -> str | None:
        """The decimal mark of cells such as 1,234, given the column's other cells."""
        spelling, written = self._spelling, "," if comma else "."
        if hints.decimals:
            return written
        own = proven_marks(witnesses, spelling)
        if hints.decimal:  # unless both training and the column's other cells say otherwise
            trained = spelling.decimal or "."
            return trained if own == {trained} else hints.decimal
        elsewhere = hints.marks() if hints.marks and not own else set()
        votes = {decimal_mark({written}, own, elsewhere, hints.separator)}
        # Training tells how such a cell is read only if it could have had one.
        if spelling.decimal == written or spelling.thousands:
            votes.add(spelling.decimal)
        if len(own) > 1 and votes == {None}:
            return None
        votes.discard(None)
        if not votes and written == "." and self._largest < 500:
            return "."  # a pH of 7.412: this input never came near a thousand
        return votes.pop() if len(votes) == 1 else None


class DateNotation:
    example = "2024-01-31"
    ambiguity = "could have the day or the month first. Write 2024-01-31, or set date_order."
    missing: Sequence[float] = ()

    def __init__(self, spelling: Spelling, past: bool = False) -> None:
        """`past` is for dates that reach back to the 1900s, as births do."""
        self._trained, self._past = spelling.date_order, past

    def readings(self, text: str) -> Mapping[str, float]:
        return read_date(text, past=self._past)

    def convention(self, comma: bool, witnesses: Sequence[str], hints: SpellingHints) -> str | None:
        """The order of day and month, given the column's other cells."""
        if hints.date_order:
            return hints.date_order
        orders = {self._trained} if self._trained else {"dmy", "mdy", "ymd"}
        for readings in map(read_date, witnesses):
            if readings and "" not in readings:
                orders &= readings.keys()
        return orders.pop() if len(orders) == 1 else None


Notation = NumberNotation | DateNotation
