"""Reading from a FHIR server, which must be one that the operator listed."""

import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from typing import TypeVar
from urllib.parse import quote, unquote

import anyio
import httpx

from core.cells.options import Limits
from core.errors import InputError
from core.reading.json_text import parse_json
from schemas.hospital import fhir
from service.mappings.record.bundles import link, parse, resource_type
from service.settings import Settings

MOST_REQUESTS = 300
MOST_BYTES = 32 * 2**20
REQUESTS_AT_ONCE = 8
PAGE_SIZE = 200  # the most that Oracle Health gives

# Separate limiters, so that a slow FHIR server and the other routes cannot block each other.
_CALLS = anyio.CapacityLimiter(32)
READING_THREADS = anyio.CapacityLimiter(4)

Given = TypeVar("Given")
Result = TypeVar("Result")


class NotFetched(Exception):
    """The message says why, and quotes nothing that a server sent."""


class NotUnderstood(NotFetched):
    """The server answered 400 or 422, and may accept a simpler request."""


@dataclass(frozen=True)
class FetchedPage:
    text: str
    bundle: fhir.Bundle | None  # None for any other resource

    @property
    def next_url(self) -> str | None:
        return link(self.bundle, "next") if self.bundle else None


class FhirServer:
    """A FHIR client for one hook call. Its requests share a deadline and a budget of bytes."""

    def __init__(self, http: httpx.AsyncClient, base: str, deadline: float, limits: Limits) -> None:
        self._http, self._base, self._deadline, self._limits = http, base, deadline, limits
        self._requests, self._bytes = MOST_REQUESTS, MOST_BYTES
        self._turns = anyio.Semaphore(REQUESTS_AT_ONCE)
        self._searched: dict[str, FetchedPage] = {}

    async def get(self, address: str) -> FetchedPage:
        """`address` is a link that the server gave, or is relative to its base."""
        try:
            with anyio.fail_after(self._deadline - anyio.current_time()):
                async with self._turns:
                    url = httpx.URL(f"{self._base}/").join(address)
                    while isinstance(answer := await self._request(url), httpx.URL):
                        url = answer
        except TimeoutError:
            raise NotFetched("the FHIR server did not answer in time") from None
        except (httpx.HTTPError, httpx.InvalidURL):
            raise NotFetched("the FHIR server could not be reached") from None
        return await anyio.to_thread.run_sync(self._page, answer, limiter=READING_THREADS)

    async def search(self, query: str) -> FetchedPage:
        """The first page, as large as the server will make it."""
        if query not in self._searched:
            try:
                page = await self.get(f"{query}&_count={PAGE_SIZE}")
            except NotUnderstood:
                page = None
            if page is None or _may_be_cut_short(page):
                page = await self.get(query)
            self._searched[query] = page
        return self._searched[query]

    async def all_pages(self, query: str) -> list[FetchedPage]:
        pages, followed = [await self.search(query)], set()
        while next_url := pages[-1].next_url:
            if next_url in followed:
                raise NotFetched("the pages go round in a circle")
            followed.add(next_url)
            pages.append(await self.get(next_url))
            if pages[-1].bundle is None:
                raise NotFetched("a page is not a Bundle")
        return pages

    async def _request(self, url: httpx.URL) -> bytes | httpx.URL:
        """The body, or where a redirect points."""
        if not _is_within(url, httpx.URL(self._base)):
            raise NotFetched("a link or a redirect leads away from the FHIR server")
        self._spend(requests=1)
        body = bytearray()
        async with self._http.stream("GET", _escaped(url)) as reply:
            if reply.next_request:
                return reply.next_request.url
            if reply.status_code != 200:
                fault = NotUnderstood if reply.status_code in (400, 422) else NotFetched
                raise fault(f"the FHIR server answered {reply.status_code}")
            async for chunk in reply.aiter_raw():
                self._spend(size=len(chunk))
                body += chunk
        return bytes(body)

    def _spend(self, requests: int = 0, size: int = 0) -> None:
        self._requests -= requests
        self._bytes -= size
        if self._requests < 0 or self._bytes < 0:
            raise NotFetched(f"it takes over {MOST_REQUESTS} pages or {MOST_BYTES:,} bytes")

    def _page(self, body: bytes) -> FetchedPage:
        try:
            resource = parse_json(body, self._limits)
        except InputError:
            resource = None
        if not isinstance(resource, dict):
            raise NotFetched("the FHIR server did not answer with a resource in JSON")
        is_bundle = resource_type(resource) == "Bundle"
        return FetchedPage(
            body.decode(), parse(fhir.Bundle, resource, "Bundle") if is_bundle else None
        )


@asynccontextmanager
async def connected(
    base: str | None, token: str | None, settings: Settings, limits: Limits
) -> AsyncIterator[FhirServer]:
    if not base:
        raise NotFetched("the call names no `fhirServer`")
    if base.rstrip("/") not in {server.rstrip("/") for server in settings.fhir_servers}:
        raise NotFetched("its `fhirServer` is not in WARDRANK_FHIR_SERVERS")
    headers = {"Accept": "application/fhir+json", "Accept-Encoding": "identity"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    roots = await anyio.to_thread.run_sync(_trusted_roots, limiter=READING_THREADS)
    deadline = anyio.current_time() + settings.fhir_seconds
    http = httpx.AsyncClient(headers=headers, verify=roots, trust_env=False, timeout=None)
    async with _CALLS, http:
        yield FhirServer(http, base.rstrip("/"), deadline, limits)


async def map_concurrently(
    fetch: Callable[[Given], Awaitable[Result]], given: Iterable[Given]
) -> list[Result]:
    """Run `fetch` on each item concurrently, keeping their order. A failure cancels the rest."""
    results: dict[int, Result] = {}

    async def run(number: int, one: Given) -> None:
        results[number] = await fetch(one)

    try:
        async with anyio.create_task_group() as tasks:
            for number, one in enumerate(given):
                tasks.start_soon(run, number, one)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[number] for number in sorted(results)]


def _may_be_cut_short(page: FetchedPage) -> bool:
    """A full page with no `next` link: the server may have taken `_count` as a limit."""
    return page.bundle is not None and len(page.bundle.entry) >= PAGE_SIZE and not page.next_url


def _escaped(url: httpx.URL) -> httpx.URL:
    """httpx sends a `|` as it is, which Tomcat refuses, even in a link that it gave itself."""
    query = quote(url.query, safe="%!$&'()*+,/:;=?@")
    return url.copy_with(query=query.encode()) if query else url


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
