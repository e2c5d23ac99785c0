"""Which models' decisions are recorded, and for how long."""

import sqlalchemy as sa

from schemas.decisions import Recording, RecordingRequest
from service.access import audit
from service.access.callers import Caller
from service.errors import NotFound
from service.models.files import ModelFiles
from service.models.types import actions, ranker
from service.models.versions import read_versions
from service.storage.database import Database
from service.storage.tables import recordings

Recordings = dict[str, Recording]  # by the model's name


def read_recordings(connection: sa.Connection) -> Recordings:
    rows = connection.execute(recordings.select().order_by(recordings.c.name))
    return {row.name: Recording(model=row.name, days=row.days, **row.settings) for row in rows}


def find_recording(known: Recordings, name: str) -> Recording:
    if name not in known:
        raise NotFound(
            "not_recording",
            f"The model {name!r} has no record of decisions. An admin can turn it on:"
            f" `wardrank record start {name} --days 400`.",
        )
    return known[name]


def lock_record(connection: sa.Connection, name: str) -> bool:
    """Make other writers of this model's record wait for the transaction. False if it has none."""
    unchanged = recordings.update().filter_by(name=name).values(days=recordings.c.days)
    return bool(connection.execute(unchanged).rowcount)


def with_defaults(name: str, request: RecordingRequest, files: ModelFiles) -> Recording:
    """`files` are those of the version in use."""
    model, columns, cautions = files.model(), request.columns, []
    if columns is None:
        columns = [subgroup["column"] for subgroup in files.report().get("subgroups", ())]
        if "rank" in actions(model) and (group := ranker(model).group_column):
            columns.append(group)
    if not model.id_column:
        cautions.append(
            "This model has no `id_column`, and a case without an id is not recorded. Callers must"
            " send an `id` or `?id_column=`, except through FHIR and CDS Hooks."
        )
    fields = request.model_dump() | {"columns": columns}
    return Recording(model=name, active=True, cautions=cautions, **fields)


def start(database: Database, caller: Caller, recording: Recording) -> None:
    name = recording.model
    values = {"days": recording.days, "settings": recording.model_dump(exclude={"model", "days"})}
    with database.exclusive() as connection:
        read_versions(connection).foremost(name)
        if not connection.execute(recordings.update().filter_by(name=name).values(values)).rowcount:
            connection.execute(recordings.insert().values(name=name, **values))
        audit.record(connection, caller.name, "record.start", name, days=recording.days)


def stop(database: Database, caller: Caller, name: str) -> None:
    """What was recorded stays until it expires."""
    with database.exclusive() as connection:
        recording = find_recording(read_recordings(connection), name)
        settings = recording.model_dump(exclude={"model", "days"}) | {"active": False}
        connection.execute(recordings.update().filter_by(name=name).values(settings=settings))
        audit.record(connection, caller.name, "record.stop", name)
