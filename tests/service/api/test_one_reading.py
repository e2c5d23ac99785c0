"""The same untidy, simulated patients by every route: the same answers, or the same refusal."""

import csv
import gzip
import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest

from core.inputs.batch import CaseWarning
from tests.core.packages import data_frame, packaged, rds, vector
from tests.core.uploads import workbook
from tests.service.live import unique

pytestmark = pytest.mark.one_backend

GAPS = ["", "NA", "#N/A", "NaN", "null"]
# Each input's cells in training, and others that a new patient may have. None has two readings, as
# 1,234 has: there a file's other cells count, and those of a JSON request do not.
CELLS = {
    "age": (["25", "47", "63", "78", "91"], ["63.0", "7.8e1", "63,5", "47.25", "Inf", "630"]),
    "spo2": (["86", "91", "95", "98", "100", "999"], ["999.0", "880", "-inf", "95.50"]),
    "icd": (["038.9", "250.1", "250.10", "428.0"], ["428", "38.9", "250.100", "401.9"]),
    "confused": (["yes", "no"], ["1", "0", "t", "F", "TRUE", "false", "Y", "1.0", "maybe"]),
    "oxygen": (["0", "1"], ["true", "false", "yes", "n", "1.0"]),
    "arrival": (["1", "2", "3"], ["2.0", "Ambulance", "walked", "4"]),
    "region": (["NA", "EU", "Åland"], ["eu", "ÅLAND", "7.50", "0.125"]),
    "admitted": (
        ["2024-01-31", "2024-06-15"],
        ["15 Mar 2024", "2024-02-01T12:00:00", "1990-01-01"],
    ),
}
WRONG = {"age": "old", "spo2": "<80", "oxygen": "2 l", "admitted": "45322"}
IDS = [
    lambda row: f"{12 + row // 2}.1{'0' * (row % 2)}",
    lambda row: f"{row // 2}E1" if row % 2 else str(5 * row),
    lambda row: str(10**20 + row),
    lambda row: ["NA", "007", "1.234", "Ø 7", "999"][row] if row < 5 else f"v{row}",
]
PATIENTS = 40


@pytest.fixture(scope="module")
def ward(service):
    random = np.random.default_rng(0)
    table = pl.DataFrame({name: random.choice(cells, 600) for name, (cells, _) in CELLS.items()})
    signs = table.select(
        pl.col("icd") == "250.10", pl.col("confused") == "yes", pl.col("oxygen") == "1"
    )
    died = random.random(600) < 0.05 + 0.25 * signs.to_numpy().sum(axis=1)
    table = table.with_columns(died=pl.Series(died), bed=pl.int_range(600))
    options = {"spo2": {"missing": ["999"]}, "region": {"keep": ["NA"]}}
    return service.train(
        kind="risk",
        dataset=service.upload(table, columns=json.dumps(options)),
        model=unique("ward"),
        outcome="died",
        inputs=list(CELLS),
        categorical=["icd", "arrival"],
        id_column="bed",
        columns={"arrival": {"values": {"1": "Walked", "2": "Ambulance"}}},
        rules=[{"column": "confused", "in": [1], "name": "Confused"}],
        low_risk_rate=0.2,
        method="net",
        options={"epochs": 15},
    )


def patients(seed, spoilt):
    """Some columns draw on a few spellings alone, since an upload types a column by all of them."""
    random = np.random.default_rng(seed)
    columns = {"bed": [IDS[seed % len(IDS)](row) for row in range(PATIENTS)]}
    for name, (trained, others) in CELLS.items():
        odd = [*others, *GAPS]
        pool = [*trained, *random.choice(odd, random.choice([1, 3, len(odd)]), replace=False)]
        columns[name] = random.choice(pool, PATIENTS).tolist()
    for name in random.choice(list(WRONG), 2 * spoilt, replace=False):
        columns[name][random.integers(PATIENTS)] = WRONG[name]
    return columns | {"died": ["yes", "no"] * (PATIENTS // 2)}


def typed(text):
    """As a program would send it: a number where that loses nothing."""
    try:
        value = json.loads(text)
    except ValueError:
        return text or None
    return value if json.dumps(value) == text and text not in GAPS else text


def delimited(columns, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([columns, *zip(*columns.values(), strict=True)])
    return file.getvalue().encode()


def records(columns):
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, map(typed, row), strict=True)) for row in rows]


def files(columns):
    frame, parquet, archive = pl.DataFrame(columns), io.BytesIO(), io.BytesIO()
    frame.write_parquet(parquet)
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("ward.csv", delimited(columns, ","))
    cells = [[c if len(c) > 15 else typed(c) for c in row] for row in frame.rows()]
    return {
        "csv": delimited(columns, ","),
        "semicolons": delimited(columns, ";"),
        "tabs, gzip": gzip.compress(delimited(columns, "\t")),
        "zip": archive.getvalue(),
        "xlsx": workbook(ward=[list(columns), *cells]),
        "parquet": parquet.getvalue(),
        "json lines": "\n".join(map(json.dumps, records(columns))).encode(),
        "rds": rds(data_frame(**{name: vector(cells) for name, cells in columns.items()})),
        **{kind: packaged(frame, kind) for kind in ("sav", "dta", "xport")},
    }


def refusal(reply):
    assert reply.status_code == 422, reply.text
    return reply.json()["detail"]


def gist(id, score, band, missing, rules, warnings):
    text = " ".join(CaseWarning(**warning).sentence for warning in warnings)
    return str(id), score, band, "; ".join(missing), "; ".join(rules), text


FIELDS = ("id", "score", "band", "missing", "rules", "warnings")


def ranked(service, model, invalid, **body):
    reply = service.http.post(f"/v1/models/{model}/rank", params={"invalid": invalid}, **body)
    if reply.is_error:
        return refusal(reply)
    return [gist(*map(case.get, FIELDS)) for case in reply.json()["cases"]]


def inferred(service, model, invalid, columns):
    tensors = [
        {"name": name, "datatype": "BYTES", "shape": [PATIENTS], "data": cells}
        for name, cells in columns.items()
    ]
    path = "/v2/models/{}/versions/{}/infer".format(*model.split("@"))
    reply = service.http.post(path, json={"inputs": tensors, "parameters": {"invalid": invalid}})
    if reply.is_error:
        assert reply.status_code == 422
        return reply.json()["error"]
    found = {output["name"]: output["data"] for output in reply.json()["outputs"]}
    found |= {name: map(json.loads, found[name]) for name in FIELDS[3:]}
    return [gist(*case) for case in zip(*map(found.get, FIELDS), strict=True)]


def job_file(service, name, **request):
    """The file that a job makes, or the reason why it is refused."""
    reply = service.http.post("/v1/jobs", json=request)
    if reply.is_error:
        return refusal(reply)
    job = service.wait(reply.json()["id"])
    assert job["state"] == "succeeded", job["error"]
    return service.http.get(f"/v1/jobs/{job['id']}/files/{name}").content


@pytest.mark.parametrize(
    ("seed", "spoilt", "invalid"),
    [(seed, seed % 2, "flag") for seed in range(4)] + [(4, 1, "refuse"), (5, 1, "refuse")],
)
def test_every_route_reads_a_patient_alike(service, ward, seed, spoilt, invalid):
    columns = patients(seed, spoilt)
    expected = ranked(service, ward, invalid, json={"cases": records(columns)})
    is_refused = invalid == "refuse"
    if is_refused:
        assert "With invalid=flag" in expected
    else:
        assert [case[0] for case in expected] == columns["bed"]

    assert inferred(service, ward, invalid, columns) == expected
    contents = files(columns)
    for format, content in contents.items():
        assert ranked(service, ward, invalid, content=content) == expected, format

    for format in ("csv", *list(contents)[1:][seed % 4 :: 4]):
        request = {"model": ward, "dataset": service.upload(contents[format]), "invalid": invalid}
        found = job_file(service, "scores.parquet", kind="score", formats=["parquet"], **request)
        if not is_refused:
            found = pl.read_parquet(found).select(FIELDS).rows()
            found = [tuple("" if cell is None else cell for cell in case) for case in found]
        assert found == expected, format

    report = job_file(service, "report.json", kind="evaluate", **request)
    if is_refused:
        assert report == expected
        return
    report, scores = json.loads(report), np.array([case[1] for case in expected])
    pairs = np.sign(scores[::2, None] - scores[None, 1::2])
    assert report["auroc"]["estimate"] == pytest.approx((pairs.mean() + 1) / 2, abs=1e-12)
    bands = [case[2] for case in expected]
    shares = {row["band"]: row["share"] for row in report["bands"]["table"]}
    assert shares == pytest.approx({band: bands.count(band) / PATIENTS for band in shares})


def test_an_id_of_any_kind_comes_back_as_json_and_as_csv(service, ward):
    ids = [{"ward": "A", "bed": 7}, [1, 2], 10**20 + 1, True, "12.10", 1.5, None]
    cases = [{"bed": id, "age": 63} for id in ids]
    path, options = f"/v1/models/{ward}/rank", {"params": {"absent": "missing"}}
    for body in ({"json": {"cases": cases}}, {"content": json.dumps(cases).encode()}):
        assert [
            case["id"] for case in service.call("POST", path, **options, **body)["cases"]
        ] == ids
        table = service.http.post(path, headers={"Accept": "text/csv"}, **options, **body)
        assert pl.read_csv(table.content, infer_schema=False)["id"].to_list() == [
            *('{"ward":"A","bed":7}', "[1,2]", str(10**20 + 1), "true", "12.10", "1.5", None)
        ]


def test_a_code_for_not_measured_is_asked_about(service):
    rows = [f"{999 if row % 20 == 0 else 88 + row % 13},{row % 3 // 2}" for row in range(200)]
    id = service.upload("\n".join(["spo2,died", *rows]).encode())
    assert service.call("GET", f"/v1/datasets/{id}")["columns"][0]["sentinels"] == ["999"]
    assert "cells of 999" in service.command("datasets", "show", id).stdout
    job = {"kind": "risk", "model": unique("m"), "outcome": "died", "inputs": ["spo2"]}
    assert "`keep`" in refusal(service.http.post("/v1/jobs", json=job | {"dataset": id}))
    for option, missing in (("missing", 10), ("keep", 0)):
        changes = {"columns": {"spo2": {option: ["999"]}}}
        spo2 = service.call("POST", f"/v1/datasets/{id}/reread", json=changes)["columns"][0]
        assert (spo2["unsettled"], spo2["sentinels"], spo2["missing"]) == (None, [], missing)


def test_a_suggested_field_is_one_that_the_request_has(service, ward):
    for field in ("model", "models"):
        reply = service.http.get("/v1/jobs", params={field: "a"})
        assert refusal(reply) == f"`{field}` is not a known field."
    assert "Did you mean `state`?" in refusal(service.http.get("/v1/jobs?stat=queued"))
    job = {"kind": "score", "model": ward, "dataset": "d", "exclude": [{"colum": "a", "above": 1}]}
    assert "`exclude.0.colum` is not a known field. Did you mean `column`?" in refusal(
        service.http.post("/v1/jobs", json=job)
    )
