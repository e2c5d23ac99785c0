import numpy as np
import pytest
from scipy import stats

from core.evidence.intervals import Figure, Sampling


def ends(interval):
    return interval["low"], interval["high"]


@pytest.mark.parametrize("events", [0, 1, 17, 60])
def test_a_proportion_has_scipys_exact_interval(events):
    found = Sampling().proportion(np.arange(60) < events)
    assert ends(found) == pytest.approx(tuple(stats.binomtest(events, 60).proportion_ci()))


def test_a_mean_has_students_interval():
    values = np.random.default_rng(0).exponential(size=25)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert ends(Sampling().around(Figure.mean(values))) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("events", [0, 40])
def test_copies_of_a_patient_narrow_no_interval(events):
    hits = np.arange(200) < events
    copies, grouped = np.repeat(hits, 5), Sampling(np.repeat(np.arange(200) * 3, 5))
    assert grouped.proportion(copies) == pytest.approx(Sampling().proportion(hits), rel=0.01)
    once = Sampling().around(Figure.mean(hits * 1.0), "logit")
    assert grouped.around(Figure.mean(copies * 1.0), "logit") == pytest.approx(once)


def test_a_figure_for_one_group_has_the_interval_of_its_rows():
    figure = Figure.mean(np.arange(50.0))
    assert Sampling(np.full(50, 7)).around(figure) == pytest.approx(Sampling().around(figure))
