"""Frames as analysts have them score as the same data do in a clean file."""

import io
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from core.cells.text import name_key as services_name_key
from core.timeline.keys import comparable_keys as services_keys
from tests.service.live import ADMIN_KEY, unique
from wardrank import Caution, Client, Error, scoring
from wardrank.cells import plain_cell
from wardrank.frames import name_key
from wardrank.needed import comparable_keys

pytestmark = pytest.mark.one_backend

INPUTS = ["age", "temperature", "ward", "code", "confused", "born", "seen", "7"]
QUICK = {"method": "net", "options": {"epochs": 15}, "compare_without_extra_tasks": False}
JOB = QUICK | {"outcome": "died", "inputs": INPUTS, "categorical": ["ward"], "id_column": "visit"}
SAID = ["rank", "score", "percentile", "probability", "band"]


def patients(count, seed):
    """Simulated, with a twentieth of each input missing."""
    dice = random.Random(seed)
    for k in range(count):
        age, confused = dice.randint(20, 95), dice.random() < 0.3
        inputs = {
            "age": age,
            "temperature": round(dice.gauss(37.2, 0.7), 1),
            "ward": dice.randint(1, 3),
            "code": dice.choice(["V07", "v7", 'a "b",\nc', "é"]),
            "confused": confused,
            "born": date(1930, 1, 1) + timedelta(dice.randrange(25_000)),
            "seen": datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=dice.randrange(500_000)),
            "7": round(dice.uniform(1, 9), 3),
        }
        inputs = {name: None if dice.random() < 0.05 else cell for name, cell in inputs.items()}
        died = int(dice.random() < age / 300 + 0.3 * confused)
        yield {"visit": f"{k:05}", "patient": f"Okafor {k}"} | inputs | {"died": died}


PAST, TODAY = (pl.DataFrame(patients(count, seed)) for count, seed in ((500, 0), (60, 1)))


def as_pandas(frame):
    """With the types that pandas guesses: a missing cell makes floats of ints."""
    return pd.DataFrame(frame.to_dicts())


def typed(frame):
    own = as_pandas(frame)
    return own.assign(
        age=own["age"].astype("Int16"),
        temperature=own["temperature"].astype("float32"),
        ward=own["ward"].astype("category"),
        code=own["code"].astype("category"),
        confused=own["confused"].astype("boolean"),
        born=pd.to_datetime(own["born"]).astype("datetime64[ns]"),
        seen=own["seen"].dt.tz_convert("Asia/Kolkata"),
    ).rename(columns={"7": 7})


def loose(frame):
    """Objects, with every kind of missing value."""
    gaps = [None, np.nan, pd.NA, pd.NaT, np.datetime64("NaT"), Decimal("NaN")]
    wrap = {"age": Decimal, "temperature": np.float32, "ward": np.int8, "confused": np.bool_}
    wrap |= {"born": lambda day: np.datetime64(day, "ns"), "code": str.encode}
    columns = {
        name: [
            gaps[row % 6] if cell is None else wrap.get(name, lambda cell: cell)(cell)
            for row, cell in enumerate(cells)
        ]
        for name, cells in frame.to_dict(as_series=False).items()
    }
    return pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})


KINDS = {
    "polars": lambda frame: frame,
    "polars, typed": lambda frame: frame.with_columns(
        pl.col("temperature", "7").cast(pl.Float32),
        pl.col("ward").cast(pl.Float64).fill_null(float("nan")),
        pl.col("age").cast(pl.Decimal(5, 2)),
        pl.col("code").cast(pl.Categorical),
        pl.col("born").cast(pl.Datetime("ns")),
        pl.col("seen").dt.convert_time_zone("America/New_York"),
    ),
    "pandas": as_pandas,
    "pandas, nullable": lambda f: as_pandas(f).convert_dtypes().astype({"temperature": "Float32"}),
    "pandas, typed": typed,
    "pandas, objects": loose,
    "pandas, ids as the index": lambda frame: as_pandas(frame).set_index("visit"),
    "pandas, naive times": lambda f: as_pandas(f).assign(
        seen=lambda p: p.seen.dt.tz_localize(None)
    ),
    "pandas, other names": lambda frame: as_pandas(frame).rename(columns=lambda n: f" {n.upper()}"),
    "records": lambda frame: frame.to_dicts(),
}


def column(result, name):
    if isinstance(result, list):
        return [row[name] for row in result]
    return [None if pd.isna(cell) else cell for cell in result[name].to_list()]


def assert_says(result, cases):
    for name in SAID:
        assert column(result, name) == [case[name] for case in cases], name


def from_a_clean_file(service, model, frame):
    return service.call("POST", f"/v1/models/{model}/rank", content=frame.write_csv())["cases"]


@pytest.fixture(scope="module")
def mixed(service):
    return service.train(kind="risk", dataset=service.upload(PAST), model=unique("mixed"), **JOB)


@pytest.mark.filterwarnings("error::wardrank.Caution")
@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_ranks_as_a_clean_file_does(service, client, mixed, kind):
    today = KINDS[kind](TODAY)
    ranked = client.rank(mixed, today)
    assert type(ranked) is type(today)
    assert_says(ranked, from_a_clean_file(service, mixed, TODAY))
    assert column(ranked, "id") == TODAY["visit"].to_list()
    assert set(column(ranked, "model")) == {mixed}


@pytest.mark.parametrize("kind", ["polars, typed", "pandas", "pandas, typed", "pandas, objects"])
@pytest.mark.filterwarnings("ignore::wardrank.Caution")
def test_a_frame_is_stored_as_a_clean_file_is(service, client, kind):
    def rows(id):
        found = service.call("GET", f"/v1/datasets/{id}/rows?limit=500")["items"]
        return [row | {"confused": row["confused"] and row["confused"].lower()} for row in found]

    assert rows(client.upload(KINDS[kind](PAST)).id) == rows(service.upload(PAST))


@pytest.mark.filterwarnings("ignore::wardrank.Caution")
def test_a_frame_trains_the_model_that_a_clean_file_does(service, client, mixed):
    past = typed(PAST)
    job = client.train(past, model=unique("frame"), **JOB | {"inputs": past.columns[2:-1]})
    assert_says(client.rank(job.model, TODAY), from_a_clean_file(service, mixed, TODAY))
    assert column(client.rows(job.model, "polars"), "id") == PAST["visit"].to_list()
    rows = client.rows(job.model, "pandas")
    assert rows.to_dict("records") == client.rows(job.model)
    assert (rows["fold"].dtype, rows["score"].dtype) == ("Int64", "float64")


def test_a_filtered_and_repeated_index_is_kept(service, client, mixed):
    places = [50, 3, 3, 17, 0]
    today = as_pandas(TODAY).iloc[places]
    before, ranked = today.copy(), client.rank(mixed, today)
    assert ranked.index.to_list() == places
    assert_says(ranked, from_a_clean_file(service, mixed, TODAY[places]))
    pd.testing.assert_frame_equal(today, before)


def test_rows_with_nothing_measured_keep_their_places(client, mixed):
    today = TODAY.select(INPUTS).head(2)
    ranked = client.rank(mixed, today)
    with pytest.warns(Caution, match="3 empty rows"):
        padded = client.rank(mixed, pl.concat([today.clear(1), today, today.clear(2)]))
    assert padded["rank"].to_list() == [None, *column(ranked, "rank"), None, None]
    assert padded["band"][0] == "undetermined"


@pytest.mark.parametrize("kind", ["polars", "pandas"])
def test_an_empty_frame_gives_an_empty_one_with_the_same_types(client, mixed, kind):
    today = KINDS[kind](TODAY)
    empty, full = client.rank(mixed, today.head(0)), client.rank(mixed, today)
    assert len(empty) == 0
    assert list(zip(empty.columns, empty.dtypes, strict=True)) == list(
        zip(full.columns, full.dtypes, strict=True)
    )


def test_a_path_gives_records(service, client, mixed, tmp_path):
    TODAY.write_parquet(file := tmp_path / "today.parquet")
    ranked = client.rank(mixed, file, explain=True)
    assert_says(ranked, from_a_clean_file(service, mixed, TODAY))
    assert ranked[0]["id"] == "00000"
    assert "against" in ranked[0]["explanation"]


def test_columns_that_the_model_does_not_read_are_not_sent(relayed, relay, mixed):
    today = as_pandas(TODAY).assign(stay=timedelta(1))
    relayed.rank(mixed, pd.concat([today, today["patient"]], axis=1))
    ((_, body),) = relay.posts
    assert pl.read_csv(io.BytesIO(body), infer_schema=False).columns == ["visit", *INPUTS]


@pytest.mark.parametrize(
    ("spoil", "code", "named"),
    [
        (lambda f: pd.concat([f, f["age"] + 1], axis=1), "repeated_column", "'age'"),
        (lambda f: f.drop(columns="ward"), "absent_input", "'ward'"),
        (lambda f: f[["patient"]], "absent_input", "'age'"),
        (lambda f: f.assign(age="old"), "invalid_value", "'age'"),
        (lambda f: f.assign(age=pd.to_timedelta(f["age"], "D")), "unsendable_column", "durations"),
        (lambda f: f.assign(code=[["a"]] * len(f)), "unsendable_column", "'code'"),
        (lambda f: f.assign(visit=1e17 + np.arange(60)), "rounded_ids", "'visit'"),
        (lambda f: f.assign(visit=np.float32(2e7 + np.arange(60))), "rounded_ids", "'visit'"),
    ],
)
def test_a_frame_that_could_score_wrongly_is_refused(client, mixed, spoil, code, named):
    with pytest.raises(Error, match=named) as refusal:
        client.rank(mixed, spoil(as_pandas(TODAY)))
    assert refusal.value.code == code


def test_an_upload_leaves_nothing_to_guess_and_passes_on_the_notes(client):
    frame = pd.DataFrame([["a;b", 1.5, 1], ["c;d", 2.25, 2], ["Total", 3.75, 3]], columns=[5, 9, 9])
    with pytest.warns(Caution, match="9_2") as caught:
        dataset = client.upload(frame)
    assert caught[0].filename == __file__
    assert (dataset["rows"], [c["name"] for c in dataset["columns"]]) == (3, ["5", "9", "9_2"])
    assert "a;b" not in repr(dataset)
    with pytest.warns(Caution, match="too long to be exact"):
        client.upload(pl.DataFrame({"mrn": [1.7e17, None], "age": [1, 2]}))


@pytest.mark.filterwarnings("ignore::wardrank.Caution")
def test_a_frame_is_read_like_a_file_with_decimal_commas(service, client):
    like = service.upload(b"crp;age\n1,5;3\n1.234,5;4\n", separator=";")
    dataset = client.upload(pl.DataFrame({"crp": [1.234, 5.678], "age": [5, 6]}), like=like)
    assert dataset["columns"][0]["profile"]["max"] == 5.678


def test_parts_go_to_one_version_and_rank_as_a_whole(service, relayed, relay, mixed, monkeypatch):
    name = unique("parts")
    archive = service.http.get(f"/v1/models/{mixed}/export").content
    service.call("POST", "/v1/models", data={"name": name}, files={"file": archive})
    relayed.bands(name, high_risk_share=0.5)
    relay.faults.append(
        lambda: service.http.put(f"/v1/models/{name}/aliases/live", json={"version": 2})
    )
    monkeypatch.setattr(scoring, "PART_CASES", 25)
    today = pl.concat([TODAY, TODAY.head(9), TODAY.head(2).with_columns(age=pl.lit(900, pl.Int64))])
    ranked = relayed.rank(name, today)
    assert (ranked["audit"].n_unique(), ranked["rank"].null_count() >= 2) == (3, True)
    assert_says(ranked, from_a_clean_file(service, f"{name}@1", today))
    assert relayed.models(name)[0]["aliases"] == ["live"]

    ages = [*["70"] * 53, "old", *["70"] * 6]
    with pytest.raises(Error, match=r"Case 3, .* its row 50\."):
        relayed.rank(name, TODAY.with_columns(age=pl.Series(ages)))


def test_parts_shrink_to_the_services_own_limits(service, new_service, mixed, tmp_path):
    archive = service.http.get(f"/v1/models/{mixed}/export").content
    today = pl.DataFrame(patients(6000, 2))
    with new_service(tmp_path, workers=0, max_cases=900, max_request_bytes=2**18) as small:
        small.call("POST", "/v1/models", data={"name": "m"}, files={"file": archive})
        ranked = Client(small.url, ADMIN_KEY).rank("m", today)
    assert_says(ranked, from_a_clean_file(service, mixed, today))


def test_names_and_keys_match_where_the_service_matches_them():
    dice = random.Random(0)
    pool = ["7", "07", "7.0", " 7", 7, 7.0, "0", "00", "-0.0", "s1", "S1", "ｓ１", "1e+02", 100]  # noqa: RUF001
    pool += ["7.5", 7.5, "7.50", "a  b", "A b", "é", "e\u0301", "\ufeffs1", None]
    for _ in range(2000):
        sides = [list(map(plain_cell, dice.sample(pool, dice.randint(1, 4)))) for _ in range(2)]
        texts = [["" if cell is None else str(cell).strip() for cell in side] for side in sides]
        assert comparable_keys(*sides) == services_keys(*texts), sides
        assert list(map(name_key, texts[0])) == list(map(services_name_key, texts[0]))
