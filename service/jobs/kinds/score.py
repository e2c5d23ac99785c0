"""`kind: score`: a stored data set through a model, to files."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import sqlalchemy as sa

from core.errors import InputError
from core.inputs.batch import CaseOptions, Cases
from core.inputs.cases import CaseReader
from core.progress import Progress
from core.tables.export import SHEET_ROWS, write_table
from core.tables.table import Table
from schemas.jobs import ScoreJob
from service import specs
from service.decisions.recordings import read_recordings
from service.decisions.writing import BATCH_ROWS, Batch, write_decisions
from service.jobs.kinds.context import JobContext, Kind, Product
from service.models.files import ModelFiles
from service.models.types import Model, require_action, require_neighbours
from service.models.versions import Version, read_versions
from service.scoring.capture import Capture, unrecorded
from service.scoring.columns import model_notes, predict
from service.scoring.layout import Columns, as_frame
from service.storage.retry import retry_outages
from service.storage.tables import audit, now

XLSX_ROWS_BY_DEFAULT = 100_000
XLSX_ROWS = SHEET_ROWS - 1  # less the header


def check(context: JobContext, request: ScoreJob) -> ScoreJob:
    version, files = context.model(request.model)
    version.require_in_use()
    action = request.action or version.public.actions[0]
    require_action(version.public.actions, action)
    model = files.model()
    if request.neighbours and action == "embed":
        require_neighbours(model)
    rows = len(_read(model, context, request)[1])
    formats = request.formats or ["csv", "parquet"]
    if request.formats is None and rows <= XLSX_ROWS_BY_DEFAULT:
        formats.append("xlsx")
    if "xlsx" in formats and rows > XLSX_ROWS:
        raise InputError(
            "too_many_rows", f"{rows:,} rows do not fit in a sheet; use csv or parquet."
        )
    resolved = {"model": version.reference, "action": action, "formats": sorted(set(formats))}
    return request.model_copy(update=resolved)


def run(context: JobContext, request: ScoreJob, progress: Progress) -> Product:
    assert request.action is not None
    assert request.formats is not None
    version, stored = context.model(request.model)
    model, capture = stored.model(), _capture(context, version)
    progress.begin("Scoring")
    table, cases = _read(model, context, request, capture)
    columns, _ = predict(model, request.action, cases, request)
    # A row keeps its place in the data set, whatever `exclude` dropped.
    columns["index"] = table.rows[columns["index"]].tolist()
    frame = as_frame(columns)
    progress.begin("Writing the files")
    files: dict[str, Path | bytes] = {}
    for format in request.formats:
        progress.reach(0.5 + 0.5 * len(files) / len(request.formats))
        path = files[f"scores.{format}"] = context.scratch / f"scores.{format}"
        write_table(frame, format, path)
    notes = [*cases.notes, *(unrecorded(columns) if capture else ())]
    notes += model_notes(model, request.action)
    result = {"model": request.model, "rows": len(frame), "notes": notes}
    if capture:
        result["audit"] = _record(context, request, version, model, capture, cases, columns)
    return Product(result, files=files)


def _read(
    model: Model, context: JobContext, request: ScoreJob, capture: Capture | None = None
) -> tuple[Table, Cases]:
    table = context.cohort(model).exclude(specs.exclusions(request.exclude))
    options = CaseOptions(request.id_column, request.absent, request.invalid)
    if capture:
        options = replace(options, keep=capture.keep, plain_id=True)
    return table, CaseReader(model.inputs, model.id_column).from_table(table, options)


def _capture(context: JobContext, version: Version) -> Capture | None:
    with context.stores.database.snapshot() as connection:
        recording = read_recordings(connection).get(version.name)
        shadow = read_versions(connection).shadow_of(version)
    if not (recording and recording.active):
        return None
    model = None
    with suppress(InputError):  # A damaged shadow must not fail the job.
        model = ModelFiles.stored(context.stores.blobs, shadow.location).model() if shadow else None
    return Capture.of(recording, shadow.number if shadow else None, model)


def _record(
    context: JobContext,
    request: ScoreJob,
    version: Version,
    model: Model,
    capture: Capture,
    cases: Cases,
    columns: Columns,
) -> str:
    """Record the decisions under the audit id of the job's submission, and return that id."""
    assert request.action is not None
    stores, at = context.stores, now()
    submission = sa.select(audit).filter_by(action="job.submit", target=context.job)
    (entry,) = stores.database.rows(submission)
    # Its own training rows would flatter a version.
    is_new = context.dataset.sha256 != version.public.dataset_sha256
    monitored = request.monitor and request.action == "rank" and is_new
    how = (request.action, capture.shown, monitored, capture.shadow_version)
    decisions = capture.decisions(model, request.action, cases, columns, monitored)
    while part := list(islice(decisions, BATCH_ROWS)):
        batch = Batch(version.name, version.number, entry.id, at, entry.actor, *how, part)
        retry_outages(partial(write_decisions, stores.database, [batch]), stores.retry_seconds)
    return str(entry.id)


KIND = Kind(check, run)
