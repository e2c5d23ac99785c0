"""The red flags on offer before training. A trained version's are in its schema."""

from schemas.red_flags import RedFlagOffer, RedFlagRequest
from service.api.guard import Call, guarded_router, needs
from service.processes.protocol import Message

router = guarded_router("/v1/datasets", "data sets")


@router.post("/{id}/red-flags", openapi_extra=needs("train"))
async def offer_red_flags(call: Call, id: str, request: RedFlagRequest) -> RedFlagOffer:
    """Rules that a `risk` job with these fields could add. Nothing is stored."""
    task = Message({"id": id, "request": request.model_dump(by_alias=True)})
    return RedFlagOffer(**(await call.runtime.file_pool.run("red_flags", task)).fields)
