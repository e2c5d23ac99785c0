"""Setting, reading and taking away a version's mapping."""

from schemas.common import Page, Paging
from schemas.hospital.mapping import FhirMapping, MappingRevision
from service.access.callers import Caller
from service.errors import NotFound
from service.mappings.fit import require_fit
from service.mappings.inputs import Mapped, ModelInput
from service.mappings.revisions import Mappings, add_revision, read_in_force
from service.models.versions import Version, read_versions
from service.storage.database import Database
from service.storage.tables import Row, fhir_mappings


def require_mapping(mappings: Mappings, version: Version) -> Mapped:
    if version.reference not in mappings:
        raise NotFound(
            "mapping_not_found",
            f"{version.reference} has no FHIR mapping. Draft one with `wardrank models map`.",
        )
    return mappings[version.reference]


def set_mapping(
    database: Database,
    caller: Caller,
    version: Version,
    inputs: list[ModelInput],
    mapping: FhirMapping,
) -> MappingRevision:
    require_fit(mapping, version.public.about, inputs)
    with database.exclusive() as connection:
        read_versions(connection).find(version.reference)  # It may have been deleted meanwhile.
        row = add_revision(connection, caller.name, version.name, version.number, mapping, inputs)
    return _public(row)


def delete_mapping(database: Database, caller: Caller, version: Version) -> None:
    with database.exclusive() as connection:
        require_mapping(read_in_force(connection), version)
        add_revision(connection, caller.name, version.name, version.number, None)


def show_mapping(database: Database, mappings: Mappings, version: Version) -> MappingRevision:
    paging = Paging(cursor=require_mapping(mappings, version).revision + 1, limit=1)
    return list_revisions(database, version, paging).items[0]


def list_revisions(database: Database, version: Version, paging: Paging) -> Page[MappingRevision]:
    query = fhir_mappings.select().filter_by(name=version.name, version=version.number)
    if paging.cursor is not None:
        query = query.where(fhir_mappings.c.revision < paging.cursor)
    newest_first = query.order_by(fhir_mappings.c.revision.desc())
    rows = database.rows(newest_first.limit(paging.limit + 1))
    items = [_public(row) for row in rows[: paging.limit]]
    return Page(items=items, next=str(items[-1].revision) if len(rows) > len(items) else None)


def _public(row: Row) -> MappingRevision:
    return MappingRevision.model_validate({"model": row, **row._mapping})
