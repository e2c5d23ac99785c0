"""A version's FHIR mapping."""

from typing import Annotated

from fastapi import Query

from schemas.common import Page, Paging
from schemas.hospital.dry_run import DryRun
from schemas.hospital.mapping import FhirMapping, MappingDraft, MappingRevision
from service.http.guard import Call, guarded_router, needs
from service.http.references import Referenced
from service.mappings import changes
from service.mappings.draft import draft_mapping
from service.mappings.dry_run import dry_run
from service.mappings.inputs import ModelInput, model_inputs
from service.models.types import ranker, require_action
from service.models.versions import Version
from service.storage.tables import now

router = guarded_router("/v1/models/{ref}", "mappings")
_DRY_RUN = {"schema": {"type": "object"}, "example": {"bundles": [{"resourceType": "Bundle"}]}}


# A ValueSet's expansion can take megabytes.
@router.put(
    "/fhir-mapping", openapi_extra=needs("train", "cases"), response_model_exclude_unset=True
)
def set_mapping(call: Call, version: Referenced, mapping: FhirMapping) -> MappingRevision:
    """Tie every input to a patient's record. It takes effect at once."""
    inputs = _inputs(call, version)
    revision = changes.set_mapping(call.database, call.caller, version, inputs, mapping)
    call.runtime.catalogue.refresh()
    return revision


@router.get("/fhir-mapping", openapi_extra=needs("score"), response_model_exclude_unset=True)
def show_mapping(call: Call, version: Referenced) -> MappingRevision:
    return changes.show_mapping(call.database, call.runtime.catalogue.current.mappings, version)


@router.delete("/fhir-mapping", status_code=204, openapi_extra=needs("train"))
def delete_mapping(call: Call, version: Referenced) -> None:
    """Stop this version's cards and assessments. Its revisions are kept."""
    changes.delete_mapping(call.database, call.caller, version)
    call.runtime.catalogue.refresh()


@router.get(
    "/fhir-mapping/revisions", openapi_extra=needs("train"), response_model_exclude_unset=True
)
def list_mapping_revisions(
    call: Call, version: Referenced, paging: Annotated[Paging, Query()]
) -> Page[MappingRevision]:
    """The newest first."""
    return changes.list_revisions(call.database, version, paging)


@router.get("/fhir-mapping/draft", openapi_extra=needs("train"))
def show_mapping_draft(call: Call, version: Referenced) -> MappingDraft:
    """A mapping of the usual vitals, from the columns' names, for a person to confirm."""
    return draft_mapping(_inputs(call, version))


@router.post(
    "/fhir-mapping/dry-run",
    openapi_extra=needs(
        "train", "cases", requestBody={"required": True, "content": {"application/json": _DRY_RUN}}
    ),
)
async def dry_run_mapping(call: Call, version: Referenced) -> DryRun:
    """Count what `mapping`, or the one in force, finds in `bundles` as of `at`. Nothing is kept."""
    require_action(version.public.actions, "rank")
    runtime, body = call.runtime, await call.body()
    in_force = runtime.catalogue.current.mappings.get(version.reference)
    return await runtime.file_pool.run(call.caller.name, dry_run, version, in_force, body, now())


def _inputs(call: Call, version: Version) -> list[ModelInput]:
    return model_inputs(ranker(call.runtime.models.get(version.location).model))
