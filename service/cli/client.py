"""The command line's side of the HTTP API."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from service.cli.arguments import given
from service.errors import SetupError
from service.settings import ClientSettings
from service.storage.tables import UNFINISHED

Json = dict[str, Any]
POLL_SECONDS = 0.2
# A job outlives a restart of the service, so waiting for it does too.
OUTAGE_SECONDS = 60
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class ServiceUnavailable(SetupError):
    """The service is down or busy, so the request may be retried."""


class Unconfirmed(SetupError):
    """The service refused a request until the caller confirms `changes`."""

    def __init__(self, problem: Json) -> None:
        super().__init__(problem["detail"])
        self.changes: list[str] = [change["message"] for change in problem["changes"]]


class Client:
    def __init__(self, url: str, key: str) -> None:
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(1800, connect=10),
            trust_env=httpx.URL(url).host not in _LOOPBACK,  # Loopback never goes by a proxy.
        )

    @classmethod
    def configured(cls) -> "Client":
        settings = ClientSettings()
        if settings.api_key:
            return cls(settings.url, settings.api_key.get_secret_value())
        # This machine's admin key is for this machine's service, and is sent to no other.
        if httpx.URL(settings.url).host in _LOOPBACK:
            if settings.admin_key:
                return cls(settings.url, settings.admin_key.get_secret_value())
            if settings.admin_key_file.is_file():
                return cls(settings.url, settings.admin_key_file.read_text().strip())
        raise SetupError("There is no key. Start `wardrank serve` here, or set WARDRANK_API_KEY.")

    def send(self, method: str, *path: str, **request: Any) -> httpx.Response:
        """`path` is the steps after /v1. Query parameters that are None are left out."""
        params = given(**request.pop("params", {}))
        url = "/v1/" + "/".join(quote(step, safe="@") for step in path)
        try:
            reply = self._http.request(method, url, params=params, **request)
        except httpx.TransportError as error:
            raise ServiceUnavailable(
                f"No answer from {self._http.base_url} ({error}). Is `wardrank serve` running?"
            ) from error
        if reply.is_success:
            return reply
        is_ours = reply.headers.get("content-type") == "application/problem+json"
        if is_ours and reply.json()["code"] == "needs_confirmation":
            raise Unconfirmed(reply.json())
        detail = reply.json()["detail"] if is_ours else f"The server answered {reply.status_code}."
        raise (ServiceUnavailable if reply.status_code in (429, 502, 503) else SetupError)(detail)

    def call(self, method: str, *path: str, **request: Any) -> Json:
        reply = self.send(method, *path, **request)
        return dict(reply.json()) if reply.content else {}

    def items(self, resource: str, **query: Any) -> Iterator[Json]:
        cursor = None
        while True:
            page = self.call("GET", resource, params=query | {"cursor": cursor})
            yield from page["items"]
            if (cursor := page["next"]) is None:
                return

    def upload(self, resource: str, file: Path, **fields: Any) -> Json:
        with file.open("rb") as content:
            files = {"file": (file.name, content)}
            return self.call("POST", resource, files=files, data=given(**fields))

    def dataset_id(self, id_or_name: str) -> str:
        """The id of the data set with this id or name. Of several with one name, the newest."""
        for dataset in self.items("datasets"):
            if id_or_name in (dataset["id"], dataset["name"]):
                return str(dataset["id"])
        raise SetupError(f"There is no data set {id_or_name!r}; see `wardrank datasets`.")

    def wait(self, job: Json, show: Callable[[Json], None]) -> Json:
        heard_at = time.monotonic()
        while job["state"] in UNFINISHED:
            time.sleep(POLL_SECONDS)
            try:
                job, heard_at = self.call("GET", "jobs", job["id"]), time.monotonic()
            except ServiceUnavailable:
                if time.monotonic() - heard_at > OUTAGE_SECONDS:
                    raise
            show(job)
        return job
