import errno
import subprocess
import sys
from datetime import timedelta

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from service.access import audit
from service.errors import NotFound, SetupError, Unavailable
from service.failures import Failure
from service.storage import folders, tables
from service.storage.migrate import migrate
from service.storage.retry import retry_outages
from service.storage.scratch import Scratch
from tests.service.live import ROOT
from tests.service.storage.stores import add_dataset, insert, opened


def new_blob(stores):
    folder = folders.new_folder(stores, "datasets")
    stores.blobs.put(f"{folder}/original", b"age\n71\n")
    return folder


def test_the_migrations_make_the_tables_that_the_code_describes(stores):
    def ours(name, kind, _parents):
        return kind != "table" or name not in queue_tables

    with stores.database.snapshot() as connection:
        names = set(sa.inspect(connection).get_table_names())
        # On SQLite, DBOS keeps its own tables beside ours.
        queue_tables = names - set(tables.metadata.tables) if stores.database.is_sqlite else set()
        context = MigrationContext.configure(connection, opts={"include_name": ours})
        assert compare_metadata(context, tables.metadata) == []


def test_a_later_releases_database_is_refused(stores):
    with stores.database.transaction() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = 'later'"))
    with pytest.raises(SetupError, match="later release"):
        migrate(stores.database)


def test_the_audit_log_takes_no_change_even_in_sql(stores):
    audit.record_read(stores.database, "ann", "dataset.read", "x")
    for change in (tables.audit.update().values(actor="bob"), tables.audit.delete()):
        with pytest.raises(sa.exc.DBAPIError, match="append-only"):
            stores.database.rows(change)


def test_blobs_are_written_read_listed_and_deleted_alike(stores, tmp_path):
    content = bytes(range(256)) * 24_000  # enough to be sent in parts
    (tmp_path / "large").write_bytes(content)
    stores.blobs.put("jobs/a/large", tmp_path / "large")
    stores.blobs.put("jobs/ab/small", b"small")
    assert b"".join(stores.blobs.stream("jobs/a/large")) == content
    assert stores.blobs.fetch("jobs/ab/small", tmp_path).read_bytes() == b"small"
    assert list(stores.blobs.listing("jobs/a")) == ["jobs/a/large"]
    for _ in range(2):
        stores.blobs.delete_folder("jobs/a")
    assert list(stores.blobs.listing("jobs")) == ["jobs/ab/small"]
    with pytest.raises(NotFound):
        stores.blobs.read("jobs/a/large")
    with pytest.raises(NotFound):
        stores.blobs.parquet_rows("jobs/a/large", 0, 1)


def test_collection_takes_only_old_folders_of_its_own_that_have_no_row(stores, monkeypatch):
    used, orphan, foreign = new_blob(stores), new_blob(stores), "datasets/another-installation"
    add_dataset(stores, used)
    stores.blobs.put(f"{foreign}/original", b"theirs")

    def left():
        folders.collect(stores)
        return {key.rpartition("/")[0] for key in stores.blobs.listing("datasets")}

    assert left() == {used, orphan, foreign}
    monkeypatch.setattr(folders, "GRACE", timedelta(seconds=-5))
    insert(stores, tables.backup_leases, id="b", expires_at=tables.now() + timedelta(hours=1))
    assert left() == {used, orphan, foreign}
    with stores.database.transaction() as connection:  # The backup was killed long ago.
        connection.execute(tables.backup_leases.update().values(expires_at=tables.now()))
    assert left() == {used, foreign}


@pytest.mark.parametrize(
    "variables",
    [{}, {"AWS_ACCESS_KEY_ID": "a"}, {"AWS_WEB_IDENTITY_TOKEN_FILE": "token"}],
)
def test_a_bucket_without_whole_credentials_is_refused_before_any_call(variables, tmp_path):
    bucket = {"WARDRANK_BLOB_URL": "s3://bucket", "AWS_ENDPOINT_URL": "http://127.0.0.1:1"}
    with pytest.raises(SetupError, match="AWS_SECRET"), opened(bucket | variables, tmp_path):
        pass


def test_a_wrong_secret_makes_the_store_unavailable(new_cluster, tmp_path):
    with opened(new_cluster() | {"AWS_SECRET_ACCESS_KEY": "wrong"}, tmp_path) as stores:
        for use in (stores.blobs.check, lambda: stores.blobs.put("jobs/a/b", b"c")):
            with pytest.raises(Unavailable):
                use()


def test_a_faulty_statement_is_no_outage(stores):
    with pytest.raises(sa.exc.DBAPIError) as raised:
        stores.database.rows(sa.text("SELECT no_such_column FROM jobs"))
    assert Failure.of(raised.value).code == "internal_error"


def test_retrying_outlasts_an_outage_and_nothing_else():
    def failing(*errors):
        remaining = list(errors)

        def operation():
            if remaining:
                raise remaining.pop()
            return "done"

        return operation

    full = OSError(errno.ENOSPC, "No space left on device")
    assert Failure.of(full).code == "disk_full"
    assert retry_outages(failing(full), 60) == "done"
    with pytest.raises(OSError, match="No space"):
        retry_outages(failing(full), 0)
    with pytest.raises(KeyError):
        retry_outages(failing(KeyError()), 60)


def test_a_sweep_takes_a_dead_processs_scratch_folder_and_no_other(tmp_path):
    script = (
        "import os, pathlib, sys; from service.storage.scratch import Scratch\n"
        "with Scratch(pathlib.Path(sys.argv[1])).folder(): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, check=True)
    scratch = Scratch(tmp_path)
    with scratch.folder() as ours:
        assert len(list(tmp_path.iterdir())) == 2
        scratch.sweep()
        assert list(tmp_path.iterdir()) == [ours]
