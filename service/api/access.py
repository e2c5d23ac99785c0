"""Keys and the audit log."""

from typing import Annotated

from fastapi import Query

from schemas.common import Name, Page, Paging
from schemas.keys import AuditQuery, AuditRecord, Identity, Key, KeyRequest, NewKey
from service.access import audit, keys
from service.http.guard import Call, guarded_router, needs

router = guarded_router("/v1", "access")


@router.get("/me", openapi_extra=needs("score"))
async def show_identity(call: Call) -> Identity:
    return Identity.model_validate(call.caller)


@router.post("/keys", status_code=201, openapi_extra=needs("admin"))
def create_key(call: Call, request: KeyRequest) -> NewKey:
    return keys.create_key(call.database, call.caller, request)


@router.get("/keys", openapi_extra=needs("admin"))
def list_keys(call: Call, paging: Annotated[Paging, Query()]) -> Page[Key]:
    return keys.list_keys(call.database, paging)


@router.delete("/keys/{name}", status_code=204, openapi_extra=needs("admin"))
def revoke_key(call: Call, name: Name) -> None:
    keys.revoke_key(call.database, call.caller, name)
    call.runtime.catalogue.refresh()


@router.get("/audit", openapi_extra=needs("admin"))
def list_audit_records(call: Call, query: Annotated[AuditQuery, Query()]) -> Page[AuditRecord]:
    call.runtime.ledger.flush()
    return audit.list_records(call.database, query)
