"""Signs that a cohort and its readings do not belong together as the job says."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats
from core.cells.text import counted, name_key, quote
from core.compiled import compiled
from core.errors import InputError
from core.timeline.clock import duration
from core.timeline.readings import Codes
from core.timeline.stored import StoredTimelines

NOTABLE_SHARE = 0.05
MOST = 0.7  # of the rows, for a change of unit to be the likely cause
UNIT_RATIOS = (24, 60, 1440, 3600)
LONGEST_LIFE = 150 * 8766  # hours
UNIT = "Check that the decision and the readings' times are in one unit, and count from one moment."


@dataclass(frozen=True)
class Extents:
    """The first and last times of each decision's readings; NaN if there are none."""

    first: Floats
    last: Floats

    @classmethod
    def of(cls, stored: StoredTimelines, keys: Collection[str] | None = None) -> "Extents":
        """Of all the readings, or of those whose names have these `keys`."""
        timelines, readings = stored.timelines, stored.timelines.readings
        counts = np.array([keys is None or name_key(name) in keys for name in readings.names])
        owners = int(timelines.owners.max(initial=-1)) + 1
        first, last = _extents(readings.owners, readings.times, readings.name_codes, counts, owners)
        return cls(first[timelines.owners], last[timelines.owners])


def check_timelines(stored: StoredTimelines, extents: Extents) -> list[str]:
    """Refuses what can only be a mistake, and gives a caution for what may be one."""
    at, column = stored.timelines.decisions, quote(stored.decision)
    if np.isnan(at).all():
        raise InputError("no_decisions", f"No row that is left has a decision time in {column}.")
    matched = ~np.isnan(extents.first) & ~np.isnan(at)
    if not matched.any():
        raise InputError(
            "unmatched_keys", "No row that is left has a timed reading. Check `key` and `exclude`."
        )
    at, first, last = at[matched], extents.first[matched], extents.last[matched]
    early, hours = at < first, stored.clock.hours_per_tick
    if stored.clock.unit:
        _check_unit(at, first, last, hours, column)
    if early.mean() > 1 - NOTABLE_SHARE:
        raise InputError(
            "decisions_before_readings",
            f"In {early.mean():.0%} of the rows, the decision in {column} comes before all of the"
            f" patient's readings, so nothing would be known. {UNIT}",
        )
    cautions = []
    if (share := 1 - matched.mean()) > NOTABLE_SHARE:
        cautions.append(
            f"{share:.0%} of the rows ({int((~matched).sum()):,}) have a key that matches no"
            " reading. Check that both files write their keys alike, and cover the same period."
        )
    if stored.strangers > NOTABLE_SHARE * len(stored.timelines.readings):
        cautions.append(
            f"{counted(stored.strangers, 'reading')} have a key that matches no row of the cohort,"
            " and are left out."
        )
    if early.mean() > NOTABLE_SHARE:
        cautions.append(
            f"In {early.mean():.0%} of the rows ({int(early.sum()):,}), the decision comes before"
            f" all of the patient's readings. {UNIT}"
        )
    return cautions


def _check_unit(at: Floats, first: Floats, last: Floats, hours: float, column: str) -> None:
    def mostly_within(times: Floats) -> bool:
        return bool(((times >= first) & (times <= last + 0.1 * (last - first))).mean() > MOST)

    if (length := float(np.median(np.abs(at - first))) * hours) > LONGEST_LIFE:
        raise InputError(
            "time_unit",
            f"The usual decision lies {duration(length)} from the patient's first reading."
            " Check `unit`.",
        )
    too_small = (at < first).mean() > 0.5 and any(mostly_within(at * r) for r in UNIT_RATIOS)
    too_large = (at > last + 5 * (last - first)).mean() > MOST and any(
        mostly_within(at / ratio) for ratio in UNIT_RATIOS
    )
    if too_small or too_large:
        side = "before the first" if too_small else "long after the last"
        raise InputError(
            "time_unit",
            f"Most decisions in {column} come {side} of the patient's readings, but would lie among"
            f" them in another unit. {UNIT}",
        )


@compiled()
def _extents(owners: Codes, times: Floats, names: Codes, counts: Flags, count: int) -> Floats:
    extents = np.full((2, count), np.nan)
    for i in range(len(owners)):
        if owners[i] >= 0 and times[i] == times[i] and counts[names[i]]:
            if not extents[0, owners[i]] <= times[i]:
                extents[0, owners[i]] = times[i]
            if not extents[1, owners[i]] >= times[i]:
                extents[1, owners[i]] = times[i]
    return extents
