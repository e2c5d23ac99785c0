"""Browsers' sessions, each of which stands for the key that opened it.

A session's secret has two halves: a cookie, which no script can read, and a proof, which the page
keeps in its origin's storage and sends as a header. A cookie alone would not do, since browsers
also send it to every other port of the host, and on requests that those ports' pages make.
"""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from service.access import audit
from service.access.callers import Caller
from service.access.keys import digest
from service.errors import Unauthenticated
from service.storage.database import Database
from service.storage.tables import now, sessions

USUAL_LIFETIME = timedelta(hours=12)
# A wall screen has nobody to sign it in each day, and a `score` key can read no stored patient.
SCORE_KEY_LIFETIME = timedelta(days=90)


@dataclass(frozen=True)
class Session:
    cookie: str
    proof: str

    @property
    def sha256(self) -> str:
        return digest(f"{self.cookie} {self.proof}")


def lifetime(caller: Caller) -> timedelta:
    return SCORE_KEY_LIFETIME if caller.role == "score" else USUAL_LIFETIME


def open_session(database: Database, caller: Caller, key_digest: str) -> Session:
    session = Session(secrets.token_urlsafe(32), secrets.token_urlsafe(32))
    row = {"sha256": session.sha256, "key_sha256": key_digest}
    with database.transaction() as connection:
        connection.execute(sessions.delete().where(sessions.c.expires_at <= now()))
        connection.execute(sessions.insert(), row | {"expires_at": now() + lifetime(caller)})
        audit.record(connection, caller.name, "session.open", caller.name)
    return session


def key_of(database: Database, session: Session) -> str:
    """The digest of the session's key, which may since have been revoked."""
    found = database.rows(
        sa.select(sessions.c.key_sha256).where(
            sessions.c.sha256 == session.sha256, sessions.c.expires_at > now()
        )
    )
    if not found:
        raise Unauthenticated("session_ended", "This session has ended. Sign in again.")
    return str(found[0].key_sha256)


def close_session(database: Database, caller: Caller, session: Session) -> None:
    with database.transaction() as connection:
        connection.execute(sessions.delete().where(sessions.c.sha256 == session.sha256))
        audit.record(connection, caller.name, "session.close", caller.name)
