"""What a cell's text means whatever its column: padding, missing tokens, equal categories."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from datetime import date, time, timedelta
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

# White space of every width, and what fixed-width exports, DOS and copied web pages leave behind.
PADDING = " \t\r\n\x00\x0b\x0c\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u202f\u3000\ufeff"
EXACT_INTEGERS = 1e15  # longer whole numbers lose digits as floats, so they are identifiers

# Not `None` or `-`, which often mean "no finding". Not `Na` or `Nan` either: sodium, and a name.
USUAL_MISSING = frozenset(
    {"NA", "na", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT"}
    | {"NULL", "null", "Null", "(null)", "[NULL]", "\\N", ".", "?", "??", "???"}
    | {"0000-00-00", "0000-00-00 00:00:00"}
)
# Spreadsheets translate their errors (#DIV/0!, #WERT!, #BOŞ!, #NOM?), so the shape is matched.
SPREADSHEET_ERROR = re.compile(
    r"#[^\d\s]\S{1,16}[!?]|#(N/[ABDV]|NV|YOK|I/T|SAKNAS|Н/Д)|#{3,}|Err:\d{3}"  # noqa: RUF001
)
# No leading zero, and no bare exponent: 007 and ward 2E1 are codes.
_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,14})((\.[0-9]+)?(e[+-][0-9]+)?)")


class _Padded(str):
    """A float's text with a zero appended, so that 1.234 cannot be read as 1,234."""

    __slots__ = ()


def cell_text(cell: object) -> str:
    """A cell of any format, as the text that a CSV file would hold."""
    match cell:
        case str():
            return cell.strip(PADDING)
        case None:
            return ""
        case bool():
            return "true" if cell else "false"
        case float():
            text = number_label(cell)
            return _Padded(text + "0") if text[-4:-3] == "." else text
        case date() | time():
            return cell.isoformat()
        case timedelta():
            return number_label(cell / timedelta(days=1))
    return str(cell)


def as_written(cell: object) -> str:
    """As `cell_text`, but without the zero that `_Padded` adds. For ids and codes."""
    text = cell if isinstance(cell, _Padded) else cell_text(cell)
    return text[:-1] if isinstance(text, _Padded) else text


def number_label(number: float) -> str:
    """The shortest text for a number; 1.0 is `1`."""
    whole = abs(number) < EXACT_INTEGERS and number == int(number)
    return str(int(number)) if whole else repr(float(number))


def name_key(text: str) -> str:
    """Equal for names that differ only in letter case, spacing or Unicode form."""
    if not text.isascii():
        # Composed only, apart from full-width forms: m² and m2 may be different things.
        text = unicodedata.normalize("NFC", text).translate(_NARROW)
    return " ".join(text.strip(PADDING).casefold().split())


_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}


def category_key(text: str) -> str:
    """Equal for two spellings of one category, such as `Yes` and `YES`, or `1` and `1.0`."""
    key = name_key(text)
    if (numeral := _NUMERAL.fullmatch(key)) and (numeral[2] == ".0" or numeral[4]):
        return number_label(float(key))
    return key


def value_key(text: str) -> str:
    """As `category_key`, but equal for any two spellings of one number, such as 2.5 and 2.50."""
    key = name_key(text)
    return number_label(float(key)) if _NUMERAL.fullmatch(key) else key


def without_tokens(tokens: Iterable[str], others: Iterable[str]) -> list[str]:
    keys = set(map(value_key, others))
    return [token for token in tokens if value_key(token) not in keys]


class MissingTokens:
    """The texts that stand for no value in one column."""

    def __init__(self, declared: Iterable[str] = (), keep: Iterable[str] = ()) -> None:
        self.declared = frozenset(value_key(token) for token in declared)
        self._keep = frozenset(keep)

    def __contains__(self, text: str) -> bool:
        if not text or (self.declared and value_key(text) in self.declared):
            return True
        if text in self._keep:
            return False
        return text in USUAL_MISSING or (
            text[0] in "#E" and bool(SPREADSHEET_ERROR.fullmatch(text))
        )


def quote(text: str) -> str:
    """A name or a cell, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def quote_some(texts: Iterable[str], most: int = 5) -> str:
    shown = [quote(text) for text in islice(texts, most + 1)]
    return ", ".join(shown[:most]) + (" and more" if len(shown) > most else "")


def list_some(items: Sequence[Item], most: int, show: Callable[[Item], str] = str) -> str:
    """Such as "a, b and 3 more"."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(show, items[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
