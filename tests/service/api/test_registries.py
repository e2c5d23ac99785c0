"""A registry's SPSS file, from its upload to a ranking in its own words."""

import polars as pl
import pytest

from tests.core.packages import packaged
from tests.service.cohorts import cohort
from tests.service.live import unique

pytestmark = pytest.mark.one_backend

ARRIVALS = {1: "On foot", 2: "By car", 3: "By ambulance"}
INPUTS = ["age", "heart_rate", "arrival"]


def registry(frame):
    return packaged(
        frame,
        "sav",
        column_labels={"age": "Age in years", "heart_rate": "Pulse", "arrival": "Way of arrival"},
        variable_value_labels={"arrival": ARRIVALS},
        missing_ranges={"heart_rate": [999]},
    )


def test_a_files_labels_are_the_models_words(service, tmp_path):
    frame = cohort(600).select("visit", *INPUTS, "died")
    frame = frame.with_columns(
        pl.col("heart_rate").fill_null(999), arrival=pl.int_range(pl.len()) % 3 + 1
    )
    dataset = service.call("POST", "/v1/datasets", files={"file": registry(frame)})
    arrival = next(column for column in dataset["columns"] if column["name"] == "arrival")
    words = {str(code): text for code, text in ARRIVALS.items()}
    assert (arrival["label"], arrival["values"]) == ("Way of arrival", words)

    model = service.train(
        kind="risk",
        dataset=dataset["id"],
        model=unique("registry"),
        outcome="died",
        inputs=INPUTS,
        method="net",
        options={"epochs": 5},
        columns={"heart_rate": {"label": "Heart rate"}, "age": {"unit": "years"}},
    )
    inputs = service.call("GET", f"/v1/models/{model}/schema")["inputs"]
    assert [item["label"] for item in inputs] == ["Age in years", "Heart rate", "Way of arrival"]
    assert inputs[2]["values"] == words

    ward = frame.head(3).with_columns(heart_rate=pl.Series([80.0, 999.0, 120.0]))
    (tmp_path / "ward.sav").write_bytes(registry(ward))
    sent = service.call("POST", f"/v1/models/{model}/rank", content=registry(ward))["cases"]
    assert sent == service.rank(model, ward.to_dicts())
    assert [case["missing"] for case in sent] == [[], ["heart_rate"], []]
    shown = service.command("upload", str(tmp_path / "ward.sav")).stdout
    assert "Pulse" in shown
    assert "1=On foot" in shown
