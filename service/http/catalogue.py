"""Keys, sessions, versions and mappings, in memory, so that scoring waits for no database."""

import threading
import time
from dataclasses import dataclass, field, replace

import anyio
import sqlalchemy as sa

from service.access.callers import Caller
from service.access.sessions import Holder, read_holders
from service.decisions.recordings import Recordings, read_recordings
from service.errors import Unavailable
from service.mappings.revisions import Mappings, read_in_force
from service.models.versions import LIVE, SHADOW, Version, Versions, read_versions
from service.storage import tables
from service.storage.database import Database

REFRESH_SECONDS = 1.0


@dataclass(frozen=True)
class Snapshot:
    revision: int = -1
    callers: dict[str, Caller] = field(default_factory=dict)  # by their key's digest
    versions: Versions = field(default_factory=Versions)
    mappings: Mappings = field(default_factory=dict)
    recordings: Recordings = field(default_factory=dict)
    holders: dict[str, Holder] = field(default_factory=dict)  # by their session's digest

    def answering(self, reference: str) -> Version | None:
        """A recorded model with a shadow and no live version is in a silent trial."""
        if version := self.versions.get(reference):
            return version
        name = reference.removesuffix(f"@{LIVE}")
        shadow, recording = self.versions.get(f"{name}@{SHADOW}"), self.recordings.get(name)
        is_trial = recording and recording.active
        return replace(shadow, is_silent=True) if shadow and is_trial else None


class Catalogue:
    def __init__(self, database: Database, outage_seconds: float) -> None:
        self._database = database
        self._outage_seconds = outage_seconds
        self._snapshot = Snapshot()
        self._confirmed_at = self._changed_at = -float("inf")
        self._lock = threading.Lock()

    @property
    def current(self) -> Snapshot:
        """At most a second old, or in an outage as old as the operator allows."""
        if time.monotonic() - self._confirmed_at > self._outage_seconds:
            raise Unavailable(
                "database_unavailable",
                "The database has not answered for too long to trust the known keys and models.",
            )
        return self._snapshot

    def refresh(self) -> Snapshot:
        began = time.monotonic()
        with self._database.snapshot() as connection:
            revision = connection.execute(sa.select(tables.installation.c.revision)).scalar_one()
            snapshot = self._snapshot
            if revision != snapshot.revision:
                callers, versions = _read_callers(connection), read_versions(connection)
                mappings, recordings = read_in_force(connection), read_recordings(connection)
                holders = read_holders(connection)
                snapshot = Snapshot(revision, callers, versions, mappings, recordings, holders)
        with self._lock:
            # Accept an earlier revision only if no other thread has replaced the snapshot since
            # this read began. Then the database itself went back, as it can in a failover.
            if snapshot.revision > self._snapshot.revision or began > self._changed_at:
                if snapshot is not self._snapshot:
                    self._changed_at = time.monotonic()
                self._snapshot = snapshot
            self._confirmed_at = time.monotonic()
        return self._snapshot

    async def caller(self, key_digest: str) -> Caller | None:
        """A key that is unknown here may have been made a moment ago on another replica."""
        known = self.current.callers.get(key_digest)
        return known or (await anyio.to_thread.run_sync(self.refresh)).callers.get(key_digest)

    async def holder(self, digest: str) -> Holder | None:
        """Likewise of a browser's session."""
        known = self.current.holders.get(digest)
        return known or (await anyio.to_thread.run_sync(self.refresh)).holders.get(digest)

    async def version(self, caller: Caller, reference: str) -> Version:
        caller.require_model(reference.partition("@")[0])
        version = self.current.answering(reference)
        if version is None or version.public.retired:  # Another replica may just have changed that.
            fresh = await anyio.to_thread.run_sync(self.refresh)
            version = fresh.answering(reference) or fresh.versions.find(reference)
        version.require_in_use()
        return version


def _read_callers(connection: sa.Connection) -> dict[str, Caller]:
    return {
        row.sha256: Caller(
            row.name,
            row.role,
            None if row.models is None else tuple(row.models),
            row.requests_per_minute,
            row.expires_at,
        )
        for row in connection.execute(
            tables.keys.select().where(tables.keys.c.revoked_at.is_(None))
        )
    }
