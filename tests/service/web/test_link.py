"""The one-time link that `wardrank serve` prints."""

import time
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from service.access.link import MINUTES, OwnerLink
from service.cli.operation import _announce
from service.errors import Unauthenticated
from service.settings import Settings


@pytest.fixture
def unused_service(new_service, browser, tmp_path):
    with new_service(tmp_path, workers=0, environment={"JOURNAL_STREAM": ""}) as service:
        yield service


def test_the_link_signs_the_owner_in_once_to_a_console_that_explains_itself(
    unused_service, new_console
):
    service = unused_service
    link = next(line.strip() for line in service.process.stdout if "/#/link/" in line)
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
    ("host", "journal", "printed"),
    [
        ("127.0.0.1", "", True),
        ("localhost", "", True),
        ("[::1]", "", True),
        ("127.0.0.1", "8:1234", False),
        ("0.0.0.0", "", False),
        ("[::]", "", False),
        ("", "", False),
    ],
)
def test_the_link_is_only_for_loopback_and_never_for_the_journal(
    host, journal, printed, capsys, monkeypatch
):
    runtime = SimpleNamespace(
        stores=SimpleNamespace(settings=Settings()), gate=SimpleNamespace(link=OwnerLink())
    )
    monkeypatch.setenv("JOURNAL_STREAM", journal)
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
