"""What a column's cells show, gathered block by block, and the cells converted to match.

Plain cells are converted in bulk. Every other distinct text goes through the functions that also
read a single case, so that upload and scoring cannot disagree.
"""

import math
import re
from collections.abc import Callable, Set
from dataclasses import dataclass
from typing import Any, Literal, cast

import polars as pl

from core.cells.columns import Spelling
from core.cells.dates import (
    DAY_AND_TIME,
    EARLIEST,
    LATEST,
    YEAR_2000,
    has_short_year,
    read_day,
    read_time,
)
from core.cells.numerals import LARGEST, TWO_WAYS, decimal_mark, missing_numbers, read_number
from core.cells.options import ColumnOptions
from core.cells.text import (
    EXACT_INTEGERS,
    PADDING,
    USUAL_MISSING,
    MissingTokens,
    cell_text,
    number_label,
)
from core.reading.grid import Plain

Kind = Literal["number", "date", "text"]
Convert = Callable[[str | None], pl.Series]  # a block's values, given a decimal mark or date order

FEW = 500  # distinct texts in a block that are simply all looked at
KNOWN_DAYS = 2**14  # remembered from one block to the next
JUDGED_FOR_CODES = 5_000  # cells of a block, for a note alone

INFINITE = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)  # what R and pandas write for x / 0
_CODE = r"^(0[0-9]+|[0-9]{16,})$"
_WHOLE = r"^(0|-?[1-9][0-9]{0,14})$"


@dataclass(frozen=True)
class Storage:
    kind: Kind
    convention: str | None = None  # the decimal mark or date order, once a cell has needed one
    mixed: bool = False  # Both decimal marks occur, so the parser must not convert any cell.
    past: bool = False  # two-digit years that could be next year's are the last century's


class Survey:
    def __init__(self, name: str, options: ColumnOptions) -> None:
        self.name, self.options = name, options
        self.spelling = Spelling(
            options.missing, options.keep, censored=options.censored, unit=options.unit
        )
        self._missing = MissingTokens(options.missing, options.keep)
        self._missing_numbers = missing_numbers(options.missing)
        self.numbers = options.type in (None, "number")  # whether every cell so far is one
        self.dates = options.type in (None, "date")
        self.filled = False
        self.tokens: set[str] = set()  # those met for a missing cell
        self.marks: set[str] = set()  # the decimal marks that some cell proves
        self.two_ways: dict[str, str] = {}  # by the mark in it, a cell such as 1,234
        self.grouped = False  # a cell such as 1,234.5
        self.code: str | None = None  # a cell such as 007
        self.decimal_code: tuple[str, ...] = ()  # a cell such as 038.9, or 250.1 and 250.10
        self.verbatim = True  # whether every cell so far is a plain whole number
        self.measured = False  # a sign or a fraction, which codes do not have
        self.orders: set[str] | None = None  # those that fit every date, once one needs an order
        self.two_dates: str | None = None  # a cell such as 01/02/2024
        self.short_years = self.zoned = False
        self._days: dict[str, dict[str, int]] = {}  # the readings of those already observed
        self._soon = False  # a cell that is in the coming year, or a century before
        # The orders under which some date is before 2000.
        self._old = {""} if options.inherited.past else set[str]()

    def storage(self, other_marks: Set[str], separator: str | None) -> Storage:
        """How to store the column, given the cells so far. As text, if they are ambiguous."""
        if self.numbers and not self.is_codes:
            mixed = len(self.marks) > 1
            if not self.two_ways:
                return Storage("number", None, mixed)
            mark = decimal_mark(self.two_ways.keys(), self.marks, other_marks, separator)
            if len(self.marks) != 1:  # what the column itself proves outweighs the option
                inherited = self.options.inherited.decimal_mark(self.two_ways.keys(), mark)
                mark = self.options.decimal or inherited
            return Storage("number", mark, mixed) if mark else Storage("text")
        if self.dates and not self.numbers:
            if self.orders is None:
                return Storage("date", past=self._is_past(None))
            if len(self.orders) == 1 or (self.orders and not self.two_dates):
                return Storage("date", min(self.orders), past=self._is_past(min(self.orders)))
        return Storage("text")

    def _is_past(self, order: str | None) -> bool:
        return self._soon and not self._old.isdisjoint(("", order))

    @property
    def is_codes(self) -> bool:
        return self.code is not None and not self.measured and self.options.type is None

    @property
    def hint(self) -> Plain | None:
        """What a parser may assume of the next block. If that proves wrong, it returns text."""
        if not self.numbers or self.is_codes or self.grouped or len(self.tokens) > 1:
            return None
        if len(self.marks) > 1 or (self.two_ways and not self.marks):
            return None
        return Plain(min(self.marks, default=None), min(self.tokens, default=None))

    def observe(self, cells: pl.Series) -> Callable[[Storage], pl.Series]:
        """Record what a block's cells show, and return a function that converts them."""
        native = cells.dtype != pl.String
        text = None if native else self._present(cells)
        convert: dict[Kind, Convert | None] = {}
        if self.numbers:
            convert["number"] = self._natives(cells) if text is None else self._numbers(text)
            self.numbers = convert["number"] is not None

        def as_text(_: str | None = None) -> pl.Series:
            return self._present(_native_text(cells)) if text is None else text

        if self.numbers and self.filled:
            self.dates = False
        if self.dates:
            convert["date"] = self._dates(as_text())
            self.dates = convert["date"] is not None
        return lambda storage: (convert.get(storage.kind) or as_text)(storage.convention)

    def _present(self, cells: pl.Series) -> pl.Series:
        """The cells without their padding, and null where they are missing."""
        distinct = cells.unique().drop_nulls()
        stripped = distinct.str.strip_chars(PADDING)
        if not stripped.equals(distinct):
            cells = cells.str.strip_chars(PADDING)
        if len(stripped) > FEW:
            suspect = stripped.is_in(["", *USUAL_MISSING]) | stripped.str.contains("^(#|Err:)")
            if self._missing.declared:
                suspect |= stripped.str.to_lowercase().is_in(self._missing.declared)
                suspect |= stripped.cast(pl.Float64, strict=False).is_in(self._missing_numbers)
                suspect |= stripped.str.contains(r"[^ -~]|  ")
            stripped = stripped.filter(suspect)
        if tokens := [text for text in stripped.to_list() if text in self._missing]:
            self.tokens.update(filter(None, tokens))
            cells = cells.set(cells.is_in(tokens).fill_null(False), None)
        self.filled |= cells.null_count() < len(cells)
        return cells

    def _natives(self, values: pl.Series) -> Convert | None:
        """Cells that the format, or its parser, has already made numbers."""
        low, high = _extremes(values)
        if not (math.isfinite(low) and math.isfinite(high)):
            finite = values.is_finite().fill_null(True)
            self.tokens.update(map(cell_text, values.filter(~finite).drop_nans().unique()))
            values = values.set(~finite, None)
            low, high = _extremes(values)
        self.filled |= values.null_count() < len(values)
        if max(-low, high) > LARGEST:
            return None
        self.measured |= low < 0 or values.dtype == pl.Float64
        self.verbatim &= values.dtype != pl.Float64 and max(-low, high) < EXACT_INTEGERS
        if high >= EXACT_INTEGERS:
            self.code = self.code or str(high)
        return lambda _: self._without_tokens(values)

    def _numbers(self, text: pl.Series) -> Convert | None:
        values = text.cast(pl.Float64, strict=False)
        commas = values.null_count() > text.null_count()
        if commas:
            values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        plain = (values.abs() <= LARGEST).fill_null(False)
        odd = {}
        for cell in text.filter(~plain).drop_nulls().unique(maintain_order=True):
            odd[cell] = read_number(cell, self.spelling)
            if not odd[cell] and not INFINITE.fullmatch(cell):
                return None

        plain_text = text.filter(plain)
        unsure = plain_text.str.contains(TWO_WAYS)
        for mark in ".," if commas else ".":
            marked = plain_text.str.contains(mark, literal=True)
            if (marked & ~unsure).any():
                self.marks.add(mark)
            if (marked & unsure).any():
                self.two_ways.setdefault(mark, plain_text.filter(marked & unsure)[0])
        for cell, readings in odd.items():
            if len(readings) == 1:
                self.marks |= readings.keys() - {""}
                self.grouped |= bool(re.search(r"\d[.,' \xa0\u202f]\d{3}[.,]\d", cell))
            elif readings:
                self.two_ways.setdefault("," if "," in cell else ".", cell)
            else:
                self.tokens.add(cell)
        self.measured |= bool(self.marks or self.two_ways or (values < 0).any())
        if not self.measured and self.code is None:
            self.code = next(iter(plain_text.filter(plain_text.str.contains(_CODE))), None)

        self.verbatim = self.verbatim and bool(text.str.contains(_WHOLE).all())
        if self.marks == {"."} and not (self.decimal_code or self.two_ways):
            self.decimal_code = _decimal_code(plain_text.head(JUDGED_FOR_CODES))

        def convert(mark: str | None) -> pl.Series:
            result = values.set(~plain, None)
            if thousands := next(iter(self.two_ways.keys() - {mark}), None):
                apart = text.str.contains(TWO_WAYS) & text.str.contains(thousands, literal=True)
                result = (result * 1000).round().zip_with(apart.fill_null(False), result)
            if odd:
                chosen = {
                    cell: readings.get(mark or "", next(iter(readings.values()), None))
                    for cell, readings in odd.items()
                }
                result = result.fill_null(_look_up(text, chosen, pl.Float64))
            return self._without_tokens(result)

        return convert

    def _without_tokens(self, values: pl.Series) -> pl.Series:
        """A declared token that is a number, such as -1, is missing however it is written."""
        if not self._missing_numbers:
            return values
        values = values.cast(pl.Float64)
        tokens = values.is_in(self._missing_numbers).fill_null(False)
        self.tokens.update(map(number_label, values.filter(tokens).unique()))
        return values.set(tokens, None)

    def _dates(self, text: pl.Series) -> Convert | None:
        if (text.str.len_bytes() <= 10).all():
            days, times = text, None
        else:
            days, times = text.str.extract_groups(DAY_AND_TIME).struct.unnest()
        if days.null_count() > text.null_count():
            return None
        readings, clock = {}, {}
        for day in days.drop_nulls().unique(maintain_order=True).to_list():
            if (read := self._days.get(day)) is None:
                read = read_day(day)
                if not read or (day.isdecimal() and self.options.type is None):
                    return None
                self._observe_day(day, read)
            readings[day] = read
        self._days = readings if len(readings) <= KNOWN_DAYS else {}
        for time in () if times is None else times.drop_nulls().unique():
            clock[time] = read_time(time)
            if clock[time] is None:
                return None
            self.zoned |= "+" in time or "-" in time

        def convert(order: str | None) -> pl.Series:
            dated = {d: read_day(d, True) for d in readings} if self._is_past(order) else readings
            chosen = {day: read.get("", read.get(order or "")) for day, read in dated.items()}
            moments = _look_up(days, chosen, pl.Int64)
            if times is not None:
                moments += _look_up(times, clock, pl.Int64).fill_null(0)
            return moments.clip(EARLIEST, LATEST).cast(pl.Datetime("us"))

        return convert

    def _observe_day(self, day: str, readings: dict[str, int]) -> None:
        if has_short_year(day):
            self.short_years = True
            self._soon |= readings != read_day(day, past=True)
        if min(readings.values()) < YEAR_2000:
            self._old.update(order for order, moment in readings.items() if moment < YEAR_2000)
        if "" not in readings:
            if self.orders is None:
                declared = self.options.date_order
                self.orders = {declared} if declared else {"dmy", "mdy", "ymd"}
            self.orders &= readings.keys()
            if len(set(readings.values())) > 1:
                self.two_dates = self.two_dates or day


def _extremes(numbers: pl.Series) -> tuple[float, float]:
    """NaN if there is one among the numbers."""
    if numbers.dtype == pl.Float64 and math.isnan(numbers.sum()):  # far faster than `nan_max`
        return cast(float, numbers.min()), cast(float, numbers.nan_max())
    return cast(float, numbers.min() or 0), cast(float, numbers.max() or 0)


def _decimal_code(texts: pl.Series) -> tuple[str, ...]:
    """Cells whose zeros suggest codes and not quantities: 038.9, or both 250.1 and 250.10."""
    decimals = texts.filter(texts.str.contains(r"^[0-9]+\.[0-9]+$")).unique(maintain_order=True)
    if len(padded := decimals.filter(decimals.str.contains("^0[0-9]"))):
        return (padded[0],)
    values = decimals.cast(pl.Float64)
    twice = values.filter(values.is_duplicated())
    return tuple(decimals.filter(values == twice[0]).sort().head(2)) if len(twice) else ()


def _native_text(numbers: pl.Series) -> pl.Series:
    if numbers.dtype != pl.Float64:
        return numbers.cast(pl.String)
    return numbers.fill_nan(None).cast(pl.String).str.strip_suffix(".0")


def _look_up(
    keys: pl.Series, values: dict[str, Any], dtype: type[pl.Int64 | pl.Float64]
) -> pl.Series:
    if not values:
        return pl.Series(dtype=dtype).extend_constant(None, len(keys))
    new = pl.Series(list(values.values()), dtype=dtype)
    return keys.replace_strict(list(values), new, default=None, return_dtype=dtype)
