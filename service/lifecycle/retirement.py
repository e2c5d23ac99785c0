"""Taking a model out of use, and bringing it back. Its versions, aliases and record all stay."""

from service.access import audit
from service.access.callers import Caller
from service.models.versions import read_versions
from service.storage.database import Database
from service.storage.tables import alerts, model_names, now


def retire(database: Database, caller: Caller, name: str) -> None:
    with database.exclusive() as connection:
        if read_versions(connection).foremost(name).public.retired:
            return
        own = model_names.update().filter_by(name=name)
        connection.execute(own.values(retired_at=now(), retired_by=caller.name))
        still_open = alerts.update().filter_by(name=name, resolved_at=None)
        connection.execute(still_open.values(resolved_at=now(), is_sent=False))
        audit.record(connection, caller.name, "model.retire", name)


def restore(database: Database, caller: Caller, name: str) -> None:
    with database.exclusive() as connection:
        if read_versions(connection).foremost(name).public.retired:
            own = model_names.update().filter_by(name=name)
            connection.execute(own.values(retired_at=None, retired_by=None))
            audit.record(connection, caller.name, "model.restore", name)
