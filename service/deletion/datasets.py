"""Deleting a data set, alone or with its copies, jobs and the versions that hold its rows."""

import sqlalchemy as sa

from core.arrays import Json
from core.formats.state import restore
from core.tables.patients import lists_patients, may_identify
from schemas.datasets import DatasetDeletion, DatasetHolders
from service.access import audit
from service.access.callers import Caller
from service.datasets.sheets import are_other_sheets
from service.deletion.jobs import remove_job
from service.errors import Conflict
from service.lifecycle.registry import remove_version
from service.models.versions import read_versions
from service.specs import identifier_columns, stored_exclusions, stored_timeline
from service.storage.database import Database, find
from service.storage.removal import purge, schedule_removal
from service.storage.stores import Stores
from service.storage.tables import UNFINISHED, Row, datasets, jobs


def find_holders(database: Database, id: str) -> DatasetHolders:
    with database.snapshot() as connection:
        row = find(connection, datasets, id, "data set")
        return _holders(connection, row, _jobs_of_other_sheets(connection, row))


def delete_dataset(stores: Stores, caller: Caller, id: str, with_holders: bool) -> DatasetDeletion:
    """Delete in one transaction, so that a holder that cannot go refuses the whole request."""
    with stores.database.exclusive() as connection:
        row = find(connection, datasets, id, "data set")
        unrelated = _jobs_of_other_sheets(connection, row)
        holders = _holders(connection, row, unrelated)
        _remove_dataset(connection, caller.name, row)
        if with_holders:
            for copy in holders.copies:
                _remove_dataset(connection, caller.name, find(connection, datasets, copy, "copy"))
            for job in holders.jobs:
                remove_job(connection, caller.name, find(connection, jobs, job, "job"))
            for reference in holders.models_holding_cases:
                remove_version(connection, caller.name, reference)
        left = _holders(connection, row, unrelated)
    purge(stores)
    return DatasetDeletion(id=id, **left.model_dump())


def _holders(connection: sa.Connection, dataset: Row, unrelated: set[str]) -> DatasetHolders:
    """`unrelated` are the jobs that read only other sheets of its file."""
    copies = [copy.id for copy in _copies(connection, dataset)]
    users = _jobs_using(connection, [dataset.id, *copies])
    return DatasetHolders(
        copies=copies,
        jobs=[job.id for job in users if job.id not in unrelated],
        models_holding_cases=[
            version.reference
            for version in read_versions(connection).newest_first
            if dataset.sha256 in version.public.holds_cases_of
            # A transfer also holds its base's rows.
            and (version.public.job not in unrelated or version.public.kind == "transfer")
        ],
    )


def _copies(connection: sa.Connection, dataset: Row) -> list[Row]:
    same_file = datasets.select().filter_by(sha256=dataset.sha256).order_by("serial")
    return [row for row in connection.execute(same_file) if row.id != dataset.id]


def _jobs_of_other_sheets(connection: sa.Connection, dataset: Row) -> set[str]:
    copies = _copies(connection, dataset)
    others = [copy.id for copy in copies if are_other_sheets(dataset, copy)]
    own = [row.id for row in (dataset, *copies) if row.id not in others]
    theirs = {job.id for job in _jobs_using(connection, others)}
    return theirs - {job.id for job in _jobs_using(connection, own)}


def _jobs_using(connection: sa.Connection, ids: list[str]) -> list[Row]:
    """As their cohort, or as their readings, which only their requests name."""
    mentions = (sa.cast(jobs.c.request, sa.Text).contains(id) for id in ids)
    found = jobs.select().where(sa.or_(jobs.c.dataset.in_(ids), *mentions)).order_by("serial")
    return [job for job in connection.execute(found) if {job.dataset, *_readings(job)} & {*ids}]


def _readings(job: Row) -> list[str]:
    return [item.dataset for item in stored_timeline(job.request)]


def _remove_dataset(connection: sa.Connection, actor: str, dataset: Row) -> None:
    for job in _jobs_using(connection, [dataset.id]):
        if job.state in UNFINISHED:
            raise Conflict(
                "dataset_in_use", f"Job {job.id} uses this data set. Wait for it, or cancel it."
            )
        changes: Json = {"request": _without_listed_patients(job, dataset)}
        if dataset.id in _readings(job):  # These quote names that one patient alone may have had.
            changes["cautions"] = []
            if job.kind == "score" and job.result:
                changes["result"] = job.result | {"notes": []}
        if job.kind == "score":  # Its files are a copy of the rows' ids and risks.
            schedule_removal(connection, job.folder)
            changes |= {"folder": None, "files": []}
        connection.execute(jobs.update().filter_by(id=job.id).values(changes))
    connection.execute(datasets.delete().filter_by(id=dataset.id))
    schedule_removal(connection, dataset.folder)
    audit.record(connection, actor, "dataset.delete", dataset.id)


def _without_listed_patients(job: Row, dataset: Row) -> Json:
    """Its request, less the exclusions that name patients one by one."""
    request, columns = dict(job.request), restore(dataset.columns, {})
    identifiers = set(identifier_columns(request))
    identifiers |= {column.name for column in columns if may_identify(column, dataset.rows)}
    for field in {"exclude", "holdout"} & request.keys():
        request[field] = [
            fields
            for fields, rule in zip(request[field], stored_exclusions(request[field]), strict=True)
            if not lists_patients(rule, identifiers)
        ]
    return request
