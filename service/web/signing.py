"""Signing in and out. Opening a session needs a header that a cross-origin page cannot send."""

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from fastapi import Response
from fastapi.responses import JSONResponse
from pydantic import Field

from schemas.common import Request
from service.access import sessions
from service.access.callers import Caller
from service.access.gate import bearer
from service.access.keys import digest
from service.access.provider import StaffSignIn
from service.errors import NotFound
from service.http.guard import Call, guarded_router, needs

router = guarded_router("/console", "console")

# Anybody can send a code. Together they get only so many of the provider's calls, and threads.
STRANGERS = Caller("(signing in)", "score", requests_per_minute=600)
_AT_PROVIDER = CapacityLimiter(8)


class Beginning(Request):
    afresh: bool = False


class Answer(Request):
    code: str = Field(max_length=8192)


@router.post("/session", openapi_extra=needs(None))
async def sign_in(call: Call) -> Response:
    """Open a session for the API key sent as the bearer. OpenID Connect tokens are refused."""
    return await _open_for_key(call, digest(bearer(call.headers.get("authorization"))))


@router.post("/link", openapi_extra=needs(None))
async def sign_in_by_link(call: Call) -> Response:
    """Open the owner's session for the sign-in link's token, sent as the bearer."""
    gate = call.runtime.gate
    gate.link.redeem(bearer(call.headers.get("authorization")))
    return await _open_for_key(call, gate.owner_digest)


@router.get("/provider", openapi_extra=needs(None))
async def show_provider(call: Call) -> Response:
    return JSONResponse({"offered": call.runtime.gate.staff is not None})


@router.post("/provider", openapi_extra=needs(None))
async def begin_at_provider(call: Call, request: Beginning) -> Response:
    """Where to send the browser, and what it must keep until it is back. Nothing is stored."""
    return JSONResponse(vars(_staff(call).begin(request.afresh)))


@router.post("/code", openapi_extra=needs(None))
async def sign_in_by_code(call: Call, request: Answer) -> Response:
    """Open a person's session for the provider's code. The attempt's verifier is the bearer."""
    verifier = bearer(call.headers.get("authorization"))
    call.runtime.gate.rate.admit(STRANGERS)
    caller = await run_sync(_staff(call).finish, request.code, verifier, limiter=_AT_PROVIDER)
    return await _open(call, caller)


@router.delete("/session", openapi_extra=needs("score"))
def sign_out(call: Call) -> Response:
    if session := call.browser_session:
        sessions.close_session(call.database, call.caller, session)
        call.runtime.catalogue.refresh()
    response = Response(status_code=204)
    response.delete_cookie(call.cookie_name)
    return response


def _staff(call: Call) -> StaffSignIn:
    if staff := call.runtime.gate.staff:
        return staff
    raise NotFound("no_provider", "No sign-in provider is set up here. Sign in with a key.")


async def _open_for_key(call: Call, key_digest: str) -> Response:
    return await _open(call, await call.runtime.gate.key_holder(key_digest), key_digest)


async def _open(call: Call, caller: Caller, key_digest: str | None = None) -> Response:
    gate, database = call.runtime.gate, call.database
    gate.rate.admit(caller)
    session = await run_sync(sessions.open_session, database, caller, key_digest)
    response = JSONResponse({"proof": session.proof}, 201)
    response.set_cookie(
        call.cookie_name,
        session.cookie,
        max_age=int(sessions.lifetime(caller, key_digest).total_seconds()),
        # Behind a proxy that ends TLS, only the browser knows the scheme.
        secure=call.headers.get("origin", "").startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    return response
