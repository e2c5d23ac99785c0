import csv
import gzip
import io
import json

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from core.ranking.metrics import auroc
from schemas.scoring import Ranking
from tests.service.cohorts import INPUTS, cases, cohort
from tests.service.problems import refusal

BLANK = dict.fromkeys(INPUTS)


def send(service, model, content, media_type="text/csv", accept="*/*", **query):
    headers = {"Content-Type": media_type, "Accept": accept}
    return service.http.post(
        f"/v1/models/{model}/rank", content=content, headers=headers, params=query
    )


def send_cases(service, model, records, **query):
    return send(service, model, json.dumps({"cases": records}), "application/json", **query)


def column(ranked, name):
    return [case[name] for case in ranked]


def test_the_reply_has_the_documented_shape(service, model):
    patients = cases()
    patients[3]["heart_rate"] = None
    reply = Ranking.model_validate_json(send_cases(service, model, patients).content)
    assert (reply.model.name, reply.model.version, reply.about.outcome) == (model, 1, "death")
    assert [case.index for case in reply.cases] == list(range(20))
    assert [case.id for case in reply.cases] == column(patients, "visit")
    assert [case.missing for case in reply.cases if case.missing] == [["heart_rate"]]
    by_rank = sorted(reply.cases, key=lambda case: case.rank)
    assert [case.rank for case in by_rank] == list(range(1, 21))
    for name in ("score", "percentile", "probability"):
        figures = [getattr(case, name) for case in by_rank]
        assert figures == sorted(figures, reverse=True)


def test_new_patients_are_ranked_and_calibrated(service, model):
    new = cohort(6000, seed=5)
    ranked = pl.DataFrame(
        send(service, model, new.write_csv()).json()["cases"], infer_schema_length=None
    )
    assert auroc(new["died"].to_numpy() == 1, ranked["score"].to_numpy()) > 0.7
    assert ranked["probability"].mean() == pytest.approx(new["died"].mean(), rel=0.2)
    assert ranked["percentile"].median() == pytest.approx(50, abs=4)
    assert (ranked["band"] == "high").mean() == pytest.approx(0.1, abs=0.03)
    assert (ranked["band"] == "undetermined").mean() < 0.02
    assert new["died"].filter(ranked["band"] == "low").mean() < 0.1


def test_a_case_scores_the_same_however_it_is_sent(service, model):
    table = cohort(3000, seed=2)
    records = table.to_dicts()
    expected = service.rank(model, records)  # large, so another process scores it

    for index in (0, 1, 1234, 2999):
        (alone,) = service.rank(model, [records[index]])
        assert alone | {"index": index, "rank": expected[index]["rank"]} == expected[index]

    few, scores = table.head(30), column(expected[:30], "score")
    shuffled = few.select(reversed(few.columns)).rename(lambda name: f" {name.upper()} ")
    parquet, workbook = io.BytesIO(), io.BytesIO()
    few.write_parquet(parquet)
    few.write_excel(workbook)
    spelt = [{k: v if v is None else str(v) for k, v in record.items()} for record in records[:30]]
    for content, media_type in [
        (few.write_csv(), "text/csv"),
        (few.write_csv(), "application/x-www-form-urlencoded"),
        (json.dumps({"cases": spelt}), "application/x-www-form-urlencoded"),
        (json.dumps(records[:30]), "application/json; charset=utf-8"),
        (shuffled.write_csv(separator=";", decimal_comma=True).encode("utf-16"), "text/csv"),
        (gzip.compress(few.write_csv().encode()), "application/gzip"),
        (few.write_ndjson(), "application/x-ndjson"),
        (parquet.getvalue(), "application/octet-stream"),
        (workbook.getvalue(), "application/octet-stream"),
    ]:
        reply = send(service, model, content, media_type)
        assert column(reply.json()["cases"], "score") == scores, media_type


def test_equal_scores_share_a_rank_and_undetermined_cases_come_first(service, model):
    calm, grave = sorted(cases(2), key=lambda case: service.rank(model, [case])[0]["score"])
    ranked = service.rank(model, [calm, grave, BLANK, grave], order="rank")
    assert column(ranked, "index") == [2, 1, 3, 0]
    assert column(ranked, "rank") == [None, 1, 1, 3]
    assert (ranked[0]["band"], ranked[0]["probability"]) == ("undetermined", None)
    assert isinstance(ranked[0]["score"], float)


def test_an_empty_record_is_a_case(service, model):
    header, first, second = pl.DataFrame(cases(2)).write_csv().splitlines()
    ranked = send(service, model, "\n".join([header, first, "," * len(INPUTS), second])).json()[
        "cases"
    ]
    assert column(ranked, "id") == [cases(2)[0]["visit"], None, cases(2)[1]["visit"]]


def test_an_absent_input_is_refused_unless_allowed(service, model):
    patients = cases(3)
    patients[2]["hart_rate"] = patients[2].pop("heart_rate")
    detail = refusal(send_cases(service, model, patients), 422)
    assert "heart_rate" in detail
    assert "2" in detail
    assert patients[2]["visit"] not in detail
    assert service.rank(model, patients, absent="missing")[2]["missing"] == ["heart_rate"]


def test_one_typo_need_not_blank_the_waiting_room(service, model):
    patients = cases(3)
    clean = service.rank(model, patients)
    patients[1]["age"] = "7O"
    assert "age" in refusal(send_cases(service, model, patients), 422)
    flagged = service.rank(model, patients, invalid="flag")
    assert (flagged[1]["band"], flagged[1]["warnings"][0]["column"]) == ("undetermined", "age")
    assert column(flagged[::2], "probability") == column(clean[::2], "probability")


def test_the_unfamiliar_is_scored_with_a_warning(service, model):
    (patient,) = cases(1)
    ranked = service.rank(
        model, [patient | {"arrival": "helicopter"}, patient | {"temperature": 101}]
    )
    warned = [(case["warnings"][0]["code"], case["warnings"][0]["column"]) for case in ranked]
    assert warned == [("unseen_category", "arrival"), ("outside_training", "temperature")]


def test_another_column_can_be_the_id(service, model):
    (ranked,) = service.rank(model, [cases(1)[0] | {"bed": "007"}], id_column="bed")
    assert ranked["id"] == "007"


def test_reasons_add_up_and_are_in_the_users_words(service, model):
    (ranked,) = service.rank(model, [cases(1)[0] | {"oxygen_saturation": 80}], explain=True)
    explanation = ranked["explanation"]
    parts = [
        explanation["baseline"],
        explanation["others"],
        *column(explanation["reasons"], "contribution"),
    ]
    assert sum(parts) == pytest.approx(ranked["score"])
    (reason,) = [r for r in explanation["reasons"] if r["column"] == "oxygen_saturation"]
    assert (reason["label"], reason["text"], reason["value"]) == ("Oxygen saturation", "80 %", 80)
    assert reason["contribution"] > 0


def test_a_csv_reply_has_the_same_figures_and_no_formula(service, model):
    patients = [*cases(2), BLANK | {"visit": "=HYPERLINK(1)"}]
    reply = send(service, model, json.dumps(patients), "application/json", "text/csv", explain=True)
    assert reply.headers["wardrank-model"] == f"{model}@1"
    rows = list(csv.DictReader(io.StringIO(reply.text)))
    assert [float(row["score"]) for row in rows] == column(service.rank(model, patients), "score")
    assert (rows[2]["id"], rows[2]["rank"], rows[2]["band"]) == (
        "'=HYPERLINK(1)",
        "",
        "undetermined",
    )


def test_an_empty_waiting_room_is_no_error(service, model):
    assert service.rank(model, []) == []
    header = ",".join(INPUTS) + "\n"
    assert send(service, model, header).json()["cases"] == []
    assert send(service, model, header, accept="text/csv").text.startswith("index,id,rank,score")


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"case": []}', 422, "`case` is not a known field"),
        ('{"cases": {}}', 422, "must be a list"),
        ('{"cases": [1]}', 422, "Case 0"),
        ('{"cases": [{"age": Inf}]}', 422, "not JSON"),
        ("", 422, "not JSON"),
        ("[" * 100_000, 413, "nests"),
        (json.dumps({"cases": [{}] * 100_001}), 413, "100,000 cases"),
    ],
    ids=["field", "no list", "no object", "NaN", "empty", "deep", "many"],
)
def test_a_bad_body_is_refused_with_its_cause(service, model, body, status, cause):
    assert cause in refusal(send(service, model, body, "application/json"), status)


def test_a_bad_request_is_refused_with_its_cause(service, model):
    path = f"/v1/models/{model}/rank"
    assert "`explain`" in refusal(send_cases(service, model, [], explian=True), 422)
    assert "--data-binary" in refusal(service.http.post(path, files={"file": b"a\n1\n"}), 415)
    assert "It has: 1." in refusal(send_cases(service, f"{model}@2", []), 404, "version_not_found")
    refusal(service.http.get(path), 405)
    refusal(service.http.post(f"/v1/models/{model}/classify", json=[]), 422, "cannot_classify")


def test_a_score_job_gives_the_same_scores_in_every_format(service, model):
    table = cohort(200, seed=3)
    dataset, kept = service.upload(table), table.with_row_index().filter(pl.col("age") >= 60)
    job = service.run(
        kind="score", dataset=dataset, model=model, exclude=[{"column": "age", "below": 60}]
    )
    assert (job["model"], job["result"]["model"]) == (None, f"{model}@1")

    def file(format):
        return service.http.get(f"/v1/jobs/{job['id']}/files/scores.{format}")

    header, *cells = (
        CalamineWorkbook.from_filelike(io.BytesIO(file("xlsx").content))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    sheet = pl.DataFrame(
        {name: column(cells, header.index(name)) for name in ("index", "id", "score")}
    )
    expected = column(service.rank(model, kept.to_dicts()), "score")
    for scores in (
        pl.read_csv(file("csv").content),
        pl.read_parquet(file("parquet").content),
        sheet,
    ):
        assert scores["score"].to_list() == pytest.approx(expected, rel=1e-14)
        assert scores["id"].to_list() == kept["visit"].to_list()
        assert scores["index"].to_list() == kept["index"].to_list()

    service.call("DELETE", f"/v1/datasets/{dataset}")
    refusal(file("csv"), 404)


def test_a_score_job_needs_the_models_inputs(service, model):
    job = {"kind": "score", "dataset": service.upload(cohort(20).drop("sex")), "model": model}
    assert "sex" in refusal(service.http.post("/v1/jobs", json=job), 422)
