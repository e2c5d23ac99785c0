"""Blob folders: naming new ones, and collecting those that no row refers to."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal, get_args

import sqlalchemy as sa

from service.errors import Unavailable
from service.storage import tables
from service.storage.database import Database
from service.storage.retry import retry_outages
from service.storage.stores import Stores

Area = Literal["datasets", "models", "jobs"]
# Blobs are written before their row, so a young one may be about to get it.
GRACE = timedelta(hours=1)


def new_folder(stores: Stores, area: Area) -> str:
    return f"{area}/{_installation_id(stores)}-{tables.new_id()}"


def prove_writable(stores: Stores) -> None:
    """Write and delete a blob, so that read-only credentials fail before the first upload."""
    folder = new_folder(stores, "jobs")
    stores.blobs.put(f"{folder}/probe", b"probe")
    stores.blobs.delete_folder(folder)


def folders_in_use(connection: sa.Connection) -> set[str]:
    queries = [
        sa.select(table.c.folder).where(table.c.folder.is_not(None))
        for table in (tables.datasets, tables.model_versions, tables.jobs)
    ]
    return set(connection.scalars(sa.union(*queries)))


def is_backing_up(database: Database) -> bool:
    """Whether a backup holds a lease. One that starts later cannot see rows already deleted."""
    leases = tables.backup_leases
    return bool(database.rows(leases.select().where(leases.c.expires_at > tables.now())))


def discard(stores: Stores, folder: str) -> None:
    """Delete a folder that never got a row, or leave it to `collect` if that cannot be done now."""
    with suppress(Unavailable, sa.exc.SQLAlchemyError):
        if not is_backing_up(stores.database):
            stores.blobs.delete_folder(folder)


def collect(stores: Stores) -> None:
    """Delete old folders that have no row.

    Only those named with this installation's id go, so a wrong database URL deletes nothing.
    """
    owner = _installation_id(stores)
    written: dict[str, datetime] = {}
    for area in get_args(Area):
        for key, moment in stores.blobs.listing(area).items():
            if key.startswith(f"{area}/{owner}-"):
                folder = "/".join(key.split("/")[:2])
                written[folder] = max(moment, written.get(folder, moment))
    with stores.database.snapshot() as connection:
        in_use = folders_in_use(connection)
    for folder, moment in written.items():
        if folder not in in_use and tables.now() - moment > GRACE:
            discard(stores, folder)


def _installation_id(stores: Stores) -> str:
    rows = retry_outages(
        lambda: stores.database.rows(tables.installation.select()), stores.retry_seconds
    )
    return str(rows[0].id)
