import pytest

from tests.service.client.relay import Relay
from tests.service.live import ADMIN_KEY
from wardrank import Client, connection


@pytest.fixture
def client(service):
    with Client(service.url, ADMIN_KEY) as opened:
        yield opened


@pytest.fixture
def relay(service):
    with Relay(service) as running:
        yield running


@pytest.fixture
def relayed(relay, monkeypatch):
    """A client whose requests go by way of `relay`."""
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.01)
    with Client(relay.url, ADMIN_KEY) as opened:
        yield opened
