"""A provider's keys through its outages and rotations, and where its tokens hold their roles."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from service.access import tokens
from service.access.tokens import KEYS_FRESH_SECONDS, KEYS_KEPT_SECONDS, KEYS_RETRY_SECONDS
from service.errors import Forbidden, Unauthenticated, Unavailable
from service.settings import Settings
from tests.service.live import until
from tests.service.protocols.outside import MockServer

SIGNER, ISSUER = ec.generate_private_key(ec.SECP256R1()), "https://login.example"


def published(*ids):
    key = jwt.algorithms.ECAlgorithm.to_jwk(SIGNER.public_key(), as_dict=True)
    return {"keys": [key | {"kid": id} for id in ids]}


def token(kid="one", **claims):
    usual = {"iss": ISSUER, "aud": "wardrank", "sub": "u17", "exp": time.time() + 600}
    return jwt.encode(usual | (claims or {"roles": ["nurses"]}), SIGNER, "ES256", {"kid": kid})


@pytest.fixture
def provider():
    with MockServer() as server:
        server.pages["/keys"] = published("one")
        yield server


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(tokens, "time", clock)
    return clock


def door(provider, **settings):
    given = {"oidc_issuer": ISSUER, "oidc_audience": "wardrank", "oidc_roles": {"nurses": "score"}}
    return tokens.OpenIdConnect(Settings(oidc_jwks_url=f"{provider.url}/keys", **given, **settings))


@pytest.mark.parametrize("failure", [(503, {}), "a page of HTML", {"error": "busy"}, 0.0])
def test_a_failed_fetch_keeps_the_good_keys_for_a_day(provider, clock, failure):
    site = door(provider)
    site.caller(token())
    provider.pages["/keys"] = failure
    for clock.now in (KEYS_RETRY_SECONDS + 1, KEYS_FRESH_SECONDS + 1, KEYS_KEPT_SECONDS - 1):
        with pytest.raises(Unavailable):
            site.caller(token("unknown"))
        assert site.caller(token()).role == "score"
    assert len(provider.requests) == 4
    clock.now = KEYS_KEPT_SECONDS + 1
    with pytest.raises(Unavailable):
        site.caller(token())
    provider.pages["/keys"] = published("one")
    clock.now += KEYS_RETRY_SECONDS
    assert site.caller(token()).role == "score"


def test_unknown_ids_cause_one_fetch_in_a_while_and_a_rotation_is_seen(provider, clock):
    site = door(provider)
    for n in range(20):
        with pytest.raises(Unauthenticated, match="no such key"):
            site.caller(token(f"unknown-{n}"))
    assert len(provider.requests) == 1
    provider.pages["/keys"] = published("two")
    clock.now += KEYS_RETRY_SECONDS + 1
    assert site.caller(token("two")).role == "score"
    provider.pages["/keys"] = published("three")
    clock.now += KEYS_FRESH_SECONDS + 1
    with pytest.raises(Unauthenticated, match="no such key"):
        site.caller(token("two"))


def test_a_good_token_does_not_wait_for_anothers_fetch(provider, clock):
    site, answer = door(provider), threading.Event()
    site.caller(token())
    provider.pages["/keys"] = lambda _: answer.wait() and published("one", "two")
    clock.now += KEYS_FRESH_SECONDS + 1
    with ThreadPoolExecutor() as threads:
        other = threads.submit(site.caller, token("two"))
        try:
            until(lambda: len(provider.requests) == 2)
            assert site.caller(token()).role == "score"
        finally:
            answer.set()
    assert other.result().role == "score"


@pytest.mark.parametrize(
    ("path", "claims"),
    [
        ("access.ward.example.roles", {"access": {"ward.example": {"roles": ["nurses"]}}}),
        ("access.a.b.roles", {"access": {"a": {"roles": []}, "a.b": {"roles": ["nurses"]}}}),
        ("https://ward.example/roles", {"https://ward.example/roles": "nurses"}),
        ("https://ward.example/app.roles", {"https://ward.example/app": {"roles": ["nurses"]}}),
    ],
)
def test_a_claims_names_may_have_dots(provider, path, claims):
    site = door(provider, oidc_roles_claim=path)
    assert site.caller(token(**claims)).role == "score"
    with pytest.raises(Forbidden):
        site.caller(token(access={"ward": {"roles": ["nurses"]}, "a": {"roles": ["nurses"]}}))
