"""A version's results row by row, as a file. A child process writes it.

A version stores no id. Ids and coordinates are read from the data set, so they go when it does.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
import polars as pl

from core.cells.text import name_key
from core.errors import InputError
from core.inputs.batch import AS_THEY_ARE
from core.inputs.cases import CaseReader
from core.inputs.description import recipe_of
from core.ldr.predictions import GroupedPlacement
from core.risk.model import RiskModel
from core.tables.export import write_table
from core.tables.table import Table
from schemas.models import RowsFormat
from service.datasets.records import open_dataset
from service.datasets.timelines import open_timeline
from service.errors import Conflict, NotFound
from service.models.files import ModelFiles
from service.models.types import Model, actions, ranker
from service.models.versions import Version
from service.specs import stored_exclusions, stored_timeline
from service.storage.stores import Stores
from service.storage.tables import jobs

NO_DATASET = "There are no ids or coordinates: the rows' data set is not stored here, or unknown."
NOT_FOUND = "There are no ids or coordinates: these rows cannot be found again in their data set."
NO_READINGS = "There are no coordinates: the rows' readings, or their job, are not stored here."


@dataclass(frozen=True)
class _Results:
    frame: pl.DataFrame
    notes: list[str]
    dataset: str | None  # None unless it is stored here
    rows: Table | None  # the same rows in it
    job: str  # which gave them their readings


def write_rows(stores: Stores, version: Version, format: RowsFormat, target: Path) -> list[str]:
    """Returns the notes, which only a JSON file has room for."""
    files = ModelFiles.stored(stores.blobs, version.location)
    model = files.model()
    with stores.scratch.folder() as scratch:
        read = _of_ranker if "rank" in actions(model) else _of_classifier
        results = read(stores, files, model, scratch)
        frame, notes = _with_dataset(stores, model, results, scratch)
    if format == "json":
        named = {"name": version.name, "version": version.number}
        head = orjson.dumps({"model": named, "dataset": results.dataset, "notes": notes})
        with target.open("wb") as file:
            file.write(head[:-1] + b',"rows":')
            file.flush()
            frame.fill_nan(None).write_json(file)
            file.write(b"}")
    else:
        write_table(frame, format, target)
    return notes


def _of_ranker(stores: Stores, files: ModelFiles, model: Model, scratch: Path) -> _Results:
    from core.risk.rows import held_out_rows, validated_rows  # Keeps the report out of the API.

    risk, validation, report = ranker(model), files.validation(), files.report()
    frame, notes = held_out_rows(risk, validation, report)
    dataset, job = validation.dataset, (report["origin"] or files.summary)["job"]
    if report["source"] == "training":
        dataset = dataset or files.summary["dataset"]
    else:
        notes.append("These are the rows that this version was recalibrated on.")
    if (table := _stored(stores, dataset, scratch)) is None:
        return _Results(frame, notes, None, None, job)
    trainer = stores.database.get(jobs, job)
    exclude = stored_exclusions(trainer.request.get("exclude", ())) if trainer else risk.exclude
    try:
        rows = validated_rows(risk, validation, report, table, list(exclude or ()))
    except InputError:
        rows = None
    return _Results(frame, notes, dataset, rows, job)


def _of_classifier(stores: Stores, files: ModelFiles, model: Model, scratch: Path) -> _Results:
    assert not isinstance(model, RiskModel)
    frame, dataset, job = files.rows(), files.summary["dataset"], files.summary["job"]
    if frame is None:
        raise Conflict(
            "no_rows",
            "The release that trained this version kept no results for its rows. Train it again,"
            " or get the rows' coordinates from a `score` job.",
        )
    places, frame = frame["index"].to_numpy(), frame.drop("index")
    if (table := _stored(stores, dataset, scratch)) is None:
        return _Results(frame, [], None, None, job)
    rows = table.take(places) if places.min() >= 0 and places.max() < len(table) else None
    for label in model.label_sets:
        if rows and not rows.labels(label.column).equals(frame[f"labels.{label.column}.outcome"]):
            rows = None
    return _Results(frame, [], dataset, rows, job)


def _stored(stores: Stores, dataset: str | None, scratch: Path) -> Table | None:
    try:
        return open_dataset(stores, dataset, scratch).table if dataset else None
    except NotFound:
        return None


def _with_dataset(
    stores: Stores, model: Model, results: _Results, scratch: Path
) -> tuple[pl.DataFrame, list[str]]:
    """A column that cannot be filled is left out, so that a join on it fails loudly."""
    rows, notes = results.rows, results.notes
    if rows is None:
        return results.frame, [*notes, NOT_FOUND if results.dataset else NO_DATASET]
    identity = {"index": pl.Series(rows.rows)}
    if name := _id_column(model, rows):
        identity["id"] = rows.written(name)
    frame = pl.DataFrame(identity).hstack(results.frame)
    if "embed" in actions(model):
        try:
            if recipe := recipe_of(model.inputs):
                timeline = stored_timeline(stores.database.find(jobs, results.job, "job").request)
                rows = open_timeline(stores, rows, timeline, recipe, scratch)
        except NotFound:
            notes = [*notes, NO_READINGS]
        else:
            frame = frame.hstack(_places(model, rows))
    return frame.sort("index"), notes


def _id_column(model: Model, table: Table) -> str | None:
    """An evaluation's data set may spell the name otherwise, or lack it."""
    names = [column.name for column in table.columns]
    if model.id_column is None or model.id_column in names:
        return model.id_column
    return next((name for name in names if name_key(name) == name_key(model.id_column)), None)


def _places(model: Model, rows: Table) -> pl.DataFrame:
    """As `embed` gives them."""
    cases = CaseReader(model.inputs).from_table(rows, AS_THEY_ARE)
    found = model.embed(cases)
    names = [*(f"coordinates.{k + 1}" for k in range(found.coordinates.shape[1])), "map.x", "map.y"]
    cells = np.where(cases.invalid[:, None], np.nan, np.hstack((found.coordinates, found.map)))
    places = pl.DataFrame(cells, schema=names, orient="row")
    if not isinstance(found, GroupedPlacement):
        return places
    none = np.flatnonzero(found.group < 0)
    return places.with_columns(group=pl.Series(found.group + 1).scatter(none, None))
