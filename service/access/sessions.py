"""Browsers' sessions. Each stands for a key, or for a person whom the site's provider named.

A session's secret has two halves: a cookie, which no script can read, and a proof, which the page
keeps in its origin's storage and sends as a header. A cookie alone would not do, since browsers
also send it to every other port of the host, and on requests that those ports' pages make.
"""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sa

from service.access import audit
from service.access.callers import Caller
from service.access.keys import digest
from service.storage.database import Database
from service.storage.tables import now, sessions

USUAL_LIFETIME = timedelta(hours=12)
# A wall screen has nobody to sign it in each day, and a `score` key can read no stored patient.
SCORE_KEY_LIFETIME = timedelta(days=90)
MOST_SESSIONS = 200  # of one key or person, since every API process holds them all


@dataclass(frozen=True)
class Session:
    cookie: str
    proof: str

    @property
    def sha256(self) -> str:
        return digest(f"{self.cookie} {self.proof}")


@dataclass(frozen=True)
class Holder:
    """Who has a session: the digest of a key, which may since have been revoked, or a person."""

    who: str | Caller
    expires_at: datetime


def lifetime(caller: Caller, key_digest: str | None) -> timedelta:
    """A person's is never long, since only the provider knows when they have left."""
    return SCORE_KEY_LIFETIME if key_digest and caller.role == "score" else USUAL_LIFETIME


def open_session(database: Database, caller: Caller, key_digest: str | None) -> Session:
    session = Session(secrets.token_urlsafe(32), secrets.token_urlsafe(32))
    person = {"person": caller.name, "role": caller.role, "username": caller.username}
    whose = {"key_sha256": key_digest} if key_digest else person
    own = sessions.c.key_sha256 == key_digest if key_digest else sessions.c.person == caller.name
    newest = sa.select(sessions.c.sha256).where(own).order_by(sessions.c.expires_at.desc())
    surplus = own & sessions.c.sha256.not_in(newest.limit(MOST_SESSIONS - 1))
    row = {"sha256": session.sha256, "expires_at": now() + lifetime(caller, key_digest)}
    details = {} if key_digest else {"role": caller.role, "username": caller.username}
    with database.exclusive() as connection:
        connection.execute(sessions.delete().where((sessions.c.expires_at <= now()) | surplus))
        connection.execute(sessions.insert(), row | whose)
        audit.record(connection, caller.name, "session.open", caller.name, **details)
    return session


def read_holders(connection: sa.Connection) -> dict[str, Holder]:
    """By each session's digest."""
    return {
        row.sha256: Holder(
            row.key_sha256 or Caller(row.person, row.role, username=row.username), row.expires_at
        )
        for row in connection.execute(sessions.select().where(sessions.c.expires_at > now()))
    }


def close_session(database: Database, caller: Caller, session: Session) -> None:
    with database.exclusive() as connection:
        connection.execute(sessions.delete().where(sessions.c.sha256 == session.sha256))
        audit.record(connection, caller.name, "session.close", caller.name)
