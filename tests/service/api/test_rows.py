"""Row-level results belong to the right patients, and add up to the report."""

import io
import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from tests.service.cohorts import cohort, ldr_job, risk_job, tumours
from tests.service.live import unique
from tests.service.problems import refusal

pytestmark = pytest.mark.one_backend

FORMULA = "=1+1"
PAST = cohort(1500, 3).with_columns(
    visit=pl.Series([FORMULA, *(f"v{row}" for row in range(1, 1500))]),
    died=pl.when(pl.int_range(1500) % 17 != 5).then("died"),
    age=pl.when(pl.int_range(1500) > 0).then("age").otherwise(70),
    day=pl.Series(np.random.default_rng(0).permutation(1500)),
)
EXCLUDE = [{"column": "age", "below": 50}, {"column": "visit", "in": ["v3", "v700"]}]
USED = PAST.with_row_index().filter(
    pl.col("died").is_not_null(),
    pl.col("age").fill_null(50) >= 50,
    ~pl.col("visit").is_in(["v3", "v700"]),
)


@pytest.fixture(scope="module")
def past(service):
    return service.upload(PAST)


@pytest.fixture(scope="module")
def trained(service, past):
    return service.train(**risk_job(past, unique("rows"), exclude=EXCLUDE))


def rows_of(service, model):
    reply = service.call("GET", f"/v1/models/{model}/rows")
    return pl.DataFrame(reply["rows"], infer_schema_length=None), " ".join(reply["notes"])


def assert_bands_are_the_reports(service, model, rows):
    table = service.call("GET", f"/v1/models/{model}/report")["bands"]["table"]
    for line in table:
        assert (rows["band"] == line["band"]).mean() == pytest.approx(line["share"])
    high = next(line for line in table if line["band"] == "high")
    assert rows.filter(band="high")["outcome"].sum() == high["events"]


def test_each_row_keeps_its_id_past_exclusions_and_missing_outcomes(service, trained):
    rows, notes = rows_of(service, trained)
    assert not notes
    assert rows.select("index", "id", "outcome").rows() == USED["index", "visit", "died"].rows()
    assert_bands_are_the_reports(service, trained, rows)
    folds = rows.partition_by("fold")
    auroc = np.mean([roc_auc_score(fold["outcome"], fold["score"]) for fold in folds])
    report = service.call("GET", f"/v1/models/{trained}/report")
    assert auroc == pytest.approx(report["auroc"]["estimate"], abs=0.003)
    path = f"/v1/models/{trained}/embed"
    cases = service.call("POST", path, json={"cases": USED[-9:].to_dicts()})["cases"]
    assert rows["map.x", "map.y"][-9:].rows() == [tuple(case["map"]) for case in cases]


def test_a_new_rule_makes_its_own_rows_high(service, trained):
    rules = {"rules": [{"column": "heart_rate", "above": 115}], "high_risk_share": 0.02}
    made = service.call("POST", f"/v1/models/{trained}/bands", json=rules)
    reference = "{name}@{version}".format(**made)
    rows, _ = rows_of(service, reference)
    assert set(rows.filter(USED["heart_rate"] > 115)["band"]) == {"high"}
    assert_bands_are_the_reports(service, reference, rows)


def test_a_recalibrated_version_gives_the_rows_of_its_evaluation(service, trained):
    later = cohort(900, 4).rename({"visit": "VISIT"})
    job = service.run(kind="evaluate", dataset=service.upload(later), model=trained)
    made = service.call("POST", f"/v1/models/{trained}/recalibrate", json={"evaluation": job["id"]})
    rows, notes = rows_of(service, "{name}@{version}".format(**made))
    assert "recalibrated" in notes
    kept = later.filter(pl.col("age").fill_null(50) >= 50)
    assert rows["id", "outcome"].rows() == kept["VISIT", "died"].rows()


def test_files_keep_text_as_text_and_the_reading_is_audited(service, trained, tmp_path):
    path, (rows, _) = f"/v1/models/{trained}/rows", rows_of(service, trained)
    parquet = service.http.get(path, params={"format": "parquet"})
    assert pl.read_parquet(io.BytesIO(parquet.content)).equals(rows)
    assert json.loads(parquet.headers["Wardrank-Notes"]) == []
    service.command("models", "rows", trained, "-o", tmp_path / "rows.csv")
    ids = pl.read_csv(tmp_path / "rows.csv", infer_schema=False)["id"]
    assert ids.to_list() == [f"'{FORMULA}", *rows["id"][1:]]
    sheet = service.upload(service.http.get(path, params={"format": "xlsx"}).content)
    assert service.call("GET", f"/v1/datasets/{sheet}/rows")["items"][0]["id"] == FORMULA

    query = {"action": "model.read_rows", "target": trained}
    assert len(service.call("GET", "/v1/audit", params=query)["items"]) >= 4
    with service.client(service.key("score")) as caller:
        refusal(caller.get(path), 403)


def test_later_rows_have_results_and_lose_their_ids_with_the_data_set(service):
    dataset = service.upload(PAST)
    model = service.train(**risk_job(dataset, unique("forward"), time_column="day"))
    rows, notes = rows_of(service, model)
    assert "only trained" in notes
    own = PAST[rows["index"]]
    assert rows["id", "outcome"].rows() == own["visit", "died"].rows()
    assert own.with_columns(rows["fold"]).sort("day")["fold"].is_sorted()

    service.call("DELETE", f"/v1/datasets/{dataset}")
    left, notes = rows_of(service, model)
    assert left.equals(rows["fold", "outcome", "score", "probability", "served_score", "band"])
    assert "not stored" in notes
    rules = {"rules": [{"column": "heart_rate", "above": 100}]}
    made = service.call("POST", f"/v1/models/{model}/bands", json=rules)
    left, notes = rows_of(service, "{name}@{version}".format(**made))
    assert "band" not in left.columns
    assert "no `band`" in notes


def test_a_representation_and_its_transfers_give_held_out_classes(service):
    samples = tumours().with_columns(family=pl.when(pl.int_range(240) % 5 > 0).then("family"))
    dataset, exclude = service.upload(samples), [{"column": "m4", "above": 1}]
    base = service.train(**ldr_job(dataset, unique("base"), exclude=exclude))
    archive = service.http.get(f"/v1/models/{base}/export").content
    service.call(
        "POST", "/v1/models", data={"name": (copy := unique("c"))}, files={"file": archive}
    )
    rows, _ = rows_of(service, copy)
    kept = samples.filter(pl.col("m4") <= 1)
    assert rows["id", "labels.family.outcome"].rows() == kept["sample", "family"].rows()
    accuracy = service.call("GET", f"/v1/models/{base}/report")["labels"][0]["accuracy"]
    right = rows["labels.subtype.value"] == kept["subtype"]
    assert right.mean() == pytest.approx(accuracy["estimate"])

    job = {"kind": "transfer", "dataset": dataset, "base": base, "id_column": "sample"}
    job["holdout"] = exclude
    rows, _ = rows_of(service, service.train(**job, model=unique("grade"), label="grade"))
    assert rows["id", "labels.grade.outcome"].rows() == samples["sample", "grade"].rows()
    assert (rows["labels.grade.value"].is_not_null() == (samples["m4"] > 1)).all()
    rows, _ = rows_of(service, service.train(**job, model=unique("relapse"), label="relapsed"))
    assert rows["id", "outcome"].rows() == kept["sample", "relapsed"].rows()
