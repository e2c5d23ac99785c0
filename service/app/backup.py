"""A consistent copy of a live service, in a form that any database and blob store can take in.

A backup is a folder: `tables/NAME.jsonl`, `blobs/KEY`, and last of all `backup.json`, which holds
every other file's checksum.
"""

import hashlib
import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TypedDict, cast

import orjson
import sqlalchemy as sa

from core.arrays import Json
from service.access import audit
from service.access.callers import OWNER
from service.errors import SetupError
from service.periodic import every
from service.storage import tables
from service.storage.folders import Area, folders_in_use, new_folder
from service.storage.migrate import (
    database_faults_explained,
    latest_revision,
    migrate,
    stored_revision,
    upgrade_tables,
)
from service.storage.stores import Stores
from service.storage.tables import UNFINISHED

FORMAT_VERSION = 1
INDEX = "backup.json"
# Short, since a killed backup delays deletions until its lease ends. A restore's is longer, since
# its own transaction can block the renewals.
LEASE, RESTORE_LEASE = timedelta(seconds=60), timedelta(minutes=10)
BATCH_ROWS = 1000
# What describes a running installation, rather than what its users stored.
_NOT_COPIED = {
    tables.installation,
    tables.removals,
    tables.backup_leases,
    tables.sessions,
    tables.seen_tokens,
    tables.erasures,
}


class Index(TypedDict):
    format_version: int
    revision: str  # of the database's tables
    sha256: dict[str, str]  # by path in the backup


@database_faults_explained()
def back_up(stores: Stores, target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise SetupError(f"{target} is not an empty folder; choose a new one for the backup.")
    with stores.database.snapshot() as connection:
        revision = stored_revision(connection)
    if revision is None:
        raise SetupError("No service has used this database; check the WARDRANK_ settings.")
    if revision != latest_revision():
        raise SetupError("Another release of Wardrank wrote this database; back up with that one.")
    checksums: dict[str, str] = {}
    with _lease(stores, LEASE):
        audit.record_read(stores.database, OWNER.name, "service.backup", "all")
        with stores.database.snapshot() as connection:
            folders = folders_in_use(connection)
            for table in tables.metadata.sorted_tables:
                if table not in _NOT_COPIED:
                    name = f"tables/{table.name}.jsonl"
                    checksums[name] = _write(target / name, _lines(connection, table))
        for folder in sorted(folders):
            keys = stores.blobs.listing(folder)
            if not keys:
                raise SetupError(f"The file store has lost {folder}, so no backup can be whole.")
            for key in keys:
                checksums[f"blobs/{key}"] = _write(target / "blobs" / key, stores.blobs.stream(key))
    index = Index(format_version=FORMAT_VERSION, revision=revision, sha256=checksums)
    _write(target / INDEX, [orjson.dumps(index, option=orjson.OPT_INDENT_2)])


@database_faults_explained()
def restore(stores: Stores, source: Path) -> None:
    """Fill an unused installation. Its rows appear all at once, after all their files."""
    index = _verified_index(source)
    database = stores.database
    # The rows fit the tables as they were when the backup was made; the rest is migrated after.
    upgrade_tables(database, index["revision"])
    with database.snapshot() as connection:
        if stored_revision(connection) != index["revision"]:
            raise SetupError("A later release has used this database; restore into a new one.")
    names = [Path(name).stem for name in index["sha256"] if name.startswith("tables/")]
    schema = sa.MetaData()
    schema.reflect(database.engine, only=names)
    copied = [table for table in schema.sorted_tables if table.name in names]
    if any(database.rows(table.select().limit(1)) for table in copied):
        raise SetupError("This database already holds data; restore into an empty one.")
    with _lease(stores, RESTORE_LEASE):
        folders = _restore_blobs(stores, source, index)
        with database.exclusive() as connection:
            for table in copied:
                _restore_rows(connection, table, source, folders)
            # The queue is not copied. A worker finds these unclaimed, and enqueues them afresh.
            jobs = schema.tables["jobs"]
            unfinished = jobs.update().where(jobs.c.state.in_(UNFINISHED))
            connection.execute(unfinished.values(state="queued", progress=0, stage=""))
    migrate(database)
    audit.record_read(database, OWNER.name, "service.restore", "all")


def _restore_blobs(stores: Stores, source: Path, index: Index) -> dict[str, str]:
    """Each folder gets a new name, since the old installation may be using the same bucket."""
    folders: dict[str, str] = {}
    for name in index["sha256"]:
        if name.startswith("blobs/"):
            _, area, id, file = name.split("/", 3)
            if (folder := f"{area}/{id}") not in folders:
                folders[folder] = new_folder(stores, cast(Area, area))
            stores.blobs.put(f"{folders[folder]}/{file}", source / name)
    return folders


def _restore_rows(
    connection: sa.Connection, table: sa.Table, source: Path, folders: dict[str, str]
) -> None:
    for column in table.c:
        if isinstance(column.type, sa.JSON):
            column.type = tables.Document  # Reflection would store None as the JSON `null`.
    with (source / f"tables/{table.name}.jsonl").open("rb") as lines:
        while batch := list(itertools.islice(lines, BATCH_ROWS)):
            connection.execute(table.insert(), [_row(table, line, folders) for line in batch])


@contextmanager
def _lease(stores: Stores, term: timedelta) -> Iterator[None]:
    """While this lasts no blob is deleted, so every row of the snapshot keeps its files."""
    leases, id = tables.backup_leases, tables.new_id()

    def renew() -> bool:
        held = leases.update().filter_by(id=id).where(leases.c.expires_at > tables.now())
        with stores.database.transaction() as connection:
            return bool(connection.execute(held.values(expires_at=tables.now() + term)).rowcount)

    with stores.database.transaction() as connection:
        connection.execute(leases.insert().values(id=id, expires_at=tables.now() + term))
    try:
        with every(term.total_seconds() / 10, renew):
            yield
        if not renew():
            raise SetupError("The copy stood still for so long that files may be gone; try again.")
    finally:
        with stores.database.transaction() as connection:
            connection.execute(leases.delete().filter_by(id=id))


def _lines(connection: sa.Connection, table: sa.Table) -> Iterator[bytes]:
    # Serials are left out: the restoring database assigns new ones in this order.
    query = sa.select(*(column for column in table.c if column.name != "serial"))
    query = query.order_by(*table.primary_key).execution_options(yield_per=BATCH_ROWS)
    for row in connection.execute(query):
        yield orjson.dumps(
            {str(name): value for name, value in row._mapping.items()},
            option=orjson.OPT_APPEND_NEWLINE,
        )


def _row(table: sa.Table, line: bytes, folders: dict[str, str]) -> Json:
    row: Json = orjson.loads(line)
    for name, value in row.items():
        kind = table.c[name].type
        if value is not None and name == "folder":
            row[name] = folders[value]
        elif value is not None and isinstance(kind, sa.DateTime):
            row[name] = datetime.fromisoformat(value).replace(tzinfo=None)
        elif value is not None and isinstance(kind, sa.Date):
            row[name] = date.fromisoformat(value)
    return row


def _write(path: Path, chunks: Iterable[bytes]) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            digest.update(chunk)
        file.flush()
        os.fsync(file.fileno())
    return digest.hexdigest()


def _verified_index(source: Path) -> Index:
    try:
        index: Index = orjson.loads((source / INDEX).read_bytes())
    except (OSError, orjson.JSONDecodeError):
        raise SetupError(
            f"{source} is not a finished backup: it has no readable {INDEX}."
        ) from None
    if index["format_version"] != FORMAT_VERSION:
        raise SetupError("A later release of Wardrank made this backup.")
    for name, checksum in index["sha256"].items():
        path = source / name
        if ".." in Path(name).parts or not path.is_file():
            raise SetupError(f"The backup is damaged: {name} is missing.")
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != checksum:
                raise SetupError(f"The backup is damaged: {name} does not match its checksum.")
    return index
