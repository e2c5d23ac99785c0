import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from core.arrays import Coded
from core.formats.state import flatten, restore
from core.progress import Progress
from core.ranking.contract import plan_folds
from core.ranking.kernel import estimator
from core.ranking.kernel.estimator import KernelRanker
from core.ranking.kernel.scorer import CaseBase
from core.ranking.metrics import Metric, rank_sum_error
from core.ranking.sampling import stratified_order
from tests.core.ranking.kernel.simulated import cohort_with_telling_tasks

NEW = cohort_with_telling_tasks(2000, seed=99)


def fit(cohort, **options):
    return KernelRanker(**options).fit_scorer(cohort, Progress())


def error_on_new_rows(scorer):
    return rank_sum_error(NEW.outcome, scorer.score(NEW.inputs.values))


@pytest.mark.parametrize("neighbours", [None, 7])
def test_prediction_follows_the_papers_formula_however_far_the_probe(neighbours):
    rng = np.random.default_rng(0)
    cases, probes = (rng.normal(size=(rows, 5)).astype(np.float32) for rows in (2500, 20))
    probes[0] = 100
    outcome, weights = rng.random(2500) < 0.3, rng.uniform(0, 3, 5)
    distances = cdist(probes, cases, "euclidean", w=weights)
    if neighbours:
        expected = outcome[np.argsort(distances)[:, :neighbours]].mean(axis=1)
    else:
        expected = softmax(-distances, axis=1) @ outcome
    scores = CaseBase.of(cases, outcome, weights, neighbours).predict(probes)
    assert scores == pytest.approx(expected, rel=1e-4)


def test_cases_tied_with_the_last_neighbour_all_count():
    cases = np.array([[0], [1], [1], [1], [9]], dtype=np.float32)
    base = CaseBase.of(cases, np.array([0, 0, 0, 1, 1], dtype=bool), np.ones(1), 2)
    assert base.predict(cases[:1]) == [0.25]


def mean_error(rows, **options):
    cohorts = (cohort_with_telling_tasks(rows, seed) for seed in range(12))
    return np.mean([error_on_new_rows(fit(cohort, **options)) for cohort in cohorts])


def test_training_on_the_main_task_beats_untrained_weights():
    assert mean_error(1000, task_weight=0) < mean_error(1000, steps=0)


def test_extra_tasks_help_a_small_cohort():
    assert mean_error(300) + 0.01 < min(mean_error(300, task_weight=0), mean_error(300, steps=0))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"task_weight": 1},
        {"task_weight": 0, "loss": "smooth_rank"},
        {"task_weight": 0, "loss": "squared_error"},
        {"neighbours": 40},
        {"metric": Metric("average_precision")},
        {"metric": Metric("lowest_risk_rate")},
    ],
)
def test_the_summary_shows_which_inputs_matter(options):
    cohort = cohort_with_telling_tasks(600)
    cohort.inputs.values[:, -1] = 7
    result = KernelRanker(**options).cross_fit(cohort, plan_folds(cohort, 0), Progress())
    weights = json.loads(json.dumps(result.summary, allow_nan=False))["input_weights"]
    assert min(weights[:2]) > 1.5 * max(weights[2:])
    assert weights[-1] == 0
    assert rank_sum_error(cohort.outcome, result.out_of_fold) < 0.22


def test_no_task_weight_and_no_tasks_are_both_single_task_learning():
    cohort = cohort_with_telling_tasks(300)
    single = fit(cohort, task_weight=0)
    assert single.step > 0
    assert np.array_equal(fit(cohort.without_tasks(), task_weight=1).weights, single.weights)


def test_kernel_width_divides_the_distance():
    cohort = cohort_with_telling_tasks(200)
    scorer = fit(cohort, steps=0, kernel_width=0.5)
    cases, probes = (scorer.encoder.transform(c.inputs.values[:200]) for c in (cohort, NEW))
    expected = softmax(-cdist(probes, cases) / 0.5, axis=1) @ cohort.outcome
    assert scorer.score(NEW.inputs.values[:200]) == pytest.approx(expected, rel=1e-4)
    assert scorer.weights == pytest.approx(1)


def test_the_best_point_of_the_whole_halt_curve_is_kept(monkeypatch):
    useful, useless = np.r_[4.0, 4, np.zeros(10)], np.r_[0.0, 0, np.ones(10)]
    path = [useless, useless, useful, useless]
    monkeypatch.setattr(estimator, "descend", lambda *_: iter(path))
    scorer = fit(cohort_with_telling_tasks(400))
    assert scorer.step == 3
    assert scorer.weights == pytest.approx(useful)


def test_a_patients_other_visits_do_not_predict_a_visit():
    """Copies of a row would otherwise reward any weights great enough to find them."""
    patients = np.repeat(np.arange(150), 3)
    visits = cohort_with_telling_tasks(150).take(patients)
    grouped, ungrouped = fit(replace(visits, groups=patients)), fit(visits)
    assert grouped.weights[2:].mean() < 1 < ungrouped.weights[2:].mean()


def test_events_in_one_group_leave_the_weights_untrained():
    cohort = cohort_with_telling_tasks(100)
    for groups in (np.where(cohort.outcome, -1, np.arange(100)), np.zeros(100, dtype=np.int64)):
        scorer = fit(replace(cohort, groups=groups))
        assert scorer.step == 0
        assert error_on_new_rows(scorer) < 0.5


def test_inputs_that_never_vary_give_the_event_rate():
    cohort = replace(cohort_with_telling_tasks(60), inputs=Coded(np.ones((60, 2)), (0, 0)))
    assert fit(cohort).score(np.array([[1, np.nan]])) == pytest.approx(cohort.outcome.mean())


def test_a_large_cohort_is_sampled_and_still_learned(monkeypatch):
    monkeypatch.setattr(estimator, "MOST_CASES", 2000)
    monkeypatch.setattr(estimator, "MOST_PAIRS", 400_000)
    monkeypatch.setattr(estimator, "FEWEST_QUERIES", 10)
    cohort = cohort_with_telling_tasks(3000)
    scorer = fit(cohort.take(np.argsort(cohort.outcome)))
    assert (len(scorer.case_base.outcome), scorer.queries) == (2000, 400)
    assert scorer.case_base.outcome.mean() == pytest.approx(cohort.outcome.mean(), abs=0.002)
    assert scorer.weights[:2].min() > scorer.weights[2:].max()


@pytest.mark.parametrize("seed", range(5))
def test_every_start_of_a_stratified_order_keeps_the_event_rate(seed):
    rng = np.random.default_rng(seed)
    outcome = rng.random(500) < rng.uniform(0.02, 0.9)
    order = stratified_order(outcome, rng)
    assert sorted(order) == list(range(500))
    assert outcome[order[:2]].sum() == 1
    assert np.abs(np.cumsum(outcome[order]) - outcome.mean() * np.arange(1, 501)).max() <= 1


@pytest.mark.parametrize("neighbours", [None, 15])
def test_a_stored_model_scores_a_case_alike_alone_and_in_a_batch(neighbours):
    scorer = fit(cohort_with_telling_tasks(333), neighbours=neighbours, steps=3)
    restored, values = restore(*flatten(scorer)), NEW.inputs.values[:50]
    assert restored.holds_cases
    assert [restored.score(row[None])[0] for row in values] == scorer.score(values).tolist()


def test_scoring_does_not_import_scikit_learn():
    code = "import sys, core.ranking.kernel.scorer; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
