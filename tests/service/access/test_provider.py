"""What a provider's answer must say for a person to be signed in."""

import time

import httpx
import jwt
import pytest
from pydantic import ValidationError

from service.access.provider import StaffSignIn
from service.access.tokens import OpenIdConnect
from service.errors import Forbidden, Unauthenticated, Unavailable
from service.settings import Settings
from tests.service.access.test_tokens import ISSUER, SIGNER, published
from tests.service.protocols.outside import MockServer


@pytest.fixture(scope="module")
def provider():
    with MockServer() as server:
        server.pages["/keys"] = published("one")
        yield server


def signed(**claims):
    usual = {"iss": ISSUER, "aud": "console", "sub": "u17", "exp": time.time() + 60}
    return jwt.encode(usual | claims, SIGNER, "ES256", {"kid": "one"})


def finish(provider, answer):
    """`answer` makes the token endpoint's reply from the attempt's nonce."""
    settings = Settings(
        public_url="https://wardrank.example",
        oidc_issuer=ISSUER,
        oidc_audience="api",
        oidc_jwks_url=f"{provider.url}/keys",
        oidc_roles={"nurses": "score"},
        oidc_client_id="console",
        oidc_authorization_url=f"{provider.url}/auth",
        oidc_token_url=f"{provider.url}/token",
    )
    staff = StaffSignIn(settings, OpenIdConnect(settings))
    attempt = staff.begin(afresh=False)
    provider.pages["/token"] = answer(httpx.URL(attempt.url).params["nonce"])
    return staff.finish("code", attempt.verifier)


@pytest.mark.parametrize(
    "change",
    [{"nonce": "another"}, {"aud": "api"}, {"azp": "other"}, {"iss": "https://x"}, {"exp": 1}],
)
def test_a_token_for_another_attempt_client_or_time_is_refused(provider, change):
    good = {"roles": ["nurses"], "email": "n@ward.example"}
    caller = finish(provider, lambda nonce: {"id_token": signed(nonce=nonce, **good)})
    assert (caller.name, caller.role, caller.username) == ("oidc:u17", "score", "n@ward.example")
    with pytest.raises(Unauthenticated):
        finish(provider, lambda nonce: {"id_token": signed(**good | {"nonce": nonce} | change)})


def test_roles_may_come_in_an_access_token_that_is_meant_for_us(provider):
    def answer(access_token):
        return lambda nonce: {"id_token": signed(nonce=nonce), "access_token": access_token}

    assert finish(provider, answer(signed(aud="api", roles=["nurses"]))).role == "score"
    for token in (signed(aud="payroll", roles=["nurses"]), "opaque", None):
        with pytest.raises(Forbidden, match="no group"):
            finish(provider, answer(token))


@pytest.mark.parametrize("reply", ["a page of HTML", 0.0])
def test_a_provider_that_is_down_is_named(provider, reply):
    with pytest.raises(Unavailable, match="provider does not answer"):
        finish(provider, lambda _: reply)


def test_half_of_the_settings_are_refused():
    with pytest.raises(ValidationError, match="WARDRANK_OIDC_TOKEN_URL"):
        Settings(oidc_client_id="console")
