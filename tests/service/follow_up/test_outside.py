"""An evaluation's figures, beside scikit-survival's from the same scores."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from core.risk.bands import BANDS
from tests.core.risk.wards import cases_of, evaluated, train
from tests.core.targets.patients import FOLLOW_UP, HORIZONS, JOB, simulate, target_of

SCRIPT = str(Path(__file__).with_name("survival.py"))


def patients(seed, competing):
    """Many times are tied. None is at a horizon, which the peer counts as lost."""
    frame = simulate(3000, seed).with_columns(pl.col("days") + 0.5)
    # The peer cannot weigh a last patient who is lost.
    frame = frame.with_columns(
        end=pl.when(pl.col("days") > 1200).then(pl.lit("relapse")).otherwise("end")
    )
    return frame if competing else frame.with_columns(pl.col("end").replace("death", "relapse"))


@pytest.mark.parametrize("competing", [("death",), ()])
def test_figures_are_scikit_survivals(run_outside, tmp_path, competing):
    job = JOB | {"follow_up": replace(FOLLOW_UP, competing=competing), "low_risk_rate": 0.15}
    trained, new = train(patients(0, competing), tmp_path, **job), patients(1, competing)
    judged = evaluated(new, tmp_path, trained, subgroups=("site",))
    report, target = judged.report, target_of(new, HORIZONS[0])
    band = np.take(BANDS, trained.model.assess(cases_of(trained.model, new)).band)
    everyone = np.ones(len(new), dtype=bool)
    levels = report["subgroups"][0]["levels"]
    parts = [
        *((at, everyone, at, k) for k, at in enumerate(report["follow_up"]["horizons"])),
        *((s, new["site"].to_numpy() == s["value"], s["performance"], 0) for s in levels),
        *((row, band == row["band"], None, 0) for row in report["bands"]["table"][:3:2]),
    ]
    questions = [
        {
            "times": target.times[rows].tolist(),
            "ends": target.ends[rows].tolist(),
            "horizon": HORIZONS[k],
            "scores": judged.validation.horizons[k].score[rows].tolist(),
            "probabilities": judged.validation.horizons[k].probability[rows].tolist(),
        }
        for _, rows, _, k in parts
    ]
    for (counted, _, figures, _), theirs in zip(parts, run_outside(SCRIPT, questions), strict=True):
        rate, (low, high) = counted["event_rate"], theirs["limits"]
        assert rate["estimate"] == pytest.approx(theirs["rate"], abs=1e-9)
        assert 0.98 < (rate["high"] - rate["low"]) / (high - low) < 1.25
        if figures and not competing:
            # It weighs an event by the censoring at its time, and not just before.
            assert figures["auroc"]["estimate"] == pytest.approx(theirs["auroc"], abs=2e-4)
            assert figures["calibration"]["brier"]["estimate"] == pytest.approx(
                theirs["brier"], abs=5e-4
            )
