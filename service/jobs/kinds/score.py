"""`kind: score`: a stored data set through a model, to files."""

from pathlib import Path

from core.errors import InputError
from core.inputs.batch import CaseOptions, Cases
from core.inputs.cases import CaseReader
from core.progress import Progress
from core.tables.export import SHEET_ROWS, write_table
from core.tables.table import Table
from schemas.jobs import ScoreJob
from service import specs
from service.jobs.kinds.context import JobContext, Kind, Product
from service.models.types import Model, require_action
from service.scoring.columns import predict
from service.scoring.layout import as_frame

XLSX_ROWS_BY_DEFAULT = 100_000
XLSX_ROWS = SHEET_ROWS - 1  # less the header


def check(context: JobContext, request: ScoreJob) -> ScoreJob:
    version, files = context.model(request.model)
    action = request.action or version.public.actions[0]
    require_action(version.public.actions, action)
    rows = len(_read(files.model(), context, request)[1])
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
    model = context.model(request.model)[1].model()
    progress.begin("Scoring")
    table, cases = _read(model, context, request)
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
    result = {"model": request.model, "rows": len(frame), "notes": list(cases.notes)}
    return Product(result, files=files)


def _read(model: Model, context: JobContext, request: ScoreJob) -> tuple[Table, Cases]:
    table = context.cohort(model).exclude(specs.exclusions(request.exclude))
    options = CaseOptions(request.id_column, request.absent, request.invalid)
    return table, CaseReader(model.inputs, model.id_column).from_table(table, options)


KIND = Kind(check, run)
