"""Requests to the service: the address, the key, errors, and trying again."""

import os
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx

from wardrank.errors import Error, NeedsConfirmation, Unavailable
from wardrank.replies import Json

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_UNAVAILABLE = (429, 502, 503, 504)
# The 503s that the service gives before it has done anything. After others, it may have.
_TURNED_AWAY = ("busy", "audit_unavailable", "issuer_unavailable")
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 8.0


class Connection:
    def __init__(
        self, url: str | None = None, key: str | None = None, *, retry_seconds: float = 60
    ) -> None:
        """By default the address is WARDRANK_URL, and the key WARDRANK_API_KEY.

        A request that is safe to send again is tried for `retry_seconds`.
        """
        address = _address(url or os.environ.get("WARDRANK_URL") or "http://127.0.0.1:8000")
        self.url = str(address.copy_with(userinfo=b""))
        self.retry_seconds = retry_seconds
        self._has_answered = False
        self._http = httpx.Client(
            base_url=address,
            headers={"Authorization": f"Bearer {_key(key, address)}"},
            timeout=httpx.Timeout(1800, connect=10),
            # Shorter than the service's, so that no request goes down a connection as it closes.
            limits=httpx.Limits(keepalive_expiry=2),
            trust_env=address.host not in _LOOPBACK,  # Loopback never goes by a proxy.
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, *path: str, **request: Any) -> Json:
        """Any route, as its JSON reply: `call("GET", "models", "ed", "map")`."""
        reply = self.send(method, *path, **request)
        return dict(reply.json()) if reply.content else {}

    def items(self, *path: str, **query: Any) -> Iterator[Json]:
        """All the pages of a list."""
        cursor = None
        while True:
            page = self.call("GET", *path, params=query | {"cursor": cursor})
            yield from page["items"]
            if (cursor := page["next"]) is None:
                return

    def send(
        self, method: str, *path: str, repeatable: bool = False, **request: Any
    ) -> httpx.Response:
        """`path` is the steps after /v1, and `request` is as for httpx.

        A request that may have been acted on is sent again only if it is a GET, a PUT or
        `repeatable`. Query parameters that are None are left out.
        """
        params = given(**request.pop("params", {}))
        url = "/v1/" + "/".join(quote(step, safe="@") for step in path)
        repeatable = repeatable or method in ("GET", "PUT")
        deadline, pause = None, FIRST_PAUSE
        while True:
            asked_pause = 0.0
            try:
                reply = self._http.request(method, url, params=params, **request)
            except httpx.RequestError as fault:
                error: Error = self._unanswered(fault)
                # An address that has never answered is more often wrong than restarting.
                is_safe = self._has_answered if isinstance(fault, _NEVER_SENT) else repeatable
            else:
                self._has_answered = True
                if reply.is_success:
                    return reply
                error, asked_pause = _error(reply), _retry_after(reply)
                did_nothing = error.status == 429 or error.code in _TURNED_AWAY
                is_safe = isinstance(error, Unavailable) and (repeatable or did_nothing)
            deadline = deadline or time.monotonic() + self.retry_seconds
            wait = max(asked_pause, pause * random.uniform(0.5, 1))
            if not is_safe or time.monotonic() + wait > deadline:
                raise error
            time.sleep(wait)
            pause = min(2 * pause, LONGEST_PAUSE)

    def _unanswered(self, fault: httpx.RequestError) -> Unavailable:
        detail = f"No answer from {self.url} ({fault}). Is `wardrank serve` running?"
        return Unavailable("unreachable" if isinstance(fault, _NEVER_SENT) else "no_reply", detail)


def given(**fields: Any) -> Json:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host:
        # It is not quoted, since it may be the key in the wrong place.
        raise Error("invalid_url", "The service's address must be like http://127.0.0.1:8000.")
    return address


def _key(key: str | None, address: httpx.URL) -> str:
    key = key or os.environ.get("WARDRANK_API_KEY")
    # This machine's admin key is for this machine's service, and is sent to no other.
    if not key and address.host in _LOOPBACK:
        file = Path(os.environ.get("WARDRANK_DATA_DIR") or "~/.wardrank", "admin.key").expanduser()
        key = os.environ.get("WARDRANK_ADMIN_KEY") or (file.read_text() if file.is_file() else None)
    if not (key := (key or "").strip()):
        detail = "There is no key. Start `wardrank serve` here, or set WARDRANK_API_KEY."
        raise Error("no_key", detail)
    if not (key.isascii() and key.isprintable()):  # httpx would quote it in its own error
        raise Error("invalid_key", "The key has a character that no key has. Copy it again.")
    return key


def _error(reply: httpx.Response) -> Error:
    status = reply.status_code
    problem: Json = {"code": "http_error", "detail": f"The server answered {status}."}
    if reply.headers.get("content-type") == "application/problem+json":
        problem |= reply.json()
    if problem["code"] == "needs_confirmation":
        refusal = NeedsConfirmation(problem["code"], problem["detail"], status)
        refusal.changes = problem["changes"]
        return refusal
    kind = Unavailable if status in _UNAVAILABLE else Error
    return kind(problem["code"], problem["detail"], status)


def _retry_after(reply: httpx.Response) -> float:
    seconds = reply.headers.get("retry-after", "")
    return float(seconds) if seconds.isdecimal() else 0.0
