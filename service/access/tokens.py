"""Signed tokens (JWT), checked against keys published at a URL that the operator configured."""

import threading
import time
from typing import Any

import httpx
import jwt

from service.access.callers import ROLES, Caller
from service.errors import Forbidden, Unauthenticated, Unavailable
from service.settings import Settings

# No `none`, and no HMAC, for which a published key would be the secret.
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
CLOCK_SKEW_SECONDS = 30
KEYS_FRESH_SECONDS = 300
KEYS_RETRY_SECONDS = 5
# Cached keys outlast an issuer's outage, but not for ever: it may have withdrawn one.
KEYS_KEPT_SECONDS = 24 * 3600


class Issuer:
    def __init__(self, name: str, jwks_url: str) -> None:
        self.name = name
        self.jwks_url = jwks_url
        self._keys: list[dict[str, Any]] = []
        self._fetched_at = self._tried_at = -float("inf")
        self._lock = threading.Lock()

    def verify(self, token: str, audience: str, required: list[str]) -> dict[str, Any]:
        """The token's claims. May fetch the issuer's keys, so call it off the event loop."""
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in ALGORITHMS:
                raise jwt.InvalidAlgorithmError("its algorithm is not allowed")
            return jwt.decode(
                token,
                jwt.PyJWK(self._key(header.get("kid")), header["alg"]),
                algorithms=ALGORITHMS,
                audience=audience,
                issuer=self.name,
                leeway=CLOCK_SKEW_SECONDS,
                options={"require": ["exp", *required]},
            )
        except jwt.PyJWTError as error:
            raise Unauthenticated("invalid_token", f"The token is refused: {error}.") from error

    def _key(self, key_id: object) -> dict[str, Any]:
        key = self._cached(key_id)
        is_due = key is None or time.monotonic() - self._fetched_at > KEYS_FRESH_SECONDS
        # A token whose key is held does not wait for another's fetch.
        if is_due and self._lock.acquire(blocking=key is None):
            try:
                self._refresh()
                key, has_failed = self._cached(key_id), self._fetched_at < self._tried_at
            finally:
                self._lock.release()
            if key is None and has_failed:
                raise Unavailable("issuer_unavailable", "The token's issuer does not answer.")
        if key is None:
            raise jwt.InvalidKeyError("its issuer has no such key")
        return key

    def _cached(self, key_id: object) -> dict[str, Any] | None:
        keys = self._keys if time.monotonic() - self._fetched_at < KEYS_KEPT_SECONDS else []
        return next((key for key in keys if key.get("kid") == key_id), None)

    def _refresh(self) -> None:
        # An unknown id may mean new keys, but must not let a stranger make us fetch at will.
        if time.monotonic() - self._tried_at > KEYS_RETRY_SECONDS:
            keys = self._fetch()
            self._tried_at = time.monotonic()
            if keys is not None:
                self._keys, self._fetched_at = keys, self._tried_at

    def _fetch(self) -> list[dict[str, Any]] | None:
        try:
            published = httpx.get(self.jwks_url, timeout=5).raise_for_status().json()
            return [dict(key) for key in published["keys"]]
        except (httpx.HTTPError, ValueError, KeyError, TypeError):
            return None


class OpenIdConnect:
    """Turns the site's bearer tokens into callers."""

    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer is not None
        assert settings.oidc_jwks_url is not None
        self.issuer = Issuer(settings.oidc_issuer, settings.oidc_jwks_url)
        self._settings = settings

    def caller(self, token: str) -> Caller:
        return self.of_claims(self.issuer.verify(token, str(self._settings.oidc_audience), ["sub"]))

    def of_claims(self, claims: dict[str, Any]) -> Caller:
        granted = self._settings.oidc_roles
        values = _claim(claims, self._settings.oidc_roles_claim)
        roles = [role for value, role in granted.items() if value in values]
        if not roles:
            raise Forbidden("no_role", "The token carries none of the roles that are mapped here.")
        return Caller(f"oidc:{claims['sub']}", max(roles, key=ROLES.index))


def _claim(claims: dict[str, Any], path: str) -> list[Any]:
    """A claim's values. A dotted path, such as `realm_access.roles`, looks inside objects."""
    value = _at(claims, path)
    if isinstance(value, str):
        return value.split() if path in ("scope", "scp") else [value]
    return value if isinstance(value, list) else []


def _at(value: object, path: str) -> object:
    """The value at a dotted path. A key may itself hold dots, as a client's name often does."""
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    splits = ((path[:place], path[place + 1 :]) for place, mark in enumerate(path) if mark == ".")
    inside = (_at(value.get(name), rest) for name, rest in splits)
    return next((found for found in inside if found is not None), None)
