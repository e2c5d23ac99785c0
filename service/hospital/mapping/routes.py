"""A version's FHIR mapping."""

from typing import Annotated

import anyio
from fastapi import Query, Response

from schemas.common import Page, Paging
from schemas.hospital.dry_run import DryRun
from schemas.hospital.hooks import FeedbackCounts
from schemas.hospital.mapping import FhirMapping, MappingDraft, MappingRevision
from service.api.guard import Call, guarded_router, needs
from service.api.models import Referenced
from service.hospital.hooks import feedback
from service.hospital.mapping import changes
from service.hospital.mapping.draft import draft_mapping
from service.hospital.mapping.dry_run import describe_version, dry_run
from service.hospital.translating import translate
from service.processes.protocol import Message
from service.storage.tables import now

router = guarded_router("/v1/models/{ref}", "mappings")
_DRY_RUN = {"schema": {"type": "object"}, "example": {"bundles": [{"resourceType": "Bundle"}]}}


# A ValueSet's expansion can take megabytes.
@router.put(
    "/fhir-mapping", openapi_extra=needs("train", "cases"), response_model_exclude_unset=True
)
def set_mapping(call: Call, version: Referenced, mapping: FhirMapping) -> MappingRevision:
    """Tie every input to a patient's record. It takes effect at once."""
    return changes.set_mapping(call.runtime, call.caller, version, mapping)


@router.get("/fhir-mapping", openapi_extra=needs("score"), response_model_exclude_unset=True)
def show_mapping(call: Call, version: Referenced) -> MappingRevision:
    return changes.show_mapping(call.runtime, version)


@router.delete("/fhir-mapping", status_code=204, openapi_extra=needs("train"))
def delete_mapping(call: Call, version: Referenced) -> None:
    """Stop this version's cards and assessments. Its revisions are kept."""
    changes.delete_mapping(call.runtime, call.caller, version)


@router.get(
    "/fhir-mapping/revisions", openapi_extra=needs("train"), response_model_exclude_unset=True
)
def list_mapping_revisions(
    call: Call, version: Referenced, paging: Annotated[Paging, Query()]
) -> Page[MappingRevision]:
    """The newest first."""
    return changes.list_revisions(call.runtime, version, paging)


@router.get("/fhir-mapping/draft", openapi_extra=needs("train"))
def show_mapping_draft(call: Call, version: Referenced) -> MappingDraft:
    """A mapping of the usual vitals, from the columns' names, for a person to confirm."""
    return draft_mapping(changes.inputs_of(call.runtime, version))


@router.post(
    "/fhir-mapping/dry-run",
    openapi_extra=needs(
        "train", "cases", requestBody={"required": True, "content": {"application/json": _DRY_RUN}}
    ),
    response_model=DryRun,
)
async def dry_run_mapping(call: Call, version: Referenced) -> Response:
    """Count what `mapping`, or the one in force, finds in `bundles` as of `at`. Nothing is kept."""
    fields = await anyio.to_thread.run_sync(describe_version, call.runtime, version)
    message = Message(fields | {"now": now().isoformat()}, await call.body())
    report = await translate(call.runtime, dry_run, message)
    return Response(report.payload, media_type="application/json")


@router.get("/feedback", openapi_extra=needs("train"))
def count_feedback(call: Call, version: Referenced) -> FeedbackCounts:
    """What clinicians did with this version's cards."""
    return feedback.count(call.runtime.stores.database, version)
