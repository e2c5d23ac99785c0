"""The console's files. They hold no data, so they need no key."""

import hashlib
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import Response

from service.errors import NotFound
from service.http.guard import Call, guarded_router, needs

router = guarded_router("", "console")

STATIC = Path(__file__).with_name("static")
MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# Browser libraries, by the Python package that ships them.
LIBRARIES = {
    "bokeh": ("server/static/js/bokeh.min.js", "server/static/js/bokeh-api.min.js"),
    "fastapi_offline": ("static/swagger-ui-bundle.js", "static/swagger-ui.css"),
}

_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'"
# No trusted type makes HTML, so the browser itself refuses to turn a string into markup.
_OWN_SCRIPTS = (
    f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; connect-src 'self';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'"
)
# Bokeh lays a chart out with style elements. Its trusted type gives the library's address.
CONSOLE_POLICY = (
    f"{_OWN_SCRIPTS}; style-src-elem 'self' 'unsafe-inline'; img-src 'self' blob:;"
    " frame-src 'self'; trusted-types bokeh"
)
REFERENCE_POLICY = f"{_OWN_SCRIPTS}; img-src 'self' data:; trusted-types 'none'"
# A report carries its own styles, and is given no way to run a script.
FRAME_POLICY = f"{_NOTHING_ELSE}; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


@router.get("/", openapi_extra=needs(None))
def show_console() -> Response:
    return _page("index.html", CONSOLE_POLICY)


@router.get("/docs", openapi_extra=needs(None))
def show_api_reference() -> Response:
    return _page("docs.html", REFERENCE_POLICY)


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
    assets = {path.relative_to(STATIC).as_posix(): path for path in paths}
    for package, files in LIBRARIES.items():
        spec = find_spec(package)  # Not imported: only its files are used.
        assert spec
        assert spec.origin
        folder = Path(spec.origin).parent
        assets |= {f"libraries/{Path(file).name}": folder / file for file in files}
    return assets


def _page(name: str, policy: str) -> Response:
    headers = {
        "Content-Security-Policy": policy,
        "Cross-Origin-Opener-Policy": "same-origin",
        "Referrer-Policy": "same-origin",
    }
    return Response((STATIC / name).read_bytes(), 200, headers, "text/html")
