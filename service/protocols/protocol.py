"""What the three protocols' routes have in common."""

from typing import Any

from fastapi import APIRouter
from starlette.exceptions import HTTPException

from core.arrays import Json
from service.http.guard import GuardedRoute, needs


def protocol_router(prefix: str, tag: str, route: type[GuardedRoute], errors: str) -> APIRouter:
    """`errors` is the media type of the protocol's refusals."""
    refusal: Json = {"description": "Refused", "content": {errors: {}}}
    responses: dict[int | str, Json] = {"4XX": refusal, "503": refusal}
    return APIRouter(prefix=prefix, tags=[tag], route_class=route, responses=responses)


def refuse_other_paths(router: APIRouter) -> None:
    """Answer what no route of `router` does with an error in its protocol's form."""

    @router.api_route(
        "/{_path:path}",
        methods=["GET", "POST", "PUT", "PATCH", "DELETE"],
        openapi_extra=needs(None),
        include_in_schema=False,
    )
    async def no_such_route() -> None:
        raise HTTPException(404, "No route has this path and method; see /openapi.json.")


def takes(media_type: str, example: Json) -> dict[str, Any]:
    """The `openapi_extra` of a scoring route that reads its own body."""
    content = {media_type: {"schema": {"type": "object"}, "example": example}}
    return needs("score", "cases", requestBody={"required": True, "content": content})
