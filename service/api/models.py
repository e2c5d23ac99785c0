"""Model versions."""

import json
from typing import Annotated

import orjson
from anyio.to_thread import run_sync
from fastapi import Form, Query, Response, UploadFile
from fastapi.responses import HTMLResponse

from schemas.cohorts import BandSettings
from schemas.common import Alias, Name, Page, Reference, Request
from schemas.ldr_report import LdrReport, RankingTransferReport, TransferReport
from schemas.models import (
    AliasRequest,
    Drift,
    DriftQuery,
    ModelMap,
    ModelQuery,
    ModelRows,
    ModelSchema,
    ModelVersion,
    Promotion,
    RecalibrationRequest,
    RowsQuery,
    VersionDeletion,
)
from schemas.monitoring import PerformanceQuery
from schemas.report import RiskReport
from service.access import audit
from service.api.monitoring import open_for_reading
from service.http.downloads import MEDIA_TYPES, answers, chunks_of, download
from service.http.guard import Call, guarded_router, needs
from service.http.references import Referenced, Remembered, latest
from service.lifecycle import changes, promotion, registry, retirement
from service.lifecycle.exchange import export_archive
from service.lifecycle.rows import write_rows
from service.models import views
from service.models.types import require_action
from service.models.versions import LIVE, SHADOW
from service.monitoring import tasks
from service.reports.origin import version_report
from service.reports.points import points_archive
from service.reports.tasks import draw_report

router = guarded_router("/v1/models", "models")

# The page has no script, and is given no way to run one.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
Report = RiskReport | LdrReport | TransferReport | RankingTransferReport


class ImportForm(Request):
    name: Name
    file: UploadFile


@router.get("", openapi_extra=needs("score"))
def list_models(call: Call, query: Annotated[ModelQuery, Query()]) -> Page[ModelVersion]:
    """One item a version, the newest first."""
    return views.list_versions(call.runtime.catalogue.refresh().versions, call.caller, query)


@router.post("", status_code=201, openapi_extra=needs("admin", body="file"))
async def import_model(
    call: Call, form: Annotated[ImportForm, Form(media_type="multipart/form-data")]
) -> ModelVersion:
    """Add an exported version under a name."""
    stores, pool = call.runtime.stores, call.runtime.file_pool
    made = await changes.import_model(stores, pool, call.caller, form.name, form.file.file)
    return (await run_sync(latest, call, made)).public


@router.get("/{ref}", openapi_extra=needs("score"))
def show_model(version: Referenced) -> ModelVersion:
    return version.public


@router.delete("/{ref}", status_code=204, openapi_extra=needs("train"))
def delete_model(call: Call, ref: Reference, query: Annotated[VersionDeletion, Query()]) -> None:
    call.runtime.recorder.flush()
    registry.delete_version(call.runtime.stores, call.caller, ref, query.decisions)
    call.runtime.catalogue.refresh()


@router.put("/{name}/aliases/{alias}", openapi_extra=needs("train"))
async def set_alias(call: Call, name: Name, alias: Alias, request: AliasRequest) -> Promotion:
    """409 `needs_confirmation` lists the `changes` that callers of `live` would meet."""
    runtime, caller = call.runtime, call.caller
    target, evidence = await run_sync(latest, call, f"{name}@{request.version}"), None
    is_shadow = SHADOW in target.public.aliases and name in runtime.catalogue.current.recordings
    if alias == LIVE and is_shadow:
        await open_for_reading(call, name, "record.read_performance")
        evidence = await runtime.file_pool.run(
            caller.name, tasks.measure, name, PerformanceQuery(), target.number
        )
    move = (target, alias, request.confirm, evidence)
    await run_sync(promotion.set_alias, call.database, runtime.models, caller, *move)
    promoted = await run_sync(latest, call, target.reference)
    return Promotion(**dict(promoted.public), evidence=evidence)


@router.delete("/{name}/aliases/{alias}", status_code=204, openapi_extra=needs("train"))
def delete_alias(call: Call, name: Name, alias: Alias) -> None:
    promotion.delete_alias(call.database, call.caller, name, alias)
    call.runtime.catalogue.refresh()


@router.put("/{name}/retirement", status_code=204, openapi_extra=needs("train"))
def retire_model(call: Call, name: Name) -> None:
    """Refuse every call to score with any of its versions. Nothing is deleted."""
    retirement.retire(call.database, call.caller, name)
    call.runtime.catalogue.refresh()


@router.delete("/{name}/retirement", status_code=204, openapi_extra=needs("train"))
def restore_model(call: Call, name: Name) -> None:
    """Bring a retired model back, with its aliases as they were."""
    retirement.restore(call.database, call.caller, name)
    call.runtime.catalogue.refresh()


@router.get("/{ref}/schema", openapi_extra=needs("score"))
def show_schema(call: Call, version: Remembered) -> ModelSchema:
    """What a caller must send."""
    model = call.runtime.models.get(version.location).model
    answering = call.runtime.catalogue.current.answering(version.name)
    is_trial = bool(answering and answering.is_silent and answering.serial == version.serial)
    recorded = call.runtime.recorded_fields(version)
    return views.input_schema(model, call.caller, version, recorded, is_trial)


@router.get("/{ref}/report", openapi_extra=needs("train"), response_model=Report)
def show_report(call: Call, version: Referenced) -> Response:
    stores = call.runtime.stores
    files = views.open_audited(stores, call.caller, version, "model.read_report")
    report = version_report(stores, files, version.reference)
    return Response(orjson.dumps(report), media_type="application/json")


@router.get("/{ref}/report.html", openapi_extra=needs("train"), response_class=HTMLResponse)
async def show_report_page(call: Call, version: Referenced) -> Response:
    database, actor = call.database, call.caller.name
    await run_sync(audit.record_read, database, actor, "model.read_report", version.reference)
    page = await call.runtime.file_pool.run(actor, draw_report, version)
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/{ref}/map", openapi_extra=needs("train"))
def show_map(call: Call, version: Referenced) -> ModelMap:
    """Training rows on the model's map."""
    return views.training_map(call.runtime.stores, call.caller, version)


@router.get(
    "/{ref}/rows",
    openapi_extra=needs("train"),
    response_model=ModelRows,
    responses=answers(*(MEDIA_TYPES[suffix] for suffix in (".csv", ".xlsx", ".parquet"))),
)
async def show_rows(
    call: Call, version: Referenced, query: Annotated[RowsQuery, Query()]
) -> Response:
    """Each training row's held-out results, with its id and coordinates."""
    runtime, actor = call.runtime, call.caller.name
    await run_sync(audit.record_read, call.database, actor, "model.read_rows", version.reference)
    with runtime.stores.scratch.folder() as scratch:
        path = scratch / f"{version.name}-{version.number}-rows.{query.format}"
        notes = await runtime.file_pool.run(actor, write_rows, version, query.format, path)
        reply = await run_sync(download, path.name, chunks_of(path.open("rb")))
    reply.headers["Wardrank-Model"] = version.reference
    reply.headers["Wardrank-Notes"] = json.dumps(notes)
    return reply


@router.get(
    "/{ref}/points",
    openapi_extra=needs("train"),
    response_class=Response,
    responses=answers("application/zip"),
)
def download_points(call: Call, version: Referenced) -> Response:
    """An additive model's table of points, and a SQL query that gives the same probability."""
    files = views.open_audited(call.runtime.stores, call.caller, version, "model.read_points")
    archive = points_archive(files.model(), version.reference)
    return download(f"{version.name}-{version.number}-points.zip", iter([archive]))


@router.get("/{ref}/drift", openapi_extra=needs("train"))
def show_drift(call: Call, version: Referenced, query: Annotated[DriftQuery, Query()]) -> Drift:
    """Recently ranked cases beside training."""
    runtime = call.runtime
    runtime.ledger.flush()
    model, known = runtime.models.get(version.location).model, runtime.catalogue.current.versions
    return views.recent_drift(call.database, model, known, version, query.days)


@router.post("/{ref}/bands", status_code=201, openapi_extra=needs("train"))
async def change_bands(call: Call, version: Referenced, request: BandSettings) -> ModelVersion:
    """A new version with other rates or rules. Those left out stay as they were."""
    stores, pool = call.runtime.stores, call.runtime.file_pool
    made = await changes.change_bands(stores, pool, call.caller, version, request)
    return (await run_sync(latest, call, made)).public


@router.post("/{ref}/recalibrate", status_code=201, openapi_extra=needs("train"))
async def recalibrate(
    call: Call, version: Referenced, request: RecalibrationRequest
) -> ModelVersion:
    """A new version whose probabilities and bands fit the rows of an evaluation, or the record."""
    stores, pool = call.runtime.stores, call.runtime.file_pool
    if request.record is None:
        made = await changes.recalibrate(stores, pool, call.caller, version, request)
    else:
        require_action(version.public.actions, "rank")
        await open_for_reading(call, version.name, "record.export")
        draft = await pool.run(call.caller.name, tasks.recalibrate, version, request)
        action = "model.recalibrate"
        made = await run_sync(changes.add_draft, stores, call.caller, action, version.name, draft)
    return (await run_sync(latest, call, made)).public


@router.get(
    "/{ref}/export",
    openapi_extra=needs("admin"),
    response_class=Response,
    responses=answers("application/zip"),
)
def export_model(call: Call, version: Referenced) -> Response:
    files = views.open_audited(call.runtime.stores, call.caller, version, "model.export")
    archive = export_archive(files, call.runtime.catalogue.current.mappings.get(version.reference))
    return download(f"{version.name}-{version.number}.zip", iter([archive]))
