"""Reading from a FHIR server, which must be one that the operator listed."""

import ssl
import time
from functools import cache
from urllib.parse import unquote

import httpx

from core.arrays import Json
from core.errors import InputError
from core.tables.json_text import parse_json
from core.tables.options import Limits
from service.settings import Settings

MOST_REQUESTS = 100
MOST_BYTES = 16 * 2**20


class NotFetched(Exception):
    """The message says why, and quotes nothing that a server sent."""


class FhirServer:
    """For one call: all its requests share one deadline, and one allowance of bytes."""

    def __init__(self, base: str | None, token: str | None, settings: Settings, limits: Limits):
        listed = {server.rstrip("/") for server in settings.fhir_servers}
        self._is_named = bool(base)
        self._base = base.rstrip("/") if base and base.rstrip("/") in listed else None
        self._headers = {"Accept": "application/fhir+json", "Accept-Encoding": "identity"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        self._deadline = time.monotonic() + settings.fhir_seconds
        self._limits = limits
        self._requests, self._bytes = MOST_REQUESTS, MOST_BYTES
        self._http: httpx.Client | None = None

    def close(self) -> None:
        if self._http:
            self._http.close()

    def get(self, address: str) -> Json:
        """`address` is a link that the server gave, or is relative to its base."""
        if self._base is None:
            raise NotFetched(
                "its `fhirServer` is not in WARDRANK_FHIR_SERVERS"
                if self._is_named
                else "the call names no `fhirServer`"
            )
        try:
            url = httpx.URL(f"{self._base}/").join(address)
            while isinstance(answer := self._request(url, httpx.URL(self._base)), httpx.URL):
                url = answer
            resource = parse_json(answer, self._limits)
        except httpx.TimeoutException:
            raise NotFetched("the FHIR server did not answer in time") from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise NotFetched("the FHIR server could not be reached") from None
        except InputError:
            resource = None
        if not isinstance(resource, dict):
            raise NotFetched("the FHIR server did not answer with a resource in JSON")
        return resource

    def _request(self, url: httpx.URL, base: httpx.URL) -> bytes | httpx.URL:
        """The body, or where a redirect points."""
        if not _is_within(url, base):
            raise NotFetched("a link or a redirect leads away from the FHIR server")
        self._requests -= 1
        self._http = self._http or httpx.Client(verify=_trusted_roots(), trust_env=False)
        body = bytearray()
        with self._http.stream("GET", url, headers=self._headers, timeout=self._left()) as reply:
            if reply.next_request:
                return reply.next_request.url
            if reply.status_code != 200:
                raise NotFetched(f"the FHIR server answered {reply.status_code}")
            for chunk in reply.iter_raw():
                body += chunk
                self._bytes -= len(chunk)
                self._left()
        return bytes(body)

    def _left(self) -> float:
        if self._requests < 0 or self._bytes < 0:
            raise NotFetched(f"it takes over {MOST_REQUESTS} pages or {MOST_BYTES:,} bytes")
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise httpx.ReadTimeout("past the deadline")
        return seconds


def _is_within(url: httpx.URL, base: httpx.URL) -> bool:
    steps = unquote(url.path).replace("\\", "/").replace(";", "/").split("/")
    return (
        (url.scheme, url.host, url.port, url.userinfo) == (base.scheme, base.host, base.port, b"")
        and f"{url.path}/".startswith(f"{base.path.rstrip('/')}/")
        and ".." not in steps
    )


@cache
def _trusted_roots() -> ssl.SSLContext:
    """Slow to load. It honours SSL_CERT_FILE, which a hospital's own authority needs."""
    return httpx.create_ssl_context()
