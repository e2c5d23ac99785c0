"""Numbers as people write them.

A cell has a reading for each convention under which it is valid: `1,5` only with a decimal comma,
`1,234` with either mark, and `12` whatever the mark, which is the key "".
"""

import re
from collections.abc import Iterable, Set

from core.cells.columns import Spelling
from core.cells.text import PADDING

Readings = dict[str, float]

LARGEST = 1e100  # beyond it are only sentinels, and sums that overflow
TWO_WAYS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"

_TWO_WAYS = re.compile(TWO_WAYS)
_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_GROUPED = re.compile(
    r"([+-]?[1-9][0-9]{0,2}([., '])(?:[0-9]{3}\2)*[0-9]{3})(?:(?!\2)([.,])([0-9]+))?"
)
_CENSORED = re.compile(r"(<=?|>=?|≤|≥) ?(.+)")
_TYPOGRAPHY = {ord(space): " " for space in "\xa0\u2009\u202f"} | {0x2212: "-", 0x2019: "'"}
_TYPOGRAPHY |= {wide: chr(wide - 0xFEE0) for wide in range(0xFF0B, 0xFF1F)}
_OTHER_MARK = {".": ",", ",": "."}


def read_number(text: str, spelling: Spelling | None = None) -> Readings:
    """The number that `text` is under each decimal mark; empty if it is none."""
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    scale = 1.0
    if spelling and spelling.unit:
        unit = spelling.unit.translate(_TYPOGRAPHY)
        text = text.removesuffix(unit).removeprefix(unit).strip(PADDING)
    if spelling and spelling.censored and (censored := _CENSORED.fullmatch(text)):
        text = censored[2]
        scale = 0.5 if spelling.censored == "half" and text and censored[1][0] in "<≤" else 1.0
    readings = _readings(text)
    return {mark: value * scale for mark, value in readings.items() if abs(value) <= LARGEST}


def _readings(text: str) -> Readings:
    if _PLAIN.fullmatch(text):
        mark = "." if "." in text else "," if "," in text else ""
        readings = {mark: float(text.replace(",", "."))}
        if _TWO_WAYS.match(text):
            readings[_OTHER_MARK[mark]] = float(text.replace(mark, ""))
        return readings
    if grouped := _GROUPED.fullmatch(text):
        whole, gap, mark, fraction = grouped.groups()
        return {
            mark or _OTHER_MARK.get(gap, ""): float(f"{whole.replace(gap, '')}.{fraction or 0}")
        }
    return {}


def is_censored(text: str) -> bool:
    """Whether the cell is a laboratory's limit, such as `<5`."""
    censored = _CENSORED.fullmatch(text)
    return bool(censored and read_number(censored[2]))


def proven_marks(texts: Iterable[str], spelling: Spelling) -> set[str]:
    """The decimal marks that are proven, by a cell that is valid under that mark alone."""
    marks: set[str] = set()
    for text in texts:
        if "," in text or text.count(".") > ("." in marks):
            readings = read_number(text, spelling)
            if len(readings) == 1:
                marks.update(readings)
    return marks - {""}


def decimal_mark(
    written: Set[str], own: Set[str], others: Set[str], separator: str | None
) -> str | None:
    """How to read cells such as `1,234`, which have the `written` marks; None if in doubt.

    `own` and `others` are the marks that are proven in their column and in the rest of the file.
    """
    if own:
        return next(iter(own)) if len(own) == 1 else None
    if written == {"."} and "," not in others and (separator != ";" or others):
        return "."
    if len(others) == 1:
        (mark,) = others
        # Files do mix marks between columns, so read thousands only if the separator fits too.
        if written == {mark} or separator != {".": ";", ",": ","}[mark]:
            return mark
    return None


def missing_numbers(tokens: Iterable[str]) -> list[float]:
    """The declared tokens for a missing cell that are numbers, such as -1 or 999."""
    readings = [read_number(token.strip(PADDING)) for token in tokens]
    return [next(iter(reading.values())) for reading in readings if reading]
