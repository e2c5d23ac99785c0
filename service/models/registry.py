"""Adding and deleting versions."""

import dataclasses
from dataclasses import dataclass

import sqlalchemy as sa

from core.arrays import Json
from schemas.hospital.mapping import FhirMapping
from service.access import audit
from service.access.callers import Caller
from service.errors import Conflict
from service.hospital.mapping.fit import inherit
from service.hospital.mapping.inputs import ModelInput
from service.hospital.mapping.revisions import add_revision
from service.models.drift import hand_down_counts
from service.models.versions import LIVE, Location, Version, read_versions
from service.storage.folders import discard
from service.storage.stores import Stores
from service.storage.tables import aliases, model_names, model_versions


@dataclass(frozen=True)
class Draft:
    """A model whose files are stored, but which has no number yet."""

    location: Location
    summary: Json  # the fields of `schemas.models.ModelSummary`
    inputs: list[Json]  # each a `ModelInput`; none for a model that does not rank
    mapping: Json | None = None  # one that came with it, and has been checked

    def to_json(self) -> Json:
        return dataclasses.asdict(self)

    @classmethod
    def from_json(cls, fields: Json) -> "Draft":
        return cls(
            Location(**fields["location"]), fields["summary"], fields["inputs"], fields["mapping"]
        )


def add_version(connection: sa.Connection, actor: str, action: str, name: str, draft: Draft) -> int:
    """Give a draft the name's next number. The transaction must be an exclusive one."""
    counted = model_names.update().where(model_names.c.name == name)
    counted = counted.values(last_version=model_names.c.last_version + 1)
    number: int = connection.scalar(counted.returning(model_names.c.last_version)) or 1
    connection.execute(
        model_versions.insert().values(
            name=name,
            version=number,
            summary=draft.summary,
            created_by=actor,
            **dataclasses.asdict(draft.location),
        )
    )
    if number == 1:
        connection.execute(model_names.insert().values(name=name, last_version=1))
        connection.execute(aliases.insert().values(name=name, alias=LIVE, version=1))
    origin = {key: draft.summary[key] for key in ("dataset", "job", "derived_from")}
    audit.record(connection, actor, action, f"{name}@{number}", **origin)
    if draft.inputs:
        _carry_mapping(connection, actor, name, number, draft)
    return number


def _carry_mapping(
    connection: sa.Connection, actor: str, name: str, number: int, draft: Draft
) -> None:
    inputs = [ModelInput(**fields) for fields in draft.inputs]
    if draft.mapping:
        add_revision(connection, actor, name, number, FhirMapping(**draft.mapping), inputs)
        return
    versions = read_versions(connection)
    new = versions.find(f"{name}@{number}").public

    def nearness(earlier: Version) -> tuple[bool, bool, int]:
        is_parent = (earlier.reference, earlier.public.job) == (new.derived_from, new.job)
        return is_parent, LIVE in earlier.public.aliases, earlier.number

    mapped = [
        version for version in versions.newest_first if version.name == name and version.mapped
    ]
    giver = max(mapped, key=nearness, default=None)
    if giver and giver.mapped and (mapping := inherit(giver.mapped, new.about, inputs)):
        add_revision(connection, actor, name, number, mapping, inputs, giver.reference)


def delete_version(stores: Stores, caller: Caller, reference: str) -> None:
    with stores.database.exclusive() as connection:
        version = read_versions(connection).find(reference)
        if version.public.aliases:
            raise Conflict(
                "version_has_alias",
                f"{version.reference} is {' and '.join(version.public.aliases)}. Move or delete"
                " the alias first.",
            )
        hand_down_counts(connection, read_versions(connection), version)
        connection.execute(model_versions.delete().filter_by(serial=version.serial))
        audit.record(connection, caller.name, "model.delete", version.reference)
    discard(stores, version.location.folder)
