"""The one place where a failure gets its HTTP status and wording."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import orjson
import pydantic
import structlog
from fastapi import Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from schemas.jobs import JOB_KINDS
from service.errors import NeedsConfirmation
from service.failures import Failure

log = structlog.get_logger()

MEDIA_TYPE = "application/problem+json"
FAULTS_SHOWN = 5
_STATUSES = {
    "Unauthenticated": 401,
    "Forbidden": 403,
    "NotFound": 404,
    "TimedOut": 408,
    "Conflict": 409,
    "LimitError": 413,
    "Unsupported": 415,
    "InputError": 422,
    "TooMany": 429,
    "Crash": 500,
    "Unavailable": 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "5"},
}


@dataclass
class Problem:
    status: int
    code: str
    detail: str
    headers: dict[str, str] = field(default_factory=dict)
    extensions: dict[str, Any] = field(default_factory=dict)  # further members of the body

    def __post_init__(self) -> None:
        # A lone surrogate from the request cannot be sent as UTF-8.
        self.detail = self.detail.encode(errors="replace").decode()

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        if isinstance(error, RequestValidationError):
            return cls(422, "invalid_request", describe_faults(error.errors()))
        if isinstance(error, HTTPException):
            code = HTTPStatus(error.status_code).name.lower()
            return cls(error.status_code, code, error.detail, dict(error.headers or {}))
        if isinstance(error, ClientDisconnect):
            return cls(400, "disconnected", "The request ended before its body did.")
        if isinstance(error, NeedsConfirmation):
            return cls(409, error.code, error.detail, extensions={"changes": error.changes})
        failure = Failure.of(error)
        status = _STATUSES[failure.kind]
        if status >= 500:
            log.error("request failed", code=failure.code, trace=failure.trace)
        return cls(status, failure.code, failure.detail, _HEADERS.get(status, {}))

    def response(self) -> Response:
        body = {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            **self.extensions,
        }
        return Response(orjson.dumps(body), self.status, self.headers, MEDIA_TYPE)


@contextmanager
def as_request_error(*place: str) -> Iterator[None]:
    """For a route that validates part of its request by itself, such as the `query`."""
    try:
        yield
    except pydantic.ValidationError as error:
        faults = [fault | {"loc": (*place, *fault["loc"])} for fault in error.errors()]
        raise RequestValidationError(faults) from None


def describe_faults(faults: Any) -> str:
    """Name each field and its fault, but not its value, which may be a patient's."""
    sentences = []
    for fault in faults[:FAULTS_SHOWN]:
        steps = [str(step) for step in fault["loc"]]
        if steps[0] == "body" and steps[1:2] and steps[1] in JOB_KINDS and steps[2:]:
            del steps[1]  # pydantic's name for the branch that it took, not a field
        place = ".".join(steps[1:] or steps)
        if fault["type"] == "extra_forbidden":
            sentences.append(f"`{place}` is not a known field. {fault['msg']}".rstrip())
        else:
            sentences.append(f"`{place}`: {fault['msg'].removeprefix('Value error, ')}.")
    if len(faults) > FAULTS_SHOWN:
        sentences.append(f"There are {len(faults) - FAULTS_SHOWN} more faults.")
    return " ".join(sentences)
