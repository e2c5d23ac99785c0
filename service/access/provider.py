"""Staff sign in at the site's OpenID Connect provider: the code flow, with PKCE.

The browser's tab keeps the attempt's state and verifier, so any replica can finish it.
"""

import base64
import hashlib
import secrets
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote_plus

import httpx

from service.access.callers import Caller
from service.access.keys import digest
from service.access.tokens import OpenIdConnect
from service.errors import Forbidden, Unauthenticated, Unavailable
from service.settings import Settings

SECONDS = 10
USERNAME_CLAIMS = ("preferred_username", "upn", "email", "name")
LONGEST_USERNAME = 200


@dataclass(frozen=True)
class Attempt:
    url: str  # the provider's page
    state: str  # which the provider sends back
    verifier: str  # without which the code that it sends is of no use


class StaffSignIn:
    def __init__(self, settings: Settings, tokens: OpenIdConnect) -> None:
        self._settings, self._tokens = settings, tokens
        self._client = str(settings.oidc_client_id)
        self._return_to = f"{str(settings.public_url).rstrip('/')}/"

    def begin(self, afresh: bool) -> Attempt:
        """`afresh` has the provider ask who it is, even if it remembers somebody."""
        state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(48)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        query = {
            "response_type": "code",
            "client_id": self._client,
            "redirect_uri": self._return_to,
            "scope": self._settings.oidc_scopes,
            "state": state,
            "nonce": _nonce(verifier),
            "code_challenge": challenge.decode().rstrip("="),
            "code_challenge_method": "S256",
        } | ({"prompt": "login"} if afresh else {})
        url = httpx.URL(str(self._settings.oidc_authorization_url)).copy_merge_params(query)
        return Attempt(str(url), state, verifier)

    def finish(self, code: str, verifier: str) -> Caller:
        """Calls the provider, so call it off the event loop."""
        issued = self._redeem(code, verifier)
        claims = self._tokens.issuer.verify(issued["id_token"], self._client, ["sub"])
        is_ours = claims.get("azp", self._client) == self._client
        if not is_ours or claims.get("nonce") != _nonce(verifier):
            raise Unauthenticated("invalid_token", "The provider's answer is to another sign-in.")
        username = next((str(claims[name]) for name in USERNAME_CLAIMS if claims.get(name)), None)
        caller = self._caller(claims, str(issued.get("access_token")))
        return replace(caller, username=username and username[:LONGEST_USERNAME])

    def _caller(self, claims: dict[str, Any], access_token: str) -> Caller:
        """Some providers name a person's groups in the access token alone."""
        try:
            return self._tokens.of_claims(claims)
        except Forbidden:
            try:
                caller = self._tokens.caller(access_token)
            except (Forbidden, Unauthenticated):
                raise Forbidden(
                    "no_role", "Your account is in no group that may use Wardrank. Ask your admin."
                ) from None
        return replace(caller, name=f"oidc:{claims['sub']}")

    def _redeem(self, code: str, verifier: str) -> dict[str, Any]:
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        form |= {"redirect_uri": self._return_to, "client_id": self._client}
        secret = self._settings.oidc_client_secret
        # RFC 6749, 2.3.1: each is form-encoded before it goes into the Basic header.
        login = (
            (quote_plus(self._client), quote_plus(secret.get_secret_value())) if secret else None
        )
        try:
            url = str(self._settings.oidc_token_url)
            issued = dict(httpx.post(url, data=form, auth=login, timeout=SECONDS).json())
        except (httpx.HTTPError, ValueError, TypeError) as error:
            detail = "The sign-in provider does not answer. Try again, or sign in with a key."
            raise Unavailable("issuer_unavailable", detail) from error
        if not isinstance(issued.get("id_token"), str):
            cause = str(issued.get("error", "no ID token"))[:100]
            raise Unauthenticated("sign_in_refused", f"The provider refused the sign-in ({cause}).")
        return issued


def _nonce(verifier: str) -> str:
    return digest(f"nonce {verifier}")
