"""FHIR's dates and times, each of which is a span: `2024` is the whole of that year."""

import calendar
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from core.errors import InputError

# A record system's clock may run ahead of ours, and its newest reading matters most.
CLOCK_SKEW = timedelta(minutes=2)
# A time this far ahead of the present is taken for a slip of a clock or a zone.
CLOCK_SLIP = timedelta(hours=24)
LONGEST_DAY = timedelta(hours=25)  # when clocks go back

_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?")


@dataclass(frozen=True)
class Span:
    first: datetime  # in UTC, since Python subtracts times of one zone as if clocks never changed
    last: datetime

    @property
    def is_exact(self) -> bool:
        return self.first == self.last


@dataclass(frozen=True)
class Decision:
    """The time at which a patient is assessed, and the zone in which dates are read."""

    at: datetime  # in UTC
    zone: tzinfo
    zone_is_stated: bool  # by the mapping, so a time with no offset can be read
    slack: timedelta = timedelta()  # the clock skew allowed; zero if the caller gave the time

    @classmethod
    def of(cls, at: str | None, now: datetime, time_zone: str | None) -> "Decision":
        stated = ZoneInfo(time_zone) if time_zone else None
        present = cls(now, stated or UTC, stated is not None, CLOCK_SKEW)
        if at is None:
            return present
        at = re.sub(r"(T[0-9:.]+) ", r"\1+", at)  # A query turns a bare + into a space.
        span = present.span(at)
        if span is None or len(at) < len("2025-03-01"):
            raise InputError(
                "invalid_time",
                "`at` must be a time with its offset, such as 2025-03-01T14:30:00Z, or a date.",
            )
        zone = stated or datetime.fromisoformat(at).tzinfo or UTC
        return cls(span.last, zone, stated is not None)

    @property
    def day(self) -> date:
        return self.at.astimezone(self.zone).date()

    @property
    def is_now(self) -> bool:
        """Whether it is the present, so that all that the record holds is known by it."""
        return bool(self.slack)

    def hours_before(self, hours: float) -> datetime:
        return self.at - timedelta(hours=hours)

    def days_ago(self, days: int) -> Span | None:
        return self.span(date.fromordinal(max(1, self.day.toordinal() - days)).isoformat())

    def is_before(self, span: Span | None) -> bool:
        """Whether the decision came before the start of `span`."""
        return span is not None and span.first > self.at + self.slack

    def is_just_before(self, span: Span | None) -> bool:
        """Whether `span` is slightly ahead of the present, which suggests a wrong clock or zone."""
        if span is None or not self.slack:
            return False
        return self.is_before(span) and span.first <= self.at + CLOCK_SLIP

    def is_surely_before(self, span: Span | None) -> bool:
        return self.is_before(span) and not self.is_just_before(span)

    def how_long_before(self, moment: datetime) -> str:
        minutes = max(0, (self.at - moment) // timedelta(minutes=1))
        if minutes < 120:
            return f"{minutes} min old"
        return f"{minutes // 60} h old" if minutes < 72 * 60 else f"{minutes // 1440} days old"

    def span(self, text: str | None) -> Span | None:
        """None for no time, or for one that cannot be placed."""
        try:
            if days := read_days(text):
                ends = datetime.combine(days[0], time.min), datetime.combine(days[1], time.max)
            elif text and _TIME.fullmatch(text):
                moment = datetime.fromisoformat(text)
                if moment.tzinfo is None and not self.zone_is_stated:
                    return None
                ends = moment, moment.replace(fold=1)  # When clocks go back, an hour comes twice.
            else:
                return None
            first, last = sorted(
                end.replace(tzinfo=end.tzinfo or self.zone).astimezone(UTC) for end in ends
            )
        except (ValueError, OverflowError):
            return None
        return Span(first, last) if first.year > 1000 and last.year < 9999 else None


def read_days(text: str | None) -> tuple[date, date] | None:
    """The first and last day of a year, a month or a day."""
    match = _DATE.fullmatch(text or "")
    if match is None:
        return None
    year, month, day = match.groups()
    try:
        first = date(int(year), int(month or 1), int(day or 1))
        last_month = int(month or 12)
        last_day = int(day or calendar.monthrange(first.year, last_month)[1])
        return first, date(first.year, last_month, last_day)
    except ValueError:
        return None


def completed(unit: str, born: date, day: date) -> int:
    """Whole years (`a`), months (`mo`) or days (`d`)."""
    if unit == "d":
        return (day - born).days
    months = 12 * (day.year - born.year) + day.month - born.month - (day.day < born.day)
    return months if unit == "mo" else months // 12
