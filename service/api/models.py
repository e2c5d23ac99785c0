"""Model versions."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Depends, Form, Query, Response, UploadFile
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
    ModelSchema,
    ModelVersion,
    RecalibrationRequest,
)
from schemas.report import RiskReport
from service.access import audit
from service.api.downloads import answers, download
from service.api.guard import Call, guarded_router, needs
from service.models import changes, promotion, registry, views
from service.models.versions import Version

router = guarded_router("/v1/models", "models")

# The page has no script, and is given no way to run one.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def _latest(call: Call, ref: Reference) -> Version:
    call.caller.require_model(ref.partition("@")[0])
    return call.runtime.catalogue.refresh().versions.find(ref)


Referenced = Annotated[Version, Depends(_latest)]
Report = RiskReport | LdrReport | TransferReport | RankingTransferReport


class ImportForm(Request):
    name: Name
    file: UploadFile


@router.get("", openapi_extra=needs("score"))
def list_models(call: Call, query: Annotated[ModelQuery, Query()]) -> Page[ModelVersion]:
    """One item a version, the newest first."""
    return views.list_versions(call.runtime, call.caller, query)


@router.post("", status_code=201, openapi_extra=needs("admin", body="file"))
async def import_model(
    call: Call, form: Annotated[ImportForm, Form(media_type="multipart/form-data")]
) -> ModelVersion:
    """Add an exported version under a name."""
    return await changes.import_model(call.runtime, call.caller, form.name, form.file.file)


@router.get("/{ref}", openapi_extra=needs("score"))
def show_model(version: Referenced) -> ModelVersion:
    return version.public


@router.delete("/{ref}", status_code=204, openapi_extra=needs("train"))
def delete_model(call: Call, ref: Reference) -> None:
    registry.delete_version(call.runtime.stores, call.caller, ref)
    call.runtime.catalogue.refresh()


@router.put("/{name}/aliases/{alias}", openapi_extra=needs("train"))
def set_alias(call: Call, name: Name, alias: Alias, request: AliasRequest) -> ModelVersion:
    """409 `needs_confirmation` lists the `changes` that callers of `live` would meet."""
    promotion.set_alias(call.runtime, call.caller, name, alias, request)
    return _latest(call, f"{name}@{request.version}").public


@router.delete("/{name}/aliases/{alias}", status_code=204, openapi_extra=needs("train"))
def delete_alias(call: Call, name: Name, alias: Alias) -> None:
    promotion.delete_alias(call.runtime.stores, call.caller, name, alias)
    call.runtime.catalogue.refresh()


@router.get("/{ref}/schema", openapi_extra=needs("score"))
def show_schema(call: Call, version: Referenced) -> ModelSchema:
    """What a caller must send."""
    return views.input_schema(call.runtime, call.caller, version)


@router.get("/{ref}/report", openapi_extra=needs("train"), response_model=Report)
def show_report(call: Call, version: Referenced) -> Response:
    return Response(views.report(call.runtime, call.caller, version), media_type="application/json")


@router.get("/{ref}/report.html", openapi_extra=needs("train"), response_class=HTMLResponse)
async def show_report_page(call: Call, version: Referenced) -> Response:
    database, actor = call.runtime.stores.database, call.caller.name
    await run_sync(audit.record_read, database, actor, "model.read_report", version.reference)
    page = await call.runtime.file_pool.run("render", changes.task_about(version))
    return HTMLResponse(page.payload, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/{ref}/map", openapi_extra=needs("train"))
def show_map(call: Call, version: Referenced) -> ModelMap:
    """Training rows on the model's map."""
    return views.training_map(call.runtime, call.caller, version)


@router.get("/{ref}/drift", openapi_extra=needs("train"))
def show_drift(call: Call, version: Referenced, query: Annotated[DriftQuery, Query()]) -> Drift:
    """Recently ranked cases beside training."""
    return views.recent_drift(call.runtime, version, query.days)


@router.post("/{ref}/bands", status_code=201, openapi_extra=needs("train"))
async def change_bands(call: Call, version: Referenced, request: BandSettings) -> ModelVersion:
    """A new version with other rates or rules. Those left out stay as they were."""
    return await changes.change_bands(call.runtime, call.caller, version, request)


@router.post("/{ref}/recalibrate", status_code=201, openapi_extra=needs("train"))
async def recalibrate(
    call: Call, version: Referenced, request: RecalibrationRequest
) -> ModelVersion:
    """A new version whose probabilities and bands fit the rows of an evaluation."""
    return await changes.recalibrate(call.runtime, call.caller, version, request)


@router.get(
    "/{ref}/export",
    openapi_extra=needs("admin"),
    response_class=Response,
    responses=answers("application/zip"),
)
def export_model(call: Call, version: Referenced) -> Response:
    archive = views.export(call.runtime, call.caller, version)
    return download(f"{version.name}-{version.number}.zip", iter([archive]))
