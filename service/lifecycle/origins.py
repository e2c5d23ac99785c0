"""A version's training exclusions and data set, where they are still stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from core.inputs.description import recipe_of
from core.risk.model import RiskModel
from core.tables.patients import population_exclusions
from core.tables.table import Table
from service.datasets.records import open_dataset
from service.datasets.timelines import open_timeline
from service.errors import NotFound
from service.models.files import ModelFiles
from service.models.types import ranker
from service.specs import stored_exclusions, stored_timeline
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
def table_if_stored(
    stores: Stores, dataset: str, job: str | None, model: RiskModel
) -> Iterator[Table | None]:
    """With the readings that `job` gave it. None if the model needs them and any are gone."""
    with stores.scratch.folder() as scratch:
        try:
            table = open_dataset(stores, dataset, scratch).table
            if recipe := recipe_of(model.inputs):
                timeline = stored_timeline(stores.database.find(jobs, job or "", "job").request)
                table = open_timeline(stores, table, timeline, recipe, scratch)
        except NotFound:
            yield None
        else:
            yield table
