"""`$predict`, and what a FHIR client reads before it calls that."""

from typing import Annotated, Any

import orjson
from fastapi import Query, Response
from starlette.exceptions import HTTPException

from core.arrays import Json
from schemas.common import Reference
from schemas.hospital.fhir import FormatQuery, MetadataQuery, PredictQuery
from service.http.downloads import SILENT_TRIAL, answers
from service.http.guard import Call, GuardedRoute, needs
from service.http.problems import Problem
from service.mappings.changes import require_mapping
from service.protocols.fhir import translation
from service.protocols.fhir.conformance import EXTENSIONS, PREDICT, capability_statement
from service.protocols.fhir.resources import operation_outcome
from service.protocols.protocol import (
    protocol_router,
    refuse_other_paths,
    takes,
)
from service.scoring.dispatch import Body
from service.scoring.session import SILENT
from service.storage.tables import now

MEDIA_TYPE = "application/fhir+json"
_JSON = {"json", "application/json", MEDIA_TYPE, "application/json+fhir"}
_ISSUE_TYPES: dict[int | str, str] = {
    translation.OUTSIDE: "business-rule",
    "incomplete_bundle": "incomplete",
    401: "login",
    403: "forbidden",
    404: "not-found",
    406: "not-supported",
    413: "too-long",
    429: "throttled",
    500: "exception",
    503: "transient",
}


class FhirRoute(GuardedRoute):
    def refuse(self, problem: Problem) -> Response:
        kind = _ISSUE_TYPES.get(problem.code) or _ISSUE_TYPES.get(problem.status, "invalid")
        outcome = operation_outcome("error", kind, problem.code, problem.detail)
        return Response(orjson.dumps(outcome), problem.status, problem.headers, MEDIA_TYPE)


router = protocol_router("/fhir", "FHIR", FhirRoute, MEDIA_TYPE)
_EXAMPLE = {
    "resourceType": "Bundle",
    "type": "collection",
    "entry": [{"resource": {"resourceType": "Patient", "id": "1", "birthDate": "1950-02-28"}}],
}


@router.post(
    "/{ref}/$predict",
    openapi_extra=takes(MEDIA_TYPE, _EXAMPLE),
    response_class=Response,
    responses=answers(MEDIA_TYPE) | SILENT_TRIAL,
)
async def predict(call: Call, ref: Reference, query: Annotated[PredictQuery, Query()]) -> Response:
    """A RiskAssessment of the Bundle's patient, or for several patients a ranked Bundle."""
    _require_json(query)
    runtime = call.runtime
    version = await runtime.catalogue.version(call.caller, ref)
    mapped = require_mapping(runtime.catalogue.current.mappings, version)
    reply, receipt = await runtime.dispatcher.respond(
        call.sender, version, Body(await call.body()), translation.predict, mapped, query, now()
    )
    if version.is_silent:
        said = operation_outcome("information", "suppressed", "silent_trial", SILENT)
        return Response(orjson.dumps(said), 202, receipt.headers, MEDIA_TYPE)
    return Response(reply, 200, receipt.headers, MEDIA_TYPE)


# Clients read these before they sign in, and they say nothing of which models there are.
_PUBLIC: dict[str, Any] = {
    "openapi_extra": needs(None),
    "response_class": Response,
    "responses": answers(MEDIA_TYPE),
}


@router.get("/metadata", **_PUBLIC)
async def get_capabilities(call: Call, query: Annotated[MetadataQuery, Query()]) -> Response:
    """The CapabilityStatement of the base that holds our definitions."""
    return _resource(capability_statement(call.runtime.stores.settings.public_url, None), query)


@router.get("/{ref}/metadata", **_PUBLIC)
async def get_model_capabilities(
    call: Call, ref: Reference, query: Annotated[MetadataQuery, Query()]
) -> Response:
    """The CapabilityStatement of a model's base, which has `$predict`."""
    return _resource(capability_statement(call.runtime.stores.settings.public_url, ref), query)


@router.get("/OperationDefinition/predict", **_PUBLIC)
async def get_operation_definition(query: Annotated[FormatQuery, Query()]) -> Response:
    """The definition of `$predict`."""
    return _resource(PREDICT, query)


@router.get("/StructureDefinition/{id}", **_PUBLIC)
async def get_extension_definition(id: str, query: Annotated[FormatQuery, Query()]) -> Response:
    """The definition of one of a RiskAssessment's extensions."""
    if id not in EXTENSIONS:
        raise HTTPException(404, f"The extensions are {', '.join(EXTENSIONS)}.")
    return _resource(EXTENSIONS[id], query)


refuse_other_paths(router)


def _resource(resource: Json, query: FormatQuery) -> Response:
    _require_json(query)
    return Response(orjson.dumps(resource), media_type=MEDIA_TYPE)


def _require_json(query: FormatQuery) -> None:
    # A query turns a bare + into a space.
    if query.format.partition(";")[0].strip().lower().replace(" ", "+") not in _JSON:
        raise HTTPException(406, "Only JSON is spoken here. Send `_format=json`, or none.")
