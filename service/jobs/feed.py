"""Jobs as they change, for event streams. One query at each poll serves every stream."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field

import anyio
import sqlalchemy as sa

from schemas.jobs import Job
from service.jobs.records import describe
from service.storage.database import Database
from service.storage.tables import UNFINISHED, jobs

POLL_SECONDS = 0.25
QUIET_SECONDS = 1


@dataclass
class _Followed:
    text: str  # the job, as JSON
    has_ended: bool
    followers: int = 0
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class JobFeed:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._followed: dict[str, _Followed] = {}
        self._polling: asyncio.Task[None] | None = None

    async def follow(self, first: Job) -> AsyncGenerator[str | None, None]:
        """The job's JSON at each change until it ends, and None for each second without one."""
        followed = self._followed.setdefault(first.id, _Followed(*_state(first)))
        followed.followers += 1
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        sent = None
        try:
            while not (followed.has_ended and sent == followed.text):
                if sent == followed.text:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(followed.changed.wait(), QUIET_SECONDS)
                is_new, sent = sent != followed.text, followed.text
                yield sent if is_new else None
        finally:
            followed.followers -= 1
            if not followed.followers:
                del self._followed[first.id]

    async def _poll(self) -> None:
        while self._followed:
            await asyncio.sleep(POLL_SECONDS)
            asked = dict(self._followed)
            try:
                found = await anyio.to_thread.run_sync(self._read, list(asked))
            except sa.exc.SQLAlchemyError:  # The streams wait for the database to come back.
                continue
            for id, followed in asked.items():
                state = found.get(id, (followed.text, True))  # It may have been deleted.
                if state != (followed.text, followed.has_ended):
                    followed.text, followed.has_ended = state
                    followed.changed.set()
                    followed.changed = asyncio.Event()

    def _read(self, ids: list[str]) -> dict[str, tuple[str, bool]]:
        rows = self._database.rows(jobs.select().where(jobs.c.id.in_(ids)))
        return {row.id: _state(describe(row)) for row in rows}


def _state(job: Job) -> tuple[str, bool]:
    return job.model_dump_json(by_alias=True), job.state not in UNFINISHED
