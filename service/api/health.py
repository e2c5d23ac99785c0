"""Liveness, readiness and metrics."""

from fastapi import Response
from prometheus_client import CONTENT_TYPE_LATEST

from schemas.common import Health
from service.http.downloads import answers
from service.http.guard import Call, guarded_router, needs

router = guarded_router("", "operations")


@router.get("/healthz", openapi_extra=needs(None))
async def alive() -> Health:
    return Health(status="ok")


@router.get("/readyz", openapi_extra=needs(None))
async def ready(call: Call) -> Health:
    """200 while the database and the file store answer and have room, until the process stops."""
    await call.runtime.require_ready()
    return Health(status="ok")


@router.get(
    "/metrics",
    openapi_extra=needs("score"),
    response_class=Response,
    responses=answers("text/plain"),
)
def metrics(call: Call) -> Response:
    exposition = call.runtime.metrics.exposition(call.database)
    return Response(exposition, media_type=CONTENT_TYPE_LATEST)
