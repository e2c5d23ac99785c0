"""The console's files. They hold no data, so they need no key."""

import hashlib
from functools import cache
from pathlib import Path

from fastapi import Response

from service.errors import NotFound
from service.http.guard import Call, guarded_router, needs

router = guarded_router("", "console")

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'"
# With no trusted type allowed, the browser itself refuses to turn a string into markup.
CONSOLE_POLICY = (
    f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; img-src 'self' blob:;"
    " connect-src 'self'; frame-src 'self'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'; trusted-types 'none'"
)
# A report carries its own styles, and is given no way to run a script.
FRAME_POLICY = f"{_NOTHING_ELSE}; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


@router.get("/", openapi_extra=needs(None))
def show_console() -> Response:
    return _page("index.html", CONSOLE_POLICY)


@router.get("/docs", openapi_extra=needs(None))
def show_api_reference() -> Response:
    return _page("docs.html", CONSOLE_POLICY)


@router.get("/console/frame", openapi_extra=needs(None))
def show_report_frame() -> Response:
    """An empty page, into which the console puts a report."""
    return _page("frame.html", FRAME_POLICY)


@router.get("/console/static/{name:path}", openapi_extra=needs(None))
def show_console_file(call: Call, name: str) -> Response:
    path = _assets().get(name)
    if path is None:
        raise NotFound("not_found", "The console has no such file.")
    content = path.read_bytes()
    headers = {"Cache-Control": "no-cache", "ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
    if call.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, 200, headers, MEDIA_TYPES[path.suffix])


@cache
def _assets() -> dict[str, Path]:
    paths = (path for path in STATIC.rglob("*") if path.suffix in MEDIA_TYPES)
    return {path.relative_to(STATIC).as_posix(): path for path in paths}


def _page(name: str, policy: str) -> Response:
    headers = {
        "Content-Security-Policy": policy,
        "Cross-Origin-Opener-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
    }
    return Response((STATIC / name).read_bytes(), 200, headers, "text/html")
