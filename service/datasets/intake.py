"""Turn a user's file into a stored data set. This is heavy, so a child process runs it."""

import hashlib
from pathlib import Path

from core.arrays import Json
from core.formats.state import flatten, restore
from core.ingest.conversion import ingest
from schemas.datasets import DatasetOptions
from service.datasets.like import resolve_like
from service.datasets.options import dataset_options
from service.datasets.records import ORIGINAL, PARQUET, NewDataset
from service.storage.folders import discard, new_folder
from service.storage.stores import Stores


def take_in(
    stores: Stores, source: Path, scratch: Path, options: DatasetOptions, kept: Json | None
) -> NewDataset:
    """Store the file and its typed table.

    `kept` is what `like` resolved to at an earlier reading, whose source may since be deleted.
    """
    earlier = restore(kept, {}) if kept else None
    if options.like and earlier is None:
        options, earlier = resolve_like(stores, options)
    parquet = scratch / PARQUET
    ingested = ingest(source, parquet, dataset_options(options), stores.limits, earlier)
    with source.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    folder = new_folder(stores, "datasets")
    try:
        stores.blobs.put(f"{folder}/{ORIGINAL}", source)
        stores.blobs.put(f"{folder}/{PARQUET}", parquet)
    except Exception:
        discard(stores, folder)
        raise
    return NewDataset(
        name=options.name,
        folder=folder,
        rows=ingested.rows,
        sha256=sha256,
        columns=flatten(ingested.columns)[0],
        notes=ingested.notes,
        options=options.model_dump(exclude_defaults=True),
        earlier=earlier and flatten(earlier)[0],
    )
