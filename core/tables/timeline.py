"""How a table of timed readings belongs to a cohort."""

from dataclasses import dataclass
from typing import Literal

TimeUnit = Literal["minutes", "hours", "days"]


@dataclass(frozen=True, kw_only=True)
class TimelineSpec:
    """What is left out is as the model was trained, or else as MEDS names it."""

    key: str | None = None  # a column of both tables
    decision: str | None = None  # a column of the cohort
    time: str | None = None
    name: str | None = None
    value: str | None = None
    columns: tuple[str, ...] = ()  # of a wide table, in place of `name` and `value`
    unit: TimeUnit | None = None  # where times are numbers
    zone: str | None = None  # of the dates and times that give none
    use: tuple[str, ...] | None = None  # the names that may become inputs
