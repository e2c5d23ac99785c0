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


class Issuer:
    def __init__(self, name: str, jwks_url: str) -> None:
        self.name = name
        self.jwks_url = jwks_url
        self._keys: list[dict[str, Any]] | None = None
        self._fetched_at = -float("inf")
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
        with self._lock:
            known = any(key.get("kid") == key_id for key in self._keys or ())
            # An unknown id may mean new keys, but must not let a stranger make us fetch at will.
            wait = KEYS_FRESH_SECONDS if known else KEYS_RETRY_SECONDS
            if time.monotonic() - self._fetched_at > wait:
                self._keys = self._fetch()
                self._fetched_at = time.monotonic()
            if self._keys is None:
                raise Unavailable("issuer_unavailable", "The token's issuer does not answer.")
            for key in self._keys:
                if key.get("kid") == key_id:
                    return key
        raise jwt.InvalidKeyError("its issuer has no such key")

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
        self._issuer = Issuer(settings.oidc_issuer, settings.oidc_jwks_url)
        self._settings = settings

    def caller(self, token: str) -> Caller:
        claims = self._issuer.verify(token, str(self._settings.oidc_audience), ["sub"])
        granted = self._settings.oidc_roles
        values = _claim(claims, self._settings.oidc_roles_claim)
        roles = [role for value, role in granted.items() if value in values]
        if not roles:
            raise Forbidden("no_role", "The token carries none of the roles that are mapped here.")
        return Caller(f"oidc:{claims['sub']}", max(roles, key=ROLES.index))


def _claim(claims: dict[str, Any], path: str) -> list[Any]:
    """A claim's values. A dotted path, such as `realm_access.roles`, looks inside objects."""
    value: Any = claims
    for step in [path] if path in claims else path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    if isinstance(value, str):
        return value.split() if path in ("scope", "scp") else [value]
    return value if isinstance(value, list) else []
