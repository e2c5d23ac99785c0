"""The console's files, over plain HTTP."""

import pytest

pytestmark = pytest.mark.one_backend


def policy_of(reply):
    directives = (part.split() for part in reply.headers["content-security-policy"].split(";"))
    return {name: set(sources) for name, *sources in directives}


@pytest.mark.parametrize(
    ("path", "exceptions"),
    [
        ("/", {"style-src-elem 'unsafe-inline'", "img-src blob:", "trusted-types bokeh"}),
        ("/docs", {"img-src data:"}),
    ],
)
def test_pages_allow_no_inline_script_and_no_other_host(service, path, exceptions):
    policy = policy_of(service.client().get(path))
    assert policy["default-src"] == policy["frame-ancestors"] == {"'none'"}
    assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == {"'self'"}
    assert policy.pop("require-trusted-types-for") == {"'script'"}
    strict = {"'none'", "'self'"}
    assert {f"{name} {source}" for name in policy for source in policy[name] - strict} == exceptions


def test_the_reports_frame_can_run_no_script(service):
    policy = policy_of(service.client().get("/console/frame"))
    assert policy["default-src"] == {"'none'"}
    assert "script-src" not in policy


def test_a_file_that_has_not_changed_is_not_sent_again(service):
    client, path = service.client(), "/console/static/app/main.js"
    first = client.get(path)
    assert first.headers["content-type"].startswith("text/javascript")
    assert client.get(path, headers={"If-None-Match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize(
    "name", ["index.html", "app", "..%2Fpages.py", "%00", "libraries/bokeh.js"]
)
def test_only_the_consoles_assets_are_served(service, name):
    assert service.client().get(f"/console/static/{name}").status_code == 404
