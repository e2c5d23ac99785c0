"""An additive model's download gives the service's own scores, by hand and in SQL."""

import sqlite3
import zipfile
from contextlib import closing
from datetime import date, timedelta

import numpy as np
import polars as pl
import psycopg
import pytest
from scipy.special import expit

from tests.core.risk.wards import simulate
from tests.service.live import ADMIN_KEY, unique
from tests.service.problems import refusal
from wardrank import Client

pytestmark = pytest.mark.one_backend

ODD = 'o\'dd "name"; -- {x}'
WARDS = {"day": "O'Neill's; --", "general": "Ärzte", "icu": "=icu"}
TYPES = {
    "age": "INTEGER",
    "pulse": "NUMERIC",
    ODD: "DOUBLE PRECISION",
    "lactate": "DOUBLE PRECISION",
    "ward": "TEXT",
    "frail": "BOOLEAN",
    "arrival": "INTEGER",
    "born": "INTEGER",
}
EPOCH = date(1970, 1, 1)


def patients(rows, seed):
    frame, place = simulate(rows, seed), pl.int_range(rows)
    return frame.with_columns(
        (pl.col("temp") - 37).round(1).alias(ODD),
        pulse=pl.when(place % 19 == 3).then(999).otherwise("pulse"),
        ward=pl.col("ward").replace(WARDS),
        frail=pl.when(pl.col("saturation") < 93).then(pl.lit("Y")).otherwise(pl.lit("N")),
        arrival=pl.when(place % 200 == 1).then(9).otherwise(place % 3 + pl.col("died")),
        born=(-300 * pl.col("shoe")).cast(pl.Int32).cast(pl.Date),
    )


def new_cases():
    """With gaps, strangers and far values, of which some leave a case undetermined."""
    cases, random = patients(300, 1).select(*TYPES).to_dicts(), np.random.default_rng(0)
    for row, case in enumerate(cases):
        case |= {name: None for name in TYPES if random.random() < 0.3 * (row % 3)}
    for row, change in enumerate([{"ward": "theatre"}, {"arrival": 77}, {"age": 700}, {ODD: -9}]):
        cases[3 * row] |= change
    cases[15] |= {"ward": " o'neill's; -- "}
    return [*cases, dict.fromkeys(TYPES)]


@pytest.fixture(scope="module")
def readable(service):
    options = '{"pulse": {"missing": ["999"]}}'
    dataset, name = service.upload(patients(1200, 0), columns=options), unique("readable")
    job = {"outcome": "died", "inputs": list(TYPES), "categorical": ["arrival"]}
    service.train(kind="risk", dataset=dataset, model=name, method="additive", **job)
    return name


@pytest.fixture(scope="module")
def files(service, readable, tmp_path_factory):
    folder = tmp_path_factory.mktemp("points")
    service.command("models", "points", readable, cwd=folder)
    with zipfile.ZipFile(folder / "points.zip") as z:
        return {name: z.read(name).decode() for name in z.namelist()}


@pytest.fixture(scope="module")
def served(service, readable):
    cases = [case | {"born": case["born"] and str(case["born"])} for case in new_cases()]
    answers = service.call("POST", f"/v1/models/{readable}/rank", json={"cases": cases})["cases"]
    assert 20 < sum(case["probability"] is None for case in answers) < 200
    return answers


def stored(case):
    """As a warehouse would hold it."""
    born, frail = case["born"], case["frail"]
    return case | {"born": born and (born - EPOCH).days, "frail": frail and frail == "Y"}


def query(connection, sql, types, cases, mark):
    columns = ", ".join(f'"{name.replace(chr(34), chr(34) * 2)}" {types[name]}' for name in TYPES)
    cursor = connection.cursor()
    cursor.execute(f"CREATE TABLE patients (place INTEGER, wardrank_score INTEGER, {columns})")
    rows = [(place, 5, *case.values()) for place, case in enumerate(cases)]
    cursor.executemany(f"INSERT INTO patients VALUES ({', '.join([mark] * len(rows[0]))})", rows)
    if mark != "?":  # which refuses an ambiguous name, where SQLite takes the first
        cursor.execute("ALTER TABLE patients DROP COLUMN wardrank_score")
    cursor.execute(sql)
    place = [column[0] for column in cursor.description].index("place")
    return [row[:2] for row in sorted(cursor.fetchall(), key=lambda row: row[place])]


def assert_as_served(found, served):
    assert len(found) == len(served)
    for row, case in zip(found, served, strict=True):
        assert row == pytest.approx((case["probability"], case["score"]), abs=1e-9)


def in_sqlite(sql, types, cases):
    with closing(sqlite3.connect(":memory:")) as connection:
        return query(connection, sql, types, cases, "?")


def test_the_query_gives_the_same_score_and_probability_in_sqlite(files, served):
    assert_as_served(in_sqlite(files["model.sql"], TYPES, map(stored, new_cases())), served)


def test_the_query_gives_the_same_score_and_probability_in_postgres(files, served, postgres):
    url = postgres.new_database(direct=True)["WARDRANK_DATABASE_URL"]
    with psycopg.connect(url) as connection:
        found = query(connection, files["model.sql"], TYPES, map(stored, new_cases()), "%s")
    assert_as_served(found, served)


def test_a_file_imported_as_text_scores_the_same_and_a_typo_gives_no_score(files, served):
    cases = [
        {name: "NA" if cell is None else str(cell) for name, cell in stored(case).items()}
        for case in new_cases()
    ]
    typos = [cases[18] | {"age": "9O"}, cases[18] | {ODD: "1,5"}]
    found = in_sqlite(files["model.sql"], dict.fromkeys(TYPES, "TEXT"), [*cases, *typos])
    assert_as_served(found[:-2], served)
    assert found[-2:] == [(None, None)] * 2


def test_a_category_is_known_whatever_its_spaces_and_capitals(service, readable, files):
    wards = ["=icu\r", "\t=icu\xa0", "O'Neill's;   --", "O'Neill's;\xa0--", "ärzte", "ÄRZTE"]
    cases = [new_cases()[18] | {"ward": ward, "born": None} for ward in wards]
    answers = service.call("POST", f"/v1/models/{readable}/rank", json={"cases": cases})["cases"]
    assert not any(w["code"] == "unseen_category" for case in answers for w in case["warnings"])
    assert_as_served(in_sqlite(files["model.sql"], TYPES, map(stored, cases)), answers)


def test_a_warning_in_a_table_names_its_column(service, readable):
    case = new_cases()[18] | {"born": None, "ward": "theatre", "age": 700, "lactate": ">15"}
    (row,) = Client(service.url, ADMIN_KEY).rank(readable, [case], invalid="flag")
    for words in ("ward: 'theatre' did not", "age: 700 is outside", "lactate: '>15' is not"):
        assert words in row["warnings"]
    path, as_csv = f"/v1/models/{readable}/rank?invalid=flag", {"Accept": "text/csv"}
    reply = service.http.post(path, json={"cases": [case]}, headers=as_csv)
    assert pl.read_csv(reply.content)["warnings"].item() == row["warnings"]


def test_a_table_that_lacks_a_column_is_an_error_and_not_a_score(files):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE patients (age INTEGER)")
        with pytest.raises(sqlite3.OperationalError, match=r"no such column: patients\.pulse"):
            connection.execute(files["model.sql"])


def test_the_tables_give_the_same_by_hand(files, served):
    points = pl.read_csv(files["points.csv"].encode(), schema_overrides={"value": pl.String})
    scale = pl.read_csv(files["probabilities.csv"].encode())
    assert "'=icu" in points["value"]
    points = points.with_columns(pl.col("input", "value").str.replace_all("'([= ])", "$1"))
    assert "pulse: 999" in files["README.txt"]
    for case, answer in list(zip(new_cases(), served, strict=True))[18:60]:
        born = case["born"]
        case |= {"born": born and (born - EPOCH) / timedelta(1)}
        score = sum(_points(points.filter(input=name), cell) for name, cell in case.items())
        assert score == pytest.approx(answer["score"])
        if answer["probability"]:
            log_odds = np.interp(score, scale["score"], scale["log_odds"])
            assert expit(log_odds) == pytest.approx(answer["probability"])


def _points(rows, cell):
    if cell in (None, 999):
        return rows.filter(when="missing")["points"].item()
    if len(at := rows.filter(when="at")):
        return np.interp(cell, at["value"].cast(float), at["points"])
    listed = rows.filter(value=str(cell))
    return (listed if len(listed) else rows.filter(when="other"))["points"].item()


def test_the_download_says_that_the_guards_stay_behind(files):
    assert "THE GUARDS ON BANDS DO NOT COME WITH THESE FILES" in files["README.txt"]


def test_the_page_shows_every_curve_with_its_names_as_text(service, readable):
    page = service.http.get(f"/v1/models/{readable}/report.html").text
    curves = page.partition("The points of every input")[2].partition("</section>")[0]
    assert curves.count("<figure>") == len(TYPES)
    assert "o&#39;dd &#34;name&#34;" in curves
    assert "What each further input buys" in page


def test_another_method_and_a_scoring_key_are_refused(service, model, readable):
    assert "`additive`" in refusal(service.http.get(f"/v1/models/{model}/points"), 422)
    with service.client(service.key("score")) as scorer:
        assert scorer.get(f"/v1/models/{readable}/points").status_code == 403
