"""Dates as people write them, read as microseconds since 1970.

As with numbers, a cell has a reading for each order of day, month and year under which it is valid.
"""

import re
import time
from datetime import date
from functools import lru_cache

import numpy as np

DAY = 86_400_000_000
# A zone can move a placeholder such as 9999-12-31 off the calendar.
EARLIEST, LATEST = -719_162 * DAY, 2_932_897 * DAY - 1_000_000
# How many days ahead a date with a two-digit year may lie: an appointment can, and a birth cannot.
PLANNED_DAYS, PAST_DAYS = 366, 1
YEAR_2000 = 10_957 * DAY
# The day and the time of day. Polars uses the same pattern, so it keeps to what both understand.
DAY_AND_TIME = r"^(.{6,24}?)(?:(?:T|:|,? +)([0-9]{1,2}:[0-9]{2}(?:[^0-9].{0,24})?))?$"

_EPOCH = date(1970, 1, 1).toordinal()
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {"sept": 9} | {
    name[:length]: month for month, name in enumerate(_NAMES.split(), 1) for length in (3, 9)
}
_DAY_AND_TIME = re.compile(DAY_AND_TIME)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)")
_LONG_YEAR = re.compile(r"\d{4}")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_FIGURES = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_DAY_FIRST = re.compile(r"(?P<d>\d\d?)\.?[- /]?(?P<m>[a-z]+)\.?,?[- /]?(?P<y>\d{4}|\d\d)")
_MONTH_FIRST = re.compile(r"(?P<m>[a-z]+)\.?[- ]+(?P<d>\d\d?)(?:, ?|[- ])(?P<y>\d{4})")
_TIME = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)? ?([ap]m)?"
    r" ?(?:z|utc|gmt|([+-])([01]\d)(?::?([0-5]\d))?)?"
)


def read_date(text: str, past: bool = False) -> dict[str, int]:
    """The moment that `text` is under each order ("" if it needs none); empty if it is no date."""
    parts = _DAY_AND_TIME.fullmatch(text)
    clock = read_time(parts[2]) if parts and parts[2] else 0
    if parts is None or clock is None:
        return {}
    days = read_day(parts[1], past)
    return {order: min(max(day + clock, EARLIEST), LATEST) for order, day in days.items()}


def read_day(text: str, past: bool = False) -> dict[str, int]:
    """`past` is for a column that reaches back to the 1900s, as births do."""
    return _read_day(text, today() + (PAST_DAYS if past else PLANNED_DAYS))


def today() -> int:
    return int(time.time() // 86_400)


@lru_cache(maxsize=2**16)
def _read_day(text: str, last_day: int) -> dict[str, int]:
    text = text.lower()
    spelt: dict[str, tuple[str, str | int, str]] = {}
    if match := _YEAR_FIRST.fullmatch(text):
        spelt[""] = match[1], match[3], match[4]
    elif match := _COMPACT.fullmatch(text):
        spelt[""] = match[1], match[2], match[3]
    elif match := _FIGURES.fullmatch(text):
        first, gap, second, third = match.groups()
        if gap == "." and len(third) == 2 and len(text) < 8:  # 1.2.10 is a code
            return {}
        spelt = {"dmy": (third, second, first), "mdy": (third, first, second)}
        if gap == "-" and len(first) == len(third) == 2:
            spelt["ymd"] = first, second, third
    elif match := _DAY_FIRST.fullmatch(text) or _MONTH_FIRST.fullmatch(text):
        spelt[""] = match["y"], _MONTHS.get(match["m"], 0), match["d"]
    readings = {}
    for order, (year, month, day) in spelt.items():
        try:
            ordinal = date(2000 * (len(year) == 2) + int(year), int(month), int(day)).toordinal()
            if len(year) == 2 and ordinal - _EPOCH > last_day:
                ordinal = date(1900 + int(year), int(month), int(day)).toordinal()
        except ValueError:
            continue
        readings[order] = (ordinal - _EPOCH) * DAY
    return readings


def read_time(text: str) -> int | None:
    """Microseconds since midnight, in UTC where a zone is given."""
    match = _TIME.fullmatch(text.lower())
    if match is None:
        return None
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes = match.groups()
    hour = int(hours)
    if hour > (12 if half else 23):
        return None
    if half:
        hour = hour % 12 + 12 * (half == "pm")
    offset = (60 * int(zone_hours or 0) + int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    second = 60 * (60 * hour + int(minutes) - offset) + int(seconds or 0)
    return 1_000_000 * second + int((fraction or "")[:6].ljust(6, "0"))


def has_short_year(day: str) -> bool:
    return _LONG_YEAR.search(day) is None


def date_label(moment: int) -> str:
    """ISO 8601, no finer than the moment needs."""
    if moment % DAY == 0:
        return str(np.datetime64(moment // DAY, "D"))
    return str(np.datetime64(moment, "us")).removesuffix(".000000")
