"""A version's training exclusions and data set, where they are still stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from core.risk.model import RiskModel
from core.tables.patients import population_exclusions
from core.tables.table import Table
from service.datasets.records import open_dataset
from service.errors import NotFound
from service.models.files import ModelFiles
from service.models.types import ranker
from service.specs import stored_exclusions
from service.storage.stores import Stores
from service.storage.tables import jobs


def with_exclusions(stores: Stores, files: ModelFiles) -> RiskModel:
    """The version's risk model. Format 1 left training's exclusions in the job's record alone."""
    model = ranker(files.model())
    if model.exclude is not None:
        return model
    job = stores.database.get(jobs, files.summary["job"])
    if job is None:
        return model
    rules = stored_exclusions(job.request.get("exclude", ()))
    identifiers = (model.id_column, model.group_column)
    return replace(model, exclude=population_exclusions(rules, identifiers))


@contextmanager
def table_if_stored(stores: Stores, dataset: str) -> Iterator[Table | None]:
    with stores.scratch.folder() as scratch:
        try:
            table = open_dataset(stores, dataset, scratch).table
        except NotFound:
            table = None
        yield table
