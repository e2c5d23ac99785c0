"""A hook gets all the data that it needs, from the call or a listed server, or gets no card."""

import pytest

from core.errors import InputError
from service.protocols.cds_hooks.discovery import templates
from service.protocols.cds_hooks.fetching import MOST_REQUESTS, PAGE_SIZE
from tests.service.mappings.records import (
    CONFUSION,
    condition,
    encounter,
    mapped,
    observation,
    outcome,
    patient,
    searchset,
)
from tests.service.protocols.calls import NOW, read_call
from tests.service.protocols.outside import MockServer

MAPPED = mapped(
    {"pulse": {"loinc": ["8867-4"], "unit": "/min"}, "confused": {"condition": [CONFUSION]}},
    {"confused": {"usual": (0, 0, 1)}},
)
NEWER = observation("8867-4", 140, "/min")
OTHER = condition("icd|I10")
WHOLE = {"patient": patient(), "observations": searchset(NEWER), "conditions": searchset()}
FAILURE = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "timeout"}]}


@pytest.fixture
def server():
    with MockServer() as mock:
        yield mock


def read(prefetch, server=None, mapped=MAPPED, **options):
    return read_call(mapped, prefetch, server, **options)


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    assert caught.value.code == "data_not_supplied"
    return caught.value.detail


def test_templates_ask_for_what_the_mapping_reads_and_for_its_panels():
    systolic = {"loinc": ["8480-6"], "codes": ["urn:x|a&b$"], "unit": "mm[Hg]"}
    mapping = mapped({"x": systolic}, applies_to={"encounter_classes": ["EMER"]})
    codes = "".join(f"http://loinc.org%7C{code}," for code in ("55284-4", "8480-6", "85354-9"))
    codes += "urn:x%7Ca%26b%5C%24"
    assert templates(mapping, "encounter-start", NOW) == {
        "patient": "Patient/{{context.patientId}}",
        "observations": "Observation?patient={{context.patientId}}&code=" + codes,
        "encounter": "Encounter/{{context.encounterId}}",
    }
    assert "encounterId" not in str(templates(mapping, "patient-view", NOW))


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


def test_a_warning_on_a_fetched_page_is_a_note_and_an_error_a_refusal(server):
    prefetch = {"patient": patient(), "observations": searchset(NEWER)}
    warning = outcome("warning", "suppressed", diagnostics="Some were left out")
    server.pages["/fhir/Condition"] = searchset(next=f"{server.url}/fhir/2", total=1)
    server.pages["/fhir/2"] = searchset(condition(CONFUSION), warning)
    found = read(prefetch, server)
    assert found.case["confused"] == 1
    assert found.notes == ["The record system warns: Some were left out."]
    server.pages["/fhir/2"] = searchset(condition(CONFUSION), FAILURE)
    assert "reports a failure" in refusal(prefetch, server)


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


def test_a_list_that_came_in_part_is_fetched_whole_with_the_calls_token(server):
    first = searchset(condition("icd|I10"), next=f"{server.url}/fhir?_getpages=a|b", total=2)
    server.pages["/fhir/Condition"] = first
    server.pages["/fhir"] = searchset(next=f"{server.url}/fhir/moved")
    server.pages["/fhir/moved"] = (302, {"Location": "/fhir/last"})
    server.pages["/fhir/last"] = searchset(condition(CONFUSION))
    paths = ["/Condition?patient=p&_count=200", "?_getpages=a%7Cb", "/moved", "/last"]
    paths.append("/Encounter?patient=p&_count=200")
    for part in (first, first | {"link": []}):
        server.requests.clear()
        assert read(WHOLE | {"conditions": part}, server).case["confused"] == 1
        assert server.requests == [(f"/fhir{path}", "Bearer t0k") for path in paths]


def test_only_what_was_not_prefetched_is_fetched(server):
    server.pages["/fhir/Observation"] = searchset(NEWER)
    server.pages["/fhir/Condition"] = searchset(condition(CONFUSION))
    found = read({"patient": patient(), "conditions": FAILURE}, server)
    assert found.case == {"pulse": 140, "confused": 1}
    assert sorted(path for path, _ in server.requests) == [
        "/fhir/Condition?patient=p&_count=200",
        "/fhir/Encounter?patient=p&_count=200",
        "/fhir/Observation?patient=p&code=http://loinc.org%7C8867-4&date=ge2025-02-27&_count=200",
    ]


@pytest.mark.parametrize("counted", ["refused", "cut short"])
def test_a_server_that_misreads_count_is_asked_without_it(server, counted):
    listed = [condition("icd|I10") for _ in range(PAGE_SIZE)] + [condition(CONFUSION)]
    answer = (400, {}) if counted == "refused" else searchset(*listed[:PAGE_SIZE])
    server.pages["/fhir/Condition"] = lambda q: answer if "_count" in q else searchset(*listed)
    assert read(WHOLE | {"conditions": FAILURE}, server).case["confused"] == 1


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ((500, {}), "answered 500"),
        ((401, {}), "answered 401"),
        ((302, {"Location": "/fhir/2"}), f"over {MOST_REQUESTS} pages"),
        ((302, {"Location": "/elsewhere"}), "leads away"),
        ("not a resource", "did not answer with a resource"),
        (FAILURE, "not a Bundle"),
        (searchset(condition(CONFUSION), next="2"), "circle"),
        (searchset(OTHER), "1 of its 2"),
        (1.0, "in time"),
    ],
)
def test_a_partial_list_is_never_scored_as_if_whole(server, page, reason):
    server.pages["/fhir/2"] = page
    server.pages["/fhir/Condition"] = searchset(OTHER, next="2", total=2)
    prefetch = WHOLE | {"conditions": FAILURE}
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
            server.pages["/fhir/Condition"] = searchset(next=link)
            assert "leads away" in refusal(WHOLE | {"conditions": FAILURE}, server)
        assert "WARDRANK_FHIR_SERVERS" in refusal({}, server, fhirServer=f"{other.url}/fhir")
        assert "no `fhirServer`" in refusal({})
    assert other.requests == []
    assert [path for path, _ in server.requests if "Condition" not in path] == ["/fhir/moved"]
