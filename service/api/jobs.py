"""Jobs."""

import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import Header, Query, Response
from fastapi.responses import StreamingResponse

from schemas.common import Page
from schemas.jobs import Job, JobQuery, JobRequest
from service.deletion import jobs as deletion
from service.errors import Refusal
from service.http.downloads import MEDIA_TYPES, answers, download
from service.http.guard import Call, guarded_router, needs
from service.jobs import records
from service.jobs.submission import submit

router = guarded_router("/v1/jobs", "jobs")

KEEP_ALIVE_SECONDS = 15


@router.post("", status_code=202, openapi_extra=needs("train"))
async def submit_job(
    call: Call,
    request: JobRequest,
    response: Response,
    idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
) -> Job:
    stores, queue, pool = call.runtime.stores, call.runtime.queue, call.runtime.file_pool
    job = await submit(stores, queue, pool, call.caller, request, idempotency_key)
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

    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(_events(call, first), media_type="text/event-stream", headers=headers)


async def _events(call: Call, first: Job) -> AsyncIterator[str]:
    """The key is checked again whenever keys may have changed, and at each keep-alive."""
    runtime, checked_at, revision = call.runtime, time.monotonic(), None
    with suppress(Refusal):
        async with aclosing(runtime.job_feed.follow(first)) as changes:
            async for text in changes:
                is_due = time.monotonic() - checked_at > KEEP_ALIVE_SECONDS
                if is_due or revision != runtime.catalogue.current.revision:
                    checked_at, revision = time.monotonic(), runtime.catalogue.current.revision
                    await call.identify()
                if runtime.draining.is_set():
                    return
                if text or is_due:
                    yield f"data: {text}\n\n" if text else ": waiting\n\n"


@router.delete("/{id}", status_code=204, openapi_extra=needs("train"))
def delete_job(call: Call, id: str) -> None:
    """With its request, result and files. A version that it trained stays."""
    deletion.delete_job(call.runtime.stores, call.caller, id)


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
