"""`name_column` is shown beside a case, and the record goes by its id."""

import polars as pl
import pytest

from tests.service.cohorts import cases


@pytest.mark.one_backend
def test_a_name_follows_its_case_and_is_recorded_only_if_the_record_asks(service, copy_of_model):
    name, patients = copy_of_model(), cases(6)
    beds = [case | {"Bed": f"bed {k}"} for k, case in enumerate(patients)]
    address, file = f"/v1/models/{name}/rank", pl.DataFrame(beds).write_csv()
    service.call("PUT", f"/v1/models/{name}/recording", json={"days": 1})
    for body in ({"json": {"cases": beds}}, {"content": file}):
        query = {"name_column": "bed", "order": "rank"}
        found = service.call("POST", address, params=query, **body)["cases"]
        assert {c["id"]: c["name"] for c in found} == {b["visit"]: b["Bed"] for b in beds}
        by_input = service.call("POST", address, params={"name_column": "sex"}, **body)["cases"]
        assert [case["name"] for case in by_input] == [case["sex"] for case in patients]
        refusal = service.http.post(address, params={"name_column": "bay"}, **body).json()
        assert refusal["code"] == "unknown_column"
    assert "name" not in service.rank(name, beds)[0]
    recorded = service.http.get("/v1/decisions", params={"model": name})
    assert {item["id"] for item in recorded.json()["items"]} == {b["visit"] for b in beds}
    assert "bed " not in recorded.text

    service.call("PUT", f"/v1/models/{name}/recording", json={"days": 1, "columns": ["BED"]})
    assert service.rank(name, beds, name_column="bed")[0]["name"] == "bed 0"
    newest = service.call("GET", "/v1/decisions", params={"model": name})["items"][0]
    assert newest["inputs"]["BED"].startswith("bed ")
