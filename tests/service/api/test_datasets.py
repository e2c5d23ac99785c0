import gzip
import hashlib
import json
import socket

import httpx
import pytest

from tests.service.live import ADMIN_KEY, until
from tests.service.problems import refusal

CSV = b"id,age,sex,seen\n007,71,f,2024-03-01\n008,,m,2024-03-02\n009,64.5,f,2024-03-09\n"
ROWS = [
    {"id": "007", "age": 71, "sex": "f", "seen": "2024-03-01"},
    {"id": "008", "age": None, "sex": "m", "seen": "2024-03-02"},
    {"id": "009", "age": 64.5, "sex": "f", "seen": "2024-03-09"},
]


def send(service, content, **fields):
    return service.http.post("/v1/datasets", files={"file": ("ward.csv", content)}, data=fields)


def rows(service, id, **query):
    return service.call("GET", f"/v1/datasets/{id}/rows", params=query)


def leftovers(service):
    return list((service.data_dir / "scratch").rglob("upload"))


@pytest.mark.parametrize("content", [CSV, gzip.compress(CSV, mtime=0)], ids=["plain", "gzipped"])
def test_an_upload_is_typed_by_whole_column(service, content):
    reply = send(service, content, name="ward")
    dataset = reply.json()
    assert (reply.status_code, dataset["name"], dataset["rows"]) == (201, "ward", 3)
    assert dataset["sha256"] == hashlib.sha256(content).hexdigest()
    columns = {column["name"]: column for column in dataset["columns"]}
    assert [columns[name]["type"] for name in ("age", "sex", "seen")] == [
        "number",
        "category",
        "date",
    ]
    assert (columns["age"]["missing"], columns["age"]["profile"]["max"]) == (1, 71)
    assert columns["sex"]["profile"]["top"][0] == {"value": "f", "count": 2}
    assert service.call("GET", f"/v1/datasets/{dataset['id']}") == dataset
    assert rows(service, dataset["id"]) == {"items": ROWS, "next": None}


def test_rows_and_data_sets_come_in_pages(service):
    older, newer = service.upload(CSV), service.upload(CSV)
    first = rows(service, newer, limit=2)
    assert first["items"] + rows(service, newer, cursor=first["next"])["items"] == ROWS
    assert rows(service, newer, cursor=99) == {"items": [], "next": None}
    page = service.call("GET", "/v1/datasets", params={"limit": 1})
    after = service.call("GET", "/v1/datasets", params={"limit": 1, "cursor": page["next"]})
    assert [page["items"][0]["id"], after["items"][0]["id"]] == [newer, older]


def test_options_reach_the_reader(service):
    content = "şehir;kg;ward\nİzmir;1.234,5;1\n-1;yok;2\n".encode("cp1254")
    options = {"encoding": "cp1254", "separator": ";", "decimal": ",", "missing": ["yok", "-1"]}
    id = service.upload(content, **options, columns=json.dumps({"ward": {"type": "category"}}))
    assert rows(service, id)["items"] == [
        {"şehir": "İzmir", "kg": 1234.5, "ward": "1"},
        {"şehir": None, "kg": None, "ward": "2"},
    ]


def test_rereading_settles_a_column_and_keeps_the_other_options(service):
    lines = [f"{k + 0.5},{'999' if k == 3 else k}" for k in range(40)]
    first = send(service, "\n".join(["crp,pulse", *lines, "<5,80"]).encode(), missing="999").json()
    assert "<5" in first["columns"][0]["unsettled"]
    changes = {"columns": {"crp": {"censored": "half"}}}
    second = service.call("POST", f"/v1/datasets/{first['id']}/reread", json=changes)
    assert second["id"] != first["id"]
    assert (second["name"], second["sha256"]) == ("ward.csv", first["sha256"])
    assert second["columns"][0]["unsettled"] is None
    service.call("DELETE", f"/v1/datasets/{first['id']}")
    read = rows(service, second["id"])["items"]
    assert (read[-1]["crp"], read[3]["pulse"]) == (2.5, None)
    service.call("POST", f"/v1/datasets/{second['id']}/reread", json={})


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        (b"", {}, "empty"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", {}, "3"),
        (gzip.compress(CSV, mtime=0)[:-12], {}, "gzip"),
        (CSV, {"seperator": ";"}, "Did you mean `separator`?"),
        (CSV, {"encoding": "klingon"}, "`encoding`"),
        (CSV, {"columns": "{"}, "not JSON"),
        (CSV, {"columns": '{"age": {"type": "integer"}}'}, "columns.age.type"),
    ],
    ids=["empty", "ragged", "cut off", "misspelt", "encoding", "not json", "type"],
)
def test_a_bad_upload_is_refused_with_its_cause_and_leaves_nothing(service, content, fields, cause):
    before = service.call("GET", "/v1/datasets")
    assert cause in refusal(send(service, content, **fields), 422)
    assert service.call("GET", "/v1/datasets") == before
    assert not leftovers(service)


def test_a_body_that_is_no_form_names_the_field(service):
    assert "`file`" in refusal(service.http.post("/v1/datasets", content=CSV), 422)


def test_an_abandoned_upload_leaves_nothing(service):
    before, url = service.call("GET", "/v1/datasets"), httpx.URL(service.url)
    with socket.create_connection((url.host, url.port)) as connection:
        head = (
            f"POST /v1/datasets HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\n"
            "X-Request-Id: abandoned\r\nContent-Length: 9000000\r\n"
            "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
            '--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
        )
        connection.sendall(head.encode() + b"a,b\n" + b"1,2\n" * 500_000)
    until(lambda: '"abandoned"' in service.log.read_text())
    assert service.call("GET", "/v1/datasets") == before
    assert not leftovers(service)
    assert not [file for file in service.processes()[0].open_files() if "scratch" in file.path]


def test_a_deleted_data_set_is_gone(service):
    id = service.upload(CSV)
    assert service.call("DELETE", f"/v1/datasets/{id}")["models_holding_cases"] == []
    for method, path in (("GET", ""), ("GET", "/rows"), ("DELETE", "")):
        refusal(service.http.request(method, f"/v1/datasets/{id}{path}"), 404, "dataset_not_found")
