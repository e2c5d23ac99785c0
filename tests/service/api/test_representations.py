import io
import json

import polars as pl
import pytest

from schemas.scoring import Classification, Embedding
from tests.service.cohorts import MARKERS, cases, ldr_job, tumours
from tests.service.live import unique
from tests.service.problems import refusal

pytestmark = pytest.mark.one_backend

NEW = tumours(60, seed=1)


@pytest.fixture(scope="module")
def samples(service):
    return service.upload(tumours())


@pytest.fixture(scope="module")
def extractor(service, samples):
    return service.train(**ldr_job(samples, unique("tumours")))


def ask(service, model, action, records, **query):
    path = f"/v1/models/{model}/{action}"
    return service.call("POST", path, json={"cases": records}, params=query)


def test_new_cases_get_coordinates_a_place_and_their_classes(service, extractor):
    embedded = Embedding.model_validate(ask(service, extractor, "embed", NEW.to_dicts())).cases
    assert [case.id for case in embedded] == NEW["sample"].to_list()
    assert {len(case.coordinates) for case in embedded} == {3}
    for label in ("subtype", "family"):
        assert (
            pl.Series([case.labels[label].value for case in embedded]) == NEW[label]
        ).mean() > 0.9
    (alone,) = Embedding.model_validate(ask(service, extractor, "embed", NEW[7].to_dicts())).cases
    assert alone.model_copy(update={"index": 7}) == embedded[7]

    headers = {"Content-Type": "text/csv", "Accept": "text/csv"}
    reply = service.http.post(
        f"/v1/models/{extractor}/embed", content=NEW.write_csv(), headers=headers
    )
    table = pl.read_csv(io.StringIO(reply.text))
    assert list(table.select("map.x", "map.y").iter_rows()) == [case.map for case in embedded]
    assert table["labels.family.value"].to_list() == [c.labels["family"].value for c in embedded]


def test_a_case_has_the_group_that_the_report_map_and_rows_count(service, extractor):
    embedded = Embedding.model_validate(ask(service, extractor, "embed", NEW.to_dicts())).cases
    pairs = {(case.group, subtype) for case, subtype in zip(embedded, NEW["subtype"], strict=True)}
    assert (
        len({pair for pair in pairs if pair[0]}) == len({group for group, _ in pairs} - {None}) == 6
    )
    path = f"/v1/models/{extractor}"
    items = service.call("GET", f"{path}/report")["groups"]["items"]
    of_rows = [row["group"] for row in service.call("GET", f"{path}/rows")["rows"]]
    assert [of_rows.count(item["group"]) for item in items] == [item["rows"] for item in items]
    on_map = service.call("GET", f"{path}/map")["columns"]["group"]
    assert on_map == [group and f"Group {group}" for group in of_rows]
    assert items[0]["inputs"][0]["text"] in service.http.get(f"{path}/report.html").text


def test_neighbours_are_told_when_asked_for_by_every_way_in(service, extractor, model, tmp_path):
    records = [*NEW.head(6).to_dicts(), dict.fromkeys(MARKERS) | {"m4": 0.1}]
    assert "neighbours" not in ask(service, extractor, "embed", records)["cases"][0]
    reply = ask(service, extractor, "embed", records, neighbours=True)
    *known, vague = Embedding.model_validate(reply).cases
    assert (vague.group, vague.neighbours, vague.warnings[-1].code) == (None, None, "no_group")
    for case, subtype in zip(known, NEW["subtype"], strict=False):
        assert case.neighbours.labels["subtype"].classes[subtype].least >= 10

    pl.DataFrame(records[::-1]).write_csv(file := tmp_path / "new.csv")
    assert "neighbours" in service.command("embed", extractor, file, "--neighbours").stdout
    service.command("embed", extractor, file, "--neighbours", "-o", tmp_path / "out.csv")
    saved = pl.read_csv(tmp_path / "out.csv")["neighbours.patients"].to_list()
    assert saved[::-1] == [*(case.neighbours.patients for case in known), None]
    tensors = [
        {"name": name, "datatype": "FP64", "shape": [1], "data": [records[0][name]]}
        for name in MARKERS
    ]
    request = {"inputs": tensors, "parameters": {"neighbours": True}}
    inferred = service.call("POST", f"/v2/models/{extractor.split('@')[0]}/infer", json=request)
    outputs = {tensor["name"]: tensor["data"][0] for tensor in inferred["outputs"]}
    assert outputs["group"] == known[0].group
    assert json.loads(outputs["neighbours"]) == reply["cases"][0]["neighbours"]
    asked = service.http.post(f"/v1/models/{model}/embed?neighbours=true", json={"cases": cases(1)})
    refusal(asked, 422, "no_neighbours")


def test_an_unreadable_case_gets_no_place(service, extractor):
    typo = NEW.to_dicts()[0] | {"m1": "high"}
    (case,) = ask(service, extractor, "embed", [typo], invalid="flag")["cases"]
    assert (case["coordinates"], case["map"], case["labels"]["subtype"]) == (None, None, None)
    assert case["warnings"][0]["column"] == "m1"


def test_the_map_and_report_describe_the_training_rows(service, extractor):
    found = service.call("GET", f"/v1/models/{extractor}/map")
    assert len(found["x"]) == len(found["y"]) == len(found["columns"]["family"]) == 240
    report = service.call("GET", f"/v1/models/{extractor}/report")
    # The subtypes are the corners of an octahedron, which no flat map can show faithfully.
    assert report["map"]["stress"] == pytest.approx(0.22, abs=0.05)
    assert any(
        "stress" in found["text"] for found in report["findings"] if found["level"] == "caution"
    )
    assert "subtype" in service.http.get(f"/v1/models/{extractor}/report.html").text
    schema = service.call("GET", f"/v1/models/{extractor}/schema")
    assert [item["name"] for item in schema["inputs"]] == MARKERS
    assert "embed" in refusal(service.http.post(f"/v1/models/{extractor}/rank", json=[]), 422)


def test_a_patient_can_be_seen_among_a_risk_models_cohort(service, model):
    embedded = Embedding.model_validate(ask(service, model, "embed", cases(5))).cases
    assert len({case.map for case in embedded}) == 5
    assert "probability" in service.call("GET", f"/v1/models/{model}/map")["columns"]


def test_a_transfer_model_outlives_its_base(service, samples):
    base = service.train(**ldr_job(samples, unique("base")))
    job = {"kind": "transfer", "dataset": service.upload(tumours(seed=2)), "base": base}
    grade = service.train(**job, model=unique("grade"), label="grade")
    relapse = service.train(**job, model=unique("relapse"), label="relapsed")
    service.call("DELETE", f"/v1/models/{base.partition('@')[0]}/aliases/live")
    service.call("DELETE", f"/v1/models/{base}")

    graded = Classification.model_validate(ask(service, grade, "classify", NEW.to_dicts())).cases
    assert (pl.Series([case.label for case in graded]) == NEW["grade"]).mean() > 0.9
    assert sum(graded[0].probabilities.values()) == pytest.approx(1)
    refusal(service.http.post(f"/v1/models/{grade}/rank", json=[]), 422, "cannot_rank")
    assert service.http.get(f"/v1/models/{grade}/report.html").status_code == 200

    ranked = service.rank(relapse, NEW.to_dicts())
    classified = ask(service, relapse, "classify", NEW.to_dicts())["cases"]
    assert [c["probability"] for c in ranked] == [c["probabilities"]["1"] for c in classified]
    assert (
        pl.Series([c["probability"] > 0.5 for c in ranked]) == (NEW["relapsed"] == 1)
    ).mean() > 0.9
    revised = service.call("POST", f"/v1/models/{relapse}/bands", json={"high_risk_share": 0.5})
    assert (revised["kind"], revised["derived_from"]) == ("transfer", relapse)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"exclude": [{"column": "family", "in": ["b"]}]}, "family"),
        ({"inputs": [*MARKERS, "subtype"]}, "subtype"),
        ({"dimensions": 50}, "50"),
    ],
)
def test_a_bad_extractor_is_refused_at_submission(service, samples, changes, cause):
    reply = service.http.post("/v1/jobs", json=ldr_job(samples, "never", **changes))
    assert cause in refusal(reply, 422)


def test_a_base_whose_inputs_the_data_lacks_is_refused(service, extractor):
    dataset = service.upload(tumours().drop("m3"))
    job = {
        "kind": "transfer",
        "dataset": dataset,
        "model": "never",
        "base": extractor,
        "label": "grade",
    }
    assert "m3" in refusal(service.http.post("/v1/jobs", json=job), 422)
