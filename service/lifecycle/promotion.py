"""Moving and deleting aliases. A move of `live` that affects callers must be confirmed."""

from dataclasses import asdict

import sqlalchemy as sa

from core.errors import InputError
from schemas.monitoring import LivePerformance
from service.access import audit
from service.access.callers import Caller
from service.errors import Conflict, NeedsConfirmation, NotFound
from service.lifecycle.differences import Change, differences
from service.mappings.revisions import Mappings, read_in_force
from service.models.cache import ModelCache
from service.models.types import Model
from service.models.versions import LIVE, Version, Versions, read_versions
from service.storage import tables
from service.storage.database import Database
from service.storage.tables import aliases

_DEMOTE = "model.demote"


def set_alias(
    database: Database,
    models: ModelCache,
    caller: Caller,
    target: Version,
    alias: str,
    confirm: bool,
    evidence: LivePerformance | None = None,
) -> None:
    """`evidence` is how the version did as a shadow, if it is one."""
    name, reference = target.name, target.reference
    # Loaded before the lock is taken. A version that cannot be loaded gets no alias.
    model = models.get(target.location).model
    with database.exclusive() as connection:
        versions = read_versions(connection)
        version, previous = versions.find(reference), versions.get(f"{name}@{alias}")
        changes: list[Change] = []
        if alias == LIVE:
            _require_mapping(read_in_force(connection), previous, version)
            known = previous.reference if previous else _last_live(connection, name)
            changes = _changes(models, versions, known, model) if known else []
            changes += _doubts(evidence, previous) if evidence else []
        if changes and not confirm:
            raise NeedsConfirmation(
                f"Making {reference} live changes what its callers rely on."
                f" {' '.join(change.message for change in changes)}"
                " To go ahead, send `confirm` as true.",
                [asdict(change) for change in changes],
            )
        connection.execute(aliases.delete().filter_by(name=name, alias=alias))
        connection.execute(aliases.insert().values(name=name, alias=alias, version=version.number))
        audit.record(
            connection,
            caller.name,
            "model.promote",
            reference,
            alias=alias,
            previous=previous and previous.number,
            confirmed=sorted({change.code for change in changes}),
        )


def delete_alias(database: Database, caller: Caller, name: str, alias: str) -> None:
    with database.exclusive() as connection:
        deleted = aliases.delete().filter_by(name=name, alias=alias).returning(aliases.c.version)
        number = connection.scalar(deleted)
        if number is None:
            raise NotFound("alias_not_found", f"The model {name!r} has no alias {alias!r}.")
        audit.record(connection, caller.name, _DEMOTE, f"{name}@{number}", alias=alias)


def _doubts(evidence: LivePerformance, previous: Version | None) -> list[Change]:
    """What real patients have shown against a shadow."""
    found = [
        Change("ranks_worse", f"On real patients: {shadow.ranking.statement}")
        for shadow in evidence.shadows
        if previous and shadow.live == previous.number
        if shadow.ranking and shadow.ranking.verdict == "worse"
    ]
    if any(version.low_band.promise == "broken" for version in evidence.versions):
        message = "On real patients, its low band has had more events than `low_risk_rate` allows."
        found.append(Change("low_band_broken", message))
    return found


def _require_mapping(mappings: Mappings, previous: Version | None, version: Version) -> None:
    if previous and previous.reference in mappings and version.reference not in mappings:
        raise Conflict(
            "mapping_required",
            f"{previous.reference} gives cards through its FHIR mapping, and"
            f" {version.reference} has none, so they would stop. Set one first; a mapping is"
            " inherited only where every input keeps its name, values and unit.",
        )


def _last_live(connection: sa.Connection, name: str) -> str | None:
    """The version that was live when the alias was deleted. Callers still expect that one."""
    log = tables.audit.c
    query = sa.select(log.target, log.details).filter_by(action=_DEMOTE).order_by(log.serial.desc())
    for target, details in connection.execute(query).all():
        if target.partition("@")[0] == name and details["alias"] == LIVE:
            return str(target)
    return None


def _changes(models: ModelCache, versions: Versions, known: str, model: Model) -> list[Change]:
    fate = "has been deleted"
    if version := versions.get(known):
        try:
            return differences(models.get(version.location).model, model)
        except InputError:  # It must stay possible to move away from a damaged version.
            fate = "cannot be read"
    message = f"{known}, which was live last, {fate}, so what would change cannot be told."
    return [Change("not_comparable", message)]
