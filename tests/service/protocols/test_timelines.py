"""Models of timed readings, by every protocol of a running service. The stays are simulated."""

import json
import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tests.core.timeline.stays import DECISION, LONG, simulate
from tests.service.mappings.records import (
    SNOMED,
    bundle,
    concept,
    condition,
    encounter,
    hook_call,
    observation,
    outcome,
    patient,
    pressure,
    searchset,
)
from tests.service.protocols.calls import Observations
from tests.service.protocols.outside import MockServer
from tests.service.protocols.test_protocols import ours

pytestmark = pytest.mark.one_backend

DIABETES, MINUTE = f"{SNOMED}|44054006", timedelta(minutes=1)
LEVELS = {"alert": "248234008", "confused": "40917007"}
INPUTS = {
    "age": {"patient": "age"},
    "HR": {"loinc": ["8867-4"], "unit": "/min"},
    "SBP": {"loinc": ["8480-6"], "unit": "mm[Hg]"},
    "lactate": {"loinc": ["2524-7"], "unit": "mmol/L"},
    "alertness": {"loinc": ["67775-7"], "values": {code: word for word, code in LEVELS.items()}},
    "dx:diabetes": {"condition": [DIABETES]},
}
BOTH = pytest.mark.parametrize("name", ["minutes", "dates"])


@pytest.fixture(scope="module")
def hospital():
    with MockServer() as mock:
        yield mock


@pytest.fixture(scope="module")
def site(new_service, hospital, tmp_path_factory):
    """With the models `minutes` and `dates`, which differ in how their times were written."""
    settings = {"fhir_servers": json.dumps([f"{hospital.url}/fhir"]), "fhir_seconds": 120}
    with new_service(tmp_path_factory.mktemp("site"), **settings) as running:
        stays, readings = simulate()
        train(running, "minutes", stays, readings, unit="minutes")
        train(running, "dates", dated(stays, "at"), dated(readings, "time"))
        for name in ("minutes", "dates"):
            running.call("PUT", f"/v1/models/{name}/fhir-mapping", json={"inputs": INPUTS})
        yield running


def dated(table, column):
    day = pl.col("id").str.slice(1).cast(pl.Int64)
    moment = pl.datetime(2022, 1, 1, 7, 11) + pl.duration(days=day, minutes=pl.col(column))
    return table.with_columns(moment.dt.strftime("%Y-%m-%dT%H:%M:%SZ").alias(column))


def train(site, name, stays, readings, **timeline):
    site.train(
        kind="risk",
        model=name,
        dataset=site.upload(stays),
        timeline=LONG | {"dataset": site.upload(readings)} | timeline,
        outcome="died",
        inputs=["age"],
        about={"outcome": "death", "horizon": "in hospital"},
        columns={"HR": {"label": "Pulse"}},
        low_risk_rate=0.12,
        method="net",
        options={"epochs": 40},
        compare_without_extra_tasks=False,
    )


class Stay:
    """One patient's readings, each as its minutes before now, its name and its value."""

    def __init__(self, readings, hours=6):
        self.now = datetime.now(UTC).replace(microsecond=0)
        self.readings = [(self.now - ago * MINUTE, name, value) for ago, name, value in readings]
        self.began = self.now - timedelta(hours=hours)

    def case(self, name, at=None):
        at = at or self.now

        def written(time):
            return time.isoformat() if name == "dates" else (time - self.began) / MINUTE

        readings = [{"time": written(t), "name": n, "value": v} for t, n, v in self.readings]
        return {"age": 50, "at": written(at), "readings": readings}

    def record(self, order=None):
        found = [resource(*reading) for reading in self.readings]
        if order:
            order.shuffle(found)
        born = (self.now - timedelta(days=50 * 365 + 100)).date().isoformat()
        return {
            "patient": patient(birthDate=born),
            "observations": searchset(*(r for r in found if r["resourceType"] == "Observation")),
            "conditions": searchset(*(r for r in found if r["resourceType"] == "Condition")),
            "encounters": searchset(encounter("IMP", self.began.isoformat())),
        }


def resource(time, name, value):
    when = time.isoformat()
    match name:
        case "HR":
            return observation("8867-4", value, "{beats}/min", when)
        case "SBP":
            return pressure(value, 70, when)
        case "lactate":  # drawn before its result was known, and in another unit
            drawn = (time - 20 * MINUTE).isoformat()
            return observation("2524-7", round(1000 * value), "umol/L", drawn, issued=when)
        case "alertness":
            level = concept(f"{SNOMED}|{LEVELS[value]}")
            return observation("67775-7", when=when, valueCodeableConcept=level)
    return condition(DIABETES, recordedDate=when)


def course(first, last):
    """Six hours of ordinary readings, in which the pulse goes from `first` to `last`."""
    agos = range(320, 0, -45)
    pulses = [(ago, "HR", round(last + (first - last) * (ago - 5) / 315)) for ago in agos]
    others = [(300, "alertness", "alert"), (60, "alertness", "alert"), (260, "lactate", 1.5)]
    return [*pulses, *((ago, "SBP", 120 + ago % 7) for ago in agos), *others]


SETTLING, RISING = course(105, 78), course(70, 118)


def drawn(chance):
    readings = course(chance.randint(70, 110), chance.randint(70, 110))
    readings = [reading for reading in readings if chance.random() < 0.85]
    readings += [(chance.uniform(0, 350), "HR", chance.randint(70, 110)) for _ in range(12)]
    readings += [(30, "alertness", "confused")] * chance.randint(0, 1)
    readings += [(chance.randint(0, 30_000), "dx:diabetes", None)] * chance.randint(0, 2)
    later = [(-2000, "HR", 170), (-3000, "dx:diabetes", None), (-2500, "alertness", "confused")]
    return Stay([*readings, *later, (90_000, "HR", 160)])


def predict(site, name, record, at=None):
    query = {"at": at.isoformat()} if at else {}
    return site.call("POST", f"/fhir/{name}/$predict", json=bundle(*record.values()), params=query)


def card(site, name, prefetch, **fields):
    return site.call("POST", f"/cds-services/{name}", json=hook_call(prefetch, **fields))["cards"][
        0
    ]


def serve(hospital, record, order="none"):
    """The fields of a call whose data is to be fetched, five readings to a page."""
    readings = [entry["resource"] for entry in record["observations"]["entry"]]
    hospital.pages |= {
        "/fhir/Patient/p": record["patient"],
        "/fhir/Observation": Observations(readings, order, size=5),
        "/fhir/Condition": record["conditions"],
        "/fhir/Encounter": record["encounters"],
    }
    return {"fhirServer": f"{hospital.url}/fhir"}


def infer(site, name, cases, **parameters):
    columns = {field: [case[field] for case in cases] for field in cases[0]}
    columns["readings"] = [c if isinstance(c, str) else json.dumps(c) for c in columns["readings"]]
    inputs = [
        {"name": t["name"], "datatype": t["datatype"], "shape": [len(cases)]}
        | {"data": columns[t["name"]]}
        for t in site.call("GET", f"/v2/models/{name}")["inputs"]
    ]
    request = {"inputs": inputs, "parameters": parameters}
    return site.http.post(f"/v2/models/{name}/infer", json=request).json()


def output(reply, name):
    return next(tensor["data"] for tensor in reply["outputs"] if tensor["name"] == name)


def same_as_json(site, name, stay, shown):
    said = shown["extension"]
    (own,) = site.rank(name, [stay.case(name, datetime.fromisoformat(said["wardrank.decision"]))])
    assert (said.get("wardrank.probability"), said["wardrank.band"]) == (
        own["probability"],
        own["band"],
    )
    return own["probability"]


@BOTH
def test_a_patient_has_exactly_one_probability_by_every_route(site, hospital, name):
    chance = random.Random(name)
    stays = [drawn(chance) for _ in range(8)]
    cases = [stay.case(name) for stay in stays]
    own = site.rank(name, cases)
    probabilities = [case["probability"] for case in own]
    assert len(set(probabilities) - {None}) >= 6
    assert output(infer(site, name, cases), "probability") == probabilities
    for stay, expected in zip(stays, own, strict=True):
        record = stay.record(chance)
        same_as_json(site, name, stay, card(site, name, record))
        order = chance.choice(["newest", "oldest", "none"])
        same_as_json(site, name, stay, card(site, name, {}, **serve(hospital, record, order)))

        stay.readings += [(stay.now + MINUTE / 60, "HR", 180), (stay.now + MINUTE, "lactate", 9)]
        assessment = predict(site, name, stay.record(chance), stay.now)
        assert ours(assessment, "band") == expected["band"]
        if expected["probability"] is not None:
            assert ours(assessment, "probability") == expected["probability"]


def test_a_card_tells_what_the_readings_did_and_an_assessment_cites_them(site):
    record = Stay(RISING).record()
    shown, assessment = card(site, "minutes", record), predict(site, "minutes", record)
    sentence = "Pulse rose from 70 to 118 in 5 hours, which raises the estimate"
    assert f"- {sentence}\n" in shown["detail"]
    assert sentence in assessment["prediction"][0]["rationale"]
    sent = {f"Observation/{entry['resource']['id']}" for entry in record["observations"]["entry"]}
    assert sent <= {reference["reference"] for reference in assessment["basis"]}
    assert card(site, "minutes", Stay(SETTLING).record())["summary"].startswith("Low risk")


@pytest.mark.parametrize(
    ("name", "readings", "hours", "words"),
    [
        ("minutes", SETTLING, 240, "The model is for the first 6 hours"),
        ("dates", [*SETTLING, (800, "HR", 80)], 240, "The model is for the first 6 hours"),
        ("minutes", [(5, "HR", 80), (20, "HR", 80), (5, "SBP", 120)], 6, "do not go back that far"),
        ("dates", [], 6, "no recent reading"),
        ("dates", [r for r in SETTLING if r[0] > 200], 6, "for the present: Pulse, SBP"),
    ],
)
def test_an_untimely_patient_is_undetermined_in_plain_words(
    site, hospital, name, readings, hours, words
):
    record = Stay(readings, hours).record()
    for shown in (card(site, name, record), card(site, name, {}, **serve(hospital, record))):
        assert shown["extension"]["wardrank.band"] == "undetermined"
        assert words in shown["detail"]


def test_a_stale_pulse_is_named_and_is_not_low(site):
    stay = Stay([(ago, name, value) for ago, name, value in SETTLING if name != "HR" or ago > 200])
    shown = card(site, "dates", stay.record())
    same_as_json(site, "dates", stay, shown)
    assert shown["extension"]["wardrank.band"] != "low"
    assert "Not measured recently enough to stand for the present: Pulse." in shown["detail"]


def test_with_no_encounter_a_decision_comes_when_it_usually_did(site):
    stay = Stay(SETTLING)
    record = {key: found for key, found in stay.record().items() if key != "encounters"}
    assert stay.case("minutes")["at"] == DECISION
    assert same_as_json(site, "minutes", stay, card(site, "minutes", record))


def latest_only(record):
    newest = {}
    for entry in record["observations"]["entry"]:
        newest[str(entry["resource"]["code"])] = entry["resource"]
    return record | {"observations": searchset(*newest.values())}


def searched(record, url):
    links = {"link": [{"relation": "self", "url": f"https://ehr.test/Observation{url}"}]}
    return record | {"observations": record["observations"] | links}


def test_part_of_the_history_is_fetched_afresh_or_gives_no_probability(site, hospital):
    stay = Stay(RISING)
    record = stay.record()
    entries = [entry["resource"] for entry in record["observations"]["entry"]]
    hour_ago = f"{stay.now - 60 * MINUTE:%Y-%m-%dT%H:%M:%SZ}"
    refused = [
        record | {"observations": searchset(*entries[4:], next="https://ehr.test/2")},
        record | {"observations": searchset(*entries[4:], total=len(entries))},
        searched(record, "/$lastn?max=3"),
        searched(record, f"?_count={len(entries)}"),
        searched(record, f"?date=ge{hour_ago}"),
    ]
    for partial in refused:
        assert site.http.post("/cds-services/dates", json=hook_call(partial)).status_code == 412
    for partial in (*refused, latest_only(record)):
        shown = card(site, "dates", partial, **serve(hospital, record))
        assert same_as_json(site, "dates", stay, shown)

    cut_short = record | {"observations": searchset(*entries, outcome("warning", "too-costly"))}
    for partial in (latest_only(record), cut_short):
        shown = card(site, "dates", partial)
        assert shown["summary"].startswith("Undetermined")
        assert "The model needs all recent readings" in shown["detail"]
    for partial in (latest_only(record), cut_short, refused[2]):
        assert ours(predict(site, "dates", partial), "band") == "undetermined"


@pytest.mark.parametrize("failing", ["Observation", "Condition"])
def test_a_failed_page_gives_no_card(site, hospital, failing):
    fields = serve(hospital, Stay(SETTLING).record())
    hospital.pages[f"/fhir/{failing}"] = lambda query: (
        (500, {}) if "start" in query else searchset(next=f"{failing}?start=5")
    )
    reply = site.http.post("/cds-services/dates", json=hook_call({}, **fields))
    assert reply.status_code == 412
    assert "answered 500" in reply.text


def test_an_event_that_the_record_cannot_show_is_never_low(site):
    record = Stay(SETTLING).record()
    assessment = predict(site, "dates", record)
    assert ours(assessment, "band") == "moderate"
    rationale = assessment["prediction"][0]["rationale"]
    assert "Check dx:diabetes: not known from the record, and counted as absent." in rationale
    other = {"conditions": searchset(condition(f"{SNOMED}|195967001"))}
    assert ours(predict(site, "dates", record | other), "band") == "low"


def test_a_draft_can_be_set_and_tried_and_a_new_version_inherits(site):
    made = site.call("POST", "/v1/models/minutes/bands", json={"high_risk_share": 0.2})
    path = f"/v1/models/minutes@{made['version']}/fhir-mapping"
    assert site.call("GET", path)["mapping"] == {"inputs": INPUTS}
    draft = site.call("GET", f"{path}/draft")
    assert draft["mapping"]["inputs"]["lactate"]["unit"] == "mmol/L"
    assert any("'dx:diabetes' may or may not have happened" in q for q in draft["to_confirm"])
    site.call("PUT", path, json=draft["mapping"])

    records = [Stay(r).record() for r in ([*RISING, (900, "dx:diabetes", None)], SETTLING[:3])]
    request = {"bundles": [bundle(*r.values()) for r in records], "mapping": {"inputs": INPUTS}}
    found = {i["name"]: i for i in site.call("POST", f"{path}/dry-run", json=request)["inputs"]}
    assert [found["HR"][field] for field in ("is_series", "found", "stale")] == [True, 1, 1]
    assert [found["dx:diabetes"][state] for state in ("found", "unreadable")] == [1, 1]
    assert found["dx:diabetes"]["training_share"] == pytest.approx(0.3, abs=0.06)


def test_inference_describes_the_readings_and_flags_those_that_are_no_json(site):
    tensors = {t["name"]: t for t in site.call("GET", "/v2/models/minutes")["inputs"]}
    types = {name: tensor["datatype"] for name, tensor in tensors.items()}
    assert types == {"age": "FP64", "at": "FP64", "readings": "BYTES"}
    assert set(json.loads(tensors["readings"]["parameters"]["names"])) == INPUTS.keys() - {"age"}
    case = Stay(SETTLING).case("minutes")
    cases = [case, case | {"readings": "[{"}, case | {"readings": ""}]
    assert "Case 1: `readings` must be a list" in infer(site, "minutes", cases)["error"]
    bands = output(infer(site, "minutes", cases, invalid="flag"), "band")
    assert bands == ["low", "undetermined", "undetermined"]
