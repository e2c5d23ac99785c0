"""Models whose files are stored, but which have no number yet."""

from dataclasses import dataclass
from importlib.metadata import version

import polars as pl

from core.arrays import Json
from core.risk.validation import Validation
from schemas.hospital.mapping import FhirMapping
from schemas.models import ModelSummary
from service.mappings.inputs import ModelInput, model_inputs
from service.models.files import write_model
from service.models.types import Model, actions, ranker
from service.models.versions import Location
from service.storage.stores import Stores

LIBRARIES = ("wardrank", "numba", "numpy", "polars", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Draft:
    location: Location
    summary: ModelSummary
    inputs: list[ModelInput]  # none for a model that does not rank
    mapping: FhirMapping | None = None  # an imported version's, already checked


def store_model(
    stores: Stores,
    model: Model,
    fields: Json,
    report: Json,
    validation: Validation | None = None,
    points: pl.DataFrame | None = None,
    rows: pl.DataFrame | None = None,
) -> Draft:
    """Write a model's files. `fields` are the fields of its `ModelSummary`."""
    summary = ModelSummary(**{"libraries": {name: version(name) for name in LIBRARIES}} | fields)
    location = write_model(stores, model, summary, report, validation, points, rows)
    inputs = model_inputs(ranker(model)) if "rank" in actions(model) else []
    return Draft(location, summary, inputs)
