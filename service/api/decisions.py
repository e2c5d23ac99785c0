"""The record of decisions, and their outcomes."""

from typing import Annotated

from anyio.to_thread import run_sync
from fastapi import Query
from starlette.datastructures import UploadFile

from core.errors import InputError
from core.reading.files import is_packed
from schemas.common import Name, Page, Reference
from schemas.decisions import (
    Decision,
    DecisionQuery,
    Erasure,
    ErasureQuery,
    OutcomeQuery,
    OutcomeReceipt,
    OutcomesRequest,
    Recording,
    RecordingRequest,
    StopQuery,
)
from service.decisions import erasure, lookup, recordings
from service.decisions.outcomes import take_outcomes
from service.http.guard import Call, guarded_router, needs
from service.models.files import ModelFiles
from service.models.types import require_action
from service.scoring.dispatch import THREAD_BYTES

router = guarded_router("/v1", "decisions")

_FILE = {"type": "string", "format": "binary"}
_OUTCOMES = {
    "application/json": {"schema": OutcomesRequest.model_json_schema()},
    "text/csv": {"schema": {"type": "string"}},
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
}


@router.put("/models/{name}/recording", openapi_extra=needs("admin"))
def start_recording(call: Call, name: Name, request: RecordingRequest) -> Recording:
    """From now on, keep each case that has an id, with what was said of it."""
    runtime = call.runtime
    version = runtime.catalogue.refresh().versions.foremost(name)
    files = ModelFiles.stored(runtime.stores.blobs, version.location)
    recording = recordings.with_defaults(name, request, files)
    recordings.start(call.database, call.caller, recording)
    runtime.catalogue.refresh()
    return recording


@router.get("/models/{name}/recording", openapi_extra=needs("train"))
def show_recording(call: Call, name: Name) -> Recording:
    return recordings.find_recording(call.runtime.catalogue.refresh().recordings, name)


@router.get("/recordings", openapi_extra=needs("train"))
def list_recordings(call: Call) -> Page[Recording]:
    """Every model that has a record, by name, on one page."""
    return Page(items=list(call.runtime.catalogue.refresh().recordings.values()), next=None)


@router.delete("/models/{name}/recording", status_code=204, openapi_extra=needs("admin"))
def stop_recording(call: Call, name: Name, query: Annotated[StopQuery, Query()]) -> None:
    if query.erase:
        erasure.delete_record(call.runtime.stores, call.caller, name)
    else:
        recordings.stop(call.database, call.caller, name)
    call.runtime.catalogue.refresh()


@router.get("/decisions", openapi_extra=needs("train"))
def list_decisions(call: Call, query: Annotated[DecisionQuery, Query()]) -> Page[Decision]:
    """The newest first."""
    call.runtime.update_record()
    return lookup.list_decisions(call.database, call.caller, query)


@router.delete("/decisions", openapi_extra=needs("admin"))
def erase_patient(call: Call, query: Annotated[ErasureQuery, Query()]) -> Erasure:
    """Delete one id's decisions and outcomes."""
    call.runtime.recorder.flush()
    return erasure.erase_patient(call.runtime.stores, call.caller, query.id, query.model)


@router.post(
    "/models/{ref}/outcomes",
    openapi_extra=needs("train", "cases", requestBody={"required": True, "content": _OUTCOMES}),
)
async def send_outcomes(
    call: Call, ref: Reference, query: Annotated[OutcomeQuery, Query()]
) -> OutcomeReceipt:
    """Add or correct outcomes, of the kind that this version predicts."""
    runtime, actor = call.runtime, call.caller.name
    known = await run_sync(runtime.catalogue.refresh)
    version = known.versions.foremost(ref)
    require_action(version.public.actions, "rank")
    recordings.find_recording(known.recordings, version.name)
    body = await _file(call) if call.media_type == "multipart/form-data" else await call.body()
    await run_sync(runtime.recorder.flush)
    if len(body) <= THREAD_BYTES and not is_packed(body):
        return await run_sync(take_outcomes, runtime.stores, actor, version, body, query)
    return await runtime.file_pool.run(actor, take_outcomes, actor, version, body, query)


async def _file(call: Call) -> bytes:
    file = (await call.form(max_files=1)).get("file")
    if not isinstance(file, UploadFile):
        raise InputError("invalid_request", "The form needs a file named `file`.")
    return await file.read()
