"""A cohort's readings by name, from enough patients to type each name and choose its windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from core.cells.columns import Spelling
from core.cells.text import name_key
from core.timeline.stored import StoredTimelines

SAMPLE_READINGS = 1_000_000
FEWEST_SAMPLED = 2_000  # patients, however many readings each has
MOSTLY = 0.9


@dataclass(frozen=True)
class NameSample:
    name: str
    # The readings' `owner`, `number`, `cell` and `age`: the hours between each and the decision.
    frame: pl.DataFrame
    cells: Sequence[str]
    spelling: Spelling
    patients: int
    by_date: bool
    timeless: bool


@dataclass(frozen=True)
class Samples:
    known: list[NameSample]  # by each patient's last decision
    later: list[NameSample]  # after it, of the names that are wanted
    patients: int
    untimed: list[str]  # the names that have no times at all


def sample_names(stored: StoredTimelines) -> Samples:
    """The commonest names first. Neither the readings' order nor later ones change `known`."""
    timelines, readings = stored.timelines, stored.timelines.readings
    count = int(timelines.owners.max()) + 1
    decided = np.full(count + 1, np.nan)  # the last is for the readings of nobody
    np.fmax.at(decided, timelines.owners, timelines.decisions)
    known = int((readings.times <= decided[readings.owners]).sum())
    step = max(1, min(known // SAMPLE_READINGS, count // FEWEST_SAMPLED))
    sampled = ~np.isnan(decided) & (np.arange(count + 1) % step == 0)
    places = np.flatnonzero(sampled[readings.owners])

    keys = list(map(name_key, readings.names))
    firsts = {key: code for code, key in reversed(list(enumerate(keys)))}
    owners, times, codes = (
        readings.owners[places],
        readings.times[places],
        readings.name_codes[places],
    )
    frame = pl.DataFrame(
        {
            "name": np.array([firsts[key] for key in keys], dtype=np.int32)[codes],
            "spelt": codes,
            "owner": owners,
            "age": (decided[owners] - times) * stored.clock.hours_per_tick,
            "number": readings.numbers[places],
            "cell": readings.cell_codes_of(places),
            "midnight": stored.clock.at_midnight(times),
        }
    )
    takes_timeless = any(source.is_meds for source in stored.sources)
    samples = Samples([], [], int(sampled.sum()), [])
    for (code,), own in frame.partition_by("name", as_dict=True, maintain_order=False).items():
        if not keys[code]:
            continue
        timed = own.filter(pl.col("age").is_not_nan())
        if timed.is_empty() and not takes_timeless:
            samples.untimed.append(readings.names[code])
            continue
        past, future = timed.filter(pl.col("age") >= 0), timed.filter(pl.col("age") < 0)
        for found, part in ((samples.known, past if len(timed) else own), (samples.later, future)):
            if len(part):
                found.append(_name_sample(part, stored, timeless=timed.is_empty()))
    for found in (samples.known, samples.later):
        found.sort(key=lambda sample: (-sample.patients, sample.name))
    samples.untimed.sort()
    return samples


def _name_sample(frame: pl.DataFrame, stored: StoredTimelines, timeless: bool) -> NameSample:
    readings = stored.timelines.readings
    uses = frame["spelt"].value_counts().iter_rows()
    code, _ = min(uses, key=lambda use: (-use[1], readings.names[use[0]], use[0]))
    return NameSample(
        readings.names[code],
        frame.select("owner", pl.col("age").abs().fill_nan(0), "number", "cell"),
        readings.cells,
        readings.spellings[code],
        frame["owner"].n_unique(),
        frame["midnight"].sum() >= MOSTLY * len(frame),
        timeless,
    )
