import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency

from core.evidence.histograms import MISSING
from core.risk import drift
from tests.core.risk.wards import cases_of, simulate, train

ROW, FAHRENHEIT = pl.int_range(pl.len()), pl.col("temp") * 1.8 + 32
FLAGS = ("old", "fast", "ward")


def counted(model, *frames):
    """The sum of one process that is sent each frame in turn."""
    counter, requests = drift.Counter(model), [cases_of(model, frame) for frame in frames]
    return sum(counter.count(cases, model.assess(cases)).counts for cases in requests)


def compared(model, *frames):
    return drift.compare(model, [counted(model, *frames)])


def board(minutes, seed, changing=0.3):
    """Forty patients, of whom some have newer readings each minute."""
    frame, random = simulate(40, seed), np.random.default_rng(seed)
    for _ in range(minutes):
        yield frame.sample(fraction=1, shuffle=True, seed=int(random.integers(1000)))
        steps = random.integers(-1, 2, (3, 40)) * (random.random(40) < changing)
        frame = frame.with_columns(
            pl.col("pulse") + 2 * steps[0],
            (pl.col("temp") + 0.1 * steps[1]).round(1),
            (pl.col("saturation") + steps[2]).clip(upper_bound=100),
        )


@pytest.fixture(scope="module")
def coarse(tmp_path_factory):
    """A model to which many patients look alike."""
    return train(flags(3000, 0), tmp_path_factory.mktemp("coarse"), inputs=FLAGS).model


def flags(rows, seed):
    return simulate(rows, seed).with_columns(old=pl.col("age") > 70, fast=pl.col("pulse") > 100)


def test_counts_add_up_across_requests(model):
    frame = simulate(60, 1).with_columns(temp=pl.when(ROW < 9).then(FAHRENHEIT).otherwise("temp"))
    singly = counted(model, *(frame[row] for row in range(60)))
    assert singly.dtype == np.int64
    assert (singly == counted(model, frame)).all()


def test_bins_match_numpy(model):
    values, histograms = cases_of(model, simulate(500, 1)).values, model.reference.inputs
    counts = histograms.count(values)
    for column, edges, found, item in zip(
        values.T, histograms.edges, counts, model.inputs, strict=True
    ):
        measured = column[~np.isnan(column)]
        expected = np.bincount(np.digitize(measured, edges) - (item.type == "category"))
        assert found[: len(expected)].tolist() == expected.tolist()
        assert found[MISSING] == len(column) - len(measured)


def test_the_chance_is_scipys_and_the_index_the_textbooks():
    before, after = np.array([40_000, 30_000, 30_000]), np.array([3000, 3000, 4000])
    expected = -0.1 * np.log(3 / 4) + 0.1 * np.log(4 / 3)
    assert drift.stability(before, after)[0] == pytest.approx(expected, abs=5e-4)
    chance = chi2_contingency([before, after // 100]).pvalue
    assert drift.stability(before, after // 100)[1] == pytest.approx(chance)


@pytest.mark.parametrize("cases", [30, 300, 3000])
def test_the_same_population_raises_no_alarm(model, cases):
    found = [compared(model, simulate(cases, seed)) for seed in range(1, 16)]
    assert {report["status"] for report in found} == {"stable"}


def test_a_few_cases_show_nothing(model):
    found = compared(model, simulate(29, 1))
    assert (found["status"], found["cases"], found["inputs"]) == ("too_few_cases", 29, [])


@pytest.mark.parametrize(
    ("column", "change", "message"),
    [
        ("temp", FAHRENHEIT, r"100% of the values of Temperature lie above .* °C, at about 9[89]"),
        ("temp", pl.when(ROW < 40).then(FAHRENHEIT).otherwise("temp"), "check the unit"),
        ("saturation", pl.col("saturation") / 100, r"below .* at about 0\.9"),
        ("ward", pl.col("ward") + " ward", "100% of the values of Ward are new categories"),
        ("pulse", pl.when(ROW % 2 == 0).then("pulse"), "missing in 50% of cases, against 0%"),
        ("pulse", pl.lit(None), "missing in 100% of cases"),
        ("age", pl.col("age") + 10, "spread differently"),
    ],
)
def test_a_change_shows_plainly_and_only_where_it_is(model, column, change, message):
    frame = simulate(400, 1).with_columns(change.alias(column))
    found = compared(model, frame)
    worst, *others = found["inputs"]
    assert (found["status"], worst["column"], worst["status"]) == ("drifted", column, "drifted")
    assert pl.Series([worst["message"]]).str.contains(message).item(), worst["message"]
    assert {entry["status"] for entry in others} == {"stable"}


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize("processes", [1, 4])
@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("changing", [0, 0.3, 1])
def test_a_board_is_forty_patients_however_often_it_asks(model, seed, processes, ids, changing):
    frames = [frame if ids else frame.drop("visit") for frame in board(16, seed, changing)]
    found = drift.compare(model, [counted(model, *frames[k::processes]) for k in range(processes)])
    assert (found["status"], found["cases"]) == ("stable", 640)
    assert 38 <= found["patients"] <= (42 if not changing else 120)


def test_a_board_that_asks_for_one_patient_at_a_time_is_known_too(model):
    asked = [frame.drop("visit")[row] for frame in board(5, 1) for row in range(40)]
    assert 38 <= compared(model, *asked)["patients"] <= 44


def test_restarts_add_no_evidence(model):
    found = drift.compare(model, [counted(model, simulate(40, 1))] * 30)
    assert (found["status"], found["patients"], found["cases"]) == ("stable", 40, 1200)


def test_a_long_list_counts_once(model):
    frame = simulate(2000, 1)
    found = compared(model, frame, frame.reverse(), pl.concat([frame[10:], simulate(10, 2)]))
    assert (found["patients"], found["cases"]) == (2010, 6000)


def test_other_processes_patients_are_evidence(model):
    older = [simulate(25, seed).with_columns(pl.col("age") + 10) for seed in range(1, 13)]
    found = drift.compare(model, [counted(model, frame) for frame in older])
    assert (found["status"], found["inputs"][0]["column"]) == ("drifted", "age")
    assert found["patients"] > 150


def test_a_busy_board_does_not_drown_real_drift(model):
    frames = [frame.drop("visit") for frame in board(60, 1)]
    found = compared(model, *frames, simulate(300, 2).with_columns(pl.col("age") + 10))
    assert (found["status"], found["inputs"][0]["column"]) == ("drifted", "age")


def test_known_patients_in_another_unit_are_news(model):
    frame = simulate(40, 1)
    found = compared(model, frame, frame, frame.with_columns(FAHRENHEIT))
    assert "check the unit" in found["inputs"][0]["message"]


def test_an_id_that_is_a_bed_hides_few_of_its_patients(model):
    found = compared(model, *(simulate(40, seed).with_columns(visit=ROW) for seed in range(1, 21)))
    assert found["status"] == "stable"
    assert found["patients"] > 550


def test_patients_who_look_alike_are_not_taken_for_one(coarse):
    frame = flags(300, 1).drop("visit")
    found = compared(coarse, *(frame[row] for row in range(300)))
    assert (found["status"], found["patients"]) == ("stable", 300)


def test_a_board_of_patients_who_look_alike_is_known_as_a_list(coarse):
    frame = flags(50, 1).drop("visit")
    found = compared(coarse, *(frame[minute // 3 :][:40] for minute in range(30)))
    assert found["status"] == "stable"
    assert 40 <= found["patients"] <= 49


@pytest.mark.parametrize(
    ("column", "change", "rows", "message"),
    [
        ("temp", FAHRENHEIT, 60, "3% of the values of Temperature lie above"),
        ("temp", FAHRENHEIT, 20, "1% of the values of Temperature lie far outside"),
        ("saturation", pl.col("saturation") / 100, 60, "3% of the values of saturation lie below"),
        ("age", pl.col("age") + 120, 60, "3% of the values of age lie far outside"),
        ("ward", pl.lit("hdu"), 60, "3% of the values of Ward are new categories"),
    ],
)
def test_a_few_values_in_another_unit_are_found(model, column, change, rows, message):
    frame = simulate(1921, 1)
    changed = frame.with_columns(pl.when(rows > ROW).then(change).otherwise(column).alias(column))
    found = compared(model, changed)
    assert found["status"] == "drifted"
    assert found["inputs"][0]["message"].startswith(message)


def test_a_typing_error_is_no_drift(model):
    frame = simulate(1921, 1).with_columns(temp=pl.when(ROW < 2).then(372).otherwise("temp"))
    assert compared(model, frame)["status"] == "stable"
