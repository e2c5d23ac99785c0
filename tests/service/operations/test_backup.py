from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from service.app import backup
from service.errors import SetupError
from service.storage import folders, removal, tables
from service.storage.migrate import migrate
from tests.service.cohorts import cases, cohort, endless_job
from tests.service.live import unique
from tests.service.operations.watching import scores, until_training
from tests.service.storage.stores import add_dataset, insert, opened, stores_of


@pytest.fixture
def folder(stores):
    name = folders.new_folder(stores, "datasets")
    stores.blobs.put(f"{name}/original", b"age\n71\n")
    add_dataset(stores, name)
    return name


@pytest.fixture
def empty(new_backend, tmp_path):
    with opened(new_backend(), tmp_path / "empty") as stores:
        yield stores


def contents(stores):
    """Every row that must come through, without what each installation gives for itself."""
    left_out = {"installation", "backup_leases", "sessions", "audit", "jobs", "seen_tokens"}
    return {
        name: sorted(
            repr({k: v for k, v in row._asdict().items() if k not in ("serial", "folder")})
            for row in stores.database.rows(table.select())
        )
        for name, table in tables.metadata.tables.items()
        if name not in left_out
    }


@pytest.mark.one_backend
def test_a_live_laptop_moves_to_a_cluster(
    new_service, service, dataset, model, new_cluster, tmp_path
):
    key, before = service.key("score", models=[model]), scores(service, model, cases())
    audited = service.call("GET", "/v1/audit", params={"limit": 1})["items"][0]
    unfinished = service.submit(**endless_job(dataset, unique("endless")))
    try:
        with ThreadPoolExecutor(1) as pool:
            copying = pool.submit(service.command, "backup", tmp_path / "backup")
            for _ in range(200):  # Data sets come and go all the while.
                service.call("DELETE", f"/v1/datasets/{service.upload(cohort(50))}")
                if copying.done():
                    break
            copying.result()
    finally:
        service.call("POST", f"/v1/jobs/{unfinished}/cancel")

    cluster = new_service(tmp_path / "cluster", environment=new_cluster(), lost_job_seconds=1)
    cluster.command("restore", tmp_path / "backup")
    with cluster:
        reply = cluster.client(key).post(f"/v1/models/{model}/rank", json={"cases": cases()})
        assert [case["score"] for case in reply.json()["cases"]] == before
        for path in (f"datasets/{dataset}/rows", f"models/{model}", f"models/{model}/report"):
            assert cluster.call("GET", f"/v1/{path}") == service.call("GET", f"/v1/{path}")
        same = {name: audited[name] for name in ("actor", "action", "target")}
        assert audited in cluster.call("GET", "/v1/audit", params=same)["items"]
        with stores_of(cluster) as stores, stores.database.snapshot() as connection:
            assert all(map(stores.blobs.listing, folders.folders_in_use(connection)))
        assert cluster.upload(cohort(50))  # Serials go on from the restored rows'.
        until_training(cluster, unfinished)


def test_a_restored_copy_has_the_same_rows_and_folders_of_its_own(stores, folder, empty, tmp_path):
    insert(stores, tables.keys, name="k", sha256="0", role="score", created_by="ann")
    backup.back_up(stores, tmp_path / "backup")
    assert [row.action for row in stores.database.rows(tables.audit.select())][
        -1
    ] == "service.backup"
    migrate(empty.database)  # as when the new service has been started once
    backup.restore(empty, tmp_path / "backup")
    assert contents(empty) == contents(stores)
    assert empty.database.rows(tables.keys.select().where(tables.keys.c.models.is_(None)))
    (row,) = empty.database.rows(tables.datasets.select())
    assert empty.blobs.read(f"{row.folder}/original") == b"age\n71\n"
    assert row.folder.split("-")[0] == folders.new_folder(empty, "datasets").split("-")[0]
    with pytest.raises(SetupError, match="already holds data"):
        backup.restore(empty, tmp_path / "backup")


def test_a_data_set_deleted_during_a_backup_is_in_it_whole(stores, folder, tmp_path, monkeypatch):
    listing = stores.blobs.listing

    def delete_and_list(prefix):
        monkeypatch.setattr(stores.blobs, "listing", listing)
        with stores.database.transaction() as connection:
            connection.execute(tables.datasets.delete())
            removal.schedule_removal(connection, folder)
        removal.purge(stores)
        folders.collect(stores)
        return listing(prefix)

    monkeypatch.setattr(folders, "GRACE", timedelta(seconds=-5))
    monkeypatch.setattr(stores.blobs, "listing", delete_and_list)
    backup.back_up(stores, tmp_path / "backup")
    assert folder in (tmp_path / "backup/tables/datasets.jsonl").read_text()
    assert (tmp_path / "backup/blobs" / folder / "original").read_bytes() == b"age\n71\n"
    removal.purge(stores)
    assert not listing(folder)


@pytest.mark.one_backend
def test_a_backup_that_may_not_be_whole_is_never_finished(stores, folder, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(backup, "LEASE", timedelta(microseconds=1))
        with pytest.raises(SetupError, match="stood still"):
            backup.back_up(stores, tmp_path / "lapsed")
    stores.blobs.delete_folder(folder)
    with pytest.raises(SetupError, match="has lost"):
        backup.back_up(stores, tmp_path / "holed")
    assert not list(tmp_path.rglob(backup.INDEX))


@pytest.mark.one_backend
@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("backup.json", None, "not a finished backup"),
        ("original", None, "is missing"),
        ("original", b"age\n17\n", "checksum"),
        ("datasets.jsonl", b"", "checksum"),
    ],
)
def test_a_damaged_backup_restores_nothing(stores, folder, empty, tmp_path, name, content, fault):
    backup.back_up(stores, tmp_path / "backup")
    (path,) = (tmp_path / "backup").rglob(name)
    path.unlink() if content is None else path.write_bytes(content)
    with pytest.raises(SetupError, match=fault):
        backup.restore(empty, tmp_path / "backup")
    assert not empty.blobs.listing("datasets")


@pytest.mark.one_backend
def test_wrong_places_are_refused(stores, empty, tmp_path):
    with pytest.raises(SetupError, match="No service has used"):
        backup.back_up(empty, tmp_path / "backup")
    with pytest.raises(SetupError, match="not an empty folder"):
        backup.back_up(stores, tmp_path)
