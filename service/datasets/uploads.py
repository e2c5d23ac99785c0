"""New data sets, from an upload or from another one's original bytes."""

from typing import BinaryIO

from anyio.to_thread import run_sync

from schemas.datasets import Dataset, DatasetOptions
from service.access.callers import Caller
from service.datasets.intake import take_in
from service.datasets.records import ORIGINAL, add_dataset, find_dataset
from service.storage.scratch import receive
from service.storage.stores import Stores
from service.subprocesses.pool import Pool


async def upload(
    stores: Stores, pool: Pool, caller: Caller, file: BinaryIO, options: DatasetOptions
) -> Dataset:
    with stores.scratch.folder() as scratch:
        source = await run_sync(receive, file, scratch)
        new = await pool.run(caller.name, take_in, source, scratch, options, None)
    return await run_sync(add_dataset, stores, caller, new, "dataset.upload")


async def reread(
    stores: Stores, pool: Pool, caller: Caller, id: str, changes: DatasetOptions
) -> Dataset:
    """Options that are not mentioned stay as they were, and so do other columns' options."""
    row = await run_sync(find_dataset, stores, id)
    given = changes.model_dump(exclude_unset=True)
    columns = row.options.get("columns", {}) | given.get("columns", {})
    options = DatasetOptions(**row.options | given | {"columns": columns})
    options.name = options.name or row.name
    kept = row.earlier if options.like == row.options.get("like") else None
    with stores.scratch.folder() as scratch:
        source = await run_sync(stores.blobs.fetch, f"{row.folder}/{ORIGINAL}", scratch)
        new = await pool.run(caller.name, take_in, source, scratch, options, kept)
    return await run_sync(add_dataset, stores, caller, new, "dataset.reread")
