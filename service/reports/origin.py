"""When a report was made, by whom, and from which rows."""

import math
import re
from collections.abc import Sequence

import numpy as np
import sqlalchemy as sa

from core.arrays import Json
from core.cells.columns import Column
from core.cells.dates import DAY, date_label
from core.cells.text import number_label
from core.formats.state import restore
from core.tables.patients import lists_patients
from core.tables.table import Exclusion, Table
from schemas.models import ModelSummary
from schemas.origin import Origin, OriginDataset, OriginVersion, Period
from service.models.files import ModelFiles
from service.models.types import ranker
from service.specs import identifier_columns, stored_exclusions, stored_timeline
from service.storage.retry import retry_outages
from service.storage.stores import Stores
from service.storage.tables import Row, datasets, jobs, model_versions, now

NO_PERIOD = re.compile(r"birth|born|dob|death|died|dod", re.IGNORECASE)
LEAST_FILLED = 0.9  # A column of dates gives the period only if this share of rows has one.
UNKNOWN = Origin.model_validate(dict.fromkeys(Origin.model_fields) | {"readings": []})


def job_origin(
    stores: Stores,
    job_id: str,
    table: Table,
    exclude: Sequence[Exclusion] | None = None,
    trained_by: str | None = None,
) -> Origin:
    """The origin of the report that a running job is writing.

    An evaluation passes the exclusions that it applied, and the job that trained its model.
    """
    job = _row(stores, jobs, job_id)
    assert job
    exclude = _exclusions(job) if exclude is None else exclude
    trainer = _row(stores, jobs, trained_by) if trained_by else job
    column = _period_column(table.columns, len(table), trainer)
    times = table.exclude(exclude).times(column.name) if column else np.empty(0)
    times = times[~np.isnan(times)]
    origin = _recorded(stores, job)
    origin.created_at, origin.period = now(), None
    origin.exclusions = _conditions(exclude, trainer or job, table)
    if column and len(times):
        ends = [float(times.min()), float(times.max())]
        dates = [date_label(math.floor(end) * DAY) for end in ends if column.type == "date"]
        origin.period = _period(column, dates or ends)
    return origin


def version_report(stores: Stores, files: ModelFiles, reference: str) -> Json:
    """A version's stored report, with who added the version and when.

    Release 0.1.0 stored no origin and no rule's condition, so those are filled in here.
    """
    report, summary = files.report(), ModelSummary.model_validate(files.summary)
    if stored := report.get("origin"):
        origin = Origin.model_validate(stored)
    else:
        origin = _reconstructed(stores, report, summary)
    rules = report.get("bands", {}).get("rules", ())
    if any(rule["condition"] is None for rule in rules):
        for rule, stored in zip(rules, ranker(files.model()).bands.settings.rules, strict=True):
            rule["condition"] = stored.condition
    origin.version, (name, number) = None, reference.split("@")
    own = model_versions.select().filter_by(name=name, version=int(number))
    for row in stores.database.rows(own):
        origin.version = OriginVersion(
            reference=reference,
            derived_from=summary.derived_from,
            created_at=row.created_at,
            created_by=row.created_by,
        )
    return report | {"origin": origin.model_dump(mode="json")}


def _reconstructed(stores: Stores, report: Json, summary: ModelSummary) -> Origin:
    if report.get("source") == "recalibration":
        # The evaluation that it came from was not recorded, but has the same AUROC and interval.
        done = jobs.select().filter_by(kind="evaluate", state="succeeded").order_by(jobs.c.serial)
        for job in stores.database.rows(done):
            if job.result["auroc"] == report["auroc"]:
                return _recorded(stores, job)
        return UNKNOWN.model_copy()
    trainer = _row(stores, jobs, summary.job)
    origin = _recorded(stores, trainer) if trainer else UNKNOWN.model_copy()
    origin.job = summary.job
    origin.dataset = origin.dataset or OriginDataset(id=summary.dataset, name=None, sha256=None)
    origin.dataset.sha256 = summary.dataset_sha256
    return origin


def _recorded(stores: Stores, job: Row) -> Origin:
    """As much of a job's origin as the database holds."""
    row = _row(stores, datasets, job.dataset)
    readings = dict.fromkeys(item.dataset for item in stored_timeline(job.request))
    origin = Origin(
        job=job.id,
        created_at=job.finished_at or job.created_at,
        created_by=job.created_by,
        dataset=_named(job.dataset, row),
        readings=[_named(id, _row(stores, datasets, id)) for id in readings],
        period=None,
        exclusions=_conditions(_exclusions(job), job),
        version=None,
    )
    if row:
        column = _period_column(restore(row.columns, {}), row.rows, job)
        # The profile covers excluded rows too, so it gives no period if some were excluded by time.
        if column and all(rule.column != column.name for rule in _exclusions(job)):
            origin.period = _period(column, column.profile.quantiles)
    return origin


def _named(id: str, dataset: Row | None) -> OriginDataset:
    name, sha256 = (dataset.name, dataset.sha256) if dataset else (None, None)
    return OriginDataset(id=id, name=name, sha256=sha256)


def _row(stores: Stores, table: sa.Table, id: str) -> Row | None:
    """Retries, so that a database outage at the end of a job does not lose its work."""
    return retry_outages(lambda: stores.database.get(table, id), stores.retry_seconds)


def _exclusions(job: Row) -> tuple[Exclusion, ...]:
    return stored_exclusions(job.request.get("exclude", ()))


def _conditions(rules: Sequence[Exclusion], job: Row, table: Table | None = None) -> list[str]:
    identifiers = identifier_columns(job.request)
    return [
        f"{rule.column} is one of {len(rule.values):,} listed"
        if lists_patients(rule, identifiers, table)
        else rule.condition
        for rule in rules
    ]


def _period_column(columns: Sequence[Column], rows: int, job: Row | None) -> Column | None:
    usable = [c for c in columns if c.type in ("number", "date") and c.profile.quantiles]
    named = [c for c in usable if job and c.name == job.request.get("time_column")]
    dates = [
        column
        for column in usable
        if column.type == "date"
        and column.missing <= (1 - LEAST_FILLED) * rows
        and not NO_PERIOD.search(column.name)
    ]
    return next((column for column in named + dates if not column.unsettled), None)


def _period(column: Column, ordered: Sequence[float] | Sequence[str]) -> Period:
    first, last = (
        end[: len("2024-01")] if isinstance(end, str) else number_label(float(end))
        for end in (ordered[0], ordered[-1])
    )
    return Period(column=column.name, first=first, last=last)
