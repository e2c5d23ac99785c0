"""Drift through a real service: across restarts, and across versions with the same scores."""

import polars as pl
import pytest

from tests.service.cohorts import cases, cohort, risk_job
from tests.service.live import unique


@pytest.fixture
def ward(service, model):
    name, archive = unique("ward"), service.http.get(f"/v1/models/{model}/export").content
    service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    return name


def drift(service, reference):
    return service.call("GET", f"/v1/models/{reference}/drift")


@pytest.mark.one_backend
def test_a_board_is_the_same_patients_after_restarts(new_service, service, model, tmp_path):
    archive, board = service.http.get(f"/v1/models/{model}/export").content, cases(40)
    site = new_service(tmp_path, workers=0)
    for start in range(3):
        with site:
            if not start:
                site.call("POST", "/v1/models", data={"name": "ward"}, files={"file": archive})
            for _ in range(3):
                site.rank("ward", board)
            found = drift(site, "ward")
    assert (found["status"], found["cases"], found["patients"]) == ("stable", 360, 40)


def test_new_bands_keep_the_history_but_not_its_band_shares(service, ward):
    service.rank(ward, cohort(300, 6).with_columns(pl.col("temperature") * 1.8 + 32).to_dicts())
    before = drift(service, ward)
    service.call("POST", f"/v1/models/{ward}/bands", json={"high_risk_share": 0.5})
    after = drift(service, f"{ward}@2")
    assert (after["status"], after["inputs"]) == ("drifted", before["inputs"])
    assert before["bands"]
    assert not after["bands"]

    high = [case["band"] == "high" for case in service.rank(f"{ward}@2", cases(100, 7))]
    after = drift(service, f"{ward}@2")
    assert after["cases"] == 400
    assert after["bands"]["high"] == pytest.approx(sum(high) / 100, abs=0.02)

    service.call("PUT", f"/v1/models/{ward}/aliases/live", json={"version": 2})
    service.call("DELETE", f"/v1/models/{ward}@1")
    assert drift(service, ward) == after


def test_recalibration_keeps_the_history_and_retraining_does_not(service, ward):
    service.rank(ward, cases(50))
    later = service.upload(cohort(1500, 8))
    evaluation = service.run(kind="evaluate", dataset=later, model=ward)
    service.call("POST", f"/v1/models/{ward}/recalibrate", json={"evaluation": evaluation["id"]})
    service.train(**risk_job(later, ward))
    assert [drift(service, f"{ward}@{number}")["cases"] for number in (1, 2, 3)] == [50, 50, 0]
