"""Bring a database up to date, once, however many processes start together."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from dbos import DBOS
from dbos._migration import ensure_dbos_schema, run_dbos_migrations, should_migrate

from service.errors import SetupError
from service.storage.database import Database, allow_idling

_ADVISORY_LOCK = 0x77617264  # "ward"


def migrate(database: Database) -> None:
    with database_faults_explained(), _migration_lock(database):
        upgrade_tables(database, "head")
        _upgrade_queue(database)


@contextmanager
def database_faults_explained() -> Iterator[None]:
    """For a command, whose user needs the database's reason in one sentence."""
    try:
        yield
    except sa.exc.DBAPIError as error:
        reason = str(error.orig).splitlines()[0]
        raise SetupError(f"The database cannot be used: {reason}.") from error


def stored_revision(connection: sa.Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def latest_revision() -> str | None:
    return ScriptDirectory.from_config(_config()).get_current_head()


def upgrade_tables(database: Database, revision: str) -> None:
    config = _config()
    with database.transaction() as connection:
        if database.is_sqlite:
            # The driver would otherwise commit each CREATE by itself.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, revision)
        except CommandError as error:
            raise SetupError("A later release of Wardrank wrote this database.") from error


def _upgrade_queue(database: Database) -> None:
    engine = database.engine
    if database.is_sqlite:
        DBOS.migrate(engine.url.render_as_string())
    # The steps of `DBOS.migrate`, whose own connections keep a lock and prepared statements in
    # their sessions, and so fail behind a pooler.
    elif should_migrate(engine, "dbos", use_listen_notify=True):
        ensure_dbos_schema(engine, "dbos")
        run_dbos_migrations(engine, "dbos", use_listen_notify=True)


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "service.storage:migrations")
    return config


@contextmanager
def _migration_lock(database: Database) -> Iterator[None]:
    if database.is_sqlite:
        with Path(f"{database.engine.url.database}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            database.rows(sa.text("PRAGMA journal_mode = WAL"))
            yield
        return
    # The lock is the transaction's, since a pooler may hand the session to another client.
    with database.engine.connect() as connection:
        # Polled, since a waiting statement would hold up DBOS's CREATE INDEX CONCURRENTLY.
        while not connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(_ADVISORY_LOCK))):
            connection.rollback()
            time.sleep(0.2)
        # This also ends the last statement's snapshot, which that index would wait for.
        allow_idling(connection)
        yield
