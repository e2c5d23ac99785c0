"""Rank, embed and classify new cases."""

from functools import lru_cache
from typing import Any

import pydantic
from fastapi import Response
from starlette.datastructures import QueryParams

from core.reading.json_text import write_json
from schemas.common import Reference
from schemas.scoring import Action, CasesRequest, Classification, Embedding, Ranking, ScoringQuery
from service.http.downloads import SILENT_TRIAL, answers
from service.http.guard import Call, guarded_router, needs
from service.http.problems import as_request_error
from service.models.types import require_action
from service.scoring.dispatch import Body
from service.scoring.native import respond
from service.scoring.session import SILENT

router = guarded_router("/v1/models", "scoring")

_REFERENCE: pydantic.TypeAdapter[str] = pydantic.TypeAdapter(Reference)
# FastAPI takes as long to validate these as a model does to score a case, so `_validated` does.
_PARAMETERS = [
    {"name": name, "in": place, "required": place == "path", "schema": schema}
    | {"description": schema.get("description", "")}
    for place, schemas in (
        ("path", {"ref": _REFERENCE.json_schema()}),
        ("query", ScoringQuery.model_json_schema()["properties"]),
    )
    for name, schema in schemas.items()
]
_FILE = {"type": "string", "format": "binary"}
_FORM = {"cases": _FILE, "readings": {"type": "array", "items": _FILE}}
_BODIES = {
    "application/json": {"schema": CasesRequest.model_json_schema()},
    "text/csv": {"schema": {"type": "string"}},
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {
        "schema": {"type": "object", "properties": _FORM, "required": [*_FORM]}
    },
}
_ROUTE: dict[str, Any] = {
    "openapi_extra": needs(
        "score", "cases", parameters=_PARAMETERS, requestBody={"required": True, "content": _BODIES}
    ),
    "responses": answers("text/csv") | SILENT_TRIAL,
}


@router.post("/{ref}/rank", response_model=Ranking, **_ROUTE)
async def rank(call: Call) -> Response:
    """Each case's rank, score, percentile, probability and band."""
    return await _score(call, "rank")


@router.post("/{ref}/embed", response_model=Embedding, **_ROUTE)
async def embed(call: Call) -> Response:
    """Each case's coordinates, its place on the map, and its likeliest classes."""
    return await _score(call, "embed")


@router.post("/{ref}/classify", response_model=Classification, **_ROUTE)
async def classify(call: Call) -> Response:
    """Each case's class under a transfer model."""
    return await _score(call, "classify")


@lru_cache(maxsize=256)
def _validated(ref: str, query: bytes) -> ScoringQuery:
    with as_request_error("path", "ref"):
        _REFERENCE.validate_python(ref)
    with as_request_error("query"):
        return ScoringQuery.model_validate(dict(QueryParams(query)))


async def _score(call: Call, action: Action) -> Response:
    ref = call.path_params["ref"]
    query = _validated(ref, call.scope["query_string"])
    version, media_type = await call.runtime.catalogue.version(call.caller, ref), call.media_type
    content_type = call.headers.get("content-type", "")
    wants_csv = call.headers.get("accept", "").lower().startswith("text/csv")
    require_action(version.public.actions, action)
    body = Body(await call.body(), media_type == "application/json" and not wants_csv)
    reply, receipt = await call.runtime.dispatcher.respond(
        call.sender, version, body, respond, action, query, content_type, wants_csv
    )
    if version.is_silent:
        said = {"code": "silent_trial", "detail": SILENT}
        return Response(write_json(said), 202, receipt.headers, "application/json")
    return Response(reply, 200, receipt.headers, "text/csv" if wants_csv else "application/json")
