"""Liveness, readiness and metrics."""

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST

from schemas.common import Health
from service.api.downloads import answers
from service.api.guard import Call, guarded_router, needs
from service.errors import Unavailable

router = guarded_router("", "operations")


@router.get("/healthz", openapi_extra=needs(None))
async def alive() -> Health:
    return Health(status="ok")


@router.get("/readyz", openapi_extra=needs(None))
async def ready(call: Call) -> Health:
    """200 while the database and the file store answer and have room, until the process stops."""
    runtime = call.runtime
    if runtime.draining.is_set():
        raise Unavailable("draining", "This process is stopping.")
    for probe in runtime.probes:
        await probe.require()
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
