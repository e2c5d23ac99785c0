"""Health, metadata and inference."""

from importlib.metadata import version as release
from typing import Annotated

import orjson
from fastapi import APIRouter, Depends, Response

from core.arrays import Json
from schemas.common import Name
from service.errors import Unsupported
from service.http.downloads import SILENT_TRIAL, answers
from service.http.guard import Call, GuardedRoute, needs
from service.http.problems import Problem
from service.models.versions import Version
from service.protocols.inference import outputs, translation
from service.protocols.inference.inputs import describe_inputs
from service.protocols.protocol import (
    protocol_router,
    refuse_other_paths,
    takes,
)
from service.scoring.dispatch import Body
from service.scoring.session import SILENT


class InferenceRoute(GuardedRoute):
    def refuse(self, problem: Problem) -> Response:
        body = orjson.dumps({"error": problem.detail, "code": problem.code})
        return Response(body, problem.status, problem.headers, "application/json")


router = protocol_router("/v2", "Open Inference Protocol", InferenceRoute, "application/json")
_EXAMPLE = {"inputs": [{"name": "age", "shape": [2], "datatype": "FP64", "data": [71, None]}]}


@router.get("", openapi_extra=needs("score"))
def show_server() -> Json:
    return {
        "name": "wardrank",
        "version": release("wardrank"),
        "extensions": ["binary_tensor_data"],
    }


@router.get("/health/live", openapi_extra=needs(None))
async def server_is_live() -> Json:
    return {"live": True}


@router.get("/health/ready", openapi_extra=needs(None))
async def server_is_ready(call: Call) -> Json:
    await call.runtime.require_ready()
    return {"live": True, "ready": True}  # The specification has one, and KServe reads the other.


async def _live(call: Call, name: Name) -> Version:
    return await call.runtime.catalogue.version(call.caller, name)


async def _named(call: Call, name: Name, version: Name) -> Version:
    return await call.runtime.catalogue.version(call.caller, f"{name}@{version}")


def _add_model_routes(router: APIRouter, path: str, find: object, noun: str) -> None:
    """Add one model's routes under `path`. `find` is the dependency that gives the version."""

    @router.get(path, name=f"show_{noun}_metadata", openapi_extra=needs("score"))
    def show_metadata(call: Call, found: Annotated[Version, find]) -> Json:
        return _metadata(call, found)

    @router.get(f"{path}/ready", name=f"{noun}_is_ready", openapi_extra=needs("score"))
    def is_ready(call: Call, found: Annotated[Version, find]) -> Json:
        call.runtime.models.get(found.location)
        return {"name": found.name, "ready": True}

    @router.post(
        f"{path}/infer",
        name=f"infer_with_{noun}",
        openapi_extra=takes("application/json", _EXAMPLE),
        responses=answers("application/octet-stream") | SILENT_TRIAL,
    )
    async def infer(call: Call, found: Annotated[Version, find]) -> Response:
        """One tensor for each column, as JSON or binary."""
        return await _infer(call, found)


def _metadata(call: Call, version: Version) -> Json:
    versions = call.runtime.catalogue.current.versions.newest_first
    model = call.runtime.models.get(version.location).model
    offered = outputs.offered(model, version.public.actions[0])
    return {
        "name": version.name,
        "versions": [str(other.number) for other in versions if other.name == version.name],
        "platform": f"wardrank_{version.public.kind}",
        "inputs": describe_inputs(model.inputs),
        "outputs": [outputs.describe(name, form) for name, form in offered.items()],
    }


async def _infer(call: Call, version: Version) -> Response:
    if call.headers.get("content-encoding", "identity") != "identity":
        raise Unsupported("unsupported_encoding", "Send the request without compression.")
    length, action = call.headers.get(translation.HEADER_LENGTH), version.public.actions[0]
    reply, receipt = await call.runtime.dispatcher.respond(
        call.sender, version, Body(await call.body()), translation.infer, length, action
    )
    if version.is_silent:
        return Response(orjson.dumps({"error": SILENT}), 202, receipt.headers, "application/json")
    if reply.header_length is None:
        return Response(reply.body, 200, receipt.headers, "application/json")
    headers = receipt.headers | {translation.HEADER_LENGTH: str(reply.header_length)}
    return Response(reply.body, 200, headers, "application/octet-stream")


_add_model_routes(router, "/models/{name}", Depends(_live), "model")
_add_model_routes(router, "/models/{name}/versions/{version}", Depends(_named), "version")
refuse_other_paths(router)
