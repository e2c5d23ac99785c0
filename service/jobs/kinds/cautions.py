"""Cautions that a job's columns are read differently from those of the live version."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from core.arrays import Json
from core.cells.columns import Column
from core.cells.options import ColumnOptions
from core.errors import InputError
from core.formats.state import restore
from core.ingest.earlier import Earlier, EarlierColumn
from core.ingest.unlike import unlike_readings
from core.inputs.description import split_inputs
from service.datasets.like import training_data
from service.errors import NotFound
from service.jobs.kinds.context import JobContext
from service.storage.retry import retry_outages

MOST_CAUTIONS = 20


def unlike_live(
    context: JobContext, model: str, used: Iterable[str | None], categorical: Collection[str] = ()
) -> list[str]:
    try:
        version, files = context.model(model)
        inputs, _ = split_inputs(files.model().inputs)
    except (NotFound, InputError):  # Nothing is live, or it is damaged and has to be replaced.
        return []
    row = retry_outages(
        lambda: training_data(context.stores, version), context.stores.retry_seconds
    )
    old = {column.name: _as_read(column) for column in (restore(row.columns, {}) if row else ())}
    for item in inputs:
        column = EarlierColumn.of_input(item)
        old[item.name] = replace(column, type=column.type and item.type)
    new = {name: _as_read(context.table.column(name)) for name in used if name}
    new |= {name: replace(new[name], type="category") for name in categorical if name in new}
    found = Earlier(version.reference, tuple(old.values())).among(list(new))
    changes = unlike_readings((column, new[name]) for name, column in found.items())
    if not changes:
        return []
    more = " There are more." * (len(changes) > MOST_CAUTIONS)
    return [
        f"Columns are read differently from {version.reference}, which is live. "
        f"{' '.join(changes[:MOST_CAUTIONS])}{more} Unless that is meant, read the file with "
        f"`like` as {version.reference}, and check `categorical`."
    ]


def with_cautions(report: Json, cautions: list[str]) -> Json:
    """They go in `notes` too, since new bands rebuild a risk report's findings from those."""
    findings = [{"topic": "data", "level": "caution", "text": text} for text in cautions]
    notes = {"notes": [*report["notes"], *cautions]} if "notes" in report else {}
    return report | notes | {"findings": [*report["findings"], *findings]}


def _as_read(column: Column) -> EarlierColumn:
    return EarlierColumn.of_column(column, ColumnOptions())
