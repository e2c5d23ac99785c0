"""What every registered method promises."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_limits

from core import parallel
from core.arrays import UNSEEN, Coded
from core.errors import InputError
from core.formats.state import flatten, restore
from core.progress import Progress
from core.ranking.contract import plan_folds
from core.ranking.metrics import auroc
from core.ranking.registry import METHODS
from core.ranking.scorer import find_embedder
from core.targets.target import Target
from tests.core.ranking.cohorts import auroc_on, cross_fit, simulate

TRAIN, NEW = simulate(400), simulate(5000, seed=1)


@pytest.fixture(scope="module", params=list(METHODS))
def method(request):
    return METHODS[request.param](seed=3)


@pytest.fixture(scope="module")
def fit(method):
    return cross_fit(method, TRAIN)


def test_ranks_new_patients_about_as_well_as_it_says(fit):
    seen = auroc_on(NEW, fit.scorer)
    assert seen > 0.78
    assert auroc(TRAIN.outcome, fit.out_of_fold) == pytest.approx(seen, abs=0.07)


def test_out_of_fold_scores_come_from_the_members_on_the_served_scale(fit):
    for fold, member in zip(plan_folds(TRAIN, 0), fit.members, strict=True):
        scores = member.score(TRAIN.inputs.values[fold.test])
        np.testing.assert_allclose(scores, fit.out_of_fold[fold.test], atol=1e-9)
    served, spread = fit.scorer.score(NEW.inputs.values), fit.out_of_fold.std()
    assert served.std() == pytest.approx(spread, rel=0.25)
    assert served.mean() == pytest.approx(fit.out_of_fold.mean(), abs=0.25 * spread)


@pytest.mark.parametrize("cores", [1, 3])
def test_same_seed_gives_the_same_model_on_any_number_of_threads(method, fit, cores, monkeypatch):
    monkeypatch.setattr(parallel.joblib, "cpu_count", lambda: cores)
    with threadpool_limits(cores):
        again = cross_fit(method, TRAIN)
    np.testing.assert_array_equal(again.out_of_fold, fit.out_of_fold)
    values = NEW.inputs.values
    np.testing.assert_array_equal(again.scorer.score(values), fit.scorer.score(values))


def test_a_score_is_the_same_alone_or_in_any_batch(fit):
    values = NEW.inputs.values
    together = fit.scorer.score(values)
    alone = [fit.scorer.score(values[i : i + 1])[0] for i in range(100)]
    np.testing.assert_array_equal(alone, together[:100])
    for count in (2, 7, 33, 433):
        rows = np.random.default_rng(count).permutation(len(values))[:count]
        np.testing.assert_array_equal(fit.scorer.score(values[rows]), together[rows])
    np.testing.assert_array_equal(fit.scorer.score(np.asfortranarray(values)), together)
    assert fit.scorer.score(values[:0]).shape == (0,)


def test_scores_and_coordinates_survive_saving(fit):
    tree, arrays = flatten(fit.scorer)
    tree = json.loads(json.dumps(tree, allow_nan=False, sort_keys=True))
    loaded = restore(tree, {name: array.copy() for name, array in arrays.items()})
    values = NEW.inputs.values[:200]
    np.testing.assert_array_equal(loaded.score(values), fit.scorer.score(values))
    if embedder := find_embedder(fit.scorer):
        coordinates = embedder.coordinates(values)
        assert coordinates.std(axis=0).any()
        np.testing.assert_array_equal(
            find_embedder(loaded).coordinates(values[:1]), coordinates[:1]
        )
    json.dumps(fit.summary, allow_nan=False)


def test_missing_unseen_and_absurd_cells_get_ordinary_scores(fit):
    cases = np.array(
        [[np.nan] * 8, [0] * 6 + [UNSEEN] * 2, [1e300] * 6 + [0, 0], [-1e300] * 6 + [0, 0]]
    )
    usual = fit.scorer.score(NEW.inputs.values)
    assert (np.abs(fit.scorer.score(cases) - usual.mean()) < 15 * usual.std()).all()


def test_inputs_and_tasks_that_never_vary_give_equal_scores(method):
    flat = Coded(np.column_stack((np.ones(60), np.full(60, np.nan), np.zeros(60))), (0, 0, 1))
    fit = cross_fit(method, replace(simulate(60), inputs=flat, tasks=flat))
    assert np.isfinite(fit.out_of_fold).all()
    assert np.ptp(fit.scorer.score(flat.values)) == 0


def test_learns_from_three_events(method):
    fit = cross_fit(method, simulate(30, rate=0.1))
    assert np.isfinite(fit.out_of_fold).all()
    assert np.isfinite(fit.scorer.score(NEW.inputs.values[:50])).all()


def test_with_time_only_later_rows_are_tested_and_progress_ends(method):
    cohort = replace(simulate(200), time=np.arange(200.0), groups=np.arange(200) // 2)
    progress = Progress()
    fit = method.cross_fit(cohort, plan_folds(cohort, 0), progress)
    assert np.isnan(fit.out_of_fold[:80]).all()
    assert np.isfinite(fit.out_of_fold[82:]).mean() > 0.9
    assert progress.fraction == pytest.approx(1)


def test_is_a_scikit_learn_estimator(method):
    copy = clone(method)
    assert copy.get_params() == method.get_params()
    assert {"metric", "seed"} <= set(copy.get_params())
    with pytest.raises(NotFittedError):
        copy.decision_function(NEW.inputs.values)
    copy.fit(TRAIN.inputs.values, np.where(TRAIN.outcome, "yes", "no"))
    assert auroc(NEW.outcome, copy.decision_function(NEW.inputs.values)) > 0.72


def test_a_cohort_whose_events_are_all_in_the_last_rows_is_refused():
    cohort = replace(TRAIN, target=Target.of(np.arange(400) > 395), time=np.arange(400.0))
    with pytest.raises(InputError, match="No split"):
        plan_folds(cohort, 0)


def test_serving_does_not_import_scikit_learn():
    code = "import sys, core.ranking.scorers; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
