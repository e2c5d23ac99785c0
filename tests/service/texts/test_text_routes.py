"""A model that reads a text, on every route."""

import io
import zipfile
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from tests.core.words.visits import NAME, adding, simulate
from tests.service.live import unique, until
from tests.service.mappings.records import (
    SNOMED,
    bundle,
    encounter,
    hook_call,
    observation,
    patient,
    searchset,
)
from tests.service.problems import refusal

JOB = {
    "kind": "risk",
    "outcome": "admitted",
    "inputs": ["age", "complaint"],
    "texts": ["complaint"],
    "low_risk_rate": 0.08,
    "about": {"outcome": "admission", "horizon": "1 day"},
}
AGE = {"age": {"patient": "age"}}
OF_REASON = {"inputs": AGE | {"complaint": {"encounter": "reason"}}}
OF_OBSERVATION = {"inputs": AGE | {"complaint": {"loinc": ["8661-1"], "text": True}}}


@pytest.fixture(scope="module")
def visits(service):
    return service.upload(adding(simulate(800), f"seen by {NAME}", pl.int_range(pl.len()) < 9))


@pytest.fixture(scope="module")
def triage(service, visits):
    name = unique("triage")
    service.train(**JOB, dataset=visits, model=name)
    return name


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


def adult():
    return patient(birthDate=ago(days=365.25 * 40.5)[:10])


def visit(*reasons):
    return encounter(start=ago(hours=1), reasonCode=list(reasons))


def predict(service, model, *resources):
    return service.call("POST", f"/fhir/{model}/$predict", json=bundle(adult(), *resources))


def risk_of(service, model, text):
    return 100 * service.rank(model, [{"age": 40, "complaint": text}])[0]["probability"]


def test_json_a_file_a_tensor_a_job_and_an_import_agree(service, triage):
    frame = simulate(20, seed=1).select("age", "complaint")
    own = [case["score"] for case in service.rank(triage, frame.to_dicts())]
    csv = {"content": frame.write_csv(), "headers": {"Content-Type": "text/csv"}}
    assert [
        c["score"] for c in service.call("POST", f"/v1/models/{triage}/rank", **csv)["cases"]
    ] == own
    tensors = [
        {"name": name, "datatype": kind, "shape": [20], "data": frame[name].to_list()}
        for name, kind in (("age", "FP64"), ("complaint", "BYTES"))
    ]
    outputs = service.call("POST", f"/v2/models/{triage}/infer", json={"inputs": tensors})[
        "outputs"
    ]
    assert {output["name"]: output["data"] for output in outputs}["score"] == own
    job = service.run(kind="score", model=triage, dataset=service.upload(frame), explain=True)
    scored = pl.read_csv(service.http.get(f"/v1/jobs/{job['id']}/files/scores.csv").content)
    assert scored["score"].to_list() == pytest.approx(own)
    copy, archive = unique("copy"), service.http.get(f"/v1/models/{triage}/export").content
    service.call("POST", "/v1/models", data={"name": copy}, files={"file": archive})
    assert [case["score"] for case in service.rank(f"{copy}@1", frame.to_dicts())] == own


def test_no_rare_name_is_in_what_a_model_shows_or_in_the_log(service, triage):
    service.rank(triage, [{"age": 40, "complaint": f"rash {NAME}"}], explain=True)
    shown = {
        path: service.http.get(f"/v1/models/{triage}{path}").text
        for path in ("", "/schema", "/report", "/map", "/drift")
    }
    page = service.http.get(f"/v1/models/{triage}/report.html").text
    archive = zipfile.ZipFile(io.BytesIO(service.http.get(f"/v1/models/{triage}/export").content))
    files = [archive.read(name).decode("latin-1") for name in archive.namelist()]
    assert "weightiest words of complaint" in page
    assert any("throat" in text for text in files)
    for text in (*shown.values(), page, *files, service.log.read_text()):
        assert "gniew" not in text.lower()
    described = service.call("GET", f"/v1/models/{triage}/schema")["inputs"][1]
    assert (described["type"], described["categories"]) == ("text", None)


def test_a_megabyte_is_refused_without_being_quoted(service, triage):
    body = {"cases": [{"age": 40, "complaint": "secret " * 150_000}]}
    reply = service.http.post(f"/v1/models/{triage}/rank", json=body)
    refusal(reply, 422, "invalid_value")
    assert "limit is 10,000" in reply.text
    assert "secret" not in reply.text


def test_the_encounters_reason_is_read_by_fhir_a_hook_and_a_dry_run(service, triage):
    path = f"/v1/models/{triage}/fhir-mapping"
    draft = service.call("GET", f"{path}/draft")["mapping"]
    assert draft["inputs"] == OF_REASON["inputs"]
    service.call("PUT", path, json=draft)
    coded = {"system": SNOMED, "code": "29857009"}
    sick = visit({"text": "Fever"}, {"coding": [coded | {"display": "Chest pain"}]})
    answer = predict(service, triage, sick)
    assert answer["prediction"][0]["probabilityDecimal"] == risk_of(
        service, triage, "fever, chest pain"
    )
    call = hook_call({"patient": adult(), "encounters": searchset(sick)})
    (card,) = service.call("POST", f"/cds-services/{triage}", json=call)["cards"]
    assert "chest pain”" in card["detail"]

    mild = {"text": "sore throat, rash"}
    assert "in the low band" in str(predict(service, triage, visit(mild)))
    partly, long = visit(mild, {"coding": [coded]}), visit({"text": "rash " * 3000})
    assert "in the moderate band" in str(predict(service, triage, partly))
    pointer = {"reference": "Condition/1"}
    unnamed, named = (
        visit(mild) | {"reasonReference": [one]}
        for one in (pointer, pointer | {"display": "Fever"})
    )
    assert "in the moderate band" in str(predict(service, triage, unnamed))
    assert predict(service, triage, named)["prediction"][0]["probabilityDecimal"] == risk_of(
        service, triage, "sore throat, rash, fever"
    )
    bundles = [bundle(adult(), one) for one in (sick, partly, long, visit())]
    counts = service.call("POST", f"{path}/dry-run", json={"bundles": bundles})["inputs"][1]
    assert [counts[state] for state in ("found", "unreadable", "absent")] == [1, 2, 1]

    by_code = {"complaint": {"encounter": "reason", "codes_of": SNOMED}}
    service.call("PUT", path, json={"inputs": AGE | by_code})
    assert "Most of its words are unknown" in str(
        predict(service, triage, visit({"coding": [coded]}))
    )


def test_a_string_observation_is_read(service, triage):
    path = f"/v1/models/{triage}/fhir-mapping"
    service.call("PUT", path, json=OF_OBSERVATION)
    earlier, latest = ago(hours=2), ago(minutes=5)
    said = {"rash": earlier, "cough": latest, "chest pain": latest}
    notes = [observation("8661-1", when=t, valueString=s, id=s[:4]) for s, t in said.items()]
    answer = predict(service, triage, *notes)
    assert answer["prediction"][0]["probabilityDecimal"] == risk_of(
        service, triage, "chest pain, cough"
    )
    for inputs in (
        {"complaint": {"loinc": ["8661-1"], "unit": "1"}},
        {"complaint": {"encounter": "hours"}},
        {"age": {"loinc": ["8661-1"], "text": True}},
    ):
        reply = service.http.put(path, json={"inputs": OF_OBSERVATION["inputs"] | inputs})
        refusal(reply, 422, "mapping_does_not_fit")


def test_evaluation_a_study_and_promotion(service, triage, visits):
    later = adding(simulate(400, seed=1), "to ward", pl.col("admitted") == 1)
    job = service.run(kind="evaluate", model=triage, dataset=service.upload(later))
    report = service.call("GET", f"/v1/jobs/{job['id']}/files/report.json")
    assert report["auroc"]["estimate"] > 0.82
    assert report["inputs"][0]["words"]
    cohort = {name: JOB[name] for name in ("outcome", "inputs", "texts")}
    tasks = service.upload(simulate(300).with_columns(stay=pl.col("admitted") + pl.col("age") % 3))
    service.run(
        kind="study",
        dataset=tasks,
        extra_tasks=["stay"],
        trials=3,
        options={"epochs": 2},
        method="rankprop",
        **cohort,
    )

    quick = JOB | {
        "dataset": visits,
        "model": unique("moved"),
        "method": "net",
        "options": {"epochs": 2},
    }
    for changes in ({}, {}, {"texts": [], "categorical": ["complaint"]}):
        service.train(**quick | changes)
    live = f"/v1/models/{quick['model']}/aliases/live"
    service.call("PUT", live, json={"version": 2})
    assert "from a text to a category" in service.http.put(live, json={"version": 3}).text


def test_the_command_line(service, visits):
    name = unique("typed")
    given = ("--model", name, "--outcome", "admitted", "--inputs", "age,complaint")
    service.command("train", visits, *given, "--text", "complaint", "--method", "net")
    assert service.call("GET", f"/v1/models/{name}/schema")["inputs"][1]["type"] == "text"


def test_the_record_of_decisions_keeps_the_text_as_sent(service, triage):
    name, archive = unique("kept"), service.http.get(f"/v1/models/{triage}/export").content
    service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    service.call("PUT", f"/v1/models/{name}/recording", json={"days": 1})
    case = {"age": 40, "complaint": "No fever, Chest pain"}
    service.rank(f"{name}@1", [case | {"id": "v1"}], id_column="id")
    asked = {"params": {"model": name, "id": "v1"}}
    (kept,) = until(lambda: service.call("GET", "/v1/decisions", **asked)["items"])
    assert kept["inputs"] == case
