"""Browsers' sessions, over plain HTTP."""

from datetime import timedelta

import httpx
import pytest

from service.access.callers import Caller
from service.access.sessions import open_session, read_holders
from service.settings import Settings
from service.storage.database import Database
from service.storage.tables import now, sessions
from tests.service.live import ADMIN_KEY, unique, until


def signed_in(service, key):
    """A client that holds both halves of a session's secret, as the console's page does."""
    client = service.client()
    reply = client.post("/console/session", headers={"Authorization": f"Bearer {key}"})
    assert reply.status_code == 201, reply.text
    client.headers["Wardrank-Session"] = reply.json()["proof"]
    return client


def refusal(reply):
    return reply.status_code, reply.json()["code"]


@pytest.mark.one_backend
def test_a_session_has_its_keys_name_role_and_models(service):
    name = unique("ward")
    browser = signed_in(service, service.key("score", name=name, models=["one"]))
    me = {"name": name, "username": None, "role": "score", "models": ["one"]}
    assert browser.get("/v1/me").json() == me
    assert refusal(browser.get("/v1/datasets")) == (403, "role_required")
    assert refusal(browser.get("/v1/models/other")) == (403, "model_not_allowed")


@pytest.mark.one_backend
def test_neither_half_of_the_secret_works_alone(service):
    browser, other = signed_in(service, ADMIN_KEY), signed_in(service, ADMIN_KEY)
    proof = {"Wardrank-Session": browser.headers["Wardrank-Session"]}
    assert refusal(service.client().get("/v1/me", headers=proof)) == (401, "session_ended")
    assert refusal(other.get("/v1/me", headers=proof)) == (401, "session_ended")
    del browser.headers["Wardrank-Session"]
    assert refusal(browser.get("/v1/me")) == (401, "key_required")


@pytest.mark.one_backend
@pytest.mark.parametrize(("scheme", "secure"), [("http", False), ("https", True)])
def test_the_cookie_is_strict_and_hidden_from_scripts(service, scheme, secure):
    origin = service.url.replace("http", scheme)
    reply = service.client(ADMIN_KEY).post("/console/session", headers={"Origin": origin})
    cookie, *attributes = reply.headers["set-cookie"].lower().split("; ")
    assert cookie.startswith(f"wardrank-{httpx.URL(service.url).port}=")
    assert {"httponly", "samesite=strict", "max-age=43200"} <= set(attributes)
    assert ("secure" in attributes) == secure


@pytest.mark.one_backend
@pytest.mark.parametrize(("way", "code"), [("session", "invalid_key"), ("link", "invalid_link")])
def test_a_wrong_secret_opens_no_session(service, way, code):
    reply = service.client("wrong").post(f"/console/{way}")
    assert refusal(reply) == (401, code)
    assert "set-cookie" not in reply.headers


@pytest.mark.one_backend
def test_a_session_cannot_open_another(service):
    reply = signed_in(service, ADMIN_KEY).post("/console/session")
    assert refusal(reply) == (401, "key_required")


def test_a_session_ends_when_its_key_is_revoked(service):
    name = unique("leaver")
    browser = signed_in(service, service.key("train", name=name))
    service.call("DELETE", f"/v1/keys/{name}")
    assert refusal(browser.get("/v1/me")) == (401, "invalid_key")


@pytest.mark.one_backend
def test_a_session_ends_when_its_key_expires(service):
    soon = (now() + timedelta(seconds=2)).isoformat()
    browser = signed_in(service, service.key("train", expires_at=soon))
    until(lambda: not browser.get("/v1/me").is_success, pause=0.2)
    assert refusal(browser.get("/v1/me")) == (401, "expired_key")


def test_a_session_ends_at_its_time_and_is_then_swept(service):
    browser = signed_in(service, ADMIN_KEY)
    url = service.environment.get("WARDRANK_DATABASE_URL")
    database = Database.configured(Settings(data_dir=service.data_dir, database_url=url))
    with database.exclusive() as connection:
        connection.execute(sessions.update().values(expires_at=now()))
    until(lambda: not browser.get("/v1/me").is_success)
    assert refusal(browser.get("/v1/me")) == (401, "session_ended")
    signed_in(service, ADMIN_KEY)
    assert len(database.rows(sessions.select())) == 1
    database.engine.dispose()


def test_a_key_keeps_only_its_newest_sessions(stores, monkeypatch):
    monkeypatch.setattr("service.access.sessions.MOST_SESSIONS", 3)
    ward, nurse = Caller("ward", "score"), Caller("oidc:n", "score")
    kept = [open_session(stores.database, nurse, None)]
    kept += [open_session(stores.database, ward, "digest") for _ in range(5)][2:]
    with stores.database.snapshot() as connection:
        assert set(read_holders(connection)) == {session.sha256 for session in kept}


def test_signing_out_ends_the_session_in_the_service_and_is_audited(service):
    name = unique("analyst")
    browser = signed_in(service, service.key("train", name=name))
    cookies = httpx.Cookies(browser.cookies)
    assert browser.delete("/console/session").status_code == 204
    browser.cookies = cookies
    assert refusal(browser.get("/v1/me")) == (401, "session_ended")
    records = service.call("GET", "/v1/audit", params={"actor": name})["items"]
    assert [record["action"] for record in records] == ["session.close", "session.open"]
