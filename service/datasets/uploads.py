"""New data sets, from an upload or from another one's original bytes."""

from pathlib import Path
from typing import BinaryIO

from anyio.to_thread import run_sync

from core.arrays import Json
from schemas.datasets import Dataset, DatasetOptions
from service.access.callers import Caller
from service.datasets.records import ORIGINAL, add_dataset, find_dataset
from service.processes.protocol import Message
from service.runtime import Runtime
from service.storage.scratch import receive


async def upload(
    runtime: Runtime, caller: Caller, file: BinaryIO, options: DatasetOptions
) -> Dataset:
    """The caller holds a place in `runtime.file_pool`, taken before the file was received."""
    with runtime.stores.scratch.folder() as scratch:
        source = await run_sync(receive, file, scratch)
        return await _create(runtime, caller, source, scratch, options, "dataset.upload")


async def reread(runtime: Runtime, caller: Caller, id: str, changes: DatasetOptions) -> Dataset:
    """Options that are not mentioned stay as they were, and so do other columns' options."""
    stores = runtime.stores
    row = await run_sync(find_dataset, stores, id)
    given = changes.model_dump(exclude_unset=True)
    columns = row.options.get("columns", {}) | given.get("columns", {})
    options = DatasetOptions(**row.options | given | {"columns": columns})
    options.name = options.name or row.name
    kept = row.earlier if options.like == row.options.get("like") else None
    async with runtime.file_pool.place():
        with stores.scratch.folder() as scratch:
            source = await run_sync(stores.blobs.fetch, f"{row.folder}/{ORIGINAL}", scratch)
            return await _create(runtime, caller, source, scratch, options, "dataset.reread", kept)


async def _create(
    runtime: Runtime,
    caller: Caller,
    source: Path,
    scratch: Path,
    options: DatasetOptions,
    action: str,
    kept: Json | None = None,
) -> Dataset:
    task = {"source": str(source), "scratch": str(scratch), "options": options.model_dump()}
    answer = await runtime.file_pool.run_in_place("take_in", Message(task | {"kept": kept}))
    return await run_sync(add_dataset, runtime.stores, caller, answer.fields, action)
