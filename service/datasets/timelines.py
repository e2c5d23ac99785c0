"""A cohort's table with the tables of readings that a job names."""

from collections.abc import Sequence
from pathlib import Path

from core.tables.table import Table
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings
from core.timeline.recipe import Recipe
from schemas.cohorts import Timeline
from schemas.common import plain_fields
from service.datasets.records import open_dataset
from service.storage.stores import Stores


def open_timeline(
    stores: Stores,
    cohort: Table,
    timeline: Sequence[Timeline],
    recipe: Recipe | None,
    scratch: Path,
) -> Table:
    """`recipe` is that of the model which is to read them, if it is already trained."""
    tables = []
    for item in timeline:
        fields = plain_fields(item)
        table = open_dataset(stores, fields.pop("dataset"), scratch).table
        tables.append((table, TimelineSpec(**fields)))
    return with_readings(cohort, tables, recipe)
