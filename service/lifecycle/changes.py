"""New versions that need no job: other bands, a recalibration, an import.

Each coroutine returns the new version's reference.
"""

from typing import BinaryIO

from anyio.to_thread import run_sync

from schemas.cohorts import BandSettings
from schemas.models import RecalibrationRequest
from service.access.callers import Caller
from service.lifecycle import exchange
from service.lifecycle.drafts import Draft
from service.lifecycle.registry import add_version
from service.models.types import require_action
from service.models.versions import Version
from service.storage.scratch import receive
from service.storage.stores import Stores
from service.subprocesses.pool import Pool


async def change_bands(
    stores: Stores, pool: Pool, caller: Caller, version: Version, changes: BandSettings
) -> str:
    require_action(version.public.actions, "rank")
    draft = await pool.run(caller.name, with_bands, version, changes)
    return await run_sync(add_draft, stores, caller, "model.change_bands", version.name, draft)


async def recalibrate(
    stores: Stores, pool: Pool, caller: Caller, version: Version, request: RecalibrationRequest
) -> str:
    require_action(version.public.actions, "rank")
    draft = await pool.run(caller.name, recalibrated, version, request)
    return await run_sync(add_draft, stores, caller, "model.recalibrate", version.name, draft)


async def import_model(
    stores: Stores, pool: Pool, caller: Caller, name: str, file: BinaryIO
) -> str:
    with stores.scratch.folder() as scratch:
        source = await run_sync(receive, file, scratch)
        draft = await pool.run(caller.name, exchange.import_archive, source)
    return await run_sync(add_draft, stores, caller, "model.import", name, draft)


def with_bands(stores: Stores, version: Version, changes: BandSettings) -> Draft:
    from service.lifecycle import revisions  # Imported here to keep training code out of the API.

    return revisions.change_bands(stores, version, changes)


def recalibrated(stores: Stores, version: Version, request: RecalibrationRequest) -> Draft:
    from service.lifecycle import revisions

    return revisions.recalibrate(stores, version, request)


def add_draft(stores: Stores, caller: Caller, action: str, name: str, draft: Draft) -> str:
    with stores.database.exclusive() as connection:
        return f"{name}@{add_version(connection, caller.name, action, name, draft)}"
