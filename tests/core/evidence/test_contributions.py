from itertools import permutations

import numpy as np
import pytest

from core.evidence import contributions as module
from core.evidence.contributions import contributions


def pairwise(values):
    a, b, c, d = np.nan_to_num(values, nan=-3.0).T
    return 2 * a + np.sin(b) * c + a * np.abs(d)


def shapley(score, case, baseline):
    parts, orders = np.zeros(len(case)), list(permutations(range(len(case))))
    for order in orders:
        point = baseline.copy()
        for index in order:
            before = score(point[None])[0]
            point[index] = case[index]
            parts[index] += score(point[None])[0] - before
    return parts / len(orders)


BASELINE = np.array([1.0, 0.0, np.nan, 1.0])
OWNERS = np.arange(len(BASELINE))
CASES = np.vstack([BASELINE, np.random.default_rng(0).choice([0, 1, 2.5, np.nan], (30, 4))])


def test_parts_are_shapley_values_where_inputs_interact_in_pairs():
    start, parts = contributions(pairwise, CASES, pairwise(CASES), BASELINE, OWNERS)
    assert start == pairwise(BASELINE[None])[0]
    assert parts == pytest.approx(np.array([shapley(pairwise, case, BASELINE) for case in CASES]))


def test_parts_add_up_for_any_model_whatever_the_batch(monkeypatch):
    def tangled(values):
        return pairwise(values) ** 3 / 100

    start, parts = contributions(tangled, CASES, tangled(CASES), BASELINE, OWNERS)
    assert start + parts.sum(axis=1) == pytest.approx(tangled(CASES), abs=1e-12)
    monkeypatch.setattr(module, "CELLS_AT_ONCE", 1)
    assert (contributions(tangled, CASES, tangled(CASES), BASELINE, OWNERS)[1] == parts).all()
