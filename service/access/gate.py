"""From a bearer credential, or a browser's session, to a caller."""

import secrets
from collections.abc import Awaitable, Callable

import anyio

from service.access.callers import OWNER, Caller
from service.access.keys import digest, owner_key
from service.access.link import OwnerLink
from service.access.provider import StaffSignIn
from service.access.rate import RateLimiter
from service.access.sessions import Holder, Session
from service.access.tokens import OpenIdConnect
from service.errors import SetupError, Unauthenticated
from service.settings import Settings
from service.storage.tables import now


def bearer(authorization: str | None) -> str:
    scheme, _, credential = (authorization or "").partition(" ")
    if scheme.lower() != "bearer" or not credential.strip():
        raise Unauthenticated("key_required", "Send a key as `Authorization: Bearer KEY`.")
    return credential.strip()


class Gate:
    def __init__(
        self,
        settings: Settings,
        find_caller: Callable[[str], Awaitable[Caller | None]],
        find_holder: Callable[[str], Awaitable[Holder | None]],
    ) -> None:
        key = owner_key(settings)
        if not key:
            raise SetupError(f"{settings.admin_key_file} is empty; delete it to get a new key.")
        self.owner_digest = digest(key)
        self._find_caller, self._find_holder = find_caller, find_holder
        self._provider = OpenIdConnect(settings) if settings.oidc_issuer else None
        self.staff = None
        if self._provider and settings.oidc_client_id:
            self.staff = StaffSignIn(settings, self._provider)
        self.rate = RateLimiter(settings.requests_per_minute)
        self.link = OwnerLink()

    async def identify(self, authorization: str | None) -> Caller:
        credential = bearer(authorization)
        key_digest = digest(credential)
        if self._provider and credential.count(".") == 2 and not self._is_owner(key_digest):
            return await anyio.to_thread.run_sync(self._provider.caller, credential)
        return await self.key_holder(key_digest)

    async def resume(self, session: Session) -> Caller:
        holder = await self._find_holder(session.sha256)
        if holder and holder.expires_at > now():
            if isinstance(holder.who, str):
                return await self.key_holder(holder.who)
            if self.staff:
                return holder.who
        raise Unauthenticated("session_ended", "This session has ended. Sign in again.")

    async def key_holder(self, key_digest: str) -> Caller:
        if self._is_owner(key_digest):
            return OWNER
        caller = await self._find_caller(key_digest)
        if caller is None:
            raise Unauthenticated("invalid_key", "This key is unknown, or has been revoked.")
        if caller.expires_at and caller.expires_at <= now():
            raise Unauthenticated("expired_key", "This key has expired. Ask an admin for another.")
        return caller

    def _is_owner(self, key_digest: str) -> bool:
        return secrets.compare_digest(key_digest, self.owner_digest)
