"""Bring a database up to date, once, however many processes start together."""

import fcntl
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

from service.errors import SetupError
from service.storage.database import Database

_ADVISORY_LOCK = 0x77617264  # "ward"


def migrate(database: Database) -> None:
    with database_faults_explained(), _alone(database):
        upgrade_tables(database, "head")
        DBOS.migrate(database.engine.url.render_as_string(hide_password=False))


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


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "service.storage:migrations")
    return config


@contextmanager
def _alone(database: Database) -> Iterator[None]:
    if database.is_sqlite:
        with Path(f"{database.engine.url.database}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            database.rows(sa.text("PRAGMA journal_mode = WAL"))
            yield
        return
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        # Polled, since a waiting statement would hold up DBOS's CREATE INDEX CONCURRENTLY.
        while not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_ADVISORY_LOCK))):
            connection.execute(sa.select(sa.func.pg_sleep(0.2)))
        try:
            yield
        finally:
            connection.execute(sa.select(sa.func.pg_advisory_unlock(_ADVISORY_LOCK)))
