"""The application: routers, middleware and the OpenAPI document."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from service.api import access, datasets, health, jobs, mappings, models, scoring
from service.app.observe import Observe
from service.http.problems import Problem
from service.http.runtime import Runtime
from service.protocols import routes as hospital
from service.web import routes as web

# Routes are tried in this order, so the ones that must be quick come first.
ROUTERS = (
    health.router,
    scoring.router,
    datasets.router,
    jobs.router,
    models.router,
    access.router,
    mappings.router,
)


def create_app(runtime: Runtime) -> FastAPI:
    app = FastAPI(
        title="Wardrank",
        version=version("wardrank"),
        summary="Rank patients by risk. Not a certified medical device.",
        docs_url=None,  # FastAPI's page loads its code from another host; the console has ours.
        redoc_url=None,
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
    bearer = {"key": {"type": "http", "scheme": "bearer"}}
    app.openapi()["components"]["securitySchemes"] = bearer
    return app


async def _no_such_route(_request: Request, error: Exception) -> Response:
    return Problem.of(error).response()
