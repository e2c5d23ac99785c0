"""Alerts find what goes wrong in a simulated year, and nothing in a stable one."""

from collections import Counter
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from core.monitoring import alarms
from core.monitoring.patients import with_maturity
from core.monitoring.sequential import log_evidence, shifted
from tests.core.monitoring.years import START, days_open, replay, troubled_year, year
from tests.core.risk.wards import simulate, train


def trained_on(seed, folder):
    return train(simulate(4000, 1_000_000 + seed), folder, low_risk_rate=0.03)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return trained_on(0, tmp_path_factory.mktemp("trained"))


def test_a_change_of_units_and_a_slow_loss_of_calibration_are_found_in_time(trained, tmp_path):
    history = replay(trained, troubled_year(0), tmp_path)
    drift, decay = days_open(history, "drift"), days_open(history, "decay")
    assert 59 < drift[0] <= 62
    assert drift == list(range(drift[0], drift[-1] + 1))  # one alert, which ends after March
    assert 90 <= drift[-1] <= 90 + 28
    assert "temp" in history[drift[0] - 1]["drift"]
    assert 181 < decay[0] <= 335  # The odds have doubled by October, and its deaths are in.
    assert decay[-1] == 365
    assert "more events" in history[-1]["decay"]
    assert not days_open(history, "quiet")


def test_a_stable_year_has_no_alert(trained, tmp_path):
    assert not any(replay(trained, year(1), tmp_path))


def test_deaths_alone_raise_decay_only_if_they_are_already_too_many(trained):
    def alarm(deaths):
        patients = pl.DataFrame({"died": np.arange(1000) % (1000 // deaths) == 0})
        patients = patients.select(
            at=START + pl.duration(minutes=pl.int_range(1000)),
            probability=0.1,
            band=pl.lit("moderate"),
            outcome=pl.when("died").then(pl.lit("1")),
        )
        patients = with_maturity(patients, trained.model.outcome, 0.9)
        now, validated = START + timedelta(days=20), trained.report["auroc"]
        return alarms.outcome_alarms(trained.model, patients, None, validated, now, ())["decay"]

    assert not alarm(100)
    assert not alarm(20)
    assert "more events" in alarm(200)


def false_alarms(seed, folder):
    frame = year(seed, a_day=(5, 20, 20, 60)[seed % 4])
    return {kind for day in replay(trained_on(seed, folder), frame, folder) for kind in day}


def first_days(seed, folder):
    history = replay(trained_on(seed, folder), troubled_year(seed), folder)
    return [min(days_open(history, kind), default=999) for kind in ("drift", "decay")]


@pytest.mark.soak
def test_at_most_one_stable_year_in_twenty_has_a_false_alarm(tmp_path):
    """Each year has a model of its own, so chance in training counts too."""
    alarmed = Counter()
    for seed in range(1000, 1200):
        kinds = false_alarms(seed, tmp_path)
        alarmed.update([*kinds, *["any"] * bool(kinds)])
    print("years with a false alarm, of 200:", dict(alarmed))
    assert alarmed["any"] <= 10


@pytest.mark.soak
def test_troubled_years_are_found_in_time(tmp_path):
    firsts = [first_days(seed, tmp_path) for seed in range(2100, 2120)]
    print("first days of drift and decay:", np.percentile(firsts, (0, 50, 100), axis=0).T)
    assert all(59 < drift <= 62 and 181 < decay <= 365 for drift, decay in firsts)
    assert np.median(firsts, axis=0)[1] <= 320


def test_the_evidence_keeps_its_error_at_the_very_limit_under_a_look_every_month():
    random, error, months = np.random.default_rng(0), 0.2, np.repeat(np.arange(12), 200)
    alarmed = Counter()
    for _ in range(300):
        limit = random.uniform(0.01, 0.3, len(months))
        for odds in (1, 1.6):
            events = random.random(len(months)) < shifted(limit, odds)
            alarmed[odds] += any(
                log_evidence(events[:end], limit[:end], months[:end], alarms.FURTHER_ODDS, 200)[0]
                >= np.log(12 / error)
                for end in range(200, len(months) + 1, 200)
            )
    assert 0 < alarmed[1] <= 300 * error
    assert alarmed[1.6] == 300


def test_a_quiet_feed_is_judged_by_its_own_rhythm():
    weekdays = np.array([h for h in range(8 * 168) if h % 168 < 120 and 8 <= h % 24 < 18])

    def after(hours, times=weekdays, most=None):
        return alarms.quiet_alarm(hours + times[-1] - times[::-1], most)

    assert not after(4.5 * 24)  # a long weekend
    assert "8 days" in after(8 * 24)
    assert after(5, times=np.arange(0, 8 * 168, 0.25))
    assert not after(1000, times=weekdays[:40])  # Four days show no rhythm.
    assert after(3, times=weekdays[:1], most=2)
