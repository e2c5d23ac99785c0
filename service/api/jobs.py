"""Jobs."""

from collections.abc import AsyncIterator
from typing import Annotated

import anyio
from fastapi import Header, Query, Response
from fastapi.responses import StreamingResponse

from schemas.common import Page
from schemas.jobs import Job, JobQuery, JobRequest
from service.api.downloads import MEDIA_TYPES, answers, download
from service.api.guard import Call, guarded_router, needs
from service.jobs import records
from service.jobs.states import UNFINISHED
from service.jobs.submission import submit

router = guarded_router("/v1/jobs", "jobs")

POLL_SECONDS = 0.25
POLLS_BETWEEN_KEEP_ALIVES = 60


@router.post("", status_code=202, openapi_extra=needs("train"))
async def submit_job(
    call: Call,
    request: JobRequest,
    response: Response,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Job:
    job = await submit(call.runtime, call.caller, request, idempotency_key)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@router.get("", openapi_extra=needs("train"))
def list_jobs(call: Call, query: Annotated[JobQuery, Query()]) -> Page[Job]:
    return records.list_jobs(call.runtime.stores, query)


@router.get("/{id}", openapi_extra=needs("train"))
def show_job(call: Call, id: str) -> Job:
    return records.show_job(call.runtime.stores, id)


@router.get(
    "/{id}/events",
    openapi_extra=needs("train"),
    response_class=Response,
    responses=answers("text/event-stream"),
)
def follow_job(call: Call, id: str) -> Response:
    """Server-sent events: the whole job at each change, until it ends."""
    first = records.show_job(call.runtime.stores, id)

    async def events() -> AsyncIterator[str]:
        job, sent, quiet_polls = first, None, 0
        while not call.runtime.draining.is_set():
            if job != sent:
                yield f"data: {job.model_dump_json(by_alias=True)}\n\n"
                sent = job
            elif (quiet_polls := quiet_polls + 1) % POLLS_BETWEEN_KEEP_ALIVES == 0:
                yield ": waiting\n\n"
            if job.state not in UNFINISHED:
                return
            await anyio.sleep(POLL_SECONDS)
            job = await anyio.to_thread.run_sync(records.show_job, call.runtime.stores, id)

    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(events(), media_type="text/event-stream", headers=headers)


@router.post("/{id}/cancel", openapi_extra=needs("train"))
def cancel_job(call: Call, id: str) -> Job:
    return records.cancel_job(call.runtime.stores, call.caller, id)


@router.get(
    "/{id}/files/{name}",
    openapi_extra=needs("train"),
    response_class=Response,
    responses=answers(*MEDIA_TYPES.values()),
)
def download_job_file(call: Call, id: str, name: str) -> Response:
    return download(name, records.read_file(call.runtime.stores, call.caller, id, name))
