"""An outcome that takes time: each row's time and end, and the horizons that they can support."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.arrays import Flags, Floats
from core.cells.text import number_label
from core.errors import InputError
from core.formats.state import storable
from core.tables.table import Table, Value
from core.targets.target import CENSORED, Target

Unit = Literal["hours", "days", "months", "years"]

DAYS = {"hours": 1 / 24, "days": 1.0, "months": 365.25 / 12, "years": 365.25}
MOST_YEARS = 120
MOST_UNTIMED = 0.05  # of the rows with the event, and of the others
SAME_TIME = 0.002  # relative, so that 365 days are 12 months
MANY_CENSORED = 0.2  # of the rows
MOST_WEIGHT = 20  # the patients for whom one who reached a horizon may stand
FEWEST_EFFECTIVE_ROWS = 30
ENDS_LIFE = re.compile(r"dead|death|died|deceased|expired", re.IGNORECASE)


@storable("follow_up")
@dataclass(frozen=True)
class FollowUp:
    column: str  # the time from the decision to the event, or to the last contact
    unit: Unit
    horizons: tuple[float, ...]
    competing: tuple[Value, ...] = ()  # the outcome's values after which the event cannot happen

    def __post_init__(self) -> None:
        if self.horizons[-1] * DAYS[self.unit] > MOST_YEARS * DAYS["years"]:
            raise InputError(
                "invalid_follow_up",
                f"A horizon of {self.words(self.horizons[-1])} is longer than any life. Check"
                " `follow_up.unit`.",
            )

    def words(self, time: float) -> str:
        """Such as `365 days`, or `1 year`."""
        return f"{number_label(float(time))} {self.unit[:-1] if time == 1 else self.unit}"

    def place_of(self, time: float, unit: Unit) -> int | None:
        """Which horizon this is, if any. 365 days are 12 months."""
        same = np.isclose(
            np.multiply(self.horizons, DAYS[self.unit]), time * DAYS[unit], rtol=SAME_TIME
        )
        return int(same.argmax()) if same.any() else None


def read_times(table: Table, follow_up: FollowUp, had_event: Flags, unit: Unit | None) -> Floats:
    """NaN for the few rows that have none. `unit` is the column's, if it is not the horizons'."""
    name = follow_up.column
    if table.column(name).type == "date":
        raise InputError(
            "invalid_follow_up",
            f"{name!r} holds dates. `follow_up.column` must hold the {follow_up.unit} from the"
            " decision to the event or the last contact: add a column of that difference.",
        )
    times = table.times(name)
    if negative := int((times < 0).sum()):
        raise InputError(
            "invalid_follow_up",
            f"{negative:,} rows have a negative {name!r}, so their follow-up ended before the"
            " decision. Correct them, or exclude rows below 0.",
        )
    if unit and unit != follow_up.unit:
        times = times * DAYS[unit] / DAYS[follow_up.unit]
        for horizon in follow_up.horizons:
            times[np.isclose(times, horizon, rtol=SAME_TIME)] = horizon
    if (times[had_event] * DAYS[follow_up.unit] > MOST_YEARS * DAYS["years"]).mean() > MOST_UNTIMED:
        raise InputError(
            "invalid_follow_up",
            f"In {unit or follow_up.unit}, {name!r} has events after more than any life. Check"
            " `follow_up.unit`, and any code for a time that is not known.",
        )
    for rows, kind in ((had_event, "with"), (~had_event, "without")):
        untimed = int(np.isnan(times[rows]).sum())
        if untimed > max(1, MOST_UNTIMED * rows.sum()):
            raise InputError(
                "invalid_follow_up",
                f"{untimed:,} of the {rows.sum():,} rows {kind} the event have no {name!r}, and"
                " leaving them out would bias every risk. Give each patient's time to the event"
                " or, without one, to the last contact.",
            )
    return times


def check_censored_times(target: Target, follow_up: FollowUp) -> list[str]:
    """A column may have the time to the event for some, and a stay or 0 for the others.

    That is refused where no censored row lasts, and is a note where a few do.
    """
    censored = target.ends == CENSORED
    if censored.sum() < max(MANY_CENSORED * len(target), FEWEST_EFFECTIVE_ROWS) or censored.all():
        return []
    most, last = np.quantile(target.times[censored], [0.95, 1], method="lower")
    usual = min(target.horizon, np.median(target.times[~censored]))
    doubt = (
        f"Nearly all of the {censored.sum():,} censored rows end by"
        f" {follow_up.words(_shortened(most))}, and most others later. If {follow_up.column!r} is"
        " something else for them, such as the length of stay, every risk is too high. Give the"
        " time to their last contact; or exclude them, if they were lost so soon."
    )
    if last < usual:
        raise InputError("invalid_follow_up", doubt)
    return [doubt] if most < usual else []


def is_reached(target: Target) -> bool:
    """Whether enough patients were followed to the horizon to stand for those who were not."""
    censoring = target.censoring()
    most = min(MOST_WEIGHT, max(2, len(target) / FEWEST_EFFECTIVE_ROWS))
    return censoring is None or censoring.heaviest <= most


def require_reached(target: Target, follow_up: FollowUp, rows: str) -> None:
    """`rows` says which they are, such as `the rows that validate`."""
    if is_reached(target) and target.times.max() >= target.horizon:
        return
    followed = int((target.times >= target.horizon).sum())
    earlier = np.quantile(target.times, np.linspace(0.99, 0.01, 50), method="lower")
    longest = next((time for time in earlier if time and is_reached(target.at(time))), None)
    advice = ""
    if longest:
        advice = f" They support a horizon of up to {follow_up.words(_shortened(longest))}."
    raise InputError(
        "horizon_not_reached",
        f"Only {followed:,} of the {len(target):,} {rows} were followed for"
        f" {follow_up.words(target.horizon)}, too few to stand for the rest.{advice} Check that"
        f" {follow_up.column!r} is in {follow_up.unit}.",
    )


def _shortened(time: float) -> float:
    """Rounded down to two decimals."""
    return float(np.floor(round(time * 100, 6)) / 100)


def censoring_notes(censored: list[str], spelt: str, blanks: int) -> Iterator[str]:
    """`censored` are the outcome's values that count as such, and `spelt` lists them."""
    if len(censored) > 1 or any(ENDS_LIFE.search(value) for value in censored):
        yield (
            f"These outcomes count as censored, as if the event could still follow: {spelt}. List"
            " under `competing` any that rules it out, such as death, or every risk is too high."
            " List under `positive` any that is the event, or every risk is too low."
        )
    if blanks:
        yield (
            f"{blanks:,} rows have a time and no outcome, and count as censored at that time. If"
            " some may have had the event by then, exclude them all, or every risk is too low."
        )
