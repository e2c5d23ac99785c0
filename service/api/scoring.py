"""Rank, embed and classify new cases."""

from functools import lru_cache
from typing import Any

import pydantic
from fastapi import Response
from starlette.datastructures import QueryParams

from schemas.common import Reference
from schemas.scoring import Action, CasesRequest, Classification, Embedding, Ranking, ScoringQuery
from service.errors import Unsupported
from service.http.downloads import answers
from service.http.guard import Call, guarded_router, needs
from service.http.problems import as_request_error
from service.models.types import require_action
from service.scoring.dispatch import Body
from service.scoring.native import respond

router = guarded_router("/v1/models", "scoring")

# FastAPI takes as long to read these as a model does to score a case, so `_options` reads them.
_PARAMETERS = [
    {"name": name, "in": "query", "description": schema.get("description", ""), "schema": schema}
    for name, schema in ScoringQuery.model_json_schema()["properties"].items()
]
_BODIES = {
    "application/json": {"schema": CasesRequest.model_json_schema()},
    "text/csv": {"schema": {"type": "string"}},
    "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
}
_ROUTE: dict[str, Any] = {
    "openapi_extra": needs(
        "score", "cases", parameters=_PARAMETERS, requestBody={"required": True, "content": _BODIES}
    ),
    "responses": answers("text/csv"),
}


@router.post("/{ref}/rank", response_model=Ranking, **_ROUTE)
async def rank(call: Call, ref: Reference) -> Response:
    """Each case's rank, score, percentile, probability and band."""
    return await _score(call, ref, "rank")


@router.post("/{ref}/embed", response_model=Embedding, **_ROUTE)
async def embed(call: Call, ref: Reference) -> Response:
    """Each case's coordinates, its place on the map, and its likeliest classes."""
    return await _score(call, ref, "embed")


@router.post("/{ref}/classify", response_model=Classification, **_ROUTE)
async def classify(call: Call, ref: Reference) -> Response:
    """Each case's class under a transfer model."""
    return await _score(call, ref, "classify")


@lru_cache(maxsize=256)
def _options(query: bytes) -> ScoringQuery:
    try:
        return ScoringQuery.model_validate(dict(QueryParams(query)))
    except pydantic.ValidationError as error:
        raise as_request_error(error, "query") from None


async def _score(call: Call, ref: str, action: Action) -> Response:
    query = _options(call.scope["query_string"])
    version = await call.runtime.catalogue.version(call.caller, ref)
    if call.media_type.startswith("multipart/"):
        raise Unsupported(
            "unsupported_media_type",
            "Send the file as the body itself, not in a form: curl --data-binary @cases.csv.",
        )
    wants_csv = call.headers.get("accept", "").lower().startswith("text/csv")
    require_action(version.public.actions, action)
    body = Body(await call.body(), call.media_type == "application/json" and not wants_csv)
    reply, receipt = await call.runtime.dispatcher.respond(
        call.sender, version, body, respond, action, query, call.media_type, wants_csv
    )
    return Response(reply, 200, receipt.headers, "text/csv" if wants_csv else "application/json")
