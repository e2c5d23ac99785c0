"""What stands before every route: key, role, rate and size, all checked before a body is read."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.types import Message, Receive, Scope

from core.errors import LimitError
from core.tables.json_text import parse_json
from schemas import common
from schemas.keys import Role
from service.access.callers import Caller
from service.access.sessions import Session
from service.api.problems import MEDIA_TYPE, Problem
from service.runtime import Runtime
from service.settings import MEBIBYTE

# For bodies that hold no cases: a job that names and describes 5,000 columns fits.
SMALL_BODY_BYTES = 2 * MEBIBYTE
FORM_OVERHEAD_BYTES = SMALL_BODY_BYTES


class Call(Request):
    """A request that has been let in."""

    caller: Caller

    def __init__(self, scope: Scope, receive: Receive, limit: int) -> None:
        super().__init__(scope, _counting(receive, limit))
        self.limit = limit

    @property
    def runtime(self) -> Runtime:
        runtime: Runtime = self.app.state.runtime
        return runtime

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def cookie_name(self) -> str:
        """Cookies know no ports, and two services on one host must not replace each other's."""
        port = self.headers.get("host", "").rpartition(":")[2]
        return f"wardrank-{port}" if port.isascii() and port.isdigit() else "wardrank"

    @property
    def browser_session(self) -> Session | None:
        proof = self.headers.get("wardrank-session")
        return Session(self.cookies.get(self.cookie_name, ""), proof) if proof else None

    async def json(self) -> Any:
        return parse_json(await self.body(), self.runtime.stores.limits)


def needs(role: Role | None, body: str = "small", **openapi: Any) -> dict[str, Any]:
    """A route's `openapi_extra`. `body` is `small`, `cases` or `file`; a role of None is public."""
    security: list[dict[str, list[str]]] = [{"key": []}] if role else []
    return {"x-role": role or "none", "x-body": body, "security": security, **openapi}


class GuardedRoute(APIRoute):
    """A protocol with its own credentials or errors overrides `identify` or `refuse`."""

    async def identify(self, call: Call) -> Caller:
        if session := call.browser_session:
            return await call.runtime.gate.resume(call.runtime.stores.database, session)
        return await call.runtime.gate.identify(call.headers.get("authorization"))

    def refuse(self, problem: Problem) -> Response:
        return problem.response()

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()
        if not self.openapi_extra or "x-role" not in self.openapi_extra:
            raise TypeError(f"{self.path} must say what it needs: openapi_extra=needs(...)")
        role, body = self.openapi_extra["x-role"], self.openapi_extra["x-body"]

        async def guard(request: Request) -> Response:
            runtime: Runtime = request.app.state.runtime
            call = Call(request.scope, request.receive, _body_limit(runtime, body))
            try:
                if role != "none":
                    call.caller = await self.identify(call)
                    call.scope["caller"] = call.caller.name
                    call.caller.require(role)
                    runtime.gate.rate.admit(call.caller)
                if int(call.headers.get("content-length", 0)) > call.limit:
                    raise _too_large(call.limit)
                if body == "file":
                    async with runtime.file_pool.place():
                        # Read here, since FastAPI would turn any failure into a bare 400.
                        await call.form(max_files=1, max_part_size=SMALL_BODY_BYTES)
                        return await answer(call)
                if self.body_field and await call.body():
                    await call.json()
                return await answer(call)
            except Exception as error:
                return self.refuse(Problem.of(error))
            finally:
                await call.close()

        return guard


def guarded_router(prefix: str, tag: str) -> APIRouter:
    problem = {"content": {MEDIA_TYPE: {"schema": common.Problem.model_json_schema()}}}
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=GuardedRoute,
        responses={
            "4XX": {"description": "Refused; `detail` says why", **problem},
            "503": {"description": "Try again after `Retry-After` seconds", **problem},
        },
    )


def _body_limit(runtime: Runtime, body: str) -> int:
    settings = runtime.stores.settings
    if body == "file":
        return settings.max_upload_bytes + FORM_OVERHEAD_BYTES
    return settings.max_request_bytes if body == "cases" else SMALL_BODY_BYTES


def _counting(receive: Receive, limit: int) -> Receive:
    """A chunked body declares no length, so count what arrives."""
    received = 0

    async def counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise _too_large(limit)
        return message

    return counted


def _too_large(limit: int) -> LimitError:
    return LimitError(
        "request_too_large", f"The request is larger than the limit of {limit:,} bytes."
    )
