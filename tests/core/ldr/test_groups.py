"""Planted groups are found, single clouds have none, and no count flatters or exposes."""

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks.groups import job_for, search
from core.examples.groups import CLOUDS, PLANTED, simulate
from core.ldr.neighbourhoods import nearest
from core.ldr.spec import LabelSpec
from core.ldr.training import train_ldr_model
from core.privacy import count_ranges
from core.progress import Progress
from schemas.ldr_report import LdrReport
from service.reports.page import render_report
from tests.core.ldr.grids import cases_of, table_of, train
from tests.service.reports.test_page import MARKUP, Page, checked

CLEAR = [name for name in PLANTED if name not in ("3 round, close", "2 interlocked arcs")]


@pytest.mark.parametrize("name", CLEAR)
def test_planted_groups_are_found(name):
    assert search(name, 900, 0, "linear")[1]


@pytest.mark.parametrize("name", CLOUDS)
def test_a_single_cloud_has_no_groups(name):
    assert search(name, 900, 0, "linear")[0] == 0


def test_a_long_tail_is_no_group_however_many_patients_there_are():
    assert search("skewed", 8000, 1000, "linear")[0] == 0


@pytest.mark.soak
@pytest.mark.parametrize("name", CLEAR)
def test_planted_groups_are_nearly_always_found(name):
    assert sum(search(name, 2000, seed, "auto")[1] for seed in range(20)) >= 17


@pytest.mark.soak
@pytest.mark.parametrize("rows", [150, 2000])
@pytest.mark.parametrize("name", CLOUDS)
def test_a_single_cloud_hardly_ever_has_groups(name, rows):
    assert sum(search(name, rows, seed, "auto")[0] > 0 for seed in range(40)) <= 2


def fit(frame, folder, method="linear"):
    return train_ldr_model(table_of(frame, folder), job_for(frame, method, 0), Progress())


def test_the_clumps_that_a_label_makes_of_one_cloud_are_no_groups(tmp_path):
    frame = simulate("cut by its label", 400, 0)
    trained = fit(frame, tmp_path, "auto")
    placed = trained.model.embed(cases_of(trained.model, frame))
    clumps = KMeans(2, random_state=0).fit_predict(placed.coordinates)
    assert adjusted_rand_score(frame["died"], clumps) > 0.8
    assert trained.report["groups"]["items"] == []
    assert any("No groups" in found["text"] for found in trained.report["findings"])
    assert (placed.group < 0).all()
    assert "group" not in trained.points.columns


def test_neighbours_outcomes_are_not_those_that_the_model_learnt_by_heart(tmp_path):
    frame = simulate("noise in 200 inputs", 400, 0)
    model = fit(frame, tmp_path, "mlp").model
    stored = model.neighbourhoods
    cell = nearest(stored.centres, model.embed(cases_of(model, frame)).coordinates)
    by_heart = frame.group_by(pl.Series("cell", cell)).agg(pl.mean("died"))["died"]
    told = stored.ranges[:, 1].mean(axis=1) / stored.totals[:, 0]
    assert np.abs(by_heart.to_numpy() - 0.5).mean() > 0.2
    assert np.abs(told - 0.5).mean() < 0.11


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    """Two kinds of patient, with one input of each flat kind."""
    random, kind = np.random.default_rng(0), np.arange(300) % 3 == 0
    often = lambda: random.random(300) < np.where(kind, 0.85, 0.1)  # noqa: E731
    frame = pl.DataFrame(
        {
            "fever": (37 + 2.5 * kind + 0.3 * random.normal(size=300)).round(1),
            "pulse": (70 + 50 * kind + 8 * random.normal(size=300)).round(),
            MARKUP: np.where(often(), "ambulance", random.choice(["walked", "car"], 300)),
            "lactate": np.where(often(), random.gamma(4, size=300).round(2), np.nan),
            "note": np.where(often(), "seen with rigors", "seen with sprain"),
            "height": random.normal(170, 8, 300).round(),
        }
    ).fill_nan(None)
    inputs = tuple(frame.columns)
    frame = frame.with_columns(died=(random.random(300) < np.where(kind, 0.4, 0.01)) * 1)
    job = {"inputs": inputs, "labels": (LabelSpec("died"),), "texts": ("note",), "method": "linear"}
    return frame, train(frame, tmp_path_factory.mktemp("ward"), **job)


def test_a_group_is_described_in_each_inputs_own_words(ward):
    report = checked(LdrReport, ward[1].report)
    well, sick = report["groups"]["items"]
    assert (well["rows"], sick["rows"]) == pytest.approx((200, 100), abs=4)
    assert min(well["stability"], sick["stability"]) > 0.95
    texts = {own["column"]: own["text"] for own in sick["inputs"]}
    assert texts.keys() == {"fever", "pulse", MARKUP, "lactate", "note"}
    assert texts["fever"].startswith("median 39.")
    assert texts[MARKUP].startswith("ambulance in ")
    assert texts["lactate"].startswith("not recorded in ")
    assert texts["note"].startswith("'rigors' in ")
    assert well["labels"]["died"]["classes"]["1"] == {"least": 0, "most": 9}
    deaths = sick["labels"]["died"]["classes"]["1"]
    assert deaths["least"] == pytest.approx(ward[0][::3]["died"].sum(), abs=3)
    page = Page(render_report(report, "m"))
    assert "script" not in page.tags
    assert texts["note"] in page.text


def test_a_case_that_is_unlike_any_or_little_known_has_no_group(ward):
    frame, trained = ward
    sick = frame.row(0, named=True)
    between = sick | {"fever": 36.3, "pulse": 135}
    without_vitals = sick | {"fever": None, "pulse": None, "note": None}
    cases = pl.DataFrame([sick, sick | {"height": None}, between, without_vitals], frame.schema)
    placed = trained.model.embed(cases_of(trained.model, cases))
    assert placed.group[:2].tolist() == [1, 1]
    assert (placed.group[2:] < 0).all()
    assert [placed.warnings[row][-1].code for row in (2, 3)] == ["unlike_any_group", "no_group"]
    assert [bool(found) for found in trained.model.neighbours(placed)] == [True, True, False, False]


def test_a_rare_value_is_warned_of_and_one_outside_training_has_no_neighbours(tmp_path):
    random = np.random.default_rng(0)
    age, pulse = random.normal(60, 12, 600).round(), random.normal(85, 14, 600).round()
    pulse[:6] = 20, 24, 28, 150, 155, 160
    died = (random.random(600) < (age - 30) / 100) * 1
    frame = pl.DataFrame({"age": age, "pulse": pulse, "died": died})
    job = {"inputs": ("age", "pulse"), "labels": (LabelSpec("died"),), "method": "linear"}
    model = train(frame, tmp_path, **job).model
    cases = cases_of(model, pl.DataFrame({"age": 45, "pulse": [80, 25, 175]}))
    assert not cases.outside.any()
    placed = model.embed(cases, for_neighbours=True)
    assert [bool(found) for found in model.neighbours(placed)] == [True, True, False]
    assert 0 not in placed.warnings
    assert [(w.code, w.column) for w in placed.warnings[1]] == [("rare_value", "pulse")]
    assert len(model.embed(cases_of(model, frame), True).warnings) <= 0.15 * len(frame)


def test_any_two_answers_are_the_same_or_share_no_patient(ward):
    frame, trained = ward
    model = trained.model
    answers = model.neighbours(model.embed(cases_of(model, frame)))
    distinct = list({id(answer): answer for answer in answers if answer}.values())
    assert len(distinct) > 3
    assert sum(answer["patients"] for answer in distinct) <= len(frame)
    assert min(answer["patients"] for answer in distinct) >= 20


def test_many_rows_of_few_patients_make_no_groups_and_no_neighbours(tmp_path):
    few = simulate("3 round", 15, 0).with_row_index("patient")
    frame = pl.concat([few.with_columns(pl.col("x0") + visit / 100) for visit in range(30)])
    job = {"inputs": tuple(f"x{k}" for k in range(10)), "labels": (LabelSpec("died"),)}
    trained = train(frame, tmp_path, **job, group_column="patient", method="linear")
    assert (trained.report["groups"]["patients"], trained.report["groups"]["items"]) == (15, [])
    assert trained.model.neighbourhoods is None


def test_no_count_under_ten_can_be_told_from_another_even_by_subtraction():
    for total in (20, 57):
        told = {count_ranges(np.array([total - few, few])).tobytes() for few in range(10)}
        assert len(told) == 1
    random = np.random.default_rng(0)
    for _ in range(300):
        counts = random.geometric(0.07, random.integers(2, 6)) - 1
        least, most = count_ranges(counts).T
        assert ((least <= counts) & (counts <= most)).all()
        assert (most >= 9).all()
        assert ((least < most) | (counts >= 10)).all()
        rest = counts.sum() - least[least == most].sum()
        assert rest >= 10 or (least == most).all() or counts.sum() < 10
