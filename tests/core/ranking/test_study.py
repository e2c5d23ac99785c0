import io
import json
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from core.arrays import Coded
from core.errors import InputError
from core.progress import Progress
from core.ranking.metrics import Metric
from core.ranking.study import StudySpec, plan_study, run_study
from core.ranking.study_findings import Gain, conclude, mean_and_error, worth
from core.ranking.study_plan import draw_trial
from core.targets.target import Target
from service.reports.study_plots import draw_study
from tests.core.ranking.kernel.simulated import cohort_with_telling_tasks

COHORT = cohort_with_telling_tasks(6000)
QUICK = StudySpec(size=200, sizes=(100, 800), task_weights=(0.5,), options={"steps": 15})
SIZES, CURVE = (100, 200, 400), np.array([0.30, 0.26, 0.24])


def with_noise_for_tasks(cohort, seed):
    noise = np.random.default_rng([seed, 7]).normal(size=cohort.tasks.values.shape)
    return replace(cohort, tasks=Coded(noise, cohort.tasks.levels))


@pytest.fixture(scope="module")
def study():
    progress = Progress()
    result = run_study(COHORT, replace(QUICK, trials=30), progress)
    assert progress.fraction == pytest.approx(1)
    return json.loads(json.dumps(result, allow_nan=False))


@pytest.mark.slow
def test_telling_tasks_are_worth_patients_and_shuffled_ones_are_not(study):
    single, multi = study["by_task_weight"]
    assert study["conclusion"]["verdict"] == "helps"
    assert f"worth {study['conclusion']['more_patients']:.0%} more" in study["conclusion"]["text"]
    assert multi["error"]["mean"] + 0.01 < single["error"]["mean"]
    assert multi["error"]["mean"] + 0.01 < multi["shuffled"]["mean"]
    assert multi["error"]["mean"] + 0.01 < study["untrained"]["mean"]
    assert study["by_size"][1]["multitask"] == multi["error"]
    assert (np.diff([point["single_task"]["mean"] for point in study["by_size"]]) < 0).all()


@pytest.mark.parametrize("cohorts", [2, pytest.param(20, marks=pytest.mark.soak)])
@pytest.mark.slow
def test_noise_is_seldom_called_helpful_though_trials_overlap(cohorts):
    spec = StudySpec(size=200, sizes=(200,), task_weights=(0.5,), options={"steps": 15})
    verdicts = [
        run_study(with_noise_for_tasks(cohort_with_telling_tasks(600, s), s), spec, Progress())[
            "by_size"
        ][0]["worth"]["verdict"]
        for s in range(cohorts)
    ]
    assert sum(verdict in ("helps", "off_the_curve") for verdict in verdicts) <= 0.05 * cohorts


@pytest.mark.parametrize("method", ["net", "rankprop"])
def test_a_net_study_is_repeatable_and_has_no_untrained_line(method):
    metric = Metric("lowest_risk_rate")
    spec = StudySpec(method=method, options={"epochs": 3}, metric=metric, trials=3)
    cohort = COHORT.take(np.arange(300))
    result = run_study(cohort, spec, Progress())
    assert result == run_study(cohort, spec, Progress())
    assert result != run_study(cohort, replace(spec, seed=1), Progress())
    assert result["untrained"] is None
    assert len(draw_study(result)) == 2


@pytest.mark.slow
def test_the_figures_draw_the_studys_numbers(study):
    files = draw_study(study)
    assert all(imread(io.BytesIO(png)).shape[:2] == (440, 660) for png in files.values())
    changed = draw_study(study | {"untrained": {"mean": 0.4, "standard_error": 0.01}})
    assert changed["error-by-task-weight.png"] != files["error-by-task-weight.png"]
    assert changed["error-by-size.png"] == files["error-by-size.png"]


@pytest.mark.parametrize(
    ("rows", "size", "sizes"),
    [(6000, 1000, (250, 500, 1000, 2000, 4000)), (240, 80, (20, 40, 80, 160))],
)
def test_default_sizes_adapt_to_the_cohort(rows, size, sizes):
    cohort = replace(COHORT.take(np.arange(rows)), target=Target.of(np.arange(rows) % 4 == 0))
    plan = plan_study(cohort, StudySpec())
    assert (plan.size, plan.sizes, plan.task_weight) == (size, sizes, 0.5)


def test_the_smallest_cohort_that_is_accepted_runs():
    cohort = replace(COHORT.take(np.arange(45)), target=Target.of(np.arange(45) < 15))
    assert run_study(cohort, StudySpec(trials=3), Progress())["size"] == 15
    with pytest.raises(InputError, match="at least 5 patients"):
        plan_study(replace(cohort, target=Target.of(np.arange(45) < 12)), StudySpec())


@pytest.mark.parametrize("seed", range(3))
def test_trials_keep_patients_whole_and_test_on_later_rows(seed):
    rng = np.random.default_rng(seed)
    cohort = replace(COHORT, groups=rng.integers(4000, size=6000), time=rng.random(6000))
    trial = draw_trial(cohort, seed)
    patients = cohort.groups[trial.train]
    assert not np.isin(cohort.groups[trial.test], patients).any()
    assert cohort.time[trial.train].max() < cohort.time[trial.test].min()
    assert np.count_nonzero(np.diff(patients)) + 1 == len(set(patients))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"options": {"task_weight": 0}}, "above 0"),
        ({"size": 0}, "not 0"),
        ({"sizes": (5000,)}, "not 5000"),
        ({"task_weights": (float("nan"),)}, "task weight"),
        ({"method": "net", "task_weights": (1,)}, "task weight"),
    ],
)
def test_a_spec_that_must_fail_is_refused_at_once(changes, words):
    with pytest.raises(InputError, match=words):
        plan_study(COHORT, StudySpec(**changes))


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"tasks": Coded.empty(6000)}, "no_extra_tasks"),
        ({"tasks": Coded(np.full((6000, 1), np.nan), (0,))}, "no_extra_tasks"),
        ({"groups": np.arange(6000) % 4}, "too_few_events"),
        ({"time": np.zeros(6000)}, "too_few_events"),
    ],
)
def test_a_cohort_that_must_fail_is_refused_at_once(changes, code):
    with pytest.raises(InputError) as refusal:
        plan_study(replace(COHORT, **changes), StudySpec())
    assert refusal.value.code == code


def test_standard_errors_shrink_with_trials_but_the_gains_interval_keeps_the_overlap():
    gains = np.tile([0.0, 0.02], 5000)
    assert mean_and_error(gains) == pytest.approx({"mean": 0.01, "standard_error": 1e-4}, rel=1e-3)
    gain = Gain.between(gains, np.zeros(10_000), overlap=0.25)
    assert gain.high - gain.estimate == pytest.approx(1.96 * 0.01 * 0.5, rel=1e-3)


def test_worth_is_read_off_the_single_task_curve_in_the_logarithm_of_size():
    found = worth(SIZES, CURVE, 100, Gain(0.05, 0.02, 0.08))
    assert [found["low"], found["estimate"]] == pytest.approx([2**0.5 - 1, 2**1.5 - 1])
    assert found["high"] is None


@pytest.mark.parametrize(
    ("size", "gain", "control", "verdict", "words"),
    [
        (100, (0.04, 0.02, 0.05), 1, "helps", "worth 100% more patients (95% interval 41% to 183%"),
        (100, (0.04, -0.01, 0.09), 1, "within_noise", "no difference"),
        (100, (-0.03, -0.04, -0.02), 1, "harms", "raise the error by 10.0%"),
        (100, (0.04, 0.02, 0.05), -1, "no_better_than_shuffled", "shuffled"),
        (200, (0.03, 0.01, 0.05), 1, "off_the_curve", "even 100% more patients"),
        (400, (0.03, 0.01, 0.05), 1, "off_the_curve", "No larger size"),
    ],
)
def test_the_conclusion_claims_no_more_than_was_measured(size, gain, control, verdict, words):
    point = {
        "size": size,
        "single_task": {"mean": CURVE[SIZES.index(size)]},
        "gain": {"estimate": gain[0]},
        "worth": worth(SIZES, CURVE, size, Gain(*gain)),
    }
    conclusion = conclude(point, Gain(0.02, control * 0.01, 0.05))
    assert conclusion["verdict"] == verdict
    assert words in conclusion["text"]
    assert (conclusion["more_patients"] is None) == (verdict != "helps")
