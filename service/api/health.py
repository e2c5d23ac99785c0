"""Liveness, readiness and metrics."""

import anyio
from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST

from schemas.common import Health
from service.api.downloads import answers
from service.api.guard import Call, guarded_router, needs
from service.errors import Unavailable

router = guarded_router("", "operations")

READY_SECONDS = 3


@router.get("/healthz", openapi_extra=needs(None))
async def alive() -> Health:
    return Health(status="ok")


@router.get("/readyz", openapi_extra=needs(None))
async def ready(call: Call) -> Health:
    """200 while the database and the file store answer, and the process is not stopping."""
    runtime = call.runtime
    if runtime.draining.is_set():
        raise Unavailable("draining", "This process is stopping.")
    checks = {"database": runtime.catalogue.refresh, "blobs": runtime.stores.blobs.check}
    for name, check in checks.items():
        with anyio.move_on_after(READY_SECONDS) as wait:
            await anyio.to_thread.run_sync(check, abandon_on_cancel=True)
        if wait.cancelled_caught:
            raise Unavailable(f"{name}_unavailable", f"No answer came from the {name} in time.")
    return Health(status="ok")


@router.get(
    "/metrics",
    openapi_extra=needs("score"),
    response_class=Response,
    responses=answers("text/plain"),
)
def metrics(call: Call) -> Response:
    exposition = call.runtime.metrics.exposition(call.runtime.stores.database)
    return Response(exposition, media_type=CONTENT_TYPE_LATEST)
