"""A service of the console's own, on SQLite, and a browser to look at it."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.cohorts import cohort, risk_job
from tests.service.live import unique
from tests.service.web.browser import FLAGS, PATIENCE_MS, Console


@pytest.fixture(scope="session")
def site(new_service, program, tmp_path_factory):
    program("chromium")
    with new_service(tmp_path_factory.mktemp("console")) as running:
        yield running


@pytest.fixture(scope="session")
def pneumonia(site):
    """The name of a model whose version 1 is live. Tests leave it as it is."""
    site.train(**risk_job(site.upload(cohort(), name="simulated cohort"), "pneumonia"))
    return "pneumonia"


@pytest.fixture(scope="session")
def archive(site, pneumonia):
    return site.http.get(f"/v1/models/{pneumonia}/export").content


@pytest.fixture
def twin(site, archive):
    """The name of a copy of `pneumonia`, which a test may change."""
    name = unique("twin")
    site.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    return name


# Playwright keeps an event loop running in this thread, which must not reach other folders' tests.
@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def new_console(browser):
    opened = []

    def open_console(url, **options):
        opened.append(Console(browser, url, **options))
        return opened[-1]

    yield open_console
    for console in opened:
        console.context.close()
    assert [fault for console in opened for fault in console.faults] == []


@pytest.fixture
def console(new_console, site):
    """Signed in as the owner."""
    return new_console(site.url).sign_in()


@pytest.fixture
def spare(site, pneumonia):
    """The name of a copy of `pneumonia` that a test may change. It is retired afterwards."""
    name, archive = unique("ward"), site.http.get(f"/v1/models/{pneumonia}@1/export").content
    site.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    yield name
    site.call("PUT", f"/v1/models/{name}/retirement")
