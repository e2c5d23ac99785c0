"""What a version came from, as far as this installation still has it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from core.patients import population_exclusions
from core.risk.model import RiskModel
from core.tables.table import Table
from schemas.cohorts import Exclusion
from service.datasets.records import open_dataset
from service.errors import NotFound
from service.jobs.records import find_job
from service.kinds.specs import exclusions
from service.models.files import ModelFiles
from service.models.types import ranker
from service.storage.stores import Stores


def with_exclusions(stores: Stores, files: ModelFiles) -> RiskModel:
    """The version's risk model. Format 1 left training's exclusions in the job's record alone."""
    model = ranker(files.model())
    if model.exclude is not None:
        return model
    try:
        request = find_job(stores, files.summary["job"]).request
    except NotFound:
        return model
    rules = [Exclusion.model_validate(rule) for rule in request.get("exclude", ())]
    identifiers = (model.id_column, model.group_column)
    return replace(model, exclude=population_exclusions(exclusions(rules), identifiers))


@contextmanager
def table_if_stored(stores: Stores, dataset: str) -> Iterator[Table | None]:
    with stores.scratch.folder() as scratch:
        try:
            table = open_dataset(stores, dataset, scratch).table
        except NotFound:
            table = None
        yield table
