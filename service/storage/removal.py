"""Finishing a deletion: the files go, and so do the old values in SQLite's log."""

from contextlib import suppress

import sqlalchemy as sa

from service.errors import Unavailable
from service.storage.folders import is_backing_up
from service.storage.stores import Stores
from service.storage.tables import new_id, removals

PURGE_SECONDS = 5


def schedule_removal(connection: sa.Connection, folder: str | None) -> None:
    """Note a folder for `purge`. Call it in the transaction that deletes the folder's row."""
    connection.execute(removals.insert().values(id=new_id(), folder=folder))


def purge(stores: Stores) -> None:
    """Finish the scheduled removals. During a backup or an outage they wait for a later call."""
    database = stores.database
    with suppress(Unavailable, sa.exc.OperationalError):
        waiting = database.rows(removals.select().limit(1000))
        if not waiting or is_backing_up(database):
            return
        for folder in filter(None, (row.folder for row in waiting)):
            stores.blobs.delete_folder(folder)
        if database.empty_log():
            done = [row.id for row in waiting]
            with database.transaction() as connection:
                connection.execute(removals.delete().where(removals.c.id.in_(done)))
