"""The application: routers, middleware and the OpenAPI document."""

import threading
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException

from service.api import (
    access,
    datasets,
    decisions,
    health,
    jobs,
    mappings,
    models,
    monitoring,
    scoring,
)
from service.app.observe import Observe
from service.http.problems import Problem
from service.http.runtime import Runtime
from service.protocols import routes as hospital
from service.web import routes as web

# Routes are tried in this order, so the ones that must be quick come first.
ROUTERS = (
    scoring.router,
    health.router,
    datasets.router,
    jobs.router,
    models.router,
    decisions.router,
    monitoring.router,
    access.router,
    mappings.router,
)

_BUILDING = threading.Lock()


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPI(
        title="Wardrank",
        version=version("wardrank"),
        summary="Rank patients by risk. Not a certified medical device.",
        description="Send a key as `Authorization: Bearer KEY`; a route's `x-role` is the role that"
        " it needs. Errors are `application/problem+json`, with a stable `code`.",
        # Also turns off FastAPI's reference pages, which load their code from another host.
        openapi_url=None,
        redirect_slashes=False,
        # Request bodies are patients' data, and must reach no telemetry collector.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _no_such_route},
    )
    app.state.runtime = runtime
    app.add_middleware(Observe, metrics=runtime.metrics)
    for router in ROUTERS:
        app.include_router(router)
    hospital.install(app)
    web.install(app)
    app.add_route("/openapi.json", _openapi, include_in_schema=False)
    # FastAPI would otherwise prepare each router at its first request, on the event loop.
    list(iter_route_contexts(app.routes))
    return app


def _openapi(request: Request) -> Response:
    """Built at the first request, on a thread, since few ask for it and it would slow a start."""
    with _BUILDING:  # FastAPI fails if two threads build it at once.
        document = request.app.openapi()
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    return JSONResponse(document)


async def _no_such_route(_request: Request, error: Exception) -> Response:
    return Problem.of(error).response()
