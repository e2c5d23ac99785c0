"""The one-time link that `wardrank serve` prints."""

import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from service.access.link import MINUTES, OwnerLink
from service.cli.operation import _announce
from service.errors import Unauthenticated
from service.settings import Settings
from tests.service.live import COMMAND, Service


@pytest.fixture
def on_a_terminal(browser, tmp_path):
    """A new service whose output is a terminal, and the link that it printed."""
    service = Service(tmp_path, workers=0)
    screen, terminal = os.openpty()
    with service.log.open("w") as log, os.fdopen(screen) as lines:
        service.process = subprocess.Popen(
            COMMAND + service.arguments, env=service.environment, stdout=terminal, stderr=log
        )
        os.close(terminal)
        try:
            service.url = lines.readline().split()[-1]
            yield service, next(line.strip() for line in lines if "/#/link/" in line)
        finally:
            service.stop()


def test_the_link_signs_the_owner_in_once_to_a_console_that_explains_itself(
    on_a_terminal, new_console
):
    service, link = on_a_terminal
    owner = new_console(service.url)
    owner.page.goto(link)
    owner.shows("(owner)")
    assert owner.page.url == f"{service.url}/#/data"
    for address, text in {
        "#/data": "From a spreadsheet to a ranked list",
        "#/rank": "No model can rank patients yet",
        "#/board": "No live model can rank patients yet",
        "#/models": "No models yet",
        "#/jobs": "No jobs yet",
        "#/keys": "No keys yet",
        "#/nowhere": "No such page",
    }.items():
        owner.open(address)
        owner.shows(text)
        owner.check()

    latecomer = new_console(service.url)
    with latecomer.refusals():
        latecomer.page.goto(link)
        latecomer.shows("A sign-in link works once")
    expect(latecomer.field("Key")).to_be_focused()
    latecomer.check()
    assert link.rpartition("/")[2] not in service.log.read_text()


@pytest.mark.parametrize(
    ("host", "is_terminal", "printed"),
    [
        ("127.0.0.1", True, True),
        ("localhost", True, True),
        ("[::1]", True, True),
        ("127.0.0.1", False, False),
        ("0.0.0.0", True, False),
        ("[::]", True, False),
        ("", True, False),
    ],
)
def test_the_link_is_only_for_a_terminal_on_loopback(
    host, is_terminal, printed, capsys, monkeypatch
):
    runtime = SimpleNamespace(
        stores=SimpleNamespace(settings=Settings()), gate=SimpleNamespace(link=OwnerLink())
    )
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    _announce(runtime, f"http://{host}:8000")
    output = capsys.readouterr().out
    assert output.startswith(f"Wardrank is listening on http://{host}:8000\n")
    assert ("/#/link/" in output) == printed


def test_the_link_runs_out(monkeypatch):
    link = OwnerLink()
    token, later = link.issue(), time.time() + 60 * MINUTES + 1
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(Unauthenticated):
        link.redeem(token)
