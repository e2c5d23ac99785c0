"""Setting, reading and taking away a version's mapping."""

from schemas.common import Page, Paging
from schemas.hospital.mapping import FhirMapping, MappingRevision
from service.access.callers import Caller
from service.errors import NotFound
from service.hospital.mapping.fit import require_fit
from service.hospital.mapping.inputs import Mapped, ModelInput, model_inputs
from service.hospital.mapping.revisions import add_revision
from service.models.types import ranker
from service.models.versions import Version, read_versions
from service.runtime import Runtime
from service.storage.tables import Row, fhir_mappings


def require_mapping(version: Version) -> Mapped:
    if version.mapped is None:
        raise NotFound(
            "mapping_not_found",
            f"{version.reference} has no FHIR mapping. Draft one with `wardrank models map`.",
        )
    return version.mapped


def inputs_of(runtime: Runtime, version: Version) -> list[ModelInput]:
    return model_inputs(ranker(runtime.models.get(version.location).model))


def set_mapping(
    runtime: Runtime, caller: Caller, version: Version, mapping: FhirMapping
) -> MappingRevision:
    inputs = inputs_of(runtime, version)
    require_fit(mapping, version.public.about, inputs)
    with runtime.stores.database.exclusive() as connection:
        read_versions(connection).find(version.reference)  # It may have been deleted meanwhile.
        row = add_revision(connection, caller.name, version.name, version.number, mapping, inputs)
    runtime.catalogue.refresh()
    return _public(row)


def delete_mapping(runtime: Runtime, caller: Caller, version: Version) -> None:
    with runtime.stores.database.exclusive() as connection:
        require_mapping(read_versions(connection).find(version.reference))
        add_revision(connection, caller.name, version.name, version.number, None)
    runtime.catalogue.refresh()


def show_mapping(runtime: Runtime, version: Version) -> MappingRevision:
    paging = Paging(cursor=require_mapping(version).revision + 1, limit=1)
    return list_revisions(runtime, version, paging).items[0]


def list_revisions(runtime: Runtime, version: Version, paging: Paging) -> Page[MappingRevision]:
    query = fhir_mappings.select().filter_by(name=version.name, version=version.number)
    if paging.cursor is not None:
        query = query.where(fhir_mappings.c.revision < paging.cursor)
    newest_first = query.order_by(fhir_mappings.c.revision.desc())
    rows = runtime.stores.database.rows(newest_first.limit(paging.limit + 1))
    items = [_public(row) for row in rows[: paging.limit]]
    return Page(items=items, next=str(items[-1].revision) if len(rows) > len(items) else None)


def _public(row: Row) -> MappingRevision:
    return MappingRevision.model_validate({"model": row, **row._mapping})
