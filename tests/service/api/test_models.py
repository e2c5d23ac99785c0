import io
import json
import zipfile

import polars as pl
import pytest

from schemas.report import RiskReport
from service.models.files import sha256
from tests.service.cohorts import INPUTS, cases, cohort, risk_job
from tests.service.live import unique
from tests.service.problems import refusal


@pytest.fixture(scope="module")
def archive(service, model):
    return service.http.get(f"/v1/models/{model}/export").content


def bring_in(service, archive, name):
    return service.http.post("/v1/models", files={"file": ("m.zip", archive)}, data={"name": name})


@pytest.fixture
def copy(service, archive):
    """The name of a model that a test may change."""
    return bring_in(service, archive, unique("copy")).json()["name"]


def altered(archive, change, reseal=False):
    with zipfile.ZipFile(io.BytesIO(archive)) as source:
        files = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(files["manifest.json"])
    change(files, manifest)
    if reseal:
        files["manifest.json"] = json.dumps(manifest).encode()
        files["manifest.sha256"] = sha256(files["manifest.json"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as target:
        for name, content in files.items():
            target.writestr(name, content)
    return buffer.getvalue()


def live(service, name):
    return service.call("POST", f"/v1/models/{name}/rank", json={"cases": []})["model"]["version"]


def test_a_version_records_where_it_came_from(service, dataset, model):
    version = service.call("GET", f"/v1/models/{model}")
    assert (version["version"], version["aliases"], version["method"]) == (1, ["live"], "net")
    assert version["dataset_sha256"] == service.call("GET", f"/v1/datasets/{dataset}")["sha256"]
    assert service.job(version["job"])["model"] == {"name": model, "version": 1}
    assert version["libraries"]["polars"] == pl.__version__
    assert service.call("GET", "/v1/models", params={"name": model})["items"] == [version]


def test_the_schema_says_what_to_send(service, model):
    schema = service.call("GET", f"/v1/models/{model}/schema")
    inputs = {item["name"]: item for item in schema["inputs"]}
    assert list(inputs) == INPUTS
    assert (inputs["temperature"]["label"], inputs["temperature"]["unit"]) == ("Temperature", "°C")
    assert (
        33 <= inputs["temperature"]["range"][0] < 37 < 39 < inputs["temperature"]["range"][1] <= 42
    )
    assert inputs["sex"]["categories"] == ["female", "male"]
    assert schema["bands"]["low_risk_rate"] == 0.1


def test_the_report_is_there_for_programs_and_people(service, model):
    report = RiskReport.model_validate(service.call("GET", f"/v1/models/{model}/report"))
    assert 0.6 < report.auroc.low < report.auroc.estimate < report.auroc.high < 0.9
    page = service.http.get(f"/v1/models/{model}/report.html")
    assert f"{report.auroc.estimate:.3f}" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]


def test_only_a_promotion_changes_what_a_ward_sees(service, archive, copy):
    path = f"/v1/models/{copy}"
    assert bring_in(service, archive, copy).json()["version"] == 2
    assert live(service, copy) == 1
    for version in (2, 1):
        service.call("PUT", f"{path}/aliases/live", json={"version": version})
        assert live(service, copy) == live(service, f"{copy}@live") == version
    refusal(service.http.put(f"{path}/aliases/live", json={"version": 3}), 404)
    refusal(service.http.put(f"{path}/aliases/2", json={"version": 1}), 422)


def test_a_version_with_an_alias_stays_and_a_number_is_never_used_again(service, archive, copy):
    path = f"/v1/models/{copy}"
    assert "live" in refusal(service.http.delete(f"{path}@1"), 409, "version_has_alias")
    assert live(service, f"{copy}@1") == 1
    service.call("DELETE", f"{path}/aliases/live")
    service.call("DELETE", f"{path}@1")
    refusal(service.http.post(f"{path}@1/rank", json={"cases": []}), 404)
    again = bring_in(service, archive, copy).json()
    assert (again["version"], again["aliases"]) == (2, [])


def test_a_model_outlives_its_data_set_and_says_if_it_holds_the_rows(service):
    dataset = service.upload(cohort(400, seed=7))
    net = service.train(**risk_job(dataset, unique("net")))
    kernel = service.train(
        **risk_job(dataset, unique("kernel"), method="kernel", options={"steps": 2})
    )
    assert service.call("DELETE", f"/v1/datasets/{dataset}")["models_holding_cases"] == [kernel]
    for reference in (net, kernel):
        assert len({case["score"] for case in service.rank(reference, cases())}) == 20
        assert service.call("GET", f"/v1/models/{reference}/report")["cohort"]["rows"] == 400
    refusal(service.http.post(f"/v1/models/{kernel}/embed", json=[]), 422, "cannot_embed")


def test_an_imported_model_scores_as_the_exported_one(service, model, copy):
    assert service.rank(copy, cases(), explain=True) == service.rank(model, cases(), explain=True)


@pytest.mark.parametrize(
    ("change", "reseal", "cause"),
    [
        (
            lambda files, _: files.update({"arrays.npz": files["arrays.npz"][:-1]}),
            False,
            "arrays.npz",
        ),
        (lambda files, _: files.update({"manifest.json": b"{}"}), False, "manifest.json"),
        (lambda files, _: files.pop("report.json"), False, "report.json"),
        (lambda _, manifest: manifest.update(format_version=99), True, "format version 99"),
        (lambda _, manifest: manifest["model"].update(type="os.system"), True, "not make a model"),
        (lambda _, manifest: manifest["model"]["fields"]["inputs"].pop(), True, "not make a model"),
    ],
    ids=["arrays", "manifest", "missing", "later", "class", "shape"],
)
def test_a_damaged_model_is_refused(service, archive, change, reseal, cause):
    assert cause in refusal(bring_in(service, altered(archive, change, reseal), "damaged"), 422)
    refusal(service.http.get("/v1/models/damaged"), 404)


def test_half_an_archive_is_refused(service, archive):
    refusal(bring_in(service, archive[: len(archive) // 2], "damaged"), 422, "damaged_model")


def test_other_rates_and_rules_make_a_version_without_retraining(service, copy):
    patients = [case | {"oxygen_saturation": 89 + k % 2} for k, case in enumerate(cases())]
    rule = {"column": "oxygen_saturation", "below": 90, "name": "Hypoxia"}
    new = service.call("POST", f"/v1/models/{copy}/bands", json={"rules": [rule]})
    assert (new["version"], new["aliases"], new["derived_from"]) == (2, [], f"{copy}@1")
    before, after = service.rank(copy, patients), service.rank(f"{copy}@2", patients)
    assert [case["probability"] for case in after] == [case["probability"] for case in before]
    assert [(case["band"], case["rules"]) for case in after[::2]] == [("high", ["Hypoxia"])] * 10
    assert after[1::2] == before[1::2]
    service.call("POST", f"/v1/models/{copy}@2/bands", json={"low_risk_rate": None})
    bands = service.call("GET", f"/v1/models/{copy}@3/schema")["bands"]
    assert (bands["low_risk_rate"], bands["rules"][0]["name"]) == (None, "Hypoxia")


def test_another_site_evaluates_and_recalibrates(service, model, copy):
    # Two in three survivors are never seen there, so deaths are far commoner.
    site = cohort(6000, seed=4).filter((pl.col("died") == 1) | (pl.int_range(pl.len()) % 3 == 0))
    job = service.run(kind="evaluate", dataset=service.upload(site), model=copy, compare=[model])
    files = f"/v1/jobs/{job['id']}/files"
    report = RiskReport.model_validate(service.call("GET", f"{files}/report.json"))
    assert (report.source, report.cohort.rows, job["model"]) == ("evaluation", len(site), None)
    assert len(report.comparisons) == 1
    assert f"{copy}@1" in service.http.get(f"{files}/report.html").text
    refusal(service.http.get(f"{files}/validation.npz"), 404)

    request = {"evaluation": job["id"]}
    refusal(service.http.post(f"/v1/models/{model}/recalibrate", json=request), 422)
    service.call("POST", f"/v1/models/{copy}/recalibrate", json=request)
    old, new = (
        pl.Series(
            [case["probability"] for case in service.rank(f"{copy}@{n}", site.to_dicts())]
        ).mean()
        for n in (1, 2)
    )
    assert old < 0.7 * site["died"].mean()
    assert new == pytest.approx(site["died"].mean(), rel=0.05)


def test_recalibrating_on_another_outcome_needs_its_words(service, copy):
    site = cohort(3000, seed=8).with_columns(
        worsened=((pl.col("died") == 1) | (pl.col("oxygen_saturation") < 90)).fill_null(False)
    )
    job = service.run(kind="evaluate", dataset=service.upload(site), model=copy, outcome="worsened")
    path, request = f"/v1/models/{copy}/recalibrate", {"evaluation": job["id"]}
    assert "`about`" in refusal(service.http.post(path, json=request), 422, "other_outcome")
    about = {"outcome": "deterioration", "horizon": "the stay", "population": None}
    service.command("models", "recalibrate", copy, job["id"], "--about", json.dumps(about))
    assert service.call("GET", f"/v1/models/{copy}@2/schema")["about"] == about


def test_drift_shows_a_change_of_unit_and_ignores_a_polling_board(service, copy):
    path, ordinary = f"/v1/models/{copy}/drift", cohort(300, seed=6)
    service.rank(copy, ordinary.to_dicts(), monitor=False)
    assert service.call("GET", path)["cases"] == 0
    service.rank(copy, ordinary.to_dicts())
    assert service.call("GET", path)["status"] == "stable"
    service.rank(
        copy, cohort(1200, seed=8).with_columns(pl.col("temperature") * 1.8 + 32).to_dicts()
    )
    drift = service.call("GET", path)
    assert (drift["cases"], drift["status"]) == (1500, "drifted")
    assert drift["inputs"][0]["column"] == "temperature"
    assert "check the unit" in drift["inputs"][0]["message"]
