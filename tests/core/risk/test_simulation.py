"""Whole jobs, repeated on simulated cohorts whose truth is known. `-s` prints the rates."""

from collections import defaultdict
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import binom

from core.inputs.cases import CaseReader
from core.risk.bands import LOW
from tests.core.risk.wards import INPUTS, simulate, table_of, train

ROWS = 1500


def redrawn(frame, risk, seed, copies=1):
    draws = np.random.default_rng([seed, 1]).random(len(frame) // copies).repeat(copies)
    return frame.with_columns(risk=risk, died=(draws < risk).astype(int))


def noise(rows, seed):
    """The risk is just above the accepted rate for everyone, so any low band is a false one."""
    return redrawn(simulate(rows, seed), np.full(rows, 0.101), seed)


def grouped(rows, seed):
    """Three visits a patient, with the same risk and outcome."""
    frame = simulate(rows // 3, seed)[np.arange(rows) // 3]
    jitter = np.random.default_rng(seed).integers(-3, 4, rows)
    return frame.with_columns(shoe=pl.col("shoe") + jitter)


def coarse(rows, seed):
    """Six kinds of patient, so that scores tie. The safest two kinds have a rate of 5.7%."""
    frame = simulate(rows, seed).with_columns(age=(pl.col("age") > 60).cast(int))
    ward = frame["ward"].replace_strict({"day": 0, "general": 1, "icu": 2}).to_numpy()
    return redrawn(frame, expit(-3.6 + 1.4 * ward + 2.2 * frame["age"].to_numpy()), seed)


SCENARIOS = {
    "signal": (simulate, {"low_risk_rate": 0.05}),
    "noise": (noise, {"low_risk_rate": 0.1}),
    "grouped": (grouped, {"low_risk_rate": 0.08, "group_column": "visit"}),
    "coarse": (coarse, {"low_risk_rate": 0.055, "inputs": ("age", "ward")}),
}


def truths(score, probability, risk):
    """Each case counts as an event with the weight of its risk, and as none with the rest."""
    block = np.unique(-score, return_inverse=True)[1]
    events, others = np.bincount(block, risk), np.bincount(block, 1 - risk)
    return {
        "auroc": others @ (events.cumsum() - events / 2) / (events.sum() * others.sum()),
        "average_precision": events @ (events.cumsum() / (events + others).cumsum()) / events.sum(),
        "lowest 30%": risk[np.argsort(score)[: int(0.3 * len(risk))]].mean(),
        "brier": (risk * (1 - risk) + (probability - risk) ** 2).mean(),
    }


def repeat(name, repeats, population_rows, folder):
    draw, settings = SCENARIOS[name]
    population = draw(population_rows, 10**6)
    table, risk = table_of(population, folder), population["risk"].to_numpy()
    read = cache(lambda inputs: CaseReader(inputs).from_table(table))
    found = defaultdict(list)
    for seed in range(repeats):
        trained = train(draw(ROWS, seed), folder, **{"inputs": INPUTS} | settings)
        report, served = trained.report, trained.model.assess(read(trained.model.inputs))
        stated = report | {
            "lowest 30%": report["lowest_risk"][2]["rate"],
            "brier": report["calibration"]["brier"],
        }
        probability = trained.model.scale.probability(served.score)
        for figure, truth in truths(served.score, probability, risk).items():
            found[f"missed {figure}"].append(
                not stated[figure]["low"] <= truth <= stated[figure]["high"]
            )
        low = served.band == LOW
        found["missed promise"].append(low.any() and risk[low].mean() > settings["low_risk_rate"])
        found["low share"].append(low.mean())
        found["reported auroc"].append(report["auroc"]["estimate"])
    print(name, {key: round(float(np.mean(values)), 3) for key, values in found.items()})
    return found


@pytest.mark.parametrize("name", SCENARIOS)
@pytest.mark.parametrize(
    ("repeats", "population"), [(8, 9_000), pytest.param(200, 45_000, marks=pytest.mark.soak)]
)
@pytest.mark.slow
def test_intervals_and_the_low_band_hold_at_their_stated_rates(name, repeats, population, tmp_path):
    found = repeat(name, repeats, population, tmp_path)
    allowed = binom.ppf(0.995, repeats, 0.05)
    misses = {key: sum(values) for key, values in found.items() if key.startswith("missed")}
    assert max(misses.values()) <= allowed, misses
    if name == "noise":
        assert np.mean(found["reported auroc"]) == pytest.approx(0.5, abs=0.1 / np.sqrt(repeats))
    else:
        assert np.mean(found["low share"]) > 0.15
