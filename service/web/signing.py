"""Signing in and out. Each route needs a header that a cross-origin page cannot send."""

from anyio.to_thread import run_sync
from fastapi import Response
from fastapi.responses import JSONResponse

from service.access import sessions
from service.access.gate import bearer
from service.access.keys import digest
from service.http.guard import Call, guarded_router, needs

router = guarded_router("/console", "console")


@router.post("/session", openapi_extra=needs(None))
async def sign_in(call: Call) -> Response:
    """Open a session for the API key sent as the bearer. OpenID Connect tokens are refused."""
    return await _open(call, digest(bearer(call.headers.get("authorization"))))


@router.post("/link", openapi_extra=needs(None))
async def sign_in_by_link(call: Call) -> Response:
    """Open the owner's session for the sign-in link's token, sent as the bearer."""
    gate = call.runtime.gate
    gate.link.redeem(bearer(call.headers.get("authorization")))
    return await _open(call, gate.owner_digest)


@router.delete("/session", openapi_extra=needs("score"))
def sign_out(call: Call) -> Response:
    if session := call.browser_session:
        sessions.close_session(call.database, call.caller, session)
    response = Response(status_code=204)
    response.delete_cookie(call.cookie_name)
    return response


async def _open(call: Call, key_digest: str) -> Response:
    gate, database = call.runtime.gate, call.database
    caller = await gate.key_holder(key_digest)
    gate.rate.admit(caller)
    session = await run_sync(sessions.open_session, database, caller, key_digest)
    response = JSONResponse({"proof": session.proof}, 201)
    response.set_cookie(
        call.cookie_name,
        session.cookie,
        max_age=int(sessions.lifetime(caller).total_seconds()),
        # Behind a proxy that ends TLS, only the browser knows the scheme.
        secure=call.headers.get("origin", "").startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    return response
