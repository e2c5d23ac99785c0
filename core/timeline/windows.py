"""How far back a model looks, from how its training readings were spread in time."""

from typing import TypedDict

import numpy as np
import polars as pl

from core.timeline.checks import Extents
from core.timeline.recipe import Recipe
from core.timeline.sample import NameSample
from core.timeline.stored import StoredTimelines

_DAYS = (2, 3, 4, 5, 7, 10, 14, 21, 30, 45, 60, 90, 120, 183, 274)
_YEARS = (1, 1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 80, 130)
ROUND_HOURS = np.array(
    [
        0.25,
        0.5,
        1,
        2,
        3,
        4,
        6,
        8,
        12,
        18,
        24,
        36,
        *np.multiply(_DAYS, 24),
        *np.multiply(_YEARS, 8766),
    ]
)
STRAYS = 0.005  # the share of patients whose records are longer or shorter than a model expects
FRESH = 0.99  # the share of patients whose latest reading is not stale
NEARLY_ALL = 0.95


class Timing(TypedDict):
    window: float
    half_life: float
    stale_after: float
    by_date: bool
    timeless: bool


def rounded_up(hours: float) -> float:
    """To a length that people would choose, and that is no one patient's."""
    place = int(ROUND_HOURS.searchsorted(hours * (1 - 1e-9)))
    return float(ROUND_HOURS[min(place, len(ROUND_HOURS) - 1)])


def rounded_down(hours: float) -> float:
    return float(np.append(0, ROUND_HOURS)[ROUND_HOURS.searchsorted(hours, "right")])


def fit_recipe(stored: StoredTimelines, extents: Extents) -> Recipe:
    """`extents` of the measurements, where there are any: a diagnosis may be decades old."""
    at, hours = stored.timelines.decisions, stored.clock.hours_per_tick
    known = extents.first <= at
    first, lengths = extents.first[known], (at - extents.first)[known] * hours
    shortest, longest = np.quantile(lengths, [STRAYS, 1 - STRAYS])
    longest, origin, usual = rounded_up(max(longest, 1.0)), None, None
    if stored.clock.unit:
        start, last = np.quantile(first, STRAYS), np.quantile(at[known], 1 - STRAYS)
        if (last - start) * hours <= longest:
            origin, usual = float(start), float(np.median(at[known]))
    return Recipe(
        decision=stored.decision,
        clock=stored.clock,
        layouts=tuple(source.layout for source in stored.sources),
        shortest=rounded_down(shortest),
        longest=longest,
        origin=origin,
        usual_decision=usual,
        needs_readings=bool(known.mean() >= NEARLY_ALL),
    )


def windows_for(frame: pl.DataFrame, sample: NameSample, recipe: Recipe, is_event: bool) -> Timing:
    ages = frame.group_by("owner").agg(newest=pl.col("age").min(), oldest=pl.col("age").max())
    newest, oldest = ages["newest"].to_numpy(), ages["oldest"].to_numpy()
    window = rounded_up(max(np.quantile(oldest, 1 - STRAYS), 1.0))
    if is_event:  # What is missed here is taken not to have happened.
        window = rounded_up(2 * max(window, recipe.longest))
    fresh = rounded_up(max(np.quantile(newest, FRESH), 3 * np.median(newest), 1.0))
    return Timing(
        window=window,
        half_life=rounded_up(float(np.median(oldest)) / 8),
        stale_after=window if is_event else min(window, fresh),
        by_date=sample.by_date,
        timeless=sample.timeless,
    )
