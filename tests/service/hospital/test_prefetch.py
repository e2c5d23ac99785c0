"""A hook gets all the data that it needs, from the call or a listed server, or gets no card."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from core.errors import InputError
from core.tables.options import Limits
from schemas.hospital.hooks import HookCall
from service.hospital.hooks.discovery import templates
from service.hospital.hooks.fetching import MOST_REQUESTS, FhirServer
from service.hospital.hooks.prefetch import extract_patient
from service.hospital.record.times import Decision
from service.settings import Settings
from tests.service.hospital.outside import MockServer
from tests.service.hospital.records import (
    CONFUSION,
    EARLIER,
    condition,
    encounter,
    hook_call,
    mapped,
    observation,
    patient,
    searchset,
)

MAPPED = mapped(
    {"pulse": {"loinc": ["8867-4"], "unit": "/min"}, "confused": {"condition": [CONFUSION]}},
    {"confused": {"usual": (0, 0, 1)}},
)
OLDER, NEWER = observation("8867-4", 70, "/min", EARLIER), observation("8867-4", 140, "/min")
WHOLE = {"patient": patient(), "observations": searchset(NEWER), "conditions": searchset()}
FAILURE = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "timeout"}]}


@pytest.fixture
def server():
    with MockServer() as mock:
        yield mock


def read(prefetch, server=None, mapped=MAPPED, seconds=20, **fields):
    base = [f"{server.url}/fhir"] if server else []
    named = {"fhirServer": base[0], "fhirAuthorization": {"access_token": "t0k"}} if server else {}
    call = HookCall.model_validate(hook_call(prefetch, **named | fields))
    settings = Settings(fhir_servers=base, fhir_seconds=seconds)
    decision = Decision.of(None, datetime(2025, 3, 1, 12, tzinfo=UTC), None)
    with closing(FhirServer(call.fhir_server, server and "t0k", settings, Limits())) as fhir:
        return extract_patient(mapped, decision, call, fhir)


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    assert caught.value.code == "data_not_supplied"
    return caught.value.detail


def test_templates_ask_for_what_the_mapping_reads_and_for_its_panels():
    systolic = {"loinc": ["8480-6"], "codes": ["urn:x|a&b"], "unit": "mm[Hg]"}
    mapping = mapped({"x": systolic}, applies_to={"encounter_classes": ["EMER"]}).mapping
    codes = "http://loinc.org|55284-4,http://loinc.org|8480-6,http://loinc.org|85354-9,urn:x|a%26b"
    assert templates(mapping, "encounter-start") == {
        "patient": "Patient/{{context.patientId}}",
        "observations": "Observation?patient={{context.patientId}}&code=" + codes,
        "encounter": "Encounter/{{context.encounterId}}",
    }
    assert "encounterId" not in str(templates(mapping, "patient-view"))


@pytest.mark.parametrize("none", [None, searchset(), searchset(total=0)])
def test_null_and_an_empty_list_both_mean_that_there_is_none(none):
    assert read(WHOLE | {"conditions": none}).case == {"pulse": 140, "confused": 0}
    assert read(WHOLE | {"observations": none}).case == {"pulse": None, "confused": 0}


@pytest.mark.parametrize("key", WHOLE)
def test_a_key_that_is_absent_or_failed_does_not(key):
    assert key in refusal({name: found for name, found in WHOLE.items() if name != key})
    assert key in refusal(WHOLE | {key: FAILURE})
    assert key in refusal(WHOLE | {key: searchset(FAILURE)})
    assert key in refusal(WHOLE | {key: {"resourceType": "Basic"}})


def test_data_of_another_patient_gives_no_card():
    with pytest.raises(InputError, match="patientId"):
        read(WHOLE, id="someone-else")
    assert "no Patient" in refusal(WHOLE | {"patient": None})
    theirs = condition("icd|I10", subject={"reference": "Patient/other"})
    assert "conditions" in refusal(WHOLE | {"conditions": searchset(theirs)})


def test_a_reference_may_be_absolute_to_the_callers_own_server():
    for server, pulse in (("https://ehr.test/r4", 140), ("https://other.test/r4", None)):
        reading = NEWER | {"subject": {"reference": f"{server}/Patient/p"}}
        found = read(
            WHOLE | {"observations": searchset(reading)}, fhirServer="https://ehr.test/r4/"
        )
        assert found.case["pulse"] == pulse


def test_the_encounter_in_the_context_is_the_one_that_counts():
    emergency = mapped({"x": {"constant": 1}}, applies_to={"encounter_classes": ["EMER"]})
    visits = searchset(encounter("EMER", id="a"), encounter("AMB", "2025-01-01", id="b"))

    def standing(visits, **context):
        prefetch = {"patient": patient(), "encounters": visits}
        return read(prefetch, mapped=emergency, context={"patientId": "p"} | context).standing

    assert standing(visits) == standing(visits, encounterId="a") == "inside"
    assert standing(visits, encounterId="b") == standing(None) == "outside"
    assert standing(visits, encounterId="unlisted") == "unknown"


def test_further_pages_are_fetched_with_the_calls_token(server):
    server.pages["/fhir"] = searchset(OLDER, next=f"{server.url}/fhir/moved")
    server.pages["/fhir/moved"] = (302, {"Location": "/fhir/last"})
    server.pages["/fhir/last"] = searchset(NEWER)
    first = searchset(next=f"{server.url}/fhir?_getpages=2", total=2)
    assert read(WHOLE | {"observations": first}, server).case["pulse"] == 140
    paths = ["/fhir?_getpages=2", "/fhir/moved", "/fhir/last"]
    assert server.requests == [(path, "Bearer t0k") for path in paths]


def test_only_what_was_not_prefetched_is_fetched(server):
    server.pages["/fhir/Observation"] = searchset(NEWER)
    server.pages["/fhir/Condition"] = searchset(condition(CONFUSION))
    found = read({"patient": patient(), "conditions": FAILURE}, server)
    assert found.case == {"pulse": 140, "confused": 1}
    observations, conditions = (path.replace("%7C", "|") for path, _ in server.requests)
    assert observations.endswith("?patient=p&code=http://loinc.org|8867-4&date=ge2025-02-27")
    assert conditions == "/fhir/Condition?patient=p"


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ((500, {}), "answered 500"),
        ((401, {}), "answered 401"),
        ((302, {"Location": "/fhir/2"}), f"over {MOST_REQUESTS} pages"),
        ((302, {"Location": "/elsewhere"}), "leads away"),
        ("not a resource", "did not answer with a resource"),
        (FAILURE, "not a Bundle"),
        (searchset(NEWER, next="2"), "circle"),
        (searchset(OLDER), "1 of its 2"),
        (1.0, "in time"),
    ],
)
def test_a_partial_list_is_never_scored_as_if_whole(server, page, reason):
    server.pages["/fhir/2"] = page
    prefetch = WHOLE | {"observations": searchset(OLDER, next="2", total=2)}
    assert reason in refusal(prefetch, server, seconds=0.2 if page == 1.0 else 20)


def test_nothing_is_fetched_from_beyond_the_listed_base(server):
    with MockServer() as other:
        server.pages["/fhir/moved"] = (307, {"Location": f"{other.url}/fhir/2"})
        for link in (
            f"{other.url}/fhir/2",
            f"{server.url}/fhir/moved",
            f"{server.url}/fhir-admin/2",
            f"{server.url}/fhir/../admin",
            f"{server.url}/fhir/%2e%2e/admin",
            server.url.replace("//", "//user@") + "/fhir/2",
        ):
            assert "leads away" in refusal(WHOLE | {"conditions": searchset(next=link)}, server)
        assert "WARDRANK_FHIR_SERVERS" in refusal({}, server, fhirServer=f"{other.url}/fhir")
        assert "no `fhirServer`" in refusal({})
    assert other.requests == []
    assert [path for path, _ in server.requests] == ["/fhir/moved"]
