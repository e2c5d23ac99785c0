"""Signing in at a real OpenID Connect provider, which runs on loopback as another site."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.service.protocols.outside import VALIDATORS
from tests.service.servers import free_ports, go_without

SECRET = "a+b:c%d e/f"  # which must be encoded on its way to the provider
BUTTON = "Sign in with your work account"


@pytest.fixture(scope="module")
def hospital(new_service, program, tmp_path_factory):
    node, (own, other) = program("node"), free_ports(2)
    if not (VALIDATORS / "node_modules/oidc-provider").exists():
        go_without("oidc-provider", ".ci/install-validators")
    url, issuer = f"http://127.0.0.1:{own}", f"http://localhost:{other}"
    service = new_service(
        tmp_path_factory.mktemp("staff"),
        public_url=url,
        oidc_issuer=issuer,
        oidc_audience="wardrank",
        oidc_jwks_url=f"{issuer}/jwks",
        oidc_roles=json.dumps({"nurses": "score", "analysts": "train"}),
        oidc_client_id="ward rank",
        oidc_client_secret=SECRET,
        oidc_authorization_url=f"{issuer}/auth",
        oidc_token_url=f"{issuer}/token",
    )
    service.arguments[-1], service.issuer = f"--port={own}", issuer
    command = [node, Path(__file__).with_name("provider.cjs"), str(other), f"{url}/", SECRET]
    modules = os.environ | {"NODE_PATH": str(VALIDATORS / "node_modules")}
    with subprocess.Popen(command, env=modules, stdout=subprocess.PIPE, text=True) as provider:
        try:
            assert any("listening" in line for line in provider.stdout)
            with service:
                yield service
        finally:
            provider.kill()


@pytest.fixture
def desk(hospital, new_console):
    desk = new_console(hospital.url)
    yield desk
    desk.faults[:] = [fault for fault in desk.faults if f"to {hospital.issuer}/" not in fault]


def sign_in(desk, who):
    desk.button(BUTTON).click()
    desk.field("Who").fill(who)
    desk.button("Go").click()


def test_staff_get_their_role_and_page_and_the_next_person_is_asked_again(desk, hospital):
    desk.page.goto(f"{hospital.url}/#/jobs")
    desk.check()
    sign_in(desk, "arjun")
    expect(desk.page.locator(".identity")).to_contain_text("arjunRole: train")
    assert desk.page.url == f"{hospital.url}/#/jobs"
    desk.page.reload()
    desk.button("Sign out").click()

    sign_in(desk, "nina")
    expect(desk.page.locator(".identity")).to_contain_text("ninaRole: score")
    desk.shows("This page needs the role train")
    opened = hospital.call("GET", "/v1/audit", params={"action": "session.open"})["items"]
    assert (opened[0]["actor"], opened[0]["details"]["username"]) == ("oidc:id-nina", "nina")
    (cookie,) = [c for c in desk.context.cookies() if c["name"].startswith("wardrank")]
    assert cookie["expires"] < desk.page.evaluate("Date.now() / 1000") + 13 * 3600
    assert "code=" not in hospital.log.read_text()


def test_somebody_without_a_role_is_told_and_the_next_person_can_still_sign_in(desk, hospital):
    desk.page.goto(hospital.url)
    with desk.refusals():
        sign_in(desk, "paul")
        desk.shows("Your account is in no group that may use Wardrank")
    sign_in(desk, "")
    desk.shows("The provider refused the sign-in (access_denied)")
    desk.unfold("Use a key")
    desk.field("Key").fill(hospital.key("score"))
    desk.page.keyboard.press("Enter")
    expect(desk.button("Sign out")).to_be_visible()


def test_another_browsers_code_signs_nobody_in(desk, hospital):
    desk.page.goto(f"{hospital.url}/?code=theirs&state=theirs")
    desk.shows("That sign-in was not begun in this tab")
    assert desk.page.url == f"{hospital.url}/"
    reply = hospital.client("v" * 64).post("/console/code", json={"code": "theirs"})
    assert (reply.status_code, reply.json()["code"]) == (401, "sign_in_refused")
    assert "invalid_grant" in reply.json()["detail"]
