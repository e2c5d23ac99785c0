"""Alerts in the API, in the metrics and at a webhook."""

import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import polars as pl
import pytest

from service.storage import tables
from tests.service.cohorts import cohort
from tests.service.decisions.record import backdate, feed, report_outcomes, set_alias
from tests.service.live import until


def check(service, name):
    found = service.call("POST", "/v1/alerts/check", params={"model": name})["items"]
    return {alert["kind"]: alert for alert in found}


def in_fahrenheit(frame):
    return frame.with_columns(pl.col("temperature") * 1.8 + 32)


def test_drift_is_raised_once_and_resolved(service, recorded):
    first, second, third = cohort(900, seed=11).iter_slices(300)
    assert check(service, recorded) == {}
    feed(service, recorded, first)
    assert check(service, recorded) == {}
    feed(service, recorded, in_fahrenheit(second))
    raised = check(service, recorded)
    assert list(raised) == ["drift"]
    assert "Temperature" in raised["drift"]["message"]
    assert check(service, recorded) == raised
    assert 'wardrank_alerts{kind="drift"} 1.0' in service.http.get("/metrics").text
    feed(service, recorded, third)
    assert check(service, recorded) == {}
    (ended,) = service.call("GET", "/v1/alerts", params={"model": recorded})["items"]
    assert (ended["id"], ended["state"]) == (raised["drift"]["id"], "resolved")


@pytest.mark.one_backend
def test_decay_a_broken_low_band_and_a_quiet_feed(service, recorded):
    new = cohort(1500, seed=12)
    backdate(service, feed(service, recorded, new), tables.now() - timedelta(days=40))
    report_outcomes(service, recorded, new)
    assert check(service, recorded) == {}
    report_outcomes(service, recorded, new.with_columns(died=pl.int_range(1500) % 4 == 0))
    service.call("PUT", f"/v1/models/{recorded}/recording", json={"days": 400, "quiet_hours": 6})
    raised = check(service, recorded)
    assert raised.keys() == {"decay", "low_band", "quiet"}
    assert "Check the feed." in service.command("alerts", recorded).stdout
    assert "more events" in raised["decay"]["message"]
    assert "AUROC has fallen" in raised["decay"]["message"]

    service.call("POST", f"/v1/models/{recorded}/bands", json={"high_risk_share": 0.2})
    set_alias(service, recorded, "live", 2)
    assert check(service, recorded) == {"quiet": raised["quiet"]}
    service.call("DELETE", f"/v1/models/{recorded}/recording")
    assert check(service, recorded) == {}


@pytest.fixture
def webhook():
    """It refuses its first call."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204 if calls[1:] else 500)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/hook?token=hush", calls
        server.shutdown()


@pytest.mark.one_backend
def test_two_machines_check_each_tick_once_and_tell_the_webhook(
    service, model, new_service, new_cluster, webhook, tmp_path
):
    url, calls = webhook
    settings = {"alert_webhook": url, "check_schedule": "*/4 * * * * *"}
    settings["environment"] = new_cluster()
    archive = service.http.get(f"/v1/models/{model}/export").content
    api = new_service(tmp_path / "api", **settings)
    with api, new_service(tmp_path / "worker", 1, "worker", **settings) as other:
        api.call("POST", "/v1/models", data={"name": "ward"}, files={"file": archive})
        assert not api.processes("worker.main") + other.processes("worker.main")
        api.call("PUT", "/v1/models/ward/recording", json={"days": 30})
        feed(api, "ward", in_fahrenheit(cohort(300, seed=13)))

        def ticks():
            events = (event for machine in (api, other) for event in machine.events())
            return [event["tick"] for event in events if event["event"] == "records checked"]

        until(lambda: len(calls) >= 2 and len(ticks()) >= 2, 120)
        (alert,) = api.call("GET", "/v1/alerts")["items"]
    assert len(set(ticks())) == len(ticks())
    assert calls == [alert | {"text": f"ward@1, drift alert open: {alert['message']}"}] * 2
    assert "hush" not in api.log.read_text() + other.log.read_text()
