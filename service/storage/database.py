"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import sqlalchemy as sa

from service.errors import NotFound, SetupError
from service.settings import Settings
from service.storage.tables import Row, installation


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            url if self.is_sqlite else url.set(query={**_URL_DEFAULTS, **url.query}),
            hide_parameters=True,
            pool_pre_ping=not self.is_sqlite,
            pool_timeout=10,
            connect_args=_SQLITE if self.is_sqlite else _POSTGRESQL,
        )
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", _configure_sqlite)
        elif _IDLE_LIMIT not in str(url.query.get("options")):
            sa.event.listen(self.engine, "begin", _limit_idling)

    @classmethod
    def configured(cls, settings: Settings) -> "Database":
        if settings.database_url is None:
            return cls(sa.URL.create("sqlite", database=str(settings.data_dir / "wardrank.db")))
        try:
            url = sa.make_url(settings.database_url.get_secret_value())
        except (sa.exc.ArgumentError, ValueError):
            raise SetupError("WARDRANK_DATABASE_URL is not a URL.") from None
        if url.get_backend_name() in ("postgres", "postgresql"):
            return cls(url.set(drivername="postgresql+psycopg"))
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            return cls(url)
        raise SetupError("WARDRANK_DATABASE_URL must name a PostgreSQL database or a SQLite file.")

    def transaction(self) -> AbstractContextManager[sa.Connection]:
        return self.engine.begin()

    @contextmanager
    def exclusive(self) -> Iterator[sa.Connection]:
        """A transaction serialised with all other exclusive ones, so it may check and then act."""
        with self.engine.begin() as connection:
            connection.execute(installation.update().values(revision=installation.c.revision + 1))
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """Reads that all see the same moment."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
                allow_idling(connection)  # A backup may pause between its reads.
            yield connection

    def rows(self, query: sa.Executable) -> list[Row]:
        with self.engine.connect() as connection:
            return list(connection.execute(query))

    def empty_log(self) -> bool:
        """Truncate SQLite's write-ahead log, which keeps deleted values. False if blocked."""
        if not self.is_sqlite:
            return True
        with self.engine.connect() as connection:
            connection.detach()  # It must not go back to the pool with this short timeout.
            connection.exec_driver_sql("PRAGMA busy_timeout = 250")  # Writers wait meanwhile.
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()

    def get(self, table: sa.Table, id: str) -> Row | None:
        with self.engine.connect() as connection:
            return _get(connection, table, id)

    def find(self, table: sa.Table, id: str, noun: str) -> Row:
        with self.engine.connect() as connection:
            return find(connection, table, id, noun)

    def page(
        self, table: sa.Table, *where: sa.ColumnElement[bool], cursor: int | None, limit: int
    ) -> tuple[list[Row], str | None]:
        """Rows from the newest on, and the cursor of the next page."""
        query = table.select().where(*where).order_by(table.c.serial.desc()).limit(limit + 1)
        rows = self.rows(query if cursor is None else query.where(table.c.serial < cursor))
        return rows[:limit], str(rows[limit - 1].serial) if len(rows) > limit else None


def _get(connection: sa.Connection, table: sa.Table, id: str) -> Row | None:
    # PostgreSQL refuses a NUL in text, so an id that cannot be ours is not sent to it.
    query = table.select().where(table.c.id == id)
    return connection.execute(query).first() if id.isalnum() else None


def find(connection: sa.Connection, table: sa.Table, id: str, noun: str) -> Row:
    row = _get(connection, table, id)
    if row is None:
        raise NotFound(f"{noun.replace(' ', '')}_not_found", f"There is no {noun} {id!r}.")
    return row


def allow_idling(connection: sa.Connection) -> None:
    """Lift PostgreSQL's idle timeout for this one transaction."""
    connection.exec_driver_sql(f"SET LOCAL {_IDLE_LIMIT} = 0")


_SQLITE: dict[str, Any] = {"timeout": 30, "isolation_level": "IMMEDIATE"}
# A pooler may give each transaction another session, so nothing is prepared or set in one.
_POSTGRESQL: dict[str, Any] = {"prepare_threshold": None}
_IDLE_LIMIT = "idle_in_transaction_session_timeout"
_URL_DEFAULTS = {
    "connect_timeout": "5",
    # A server that vanishes without closing its connections is noticed in about 10 s.
    "tcp_user_timeout": "10000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
}


def _limit_idling(connection: sa.Connection) -> None:
    """A process that freezes inside a transaction must not keep its locks."""
    if connection.get_execution_options().get("isolation_level") != "AUTOCOMMIT":
        connection.exec_driver_sql(f"SET LOCAL {_IDLE_LIMIT} = '10s'")


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
