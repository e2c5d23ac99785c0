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
from service.models.files import ModelFiles
from service.models.types import ranker
from service.specs import stored_exclusions
from service.storage.retry import retry_outages
from service.storage.stores import Stores
from service.storage.tables import Row, datasets, jobs, model_versions, now

NO_PERIOD = re.compile(r"birth|born|dob|death|died|dod", re.IGNORECASE)
MOSTLY = 0.9  # of the rows, which a column of dates must fill to give the period
UNKNOWN = dict.fromkeys(("job", "created_at", "created_by", "dataset", "period", "exclusions"))


def job_origin(
    stores: Stores,
    job_id: str,
    table: Table,
    exclude: Sequence[Exclusion] | None = None,
    trained_by: str | None = None,
) -> Json:
    """For a running job. An evaluation gives its exclusions, and the job that trained its model."""
    job = _row(stores, jobs, job_id)
    assert job
    exclude = _exclusions(job) if exclude is None else exclude
    trainer = _row(stores, jobs, trained_by) if trained_by else job
    column = _period_column(table.columns, len(table), trainer)
    times = table.exclude(exclude).times(column.name) if column else np.empty(0)
    times = times[~np.isnan(times)]
    period = None
    if column and len(times):
        ends = [float(times.min()), float(times.max())]
        dates = [date_label(math.floor(end) * DAY) for end in ends if column.type == "date"]
        period = _period(column, dates or ends)
    found = _recorded(stores, job) | {"created_at": now().isoformat(), "period": period}
    return found | {"exclusions": _conditions(exclude, trainer or job, table), "version": None}


def version_report(stores: Stores, files: ModelFiles, reference: str) -> Json:
    """The stored report, with the version's own record, and what records hold that it lacks."""
    report, summary = files.report(), files.summary
    origin = report.get("origin") or _reconstructed(stores, report, summary)
    rules = report.get("bands", {}).get("rules", ())
    if any(rule["condition"] is None for rule in rules):
        for rule, stored in zip(rules, ranker(files.model()).bands.settings.rules, strict=True):
            rule["condition"] = stored.condition
    version, (name, number) = None, reference.split("@")
    own = model_versions.select().filter_by(name=name, version=int(number))
    for row in stores.database.rows(own):
        version = {
            "reference": reference,
            "derived_from": summary["derived_from"],
            "created_at": row.created_at.isoformat(),
            "created_by": row.created_by,
        }
    return report | {"origin": origin | {"version": version}}


def _reconstructed(stores: Stores, report: Json, summary: Json) -> Json:
    if report.get("source") == "recalibration":
        # Its rows are an evaluation's, which only the figures that they share can name.
        done = jobs.select().filter_by(kind="evaluate", state="succeeded").order_by(jobs.c.serial)
        for job in stores.database.rows(done):
            if job.result["auroc"] == report["auroc"]:
                return _recorded(stores, job)
        return UNKNOWN
    trainer = _row(stores, jobs, summary["job"])
    found = _recorded(stores, trainer) if trainer else UNKNOWN | {"job": summary["job"]}
    dataset = found["dataset"] or {"id": summary["dataset"], "name": None}
    return found | {"dataset": dataset | {"sha256": summary["dataset_sha256"]}}


def _recorded(stores: Stores, job: Row) -> Json:
    found: Json = UNKNOWN | {
        "job": job.id,
        "created_at": (job.finished_at or job.created_at).isoformat(),
        "created_by": job.created_by,
        "dataset": {"id": job.dataset, "name": None, "sha256": None},
        "exclusions": _conditions(_exclusions(job), job),
    }
    if row := _row(stores, datasets, job.dataset):
        found["dataset"] |= {"name": row.name, "sha256": row.sha256}
        column = _period_column(restore(row.columns, {}), row.rows, job)
        # The profile is of the whole data set, so it is no guide where rows were excluded by time.
        if column and all(rule.column != column.name for rule in _exclusions(job)):
            found["period"] = _period(column, column.profile.quantiles)
    return found


def _row(stores: Stores, table: sa.Table, id: str) -> Row | None:
    """A job reads these when its work is done, which an outage must not throw away."""
    return retry_outages(lambda: stores.database.get(table, id), stores.retry_seconds)


def _exclusions(job: Row) -> tuple[Exclusion, ...]:
    return stored_exclusions(job.request.get("exclude", ()))


def _conditions(rules: Sequence[Exclusion], job: Row, table: Table | None = None) -> list[str]:
    identifiers = (job.request.get("id_column"), job.request.get("group_column"))
    return [
        f"{rule.column} is one of {len(rule.values):,} listed"
        if lists_patients(rule, identifiers, table)
        else _condition(rule)
        for rule in rules
    ]


def _condition(rule: Exclusion) -> str:
    def shown(value: object) -> str:
        return number_label(value) if isinstance(value, float) else str(value)

    tests = [f"is {shown(value)}" for value in rule.values]
    limits = {"below": rule.below, "above": rule.above}
    tests += [f"{side} {shown(limit)}" for side, limit in limits.items() if limit is not None]
    return f"{rule.column} {' or '.join(tests)}"


def _period_column(columns: Sequence[Column], rows: int, job: Row | None) -> Column | None:
    usable = [c for c in columns if c.type in ("number", "date") and c.profile.quantiles]
    named = [c for c in usable if job and c.name == job.request.get("time_column")]
    dates = [
        column
        for column in usable
        if column.type == "date"
        and column.missing <= (1 - MOSTLY) * rows
        and not NO_PERIOD.search(column.name)
    ]
    return next((column for column in named + dates if not column.unsettled), None)


def _period(column: Column, ordered: Sequence[float] | Sequence[str]) -> Json:
    first, last = (
        end[: len("2024-01")] if isinstance(end, str) else number_label(float(end))
        for end in (ordered[0], ordered[-1])
    )
    return {"column": column.name, "first": first, "last": last}
