"""What is known about a stored column."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from core.cells.options import ColumnType
from core.cells.text import name_key, quote
from core.errors import InputError
from core.formats.state import storable


@storable("spelling")
@dataclass(frozen=True)
class Spelling:
    """How a column's cells were written. A model keeps it, to read new cases alike."""

    missing: tuple[str, ...] = ()  # tokens for a missing cell, beyond the usual ones
    keep: tuple[str, ...] = ()  # usual tokens and codes for a missing cell that are values here
    decimal: str | None = None  # the decimal mark, where the cells were not all plain numbers
    thousands: bool = False  # whether thousands were set apart
    date_order: str | None = None  # where the cells had day and month as figures, year not first
    censored: str | None = None
    unit: str | None = None
    repeated: bool = False  # whether the header had this name more than once


@storable("profile")
@dataclass(frozen=True)
class Profile:
    missing_share: float = 0.0
    # Minimum, quartiles and maximum: numbers, or ISO 8601 text for dates.
    quantiles: tuple[float, ...] | tuple[str, ...] = ()
    distinct: int | None = None  # of a category
    # With their counts: the commonest categories, or the words in an unsettled column.
    top: tuple[tuple[str, int], ...] = ()


@storable("column")
@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    missing: int
    spelling: Spelling = Spelling()
    profile: Profile = Profile()
    unsettled: str | None = None  # the question to answer before the column can be used
    variants: tuple[tuple[str, str], ...] = ()  # a category's rarer spellings, each with its label
    # What a statistics package's file says of the column: its name in words, and its codes'.
    label: str | None = None
    values: tuple[tuple[str, str], ...] = ()
    sentinels: tuple[float, ...] = ()  # stored numbers such as 999, which `unsettled` asks about
    verbatim: bool = False  # whether its numbers are whole, and were written as `str` writes them
    guessed: bool = False  # whether ambiguous cells (1.234, 01/02/2024) were read by inference


def nearest(name: str, names: Iterable[str]) -> str | None:
    """The name that a misspelt one most likely stands for."""
    by_key = {name_key(other[:200]): other for other in names}
    close = difflib.get_close_matches(name_key(name[:200]), by_key, 1)
    return by_key[close[0]] if close else None


def unknown_column(name: str, names: Iterable[str]) -> InputError:
    near = nearest(name, names)
    hint = f" Did you mean {quote(near)}?" if near else ""
    return InputError("unknown_column", f"There is no column {quote(name)}.{hint}")
