"""Each version's mappings. A change adds a revision, and the last one is in force."""

from collections.abc import Sequence

import sqlalchemy as sa

from core.arrays import Json
from schemas.hospital.mapping import FhirMapping
from service.access import audit
from service.mappings.inputs import Mapped, ModelInput
from service.storage.tables import Row, fhir_mappings

Mappings = dict[str, Mapped]  # those in force, by their version's reference


def as_written(mapping: FhirMapping) -> Json:
    return mapping.model_dump(mode="json", exclude_unset=True)


def add_revision(
    connection: sa.Connection,
    actor: str,
    name: str,
    version: int,
    mapping: FhirMapping | None,
    inputs: Sequence[ModelInput] = (),
    inherited_from: str | None = None,
) -> Row:
    """The transaction must be an exclusive one. A mapping of None takes the last one away."""
    last = sa.select(sa.func.max(fhir_mappings.c.revision)).filter_by(name=name, version=version)
    revision = (connection.scalar(last) or 0) + 1
    added = fhir_mappings.insert().values(
        name=name,
        version=version,
        revision=revision,
        mapping=mapping and as_written(mapping),
        inputs=[item.model_dump(mode="json") for item in inputs],
        inherited_from=inherited_from,
        created_by=actor,
    )
    action = "model.map" if mapping else "model.unmap"
    details = {"revision": revision, "inherited_from": inherited_from}
    audit.record(connection, actor, action, f"{name}@{version}", **details)
    return connection.execute(added.returning(fhir_mappings)).one()


def read_in_force(connection: sa.Connection) -> Mappings:
    own, later = fhir_mappings.c, fhir_mappings.alias().c
    replaced = sa.exists().where(
        later.name == own.name, later.version == own.version, later.revision > own.revision
    )
    query = fhir_mappings.select().where(~replaced, own.mapping.is_not(None))
    return {
        f"{row.name}@{row.version}": Mapped(
            revision=row.revision, mapping=row.mapping, inputs=row.inputs
        )
        for row in connection.execute(query)
    }
