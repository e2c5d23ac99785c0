"""Our own searches find what the whole record would give, in few requests, on any server."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from service.http.runtime import BATCH_PROCESSES
from service.scoring.dispatch import COLD_BYTES
from tests.service.live import until
from tests.service.mappings.records import (
    SICK,
    WELL,
    hook_call,
    mapped,
    observation,
    patient,
    pressure,
    record_of,
    searchset,
)
from tests.service.protocols.calls import NOW, Observations, read_call
from tests.service.protocols.outside import MockServer

MAPPED = mapped(
    {
        "pulse": {"loinc": ["8867-4"], "unit": "/min"},
        "breaths": {"loinc": ["9279-1"], "unit": "/min", "max_age_hours": 6},
        "systolic": {"loinc": ["8480-6"], "unit": "mm[Hg]"},
        "diastolic": {"loinc": ["8462-4"], "unit": "mm[Hg]"},
        "temperature": {"loinc": ["8310-5"], "unit": "Cel"},
        "height": {"loinc": ["8302-2"], "unit": "cm", "max_age_hours": 5 * 8760},
    }
)
ORDERS = ("newest", "oldest", "none")


@pytest.fixture
def server():
    with MockServer() as mock:
        yield mock


def ago(now=NOW, **age):
    return (now - timedelta(**age)).isoformat()


def stay(rounds, hours, ended=0, now=NOW):
    """Three readings a round, each round's values being others than its neighbours'."""
    readings = []
    for n in range(rounds):
        when = ago(now, hours=ended + hours * (n + 1) / rounds)
        readings += [
            observation("8867-4", 60 + n % 97, "/min", when),
            observation("9279-1", 12 + n % 23, "/min", when),
            pressure(90 + n % 89, 50 + n % 37, when),
        ]
    return readings


def searched(server, readings, **habits):
    """The extract from our searches, which must be that of the whole record."""
    server.pages["/fhir/Observation"] = Observations(readings, **habits)
    found = read_call(MAPPED, {"patient": patient()}, server)
    whole = read_call(MAPPED, {"patient": patient(), "observations": searchset(*readings)})
    for field in ("case", "basis", "measured", "doubtful", "implausible"):
        assert getattr(found, field) == getattr(whole, field)
    return found


def test_each_input_is_searched_for_in_its_own_window(server):
    readings = [*stay(8, 24), *stay(200, 240, ended=1000)]
    readings.append(observation("8302-2", 171, "cm", ago(days=1500)))
    assert searched(server, readings).case["height"] == 171
    asked = {path.partition("&date=")[2]: path.count("%7C") for path, _ in server.requests}
    assert len(server.requests) == 3
    assert asked == {
        "ge2025-02-27&_count=200": 6,
        "ge2025-02-28&_count=200": 1,
        "ge2020-03-01&_count=200": 1,
    }


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("hours", "ended"), [(20, 0), (20, 3), (500, 0), (20, 25)])
@pytest.mark.slow
def test_5000_readings_take_few_pages_in_any_order(server, order, hours, ended):
    found = searched(server, stay(1667, hours, ended), order=order)
    assert found.case["pulse"] == (60 if ended < 24 else None)
    assert len(server.requests) <= (10 if order == "newest" else 40)


@pytest.mark.parametrize("times", ["dropped", "refused", "local", "ignored"])
def test_a_server_that_misreads_times_is_read_page_by_page(server, times):
    assert searched(server, stay(300, 20), order="oldest", times=times).case["pulse"] == 60


def test_a_prefetched_first_page_of_a_long_history_is_not_followed(server):
    readings = stay(300, 2000)
    server.pages["/fhir/Observation"] = Observations(readings)
    first = searchset(*readings[-50:], next=f"{server.url}/fhir/page2")
    found = read_call(MAPPED, {"patient": patient(), "observations": first}, server)
    assert (found.case["pulse"], len(server.requests)) == (60, 3)


@pytest.mark.parametrize(("replaced", "height"), [(False, 171), (True, None)])
def test_an_open_period_is_checked_for_a_successor_before_the_window(server, replaced, height):
    readings = [observation("8302-2", 171, "cm", None, effectivePeriod={"start": ago(days=4000)})]
    readings += [observation("8302-2", 165, "cm", ago(days=3000))] * replaced
    assert searched(server, readings).case["height"] == height


@pytest.mark.parametrize("seed", range(25))
def test_no_reading_that_cannot_be_used_ends_a_search(server, seed):
    chance = random.Random(seed)
    flaws = [
        {"status": "entered-in-error"},
        {"subject": {"reference": "Patient/other"}},
        {"valueQuantity": {"value": 150, "comparator": ">", "code": "/min"}},
        {"effectiveDateTime": "2099-07-07T21:12:00Z"},
        {"effectiveDateTime": "2025-03-01"},
    ]
    flaws, share = chance.sample(flaws, 2), chance.choice([0.2, 0.9, 1])
    ended, readings = chance.choice([0, 0.5, 5, 23]), []
    for _ in range(chance.randint(10, 60)):
        when = ago(hours=ended, minutes=int(10 ** chance.uniform(0, 3.6)))
        reading = observation(chance.choice(["8867-4", "9279-1"]), chance.randint(0, 99), "/min")
        reading["effectiveDateTime"] = when
        readings.append(reading | (chance.choice(flaws) if chance.random() < share else {}))
    searched(server, readings, order=chance.choice(ORDERS), size=4)


@pytest.fixture(scope="module")
def hospital():
    with MockServer() as mock:
        yield mock


@pytest.fixture(scope="module")
def site(new_service, service, ward, hospital, tmp_path_factory):
    settings = {"fhir_servers": json.dumps([f"{hospital.url}/fhir"]), "fhir_seconds": 120}
    with new_service(tmp_path_factory.mktemp("site"), workers=0, **settings) as running:
        archive = service.http.get(f"/v1/models/{ward}/export").content
        running.call("POST", "/v1/models", data={"name": "ward"}, files={"file": archive})
        yield running


def probability(site, hospital, prefetch):
    call = hook_call(prefetch, fhirServer=f"{hospital.url}/fhir")
    (card,) = site.call("POST", "/cds-services/ward", json=call)["cards"]
    return card["extension"]["wardrank.probability"]


@pytest.mark.one_backend
def test_a_stay_of_5000_readings_gets_the_card_of_its_latest(site, hospital):
    record = record_of(SICK)
    latest = [entry["resource"] for entry in record.pop("observations")["entry"]]
    earlier = stay(1665, 20, ended=0.2, now=datetime.now(UTC))
    hospital.pages["/fhir/Observation"] = Observations(earlier + latest, order="oldest")
    assert probability(site, hospital, record) == site.rank("ward", [SICK])[0]["probability"]


@pytest.mark.one_backend
def test_large_calls_that_wait_for_a_server_hold_up_no_batch(site, hospital):
    record, waiting, answer = record_of(SICK), [], threading.Event()
    conditions = record.pop("conditions")
    record["patient"]["text"] = {"div": "x" * COLD_BYTES}

    def slowly(query):
        waiting.append(query)
        answer.wait()
        return conditions

    hospital.pages["/fhir/Condition"] = slowly
    with ThreadPoolExecutor(BATCH_PROCESSES) as threads:
        calls = [
            threads.submit(probability, site, hospital, record) for _ in range(BATCH_PROCESSES)
        ]
        try:
            until(lambda: len(waiting) == BATCH_PROCESSES)
            assert len(site.rank("ward", [WELL] * 2000)) == 2000
            assert not any(call.done() for call in calls)
        finally:
            answer.set()
    assert {call.result() for call in calls} == {site.rank("ward", [SICK])[0]["probability"]}
