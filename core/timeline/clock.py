"""Times as ticks: microseconds since 1970 in UTC, or plain numbers in a job's unit."""

import math
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from core.arrays import Flags, Floats
from core.cells.dates import DAY, read_date
from core.cells.numerals import LARGEST, read_number
from core.cells.text import cell_text, quote
from core.errors import InputError
from core.formats.state import storable
from core.tables.timeline import TimeUnit

HOUR = DAY // 24
HOURS = {"minutes": 1 / 60, "hours": 1.0, "days": 24.0}
# How a time was written.
ZONED, LOCAL, DATE_ALONE = range(3)
# Polars uses the same pattern, so it keeps to what both understand.
ZONE = r"(?i):[0-9]{2}(?:[.,][0-9]+)? ?(?:[ap]m)? ?(z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?)$"

_ZONE = re.compile(ZONE)
_EPOCH = datetime(1970, 1, 1)
_CALENDAR_HOURS = (-17_000_000, 70_000_000)  # the years 31 to 9955


@storable("clock")
@dataclass(frozen=True)
class Clock:
    unit: TimeUnit | None  # None where times are dates
    zone: str | None = None  # of the times that give none
    offset: float = 0.0  # hours ahead of UTC, where no zone was named
    date_order: str | None = None

    @property
    def hours_per_tick(self) -> float:
        return HOURS[self.unit] if self.unit else 1 / HOUR

    def read(self, cell: object) -> tuple[float, int]:
        """A time as written, and its form. NaN if it is empty; `ValueError` if it is no time."""
        text = cell_text(cell)
        if not text:
            return math.nan, ZONED
        readings = read_number(text) if self.unit else read_date(text)
        preferred = "." if self.unit else self.date_order or ""
        found = {readings[preferred]} if preferred in readings else set(readings.values())
        if len(found) > 1 and not self.unit:
            raise ValueError(
                f"{quote(text)} could have the day or the month first. Write 2024-01-31T14:30, or"
                " keep to one order and set date_order"
            )
        if len(found) != 1 or abs(ticks := found.pop()) > LARGEST:
            wanted = f"number of {self.unit}" if self.unit else "time such as 2024-01-31T14:30"
            raise ValueError(f"{quote(text)} is not a {wanted}")
        if self.unit or _ZONE.search(text):
            return ticks, ZONED
        return ticks, LOCAL if ":" in text else DATE_ALONE

    def contradicted_by(self, text: str) -> bool:
        """Whether this can be a date only in another order of day and month than the clock's."""
        if self.unit or not self.date_order:
            return False
        orders = read_date(text)
        return bool(orders) and not orders.keys() & {"", self.date_order}

    def in_utc(self, ticks: Floats, forms: np.ndarray, are_readings: bool) -> Floats:
        """A reading's date alone is known by the end of its day. A decision's is its start."""
        if self.unit:
            return ticks
        ticks = np.where((forms == DATE_ALONE) & are_readings, ticks + (DAY - 1), ticks)
        local = (forms != ZONED) & np.isfinite(ticks)
        ticks[local] -= self._offsets(ticks[local])
        return ticks

    def at_midnight(self, ticks: Floats) -> Flags:
        """In UTC or on the local clock: how databases write a date that has no time."""
        found = np.zeros(len(ticks), dtype=bool)
        if not self.unit:
            known = ticks[timed := np.isfinite(ticks)]
            wall = known + self._offsets(known + self._offsets(known))
            found[timed] = (known % DAY == 0) | (wall % DAY == 0)
        return found

    def at_days_end(self, ticks: Floats) -> Flags:
        """Where `in_utc` puts a reading that has a date alone."""
        found = np.zeros(len(ticks), dtype=bool)
        if not self.unit:
            timed = np.isfinite(ticks)
            found[timed] = ticks[timed] % 1e6 == 1e6 - 1
            if found.any():
                found[found] = self.at_midnight(ticks[found] + 1)
        return found

    def _offsets(self, wall: Floats) -> Floats:
        """In ticks. An hour that occurs twice is taken as the second."""
        if not self.zone:
            return np.full(len(wall), self.offset * HOUR)
        zone = ZoneInfo(self.zone)
        hours, places = np.unique((wall // HOUR).clip(*_CALENDAR_HOURS), return_inverse=True)
        moments = ((_EPOCH + timedelta(hours=hour)).replace(fold=1) for hour in hours.tolist())
        offsets = [(zone.utcoffset(moment) or timedelta()).total_seconds() for moment in moments]
        return np.asarray(1e6 * np.array(offsets)[places])


def check_zone(zone: str) -> None:
    try:
        ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(
            "unknown_zone", f"{quote(zone)} is not a time zone. Give one such as Europe/London."
        ) from None


def offset_hours(zone: str) -> float:
    """Of the ending that `ZONE` finds, such as Z or -05:00."""
    digits = zone[1:].replace(":", "")
    if not digits.isdecimal():
        return 0.0
    return (int(digits[:2]) + int(digits[2:] or 0) / 60) * (-1 if zone[0] == "-" else 1)


def duration(hours: float) -> str:
    """In words, in the largest unit of which there are about two or more."""
    units = (("year", 8766.0), ("month", 730.5), ("day", 24.0), ("hour", 1.0), ("minute", 1 / 60))
    name, size = next((u for u in units if hours >= 1.95 * u[1]), units[-1])
    count = round(hours / size)
    return f"{count} {name}{'s' * (count != 1)}"
