"""Versions that a request makes at once: other bands, a recalibration, an import."""

import dataclasses
from typing import BinaryIO

from anyio.to_thread import run_sync

from core.arrays import Json
from schemas.cohorts import BandSettings
from schemas.models import ModelVersion, RecalibrationRequest
from service.access.callers import Caller
from service.models.registry import Draft, add_version
from service.models.types import require_action
from service.models.versions import Version
from service.processes.protocol import Message
from service.runtime import Runtime
from service.storage.scratch import receive


async def change_bands(
    runtime: Runtime, caller: Caller, version: Version, changes: BandSettings
) -> ModelVersion:
    fields = {"changes": changes.model_dump(exclude_unset=True, by_alias=True)}
    return await _revise(runtime, caller, version, "change_bands", fields)


async def recalibrate(
    runtime: Runtime, caller: Caller, version: Version, request: RecalibrationRequest
) -> ModelVersion:
    return await _revise(runtime, caller, version, "recalibrate", {"request": request.model_dump()})


async def import_model(runtime: Runtime, caller: Caller, name: str, file: BinaryIO) -> ModelVersion:
    """The caller holds a place in `runtime.file_pool`, taken before the file was received."""
    with runtime.stores.scratch.folder() as scratch:
        source = await run_sync(receive, file, scratch)
        draft = await runtime.file_pool.run_in_place(
            "import_model", Message({"source": str(source)})
        )
    return await run_sync(_add, runtime, caller, "model.import", name, draft.fields)


def task_about(version: Version, **fields: object) -> Message:
    location = dataclasses.asdict(version.location)
    return Message({"reference": version.reference, "location": location, **fields})


async def _revise(
    runtime: Runtime, caller: Caller, version: Version, task: str, fields: Json
) -> ModelVersion:
    require_action(version.public.actions, "rank")
    draft = await runtime.file_pool.run(task, task_about(version, **fields))
    return await run_sync(_add, runtime, caller, f"model.{task}", version.name, draft.fields)


def _add(runtime: Runtime, caller: Caller, action: str, name: str, draft: Json) -> ModelVersion:
    with runtime.stores.database.exclusive() as connection:
        number = add_version(connection, caller.name, action, name, Draft.from_json(draft))
    return runtime.catalogue.refresh().versions.find(f"{name}@{number}").public
