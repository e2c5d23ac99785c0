"""A version's drift counts, which carry over a change of its bands or probabilities."""

from datetime import date

import numpy as np
import sqlalchemy as sa

from core.arrays import Ints
from core.risk.drift import without_bands
from service.models.versions import Version, Versions
from service.storage.database import Database
from service.storage.tables import drift_counts


def read_counts(
    database: Database, versions: Versions, version: Version, since: date
) -> list[Ints]:
    """Each counter's sum, of this version and of the earlier ones that give the same scores."""
    earlier = [number for number in _same_scores(versions, version) if number < version.number]
    query = drift_counts.select().where(
        drift_counts.c.name == version.name,
        drift_counts.c.version.in_([*earlier, version.number]),
        drift_counts.c.day >= since,
    )
    sums: dict[str, Ints] = {}
    for row in database.rows(query):
        counts = np.array(row.counts)
        counts = counts if row.version == version.number else without_bands(counts)
        sums[row.counter] = sums.get(row.counter, 0) + counts
    return list(sums.values())


def hand_down_counts(connection: sa.Connection, versions: Versions, version: Version) -> None:
    """Before a version is deleted, give its counts to the next version with its scores."""
    later = [number for number in _same_scores(versions, version) if number > version.number]
    if not later:
        return
    own = drift_counts.select().filter_by(name=version.name, version=version.number)
    for row in connection.execute(own).all():
        changes = {"version": min(later), "counts": without_bands(np.array(row.counts)).tolist()}
        connection.execute(drift_counts.insert().values(row._asdict() | changes))


def _same_scores(versions: Versions, version: Version) -> list[int]:
    """The versions from one training job. New bands or a recalibration change no score."""
    return [
        other.number
        for other in versions.newest_first
        if (other.name, other.public.job) == (version.name, version.public.job)
    ]
