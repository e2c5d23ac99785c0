import numpy as np
import pytest

from core.evidence.overlap import fingerprints, overlap
from core.privacy import shared_quantiles, shown_levels, spaced_cuts


@pytest.mark.parametrize("rows", [20, 57, 5000])
def test_no_quantile_is_one_rows_value_or_moves_with_an_outlier(rows):
    values = np.sort(np.random.default_rng(rows).normal(50, 10, rows))
    shares = [0.0, 0.25, 0.5, 0.75, 1.0]
    found = shared_quantiles(values, shares)
    assert not np.isin(found, values).any()
    assert found[2] == pytest.approx(np.median(values), abs=2)
    values[[0, -1]] = -1e9, 1e9
    assert (shared_quantiles(values, shares) == found).all()


def test_common_values_are_kept_and_a_few_values_give_nothing():
    assert shared_quantiles(np.repeat([1.0, 2.0, 7.0], 30), [0.1, 0.5, 0.9]).tolist() == [1, 2, 7]
    assert not len(shared_quantiles(np.append(np.arange(19.0), [np.nan] * 50), [0.5]))


def test_a_rare_level_cannot_be_found_by_subtraction():
    assert shown_levels(np.array([500, 1, 40]), 8).tolist() == [True, False, False]
    assert shown_levels(np.array([500, 6, 40, 6]), 8).tolist() == [True, False, True, False]
    assert shown_levels(np.array([500, 0, 40]), 8).tolist() == [True, False, True]


def test_cuts_keep_ten_rows_between_them():
    assert spaced_cuts(np.array([3, 12, 15, 22, 95]), 100).tolist() == [1, 3]


@pytest.mark.parametrize("levels", [6, 1000], ids=["often equal by chance", "distinct"])
@pytest.mark.parametrize("shared", [0, 1500, 3000])
def test_overlap_is_estimated_net_of_chance(levels, shared):
    random = np.random.default_rng(0)
    values, outcome = random.integers(levels, size=(6000, 5)) * 1.0, random.random(6000) < 0.1
    new = slice(3000 - shared, 6000 - shared)
    known = fingerprints(values[:3000], outcome[:3000])
    found = overlap(known, fingerprints(values[new], outcome[new]))
    assert found["rows"] == pytest.approx(shared, rel=0.1)


def test_overlap_is_unknown_where_all_rows_are_alike():
    prints = fingerprints(np.arange(1000.0)[:, None] % 4, np.zeros(1000, dtype=bool))
    assert overlap(prints, prints)["rows"] is None
