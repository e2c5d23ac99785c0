"""Looks at a data set before a job: a column's values, a join, and a workbook's sheets."""

import io

import polars as pl
import pytest
import xlsxwriter

from tests.core.timeline.stays import DECISION, LONG, simulate
from tests.service.cohorts import cohort, risk_job
from tests.service.live import unique
from tests.service.problems import refusal


def test_a_columns_values_are_counted_and_the_reading_audited(service):
    id = service.upload(b"end,died\n" + b"1,No\n" * 5 + b"1.0,YES\n11,no\n11,no\n,no\n")

    def values(column):
        return service.call("GET", f"/v1/datasets/{id}/values", params={"column": column})

    assert values("end") == {
        "values": [{"value": "1", "count": 6}, {"value": "11", "count": 2}],
        "distinct": 2,
        "missing": 1,
        "usual_positive": None,
    }
    assert values("died")["usual_positive"].lower() == "yes"
    refusal(service.http.get(f"/v1/datasets/{id}/values?column=edn"), 422, "unknown_column")
    query = {"action": "dataset.read", "target": id}
    assert len(service.call("GET", "/v1/audit", params=query)["items"]) == 2


def test_a_join_counts_what_the_tables_hold_and_shows_one_patient(service):
    stays, readings = simulate(40)
    readings = readings.filter(pl.col("id") != "s0")
    id = service.upload(stays.head(39))
    timeline = LONG | {"dataset": service.upload(readings), "unit": "minutes"}
    path = f"/v1/datasets/{id}/join"
    join = service.call("POST", path, json={"timeline": timeline})

    matched, known = readings.filter(pl.col("id") != "s39"), pl.col("time") <= DECISION
    assert (join["rows"], join["rows_with_readings"], join["refusal"]) == (39, 38, None)
    assert join["unmatched_readings"] == len(readings) - len(matched)
    assert join["known_readings"] == len(matched.filter(known))
    lactate = {"name": "lactate", "table": 0, "before": (matched["name"] == "lactate").sum()}
    assert lactate | {"after": 0} in join["names"]
    assert (join["patient"]["key"], join["patient"]["decision"]) == ("s1", "360")

    patient = service.call("POST", path, json={"timeline": timeline, "key": "S7"})["patient"]
    pulse = next(series for series in patient["series"] if series["name"] == "HR")
    own = readings.filter(id="s7", name="HR")
    assert [round(60 * hours) + DECISION for hours in pulse["hours"]] == own["time"].to_list()
    assert pulse["values"] == own["value"].cast(float).to_list()
    assert (patient["row"], pulse["before"]) == (7, len(own.filter(known)))
    for beyond in ({"key": "s99"}, {"row": 39}):
        refusal(service.http.post(path, json={"timeline": timeline} | beyond), 422, "no_such_row")
    query = {"action": "dataset.read", "target": timeline["dataset"]}
    assert len(service.call("GET", "/v1/audit", params=query)["items"]) == 2

    in_seconds = service.upload(stays.with_columns(pl.col("at") * 3600))
    wrong = service.call("POST", f"/v1/datasets/{in_seconds}/join", json={"timeline": timeline})
    assert "in another unit" in wrong["refusal"]
    assert wrong["patient"]["series"][0]["after"] == 0


def test_a_join_of_dates_counts_hours_across_zones(service):
    stays = service.upload(b"id,at\n007,2025-07-01 12:00\n")
    times = ("2025-07-01T09:30Z", "2025-07-01T11:00Z", "2025-07-01T11:30Z")
    readings = pl.DataFrame({"id": 7, "time": times, "name": "AVPU", "value": ["A", None, "V"]})
    timeline = LONG | {"dataset": service.upload(readings), "zone": "Europe/London"}
    join = service.call("POST", f"/v1/datasets/{stays}/join", json={"timeline": timeline})
    (series,) = join["patient"]["series"]
    assert series["hours"] == pytest.approx([-1.5, 0, 0.5])
    assert (series["values"], series["before"], join["names"]) == (["A", None, "V"], 2, [])


def test_a_sheets_holders_leave_out_the_other_sheets_jobs_and_models(service):
    file, name = io.BytesIO(), unique("m")
    with xlsxwriter.Workbook(file) as book:
        for seed, sheet in enumerate((name, "2025")):
            cohort(300, seed).write_excel(book, sheet)
    first, second = service.upload(file.getvalue()), service.upload(file.getvalue(), sheet="2025")
    same = service.upload(file.getvalue(), sheet=name.upper())
    assert service.call("GET", f"/v1/datasets/{first}")["sheet"] == name
    job = service.run(**risk_job(first, name, method="kernel", options={"steps": 0}))["id"]

    holders = service.call("GET", f"/v1/datasets/{same}/holders")
    assert (holders["jobs"], holders["models_holding_cases"]) == ([job], [f"{name}@1"])
    none = {"jobs": [], "models_holding_cases": []}
    assert service.call("GET", f"/v1/datasets/{second}/holders") == none | {"copies": [first, same]}
    left = service.call("DELETE", f"/v1/datasets/{second}", params={"holders": True})
    assert left == none | {"id": second, "copies": []}
    assert service.job(job)["state"] == "succeeded"
