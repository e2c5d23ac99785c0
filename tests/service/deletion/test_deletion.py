"""Deleted means gone."""

from datetime import timedelta

import polars as pl
import pytest

from service.deletion import jobs as deletion
from service.jobs.queue import JobQueue
from service.storage import tables
from tests.service.cohorts import cohort, endless_job, risk_job
from tests.service.live import unique, until
from tests.service.problems import refusal
from tests.service.storage.stores import insert, stores_of


def marked(mark):
    """Its ids are in its file, and as a category's commonest value the mark is in its profile."""
    return cohort(300).with_columns(visit=mark + pl.col("visit"), ward=pl.lit(mark))


def files_with(service, mark):
    files = (path for path in service.data_dir.rglob("*") if path.is_file())
    return [path.name for path in files if mark.encode() in path.read_bytes()]


@pytest.mark.one_backend
def test_nothing_on_the_disk_holds_a_deleted_patient(service):
    mark = unique("patient")
    table, name = marked(mark), unique("m")
    dataset = service.upload(table)
    copy = service.call("POST", f"/v1/datasets/{dataset}/reread", json={"missing": ["-"]})["id"]
    exclude = [{"column": "visit", "in": [table["visit"][0]]}, {"column": "age", "below": 20}]
    job = service.run(**risk_job(copy, name, exclude=exclude))["id"]
    assert "original" in files_with(service, mark)

    left = service.call("DELETE", f"/v1/datasets/{copy}")
    assert (left["copies"], left["jobs"]) == ([dataset], [job])
    assert [rule["column"] for rule in service.job(job)["request"]["exclude"]] == ["age"]
    service.call("DELETE", f"/v1/datasets/{dataset}")
    until(lambda: not files_with(service, mark), seconds=20)
    assert service.call("GET", f"/v1/models/{name}/report")["origin"]["exclusions"]


def test_a_data_set_names_its_holders_and_takes_all_or_none(service):
    dataset, name = service.upload(marked(unique("patient"))), unique("m")
    copy = service.call("POST", f"/v1/datasets/{dataset}/reread", json={"missing": ["-"]})["id"]
    job = service.run(**risk_job(copy, name, method="kernel", options={}))["id"]
    holders = {"copies": [copy], "jobs": [job], "models_holding_cases": [f"{name}@1"]}
    path = f"/v1/datasets/{dataset}"
    assert service.call("GET", f"{path}/holders") == holders

    refusal(service.http.delete(path, params={"holders": True}), 409, "version_has_alias")
    assert service.call("GET", f"{path}/holders") == holders
    service.call("DELETE", f"/v1/models/{name}/aliases/live")
    declined = service.command("datasets", "delete", dataset, "--holders", check=False, typed="n\n")
    assert (declined.returncode, copy in declined.stdout) == (1, True)
    assert "still" not in service.command("datasets", "delete", dataset, "--holders", "-y").stdout
    for gone in (path, f"/v1/datasets/{copy}", f"/v1/jobs/{job}", f"/v1/models/{name}@1"):
        refusal(service.http.get(gone), 404)


def test_a_job_is_deleted_with_its_files_once_it_has_ended(service, dataset, model):
    running = service.submit(**endless_job(dataset, unique("m")))
    refusal(service.http.delete(f"/v1/jobs/{running}"), 409, "job_unfinished")
    service.call("POST", f"/v1/jobs/{running}/cancel")
    id = service.run(kind="score", dataset=dataset, model=model, formats=["csv"])["id"]
    with stores_of(service) as stores:
        folder = stores.database.find(tables.jobs, id, "job").folder
        assert stores.blobs.listing(folder)
        service.call("DELETE", f"/v1/jobs/{id}")
        assert not stores.blobs.listing(folder)
    refusal(service.http.get(f"/v1/jobs/{id}"), 404, "job_not_found")
    assert (
        service.call("GET", "/v1/audit", params={"target": id})["items"][0]["action"]
        == "job.delete"
    )


def test_what_a_killed_backup_held_up_goes_when_its_lease_ends(service):
    dataset, lease = service.upload(marked(unique("patient"))), unique("lease")
    with stores_of(service) as stores:
        folder = stores.database.find(tables.datasets, dataset, "data set").folder
        insert(stores, tables.backup_leases, id=lease, expires_at=tables.now() + timedelta(hours=1))
        try:
            service.call("DELETE", f"/v1/datasets/{dataset}")
            assert stores.blobs.listing(folder)
        finally:
            with stores.database.transaction() as connection:
                connection.execute(tables.backup_leases.update().values(expires_at=tables.now()))
        until(lambda: not stores.blobs.listing(folder), seconds=20)


def test_old_jobs_expire_unless_a_version_came_from_them(service, dataset, monkeypatch):
    name = unique("m")
    trained = service.run(**risk_job(dataset, name))["id"]
    old, new = (service.run(kind="evaluate", dataset=dataset, model=name)["id"] for _ in range(2))
    monkeypatch.setattr(deletion, "QUEUE_RETENTION", timedelta(0))
    with stores_of(service) as stores:
        with stores.database.transaction() as connection:
            aged = tables.jobs.update().where(tables.jobs.c.id.in_([trained, old]))
            connection.execute(aged.values(finished_at=tables.now() - timedelta(days=401)))
        queue = JobQueue(stores.database)
        assert queue.client.list_workflows(workflow_ids=[f"{old}:1"])
        deletion.expire_jobs(stores, queue)
        assert not queue.client.list_workflows(workflow_ids=[f"{old}:1", f"{trained}:1"])
    found = [service.http.get(f"/v1/jobs/{id}").status_code for id in (trained, old, new)]
    assert found == [200, 404, 200]
