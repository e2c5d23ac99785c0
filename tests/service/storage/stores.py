"""A backend's stores, opened in the test's own process."""

import contextlib
import os
from unittest import mock

import sqlalchemy as sa

from service.settings import Settings
from service.storage import tables
from service.storage.blobs import configured_blobs
from service.storage.database import Database
from service.storage.scratch import Scratch
from service.storage.stores import Stores
from tests.service.live import clean_environment


@contextlib.contextmanager
def opened(environment, data_dir):
    """Not `Stores.open`, which would change this process's umask and temporary folder."""
    data_dir.mkdir(parents=True, exist_ok=True)
    with mock.patch.dict(os.environ, clean_environment() | environment, clear=True):
        settings = Settings(data_dir=data_dir)
        database, blobs = Database.configured(settings), configured_blobs(settings, 0)
    try:
        yield Stores(settings, database, blobs, Scratch(data_dir / "scratch"), 0)
    finally:
        database.engine.dispose()


def stores_of(service):
    return opened(service.environment, service.data_dir)


@contextlib.contextmanager
def unanswered(database, committed):
    """A transaction whose connection fails at the end, with or without having committed."""
    with database.engine.connect() as connection:
        yield connection
        if committed:
            connection.commit()
    raise sa.exc.OperationalError("COMMIT", None, Exception())


def insert(stores, table, **values):
    with stores.database.exclusive() as connection:
        connection.execute(table.insert().values(values))


def add_dataset(stores, folder):
    texts = dict.fromkeys(("name", "sha256", "created_by"), "test")
    documents = {"columns": [], "notes": [], "options": {}}
    insert(stores, tables.datasets, id=tables.new_id(), rows=1, folder=folder, **texts, **documents)
