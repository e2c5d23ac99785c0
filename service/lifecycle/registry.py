"""Adding and deleting versions."""

import dataclasses

import sqlalchemy as sa

from service.access import audit
from service.access.callers import Caller
from service.decisions.erasure import release_version, remove_record
from service.errors import Conflict
from service.lifecycle.drafts import Draft
from service.mappings.fit import inherit
from service.mappings.revisions import add_revision, read_in_force
from service.models.drift import hand_down_counts
from service.models.versions import LIVE, Version, read_versions
from service.storage.removal import purge, schedule_removal
from service.storage.stores import Stores
from service.storage.tables import aliases, model_names, model_versions


def add_version(connection: sa.Connection, actor: str, action: str, name: str, draft: Draft) -> int:
    """Give a draft the name's next number. The transaction must be an exclusive one."""
    counted = model_names.update().where(model_names.c.name == name)
    counted = counted.values(last_version=model_names.c.last_version + 1)
    number: int = connection.scalar(counted.returning(model_names.c.last_version)) or 1
    connection.execute(
        model_versions.insert().values(
            name=name,
            version=number,
            summary=draft.summary.model_dump(mode="json"),
            created_by=actor,
            **dataclasses.asdict(draft.location),
        )
    )
    if number == 1:
        connection.execute(model_names.insert().values(name=name, last_version=1))
        connection.execute(aliases.insert().values(name=name, alias=LIVE, version=1))
    origin = draft.summary.model_dump(include={"dataset", "job", "derived_from"})
    audit.record(connection, actor, action, f"{name}@{number}", **origin)
    if draft.inputs:
        _carry_mapping(connection, actor, name, number, draft)
    return number


def _carry_mapping(
    connection: sa.Connection, actor: str, name: str, number: int, draft: Draft
) -> None:
    """Give a new version its imported mapping, or that of the closest earlier version."""
    inputs = draft.inputs
    if draft.mapping:
        add_revision(connection, actor, name, number, draft.mapping, inputs)
        return
    versions = read_versions(connection)
    new = versions.find(f"{name}@{number}").public

    def nearness(earlier: Version) -> tuple[bool, bool, int]:
        is_parent = (earlier.reference, earlier.public.job) == (new.derived_from, new.job)
        return is_parent, LIVE in earlier.public.aliases, earlier.number

    mappings = read_in_force(connection)
    mapped = [v for v in versions.newest_first if v.name == name and v.reference in mappings]
    source = max(mapped, key=nearness, default=None)
    if source and (mapping := inherit(mappings[source.reference], new.about, inputs)):
        add_revision(connection, actor, name, number, mapping, inputs, source.reference)


def delete_version(stores: Stores, caller: Caller, reference: str, with_decisions: bool) -> None:
    with stores.database.exclusive() as connection:
        remove_version(connection, caller.name, reference, with_decisions)
    purge(stores)


def remove_version(
    connection: sa.Connection, actor: str, reference: str, with_decisions: bool = False
) -> None:
    versions = read_versions(connection)
    version = versions.find(reference)
    if version.public.aliases:
        raise Conflict(
            "version_has_alias",
            f"{version.reference} is {' and '.join(version.public.aliases)}. Move or delete the"
            " alias first.",
        )
    erased = release_version(connection, version, with_decisions)
    if sum(other.name == version.name for other in versions.newest_first) == 1:
        remove_record(connection, actor, version.name)
        own = model_names.update().filter_by(name=version.name)
        connection.execute(own.values(retired_at=None, retired_by=None))
    hand_down_counts(connection, versions, version)
    connection.execute(model_versions.delete().filter_by(serial=version.serial))
    schedule_removal(connection, version.location.folder)
    details = {"decisions": erased} if erased else {}
    audit.record(connection, actor, "model.delete", version.reference, **details)
