"""Live performance, and what is made from the record."""

from collections import Counter
from datetime import UTC, datetime

import polars as pl
import pytest

from tests.core.targets import patients as followed
from tests.service.cohorts import INPUTS, cohort, risk_job
from tests.service.decisions.record import backdate, decisions, feed, report_outcomes, set_alias
from tests.service.live import unique
from tests.service.mappings.records import SICK
from tests.service.problems import refusal

RULE = {"column": "oxygen_saturation", "below": 88}


def performance(service, name, **query):
    return service.call("GET", f"/v1/models/{name}/performance", params=query)


def evaluation(service, model, frame, **fields):
    job = service.run(kind="evaluate", dataset=service.upload(frame), model=model, **fields)
    return service.call("GET", f"/v1/jobs/{job['id']}/files/report.json")


def test_the_figures_are_an_evaluations_of_the_same_patients(service, recorded):
    new = cohort(1200, seed=7).drop_nulls(INPUTS)
    feed(service, recorded, new)
    feed(service, recorded, new.head(50).with_columns(age=pl.col("age") + 1))  # later decisions
    service.rank(recorded, [SICK | {"visit": "made up"}], monitor=False)
    report_outcomes(service, recorded, new)
    found = performance(service, recorded, subgroups="sex")
    (own,), report = found["versions"], evaluation(service, recorded, new, subgroups=["sex"])
    assert own["patients"] == own["cases"] == own["judged"] == len(new)
    assert own["auroc"] == pytest.approx(report["auroc"])
    # An undetermined patient was given no probability.
    assert own["observed_expected"] == pytest.approx(
        report["calibration"]["observed_expected"], rel=0.03
    )
    low, _, high, _ = report["bands"]["table"]
    assert (own["low_band"]["rows"], own["low_band"]["events"]) == (low["rows"], low["events"])
    assert own["alert_rate"]["estimate"] == pytest.approx(high["share"])
    for ours, theirs in zip(*(r["subgroups"][0]["levels"] for r in (own, report)), strict=True):
        assert ours["performance"]["auroc"] == pytest.approx(theirs["performance"]["auroc"])
    assert own["promised"]["auroc"] == service.call("GET", f"/v1/models/{recorded}")["auroc"]
    assert "changes outcomes" in found["notes"][0]
    assert performance(service, recorded, decision="last")["versions"][0]["auroc"] != own["auroc"]

    called_low = pl.Series(
        [case["band"] == "low" for case in service.rank(recorded, new.to_dicts())]
    )
    for died, promise in ((0, "kept"), (1, "broken")):
        report_outcomes(service, recorded, new.filter(called_low).with_columns(died=died))
        assert performance(service, recorded)["versions"][0]["low_band"]["promise"] == promise


@pytest.mark.one_backend
def test_a_month_is_judged_only_when_its_survivals_are_in_too(service, recorded):
    old, recent = cohort(1400, seed=8).with_row_index().iter_slices(700)
    backdate(service, feed(service, recorded, old), datetime(2020, 1, 15, tzinfo=UTC))
    feed(service, recorded, recent)
    (own,) = performance(service, recorded)["versions"]
    assert (own["cases"], own["auroc"], own["patients"]) == (0, None, 1400)
    assert own["alert_rate"]

    early = recent.filter((pl.col("died") == 1) | (pl.col("index") % 10 == 0))
    report_outcomes(service, recorded, pl.concat([old, early]))
    (own,) = performance(service, recorded)["versions"]
    assert (own["cases"], own["judged"]) == (700 + len(early), 700)
    matured, waiting = own["months"]
    assert (matured["month"], matured["matured"], waiting["matured"]) == ("2020-01", True, False)
    assert (matured["auroc"], waiting["auroc"]) == (own["auroc"], None)
    assert waiting["month"] in own["notes"][0]
    (biased,) = performance(service, recorded, complete=0.01, since="2021-01-01")["versions"]
    assert biased["observed_expected"]["low"] > 2 > own["observed_expected"]["high"]
    made = service.call("POST", f"/v1/models/{recorded}/dataset")
    assert made["dataset"]["rows"] == 700
    reply = service.http.post(f"/v1/models/{recorded}/dataset", json={"since": "2021-01-01"})
    refusal(reply, 422, "not_matured")


@pytest.mark.one_backend
def test_one_step_recalibrates_or_makes_a_data_set(service, recorded):
    new = cohort(3000, seed=9)
    sicker = pl.concat([new.filter(died=1), new.filter(died=0).head(900)])
    feed(service, recorded, sicker)
    report_outcomes(service, recorded, sicker)
    before = performance(service, recorded)["versions"][0]["observed_expected"]
    service.call("POST", f"/v1/models/{recorded}/recalibrate", json={"record": {}})
    scored = service.rank(f"{recorded}@2", sicker.select(INPUTS).to_dicts())
    risks = pl.Series([case["probability"] for case in scored])
    assert before["low"] > 1.3
    assert risks.mean() == pytest.approx(
        sicker["died"].filter(risks.is_not_null()).mean(), rel=0.05
    )
    assert "record of decisions" in service.http.get(f"/v1/models/{recorded}@2/report.html").text
    service.call("POST", f"/v1/models/{recorded}@2/bands", json={"rules": [RULE]})

    made = service.call("POST", f"/v1/models/{recorded}@3/dataset")
    rows = service.call("GET", f"/v1/datasets/{made['dataset']['id']}/rows")["items"]
    names = ["visit", *INPUTS, "died"]
    assert [{name: row[name] for name in names} for row in rows] == sicker[:100][names].to_dicts()
    retrained = service.train(**made["job"] | {"options": {"epochs": 5}})
    was, now = (service.call("GET", f"/v1/models/{m}/schema") for m in (f"{recorded}@3", retrained))
    assert (now["bands"], now["about"]) == (was["bands"], was["about"])


@pytest.mark.one_backend
def test_promotion_shows_the_shadows_evidence_and_asks_if_it_is_worse(service, dataset, recorded):
    service.train(**risk_job(dataset, recorded, inputs=["sex", "temperature"], columns={}))
    set_alias(service, recorded, "shadow", 2)
    new = cohort(1200, seed=10).drop_nulls(INPUTS)
    feed(service, recorded, new)
    report_outcomes(service, recorded, new)
    found = performance(service, recorded)
    assert [(v["version"], v["cases"], v["unseen"]) for v in found["versions"]] == [
        (2, len(new), len(new)),
        (1, len(new), 0),
    ]
    (shadow,) = found["shadows"]
    (paired,) = evaluation(service, f"{recorded}@2", new, compare=[recorded])["comparisons"]
    assert shadow["ranking"]["auroc_difference"] == pytest.approx(paired["auroc_difference"])
    told = [service.rank(f"{recorded}@{k}", new[INPUTS].to_dicts()) for k in (1, 2)]
    bands = [[case["band"] for case in some] for some in told]
    was, now = ((pl.Series([c["probability"] for c in some]) - new["died"]) ** 2 for some in told)
    assert shadow["brier_difference"]["estimate"] == pytest.approx((now - was).mean())
    assert {(m["live"], m["shadow"]): m["patients"] for m in shadow["bands"]} == Counter(
        zip(*bands, strict=True)
    )

    refused = service.http.put(f"/v1/models/{recorded}/aliases/live", json={"version": 2})
    assert "AUROC difference" in refusal(refused, 409, "needs_confirmation")
    assert "ranks_worse" in [change["code"] for change in refused.json()["changes"]]
    assert set_alias(service, recorded, "live", 2, confirm=True)["evidence"]["shadows"] == [shadow]
    assert set_alias(service, recorded, "live", 1, confirm=True)["evidence"] is None


@pytest.mark.one_backend
def test_a_model_with_follow_up_and_a_text(service):
    def patients(seed):
        frame = followed.simulate(1200, seed)
        notes = ["Chest pain,\n  1.234 mg ", "fell at home", "no complaint", "NA", "cough; fever"]
        return frame.with_columns(
            note=pl.Series(notes * 240),
            patient=pl.Series([f"P{seed}-{k // 2}" for k in range(1200)]),
            ward=pl.Series(["east", "west", None] * 400),
        )

    name, new = unique("relapse"), patients(1)
    follow_up = {"column": "days", "unit": "days", "horizons": [365], "competing": ["death"]}
    fields = {"outcome": "end", "positive": ["relapse"], "id_column": "visit", "texts": ["note"]}
    fields |= {"group_column": "patient", "subgroups": ["ward"]}
    inputs = [*followed.JOB["inputs"], "note"]
    job = {"kind": "risk", "model": name, "inputs": inputs, "follow_up": follow_up, **fields}
    service.train(dataset=service.upload(patients(0)), **job)
    service.call("PUT", f"/v1/models/{name}/recording", json={"days": 3000})
    sent = service.rank(name, new.to_dicts())
    (first,) = decisions(service, name, id=new["visit"][0])
    assert (first["inputs"]["note"], first["reply"]) == (new["note"][0], sent[0])

    path = f"/v1/models/{name}/outcomes"
    untimed = {"cases": [{"id": 1, "outcome": "relapse", "time": None}]}
    refusal(service.http.post(path, json=untimed), 422, "invalid_value")
    service.call("POST", path, content=new.select("visit", "end", "days").write_csv())
    (own,), report = performance(service, name)["versions"], evaluation(service, name, new)
    assert own["auroc"] == pytest.approx(report["auroc"])
    assert own["observed_expected"] == pytest.approx(
        report["calibration"]["observed_expected"], rel=0.03
    )
    assert [level["rows"] for level in own["subgroups"][0]["levels"]] == [400] * 3
    service.call("POST", f"/v1/models/{name}/recalibrate", json={"record": {}})
    made = service.call("POST", f"/v1/models/{name}/dataset")["job"]
    assert (made["follow_up"], made["texts"]) == (follow_up, ["note"])
    service.call("POST", f"/v1/jobs/{service.submit(**made)}/cancel")
