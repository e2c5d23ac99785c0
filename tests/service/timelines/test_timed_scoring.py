"""A patient scores the same as JSON, as a pair of files and in a job, alone or in a batch."""

import gzip
import io

import numpy as np
import polars as pl
import pytest

from tests.core.timeline.stays import as_cases, simulate
from tests.core.uploads import workbook
from tests.service.live import unique
from tests.service.problems import refusal

pytestmark = pytest.mark.one_backend

SAME = ("id", "score", "probability", "band", "missing", "warnings", "rules", "explanation")


def untidy(seed, count=25):
    """Shuffled stays with repeats, gaps, words for numbers, strangers and one decision each."""
    random = np.random.default_rng(seed)
    stays, readings = simulate(count + 1, seed)
    stays = stays.head(count).with_columns(
        at=random.integers(250, 450, count), SBP=random.integers(110, 140, count)
    )
    again = stays.head(3).with_columns(at=pl.col("at") - 60)
    odd = pl.Series(random.choice(["", "NA", "refused", "98.125", "<60"], len(readings)))
    spoilt = pl.Series(random.random(len(readings)) < 0.02) & (readings["name"] == "HR")
    readings = readings.with_columns(value=odd.zip_with(spoilt, readings["value"]))
    readings = pl.concat([readings, readings.sample(20, seed=seed)]).filter(pl.col("id") != "s4")
    return pl.concat([stays, again]), readings.sample(fraction=0.9, shuffle=True, seed=seed)


def csv(frame):
    return frame.write_csv().encode()


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


FORMATS = (
    csv,
    parquet,
    lambda frame: gzip.compress(frame.write_csv(separator="\t").encode()),
    lambda frame: frame.write_json().encode(),
    lambda frame: workbook(Sheet=[frame.columns, *frame.rows()]),
)


def send(service, model, cases, *readings, action="rank", **query):
    files = [("cases", cases), *(("readings", content) for content in readings)]
    path = f"/v1/models/{model}/{action}"
    return service.http.post(path, files=files, params={"monitor": False} | query)


def answers(cases):
    return [{name: case[name] for name in SAME} for case in cases]


def by_files(*arguments):
    reply = send(*arguments, explain=True)
    assert reply.is_success, reply.text
    return answers(reply.json()["cases"])


def by_json(service, model, stays, readings):
    return answers(service.rank(model, as_cases(stays, readings), explain=True, monitor=False))


def by_job(service, model, stays, *tables):
    timeline = [{"dataset": service.upload(table)} for table in tables]
    request = {"model": model, "timeline": timeline, "formats": ["parquet"]}
    job = service.run(kind="score", dataset=service.upload(stays), **request)
    content = service.http.get(f"/v1/jobs/{job['id']}/files/scores.parquet").content
    return pl.read_parquet(content).select("score", "band").rows(), job["result"]["notes"]


def scores(cases):
    return [(case["score"], case["band"]) for case in cases]


@pytest.mark.parametrize("seed", range(len(FORMATS)))
def test_json_files_and_a_job_agree_alone_or_in_a_batch(service, icu, seed):
    (stays, readings), write = untidy(seed + 10), FORMATS[seed]
    expected = by_json(service, icu.model, stays, readings)
    assert len({case["band"] for case in expected}) >= 3

    assert by_files(service, icu.model, write(stays), write(readings)) == expected
    halves = (write(readings.gather_every(2, offset)) for offset in (1, 0))
    assert by_files(service, icu.model, csv(stays), *halves) == expected
    assert by_job(service, icu.model, stays, readings)[0] == scores(expected)
    for row in (seed + 5, len(stays) - 1):
        assert by_json(service, icu.model, stays[row], readings) == [expected[row]]
        assert by_files(service, icu.model, write(stays[row]), write(readings)) == [expected[row]]


def test_a_wide_table_serves_as_well_as_a_long_one(service, icu):
    stays, readings = simulate(20, seed=3)
    stays = stays.with_columns(SBP=120)
    is_vital = pl.col("name").is_in(["HR", "SBP", "lactate"])
    wide = readings.filter(is_vital).pivot("name", index=["id", "time"]).with_columns(nurse=1)
    tables = (wide, readings.filter(~is_vital))
    expected = by_json(service, icu.model, stays, readings)

    assert by_files(service, icu.model, csv(stays), *map(csv, tables)) == expected
    scored, notes = by_job(service, icu.model, stays, *tables)
    assert scored == scores(expected)
    assert notes == ["Did not read the readings' columns 'nurse'."]


def test_files_that_do_not_belong_together_are_refused_by_name(service, icu, model):
    stays, readings = icu.stays.head(3), icu.readings.head(150)

    def refused(cases, *tables, code):
        return refusal(send(service, icu.model, csv(cases), *map(csv, tables)), 422, code)

    assert "'id'" in refused(stays.drop("id"), readings, code="absent_input")
    assert "'at'" in refused(stays.drop("at"), readings, code="absent_input")
    assert "'time'" in refused(stays, readings.drop("time"), code="invalid_timeline")
    assert "file 2" in refused(stays, readings, readings.drop("value"), code="invalid_timeline")
    others = readings.with_columns(id=pl.lit("t1"))
    assert "'t1'" in refused(stays, others, code="unmatched_keys")
    assert "`readings`" in refused(stays, code="invalid_request")
    assert "no timed" in refusal(send(service, model, csv(stays), csv(readings)), 415)

    files = {"cases": csv(stays), "readings": csv(readings)}
    whole = service.http.build_request("POST", f"/v1/models/{icu.model}/rank", files=files)
    headers = {"Content-Type": whole.headers["Content-Type"]}
    cut = service.http.post(whole.url, content=whole.read()[:-100], headers=headers)
    assert "cut short" in refusal(cut, 422)


def test_a_file_with_no_readings_leaves_every_case_undetermined(service, icu):
    found = by_files(service, icu.model, csv(icu.stays.head(2)), csv(icu.readings.head(0)))
    assert [case["band"] for case in found] == ["undetermined"] * 2


def test_readings_that_cases_share_count_towards_the_limit_for_each(service, icu):
    stays, readings = (
        table.head(1).sample(1500, with_replacement=True) for table in (icu.stays, icu.readings)
    )
    reply = send(service, icu.model, csv(stays), csv(readings))
    assert "2,097,152 readings" in refusal(reply, 413, "too_many_readings")


def test_a_column_and_readings_of_one_name_are_told_apart(service, icu):
    (case,) = as_cases(icu.stays.head(1), icu.readings)
    lacking = [reading for reading in case["readings"] if reading["name"] not in ("SBP", "lactate")]
    cases = [case | {"SBP": None, "readings": lacking}]
    (ranked,) = service.rank(icu.model, cases, monitor=False)
    assert ranked["missing"] == ["SBP", "SBP (readings)", "lactate"]
    report = service.call("GET", f"/v1/models/{icu.model}/report")
    labels = {item["label"] for item in report["inputs"] if item["column"] == "SBP"}
    assert labels == {"SBP", "SBP (readings)"}


def dated(frame, column):
    """Minutes become moments around the night when London's clocks went forward."""
    start = pl.datetime(2024, 3, 30, 22, time_zone="UTC")
    return frame.with_columns((start + pl.duration(minutes=column)).alias(column))


def written(frame, column, zone, form):
    return frame.with_columns(pl.col(column).dt.convert_time_zone(zone).dt.to_string(form))


def test_dated_readings_score_alike_however_their_times_are_written(service):
    stays, readings = simulate(200, seed=7)
    stays, readings = dated(stays, "at"), dated(readings, "time")
    local = written(readings, "time", "Europe/London", "%d/%m/%Y %H:%M")
    timeline = {"dataset": service.upload(local), "key": "id", "decision": "at"}
    job = {"kind": "risk", "model": unique("icu"), "outcome": "died", "method": "kernel"}
    job |= {"dataset": service.upload(stays)}
    refusal(service.http.post("/v1/jobs", json=job | {"timeline": timeline}), 422, "mixed_zones")
    model = service.train(**job, timeline=timeline | {"zone": "Europe/London"})

    stays, mine = stays.head(9), pl.col("id").is_in(stays["id"].head(9).implode())
    readings, local = readings.filter(mine), local.filter(mine)
    expected = by_json(
        service,
        model,
        written(stays, "at", "UTC", "%FT%TZ"),
        written(readings, "time", "America/New_York", "%FT%T%:z"),
    )
    assert all(case["probability"] is not None for case in expected)
    assert by_files(service, model, parquet(stays), parquet(readings)) == expected
    assert by_files(service, model, csv(stays), csv(local)) == expected
    assert by_job(service, model, stays, local)[0] == scores(expected)
