"""The checks before every route: key, role, rate and size, all made before a body is read."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, Literal

import anyio
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from core.errors import LimitError
from core.reading.json_text import parse_json
from schemas import common
from schemas.keys import Role
from service.access.callers import Caller
from service.access.sessions import Session
from service.errors import TimedOut
from service.http.problems import MEDIA_TYPE, Problem
from service.http.runtime import Runtime
from service.scoring.dispatch import Sender
from service.settings import MEBIBYTE, Settings
from service.storage.database import Database

# For bodies that hold no cases: a job that names and describes 5,000 columns fits.
SMALL_BODY_BYTES = 2 * MEBIBYTE
FORM_OVERHEAD_BYTES = SMALL_BODY_BYTES

BodyKind = Literal["small", "cases", "file"]


class Call(Request):
    """A request with its caller, and with a body that is bounded in size and idle time."""

    caller: Caller

    def __init__(self, request: Request, body: BodyKind) -> None:
        self.runtime: Runtime = request.app.state.runtime
        settings = self.runtime.stores.settings
        self.limit = _body_limit(settings, body)
        receive = _bounded(request.receive, self.limit, settings.body_idle_seconds)
        super().__init__(request.scope, receive)

    @property
    def database(self) -> Database:
        return self.runtime.stores.database

    @property
    def sender(self) -> Sender:
        return Sender(self.caller.name, self.while_connected)

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def cookie_name(self) -> str:
        """It names the port, since browsers share a host's cookies among all its ports."""
        port = self.headers.get("host", "").rpartition(":")[2]
        return f"wardrank-{port}" if port.isascii() and port.isdigit() else "wardrank"

    @property
    def browser_session(self) -> Session | None:
        proof = self.headers.get("wardrank-session")
        return Session(self.cookies.get(self.cookie_name, ""), proof) if proof else None

    async def identify(self) -> Caller:
        if session := self.browser_session:
            return await self.runtime.gate.resume(session)
        return await self.runtime.gate.identify(self.headers.get("authorization"))

    async def json(self) -> Any:
        return parse_json(await self.body(), self.runtime.stores.limits)

    @asynccontextmanager
    async def while_connected(self) -> AsyncIterator[None]:
        """Cancel what is inside if the caller hangs up. The body must have been read."""

        async def cancel_at_disconnect() -> None:
            while (await self.receive())["type"] != "http.disconnect":
                pass
            work.cancel()

        with anyio.CancelScope() as work:
            watcher = asyncio.create_task(cancel_at_disconnect())
            try:
                yield
            finally:
                watcher.cancel()
        if work.cancelled_caught:
            raise ClientDisconnect


def needs(role: Role | None, body: BodyKind = "small", **openapi: Any) -> dict[str, Any]:
    """A route's `openapi_extra`. `body` chooses the size limit; a role of None is public."""
    security: list[dict[str, list[str]]] = [{"key": []}] if role else []
    return {"x-role": role or "none", "x-body": body, "security": security, **openapi}


class GuardedRoute(APIRoute):
    """A protocol with its own credentials or errors overrides `identify` or `refuse`."""

    async def identify(self, call: Call) -> Caller:
        return await call.identify()

    def refuse(self, problem: Problem) -> Response:
        return problem.response()

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        answer = super().get_route_handler()
        if not self.openapi_extra or "x-role" not in self.openapi_extra:
            raise TypeError(f"{self.path} must say what it needs: openapi_extra=needs(...)")
        role, body = self.openapi_extra["x-role"], self.openapi_extra["x-body"]

        async def guard(request: Request) -> Response:
            call = Call(request, body)
            try:
                if role != "none":
                    call.caller = await self.identify(call)
                    call.scope["caller"] = call.caller.name
                    call.caller.require(role)
                    call.runtime.gate.rate.admit(call.caller)
                if int(call.headers.get("content-length", 0)) > call.limit:
                    raise _too_large(call.limit)
                if body == "file":
                    async with call.runtime.uploads.turn(call.caller.name):
                        # Read here, since FastAPI would turn any failure into a bare 400.
                        await call.form(max_files=1, max_part_size=SMALL_BODY_BYTES)
                        return await answer(call)
                if self.body_field and await call.body():
                    await call.json()  # likewise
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


def _body_limit(settings: Settings, body: BodyKind) -> int:
    if body == "file":
        return settings.max_upload_bytes + FORM_OVERHEAD_BYTES
    return settings.max_request_bytes if body == "cases" else SMALL_BODY_BYTES


def _bounded(receive: Receive, limit: int, idle_seconds: float) -> Receive:
    """Count the bytes, since a chunked body declares no length, and time out a stalled one."""
    received, is_whole = 0, False

    async def bounded() -> Message:
        nonlocal received, is_whole
        try:
            async with asyncio.timeout(None if is_whole else idle_seconds):
                message = await receive()
        except TimeoutError:
            detail = f"Nothing more of the request's body came for {idle_seconds:g} s."
            raise TimedOut("body_timeout", detail) from None
        received += len(message.get("body", b""))
        is_whole = not message.get("more_body")
        if received > limit:
            raise _too_large(limit)
        return message

    return bounded


def _too_large(limit: int) -> LimitError:
    return LimitError(
        "request_too_large", f"The request is larger than the limit of {limit:,} bytes."
    )
