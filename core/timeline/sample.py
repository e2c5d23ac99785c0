"""A cohort's readings by name, from enough patients to type each name and choose its windows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from core.cells.columns import Spelling
from core.cells.text import name_key
from core.timeline.readings import Readings
from core.timeline.stored import StoredTimelines

SAMPLE_READINGS = 1_000_000
FEWEST_SAMPLED = 2_000  # patients, however many readings each has
MOSTLY = 0.9
SIDES = 3
KNOWN, LATER, UNTIMED = range(SIDES)  # a reading's side of the decision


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
    later: list[NameSample]  # after it
    patients: int
    untimed: list[NameSample]  # the names that have no times at all


def sample_names(stored: StoredTimelines) -> Samples:
    """The commonest names first. Neither the readings' order nor later ones change `known`."""
    timelines, readings = stored.timelines, stored.timelines.readings
    count = int(timelines.owners.max()) + 1
    decided = np.full(count + 1, np.nan)  # the last is for the readings of nobody
    np.fmax.at(decided, timelines.owners, timelines.decisions)
    in_time = int(np.count_nonzero(readings.times <= decided[readings.owners]))
    step = max(1, min(in_time // SAMPLE_READINGS, count // FEWEST_SAMPLED))
    sampled = ~np.isnan(decided) & (np.arange(count + 1) % step == 0)
    places = np.flatnonzero(sampled[readings.owners])

    # A name's code is that of its first spelling; an empty one names nothing.
    keys = list(map(name_key, readings.names))
    firsts = {key: code for code, key in reversed(list(enumerate(keys)))} | {"": -1}
    owners, times = readings.owners[places], readings.times[places]
    age = pl.col("age")
    frame = pl.DataFrame(
        {
            "name": np.array([firsts[key] for key in keys])[readings.name_codes[places]],
            "spelt": readings.name_codes[places],
            "owner": owners,
            "age": (decided[owners] - times) * stored.clock.hours_per_tick,
            "number": readings.numbers[places],
            "cell": readings.cell_codes_of(places),
            "midnight": stored.clock.at_midnight(times) | stored.clock.at_days_end(times),
        }
    ).with_columns(
        side=pl.when(age.is_nan()).then(UNTIMED).when(age < 0).then(LATER).otherwise(KNOWN),
        age=age.abs().fill_nan(0),
    )
    sides: list[dict[int, NameSample]] = [{}, {}, {}]
    for side, code, sample in _by_name(frame.filter(pl.col("name") >= 0), readings):
        sides[side][code] = sample
    known, later, untimed = sides
    never_timed = [untimed[code] for code in untimed.keys() - known.keys() - later.keys()]
    if any(source.is_meds for source in stored.sources):  # where that marks a lasting fact
        known |= {-k: sample for k, sample in enumerate(never_timed, 1)}
        never_timed = []
    return Samples(
        _commonest_first(known.values()),
        _commonest_first(later.values()),
        int(sampled.sum()),
        _commonest_first(never_timed),
    )


def _by_name(frame: pl.DataFrame, readings: Readings) -> Iterator[tuple[int, int, NameSample]]:
    """Each side's code, each name's, and those readings. There may be a million names."""
    groups = (frame["name"] * SIDES + frame["side"]).to_numpy()
    # NumPy sorts the narrow integers of a few names in one pass.
    order = np.argsort(groups.astype(np.min_scalar_type(groups.max(initial=0))), kind="stable")
    spelt, owners, midnights = (frame[c].to_numpy()[order] for c in ("spelt", "owner", "midnight"))
    shown = frame.select("owner", "age", "number", "cell")[order]
    found, starts = np.unique(groups[order], return_index=True)
    for group, (start, end) in zip(found.tolist(), pairwise([*starts, len(order)]), strict=True):
        code, side = divmod(group, SIDES)
        spellings, uses = np.unique(spelt[start:end], return_counts=True)
        commonest = min(spellings[uses == uses.max()].tolist(), key=readings.names.__getitem__)
        sample = NameSample(
            readings.names[commonest],
            shown.slice(start, end - start),
            readings.cells,
            readings.spellings[commonest],
            len(np.unique(owners[start:end])),
            by_date=bool(midnights[start:end].mean() >= MOSTLY),
            timeless=side == UNTIMED,
        )
        yield side, code, sample


def _commonest_first(samples: Iterable[NameSample]) -> list[NameSample]:
    return sorted(samples, key=lambda sample: (-sample.patients, sample.name))
