"""The routes of this package."""

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from service.http.runtime import Runtime
from service.protocols.cds_hooks import routes as hooks
from service.protocols.cds_hooks.clients import CdsClients
from service.protocols.fhir import routes as fhir
from service.protocols.inference import routes as inference


def install(app: FastAPI) -> None:
    runtime: Runtime = app.state.runtime
    app.state.cds_clients = CdsClients(runtime.stores.settings, runtime.stores.database)
    for router in (hooks.router, hooks.feedback_router, fhir.router, inference.router):
        app.include_router(router)
    if origins := runtime.stores.settings.cors_origins:
        app.add_middleware(_CrossOrigin, origins=origins)


class _CrossOrigin:
    """Lets the listed origins' pages call CDS Hooks and FHIR, and nothing else of ours."""

    def __init__(self, app: ASGIApp, origins: list[str]) -> None:
        self._app = app
        self._shared = CORSMiddleware(
            app,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_shared = scope.get("path", "").startswith((hooks.router.prefix, fhir.router.prefix))
        await (self._shared if is_shared else self._app)(scope, receive, send)
