"""Record systems that prove who they are with a token that they sign for each call."""

import hashlib
import time
from datetime import UTC, datetime, timedelta

import jwt
import sqlalchemy as sa

from schemas.hospital.hooks import CdsClient
from service.access.callers import Caller
from service.access.tokens import Issuer
from service.errors import Unauthenticated
from service.settings import Settings
from service.storage.database import Database
from service.storage.tables import now, seen_tokens

LONGEST_LIFE = timedelta(days=1)
# Longer than any replica, whatever its clock, would still take the token.
REMEMBERED_AFTER = timedelta(minutes=10)
SWEEP_SECONDS = 60


class CdsClients:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._public_url = (settings.public_url or "").rstrip("/")
        self._clients = {client.issuer: client for client in settings.cds_clients}
        self._issuers = {name: Issuer(name, c.jwks_url) for name, c in self._clients.items()}
        self._swept_at = -float("inf")

    def claimed_by(self, credential: str) -> CdsClient | None:
        """The listed client that a token says it is from. Nothing is checked yet."""
        try:
            issuer = jwt.decode(credential, options={"verify_signature": False}).get("iss")
        except jwt.PyJWTError:
            return None
        return self._clients.get(issuer) if isinstance(issuer, str) else None

    def caller(self, client: CdsClient, token: str, path: str) -> Caller:
        """Waits for the issuer's keys and for the database, so call it off the event loop."""
        # The audience is never read from the request's Host, which the sender chooses.
        audience = self._public_url + path
        claims = self._issuers[client.issuer].verify(token, audience, ["iat", "jti"])
        if jwt.get_unverified_header(token).get("jku", client.jwks_url) != client.jwks_url:
            raise _refused("its `jku` is not the issuer's listed `jwks_url`")
        if int(claims["exp"]) > (now() + LONGEST_LIFE).timestamp():
            raise _refused("it would last for more than a day")
        self._refuse_replay(client, claims["jti"], datetime.fromtimestamp(int(claims["exp"]), UTC))
        models = None if client.models is None else tuple(client.models)
        return Caller(f"cds:{client.name}", "score", models)

    def _refuse_replay(self, client: CdsClient, id: str, expires_at: datetime) -> None:
        """Record a token's id, and refuse one that was seen before."""
        if time.monotonic() - self._swept_at > SWEEP_SECONDS:
            self._swept_at = time.monotonic()
            with self._database.transaction() as connection:
                expired = seen_tokens.c.expires_at < now() - REMEMBERED_AFTER
                connection.execute(seen_tokens.delete().where(expired))
        digest = hashlib.sha256(ascii((client.issuer, id)).encode()).hexdigest()
        try:
            with self._database.transaction() as connection:
                connection.execute(
                    seen_tokens.insert(), {"sha256": digest, "expires_at": expires_at}
                )
        except sa.exc.IntegrityError:
            raise _refused("its `jti` has been used before") from None


def _refused(reason: str) -> Unauthenticated:
    return Unauthenticated("invalid_token", f"The token is refused: {reason}.")
