import numpy as np
import pytest

from core.splits import Design


def design(seed, grouped=False, timed=False, rows=600):
    random = np.random.default_rng(seed)
    return Design(
        (random.random(rows) < 0.05).astype(np.int64),
        random.zipf(1.8, rows) % 7 + 7 * random.integers(0, 40, rows) if grouped else None,
        random.integers(0, 50, rows).astype(float) if timed else None,
    )


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("grouped", [False, True])
def test_every_row_is_tested_once_by_all_the_others(seed, grouped):
    folds = design(seed, grouped).folds(5, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(600))
    for fold in folds:
        assert sorted([*fold.train, *fold.test]) == list(range(600))


@pytest.mark.parametrize("seed", range(10))
def test_rare_events_are_spread_evenly(seed):
    rows = design(seed)
    events = [rows.strata[fold.test].sum() for fold in rows.folds(5, seed)]
    assert max(events) - min(events) <= 1


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("timed", [False, True])
def test_no_group_is_on_both_sides(seed, timed):
    rows = design(seed, grouped=True, timed=timed)
    folds = [*rows.folds(5, seed), rows.halt(0.2, seed)]
    assert len(folds) == 6
    for fold in folds:
        assert set(rows.groups[fold.train]).isdisjoint(rows.groups[fold.test])


@pytest.mark.parametrize("seed", range(10))
def test_validation_is_on_later_rows_even_where_times_are_tied(seed):
    rows = design(seed, timed=True)
    folds = rows.folds(5, seed)
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested) == pytest.approx(0.6 * 600, abs=30)
    for fold in folds:
        assert rows.time[fold.train].max() < rows.time[fold.test].min()


def test_one_time_for_all_rows_gives_no_fold():
    assert Design(np.arange(20) % 2, time=np.zeros(20)).folds(5, 0) == []


def test_the_seed_decides_the_split():
    rows = design(0)
    assert len(rows.halt(0.2, 1).test) == 120
    assert np.array_equal(rows.halt(0.2, 1).test, rows.halt(0.2, 1).test)
    assert not np.array_equal(rows.halt(0.2, 1).test, rows.halt(0.2, 2).test)
