"""What is sent again after a fault, and what never is."""

import socket
import traceback
from types import SimpleNamespace

import pytest

from tests.service.client.relay import LOST
from tests.service.cohorts import cases, cohort, risk_job
from tests.service.live import ADMIN_KEY, unique
from wardrank import Client, Error, Unavailable, connection

pytestmark = [pytest.mark.one_backend, pytest.mark.filterwarnings("ignore::wardrank.Caution")]


@pytest.fixture
def pauses(monkeypatch):
    """The client's waits, which pass on a clock of their own."""
    taken = []
    clock = SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken))
    monkeypatch.setattr(connection, "time", clock)
    return taken


def test_a_job_whose_reply_is_lost_is_made_once(relayed, relay, dataset):
    relay.faults += [LOST, (503, "database_unavailable", 0), LOST]
    job = relayed.train(**risk_job(dataset, name := unique("once")))
    made = [item["id"] for item in relayed.items("jobs") if item["request"].get("model") == name]
    assert (made, len(relay.posts)) == ([job.id], 4)


def test_outcomes_are_sent_again_and_cases_are_not(relayed, relay, copy_of_model):
    relayed.record(name := copy_of_model(), days=30)
    today = cohort(20, seed=3)
    for fault, code in ((LOST, "no_reply"), ((503, "process_lost", 0), "process_lost")):
        relay.faults.append(fault)
        with pytest.raises(Unavailable, match=code):
            relayed.rank(name, today)
    assert (len(relay.posts), len(relayed.decisions(name))) == (2, 20)
    relay.faults.append(LOST)
    assert relayed.outcomes(name, today)["unchanged"] == 20
    assert relayed.performance(name)["versions"][0]["cases"] == 20


def test_an_upload_is_sent_again_whole_but_only_if_it_was_turned_away(relayed, relay, tmp_path):
    cohort(50).write_csv(file := tmp_path / f"{unique('past')}.csv")
    relay.faults += [(503, "busy", 0), (429, "rate_limited", 0)]
    assert relayed.upload(file)["rows"] == 50
    relay.faults.append(LOST)
    with pytest.raises(Unavailable):
        relayed.upload(file)
    assert [item["name"] for item in relayed.datasets()].count(file.name) == 2


def test_retry_after_is_kept_to_while_there_is_time(relayed, relay, model, pauses):
    relay.faults += [(429, "rate_limited", 7), (503, "busy", 5)]
    assert len(relayed.rank(model, cases(3))) == 3
    assert pauses == [7, 5]
    relay.faults += [(429, "rate_limited", 25)] * 3
    with pytest.raises(Unavailable) as refusal:
        relayed.rank(model, cases(3))
    assert (refusal.value.status, pauses) == (429, [7, 5, 25, 25])


def test_only_a_service_that_has_answered_is_waited_for(relay, pauses):
    client = Client(relay.url, ADMIN_KEY)
    client.models()
    relay.__exit__()
    with socket.socket() as holder:  # so that the port stays ours, and refuses
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(relay.server_address)
        with pytest.raises(Unavailable, match="unreachable"):
            Client(relay.url, ADMIN_KEY).models()
        assert not pauses
        with pytest.raises(Unavailable, match="unreachable"):
            client.models()
    assert 50 < sum(pauses) <= 60


def test_an_error_has_our_code_and_never_the_key(service, client):
    secret = unique("secret")
    for url, key, code in (
        (service.url, secret, "invalid_key"),
        (service.url, f"{secret}\nmore", "invalid_key"),
        (secret, service.url, "invalid_url"),
    ):
        with pytest.raises(Error, match=code) as refusal:
            Client(url, key).models()
        assert secret not in "".join(traceback.format_exception(refusal.value))
    with pytest.raises(Error) as refusal:
        client.rank("nothing", cases(1))
    assert (refusal.value.code, refusal.value.status) == ("model_not_found", 404)


def test_the_admin_key_is_found_for_loopback_alone(service, monkeypatch, tmp_path):
    (tmp_path / "admin.key").write_text(f"{ADMIN_KEY}\n")
    for name in ("API_KEY", "ADMIN_KEY"):
        monkeypatch.delenv(f"WARDRANK_{name}", raising=False)
    monkeypatch.setenv("WARDRANK_DATA_DIR", str(tmp_path))
    assert Client(service.url).call("GET", "me")["role"] == "admin"
    with pytest.raises(Error, match="no_key"):  # before anything is sent
        Client("https://wardrank.invalid")
