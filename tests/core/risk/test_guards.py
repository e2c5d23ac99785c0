"""Low must be safe to believe."""

import numpy as np
import polars as pl
import pytest

from core.arrays import Coded
from core.evidence.tails import Tails
from core.risk.bands import LOW, UNDETERMINED
from tests.core.risk.wards import INPUTS, WELL, assess, cases_of, simulate, train, verdict

# The simulated risk falls on and on with the pulse, so only the guards know better.
DYING = {"pulse": (0, 38), "temp": (25, 34.5), "saturation": (0, 84), "lactate": (5, 30)}


def with_rows(frame, count, start=0, **cells):
    chosen = pl.int_range(pl.len()).is_between(start, start + count - 1)
    return frame.with_columns(
        pl.when(chosen).then(pl.lit(value)).otherwise(name).alias(name)
        for name, value in cells.items()
    )


@pytest.mark.parametrize(
    "change", [{"pulse": 25}, {"pulse": 0}, {"pulse": 900}, {"age": 0}, {"temp": 30}, {"shoe": 90}]
)
def test_one_value_far_outside_training_makes_a_case_undetermined(model, change):
    assert verdict(model, WELL) == ("low", set())
    expected = ("undetermined", {"outside_training", "far_outside_training"})
    assert verdict(model, WELL | change) == expected


@pytest.mark.parametrize("rows", [600, 3000])
@pytest.mark.parametrize("seed", range(3))
def test_no_dying_patient_is_low_whatever_strays_training_had(rows, seed, tmp_path):
    random, frame = np.random.default_rng(seed), simulate(rows, seed)
    for place, (name, limits) in enumerate(DYING.items()):
        for stray in range(random.integers(1, 4)):
            frame = with_rows(frame, 1, 10 * place + stray, **{name: random.uniform(*limits)})
    model = train(frame, tmp_path, low_risk_rate=0.1).model
    unseen = simulate(3000, seed + 100)
    found = model.assess(cases_of(model, unseen))
    assert (found.band == UNDETERMINED).mean() < 0.02
    assert (found.band == LOW).sum() > 0.75 * (found.score <= model.bands.low_cut).sum() > 0

    low = unseen.filter(found.band == LOW)
    for name, limits in DYING.items():
        dying = low.with_columns(pl.Series(name, random.uniform(*limits, len(low))))
        assert not (model.assess(cases_of(model, dying)).band == LOW).any()


@pytest.mark.parametrize("share", [0.01, 0.08])
def test_a_heap_of_zeros_vouches_neither_for_itself_nor_for_what_lies_above_it(share, tmp_path):
    frame = with_rows(simulate(3000), int(3000 * share), pulse=0)
    frame = with_rows(frame, int(3000 * share / 4), died=1)
    model = train(frame, tmp_path, low_risk_rate=0.05).model
    assert verdict(model, WELL) == ("low", set())
    for pulse in (0, 15, 30):
        assert assess(model, WELL | {"pulse": pulse}).score <= model.bands.low_cut
        assert verdict(model, WELL | {"pulse": pulse}) == ("moderate", {"not_low"})


def test_a_tail_that_enough_rows_show_to_be_safe_stays_low(tmp_path):
    frame = simulate(20_000)
    model = train(frame, tmp_path, low_risk_rate=0.03).model
    young, tiny_shoe = (frame[name].quantile(0.004) for name in ("age", "shoe"))
    assert verdict(model, WELL | {"age": young}) == ("low", set())
    assert verdict(model, WELL | {"shoe": tiny_shoe}) == ("moderate", {"not_low"})
    assert verdict(model, WELL | {"saturation": 100}) == ("low", set())


def test_an_unseen_or_rare_category_is_never_low(tmp_path):
    frame = simulate(3000).with_columns(complaint=pl.format("c{}", pl.int_range(pl.len()) % 40))
    frame = with_rows(frame, 2, complaint="collapse")
    inputs = (*INPUTS, "complaint")
    model = train(frame, tmp_path, inputs=inputs, low_risk_rate=0.05).model
    bands = {
        complaint: verdict(model, WELL | {"complaint": complaint})[0]
        for complaint in ("c7", "collapse", "cardiac arrest")
    }
    assert bands == {"c7": "low", "collapse": "moderate", "cardiac arrest": "moderate"}


def test_nobody_vouches_for_a_value_of_what_training_never_measured():
    values = np.column_stack([np.arange(100.0), np.full(100, np.nan)])
    tails = Tails.fit(Coded(values, (0, 0)), np.arange(100) % 5 == 0, values[:, 0], values)
    thin = tails.holding(np.array([[50, np.nan], [50, 15.0]]))
    assert thin.tolist() == [[False, False], [False, True]]


@pytest.mark.parametrize("rate", [0.01, 0.02, 0.04])
def test_a_low_cases_own_probability_is_at_most_twice_the_rate(rate, tmp_path):
    """Where a lab test nearly settles the outcome, the safe many could carry a sick few."""
    frame = simulate(5000)
    frame = frame.with_columns(died=(pl.col("age") + pl.col("shoe") / 3 > 91).cast(int))
    trained = train(frame, tmp_path, low_risk_rate=rate, high_risk_share=0.02)
    found = trained.model.assess(cases_of(trained.model, simulate(10_000, 1)))
    assert (found.band == LOW).mean() > 0.7
    assert found.probability[found.band == LOW].max() <= 2 * rate
    assert trained.report["bands"]["low_up_to"] <= 2 * rate


@pytest.mark.parametrize("seed", range(3))
def test_a_gap_that_was_risky_in_training_is_never_low(seed, tmp_path):
    """The sickest have no temperature taken. As few lack a shoe size, for no reason."""
    frame = with_rows(with_rows(simulate(3000, seed), 30, temp=None), 15, died=1)
    frame = with_rows(with_rows(frame, 30, 100, shoe=None), 28, 100, died=0)
    trained = train(frame, tmp_path, low_risk_rate=0.1)
    model = trained.model
    assert assess(model, WELL | {"temp": None}).score <= model.bands.low_cut
    assert verdict(model, WELL | {"temp": None}) == ("moderate", {"not_low"})
    assert verdict(model, WELL | {"shoe": None, "lactate": None}) == ("low", set())
    assert not (model.bands.as_served(trained.validation)[:30] == LOW).any()


def test_two_gaps_that_training_hardly_saw_are_never_low(model):
    assert verdict(model, WELL | {"temp": None, "lactate": None}) == ("low", set())
    assert verdict(model, WELL | {"temp": None, "shoe": None}) == ("moderate", {"not_low"})
