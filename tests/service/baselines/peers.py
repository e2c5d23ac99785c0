"""An evaluation's comparison with a score in use, beside pROC's and dcurves' from the same rows."""

import subprocess
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import logit, stdtrit

from core.risk.report.baselines import baseline_probability
from tests.service.protocols.outside import run_script
from tests.service.servers import find_program

HERE = Path(__file__).parent


def beside_proc(judged):
    """Pairs of our figures and theirs. Ours are read from the report, variances too."""
    validation, item, rows, risk = _compared(judged)
    columns = {"outcome": validation.outcome[rows] * 1, "model": validation.score[rows]}
    done = subprocess.run(
        [find_program("Rscript"), HERE / "roc.R"],
        input=pl.DataFrame(columns | {"baseline": risk}).write_csv(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    theirs = {
        name: float(value) for name, value in (s.split(",") for s in done.stdout.splitlines())
    }
    details, gain = item["baseline"], item["auroc_difference"]
    areas, t = (
        {"model": details["model_auroc"], "baseline": item["auroc"]},
        stdtrit(len(rows) - 1, 0.975),
    )

    def variance(area):
        value = area["estimate"]
        return ((logit(area["high"]) - logit(value)) * value * (1 - value) / t) ** 2

    return {
        "AUROC": [(area["estimate"], theirs[name]) for name, area in areas.items()],
        "variance": [
            *((variance(area), theirs[f"{name}_variance"]) for name, area in areas.items()),
            (((gain["high"] - gain["estimate"]) / t) ** 2, theirs["gain_variance"]),
        ],
        "events caught": [
            (row[f"caught_by_{name}"], theirs[f"{name} {row['rows']}"])
            for row in details["workloads"]
            for name in areas
        ],
    }


def beside_dcurves(*evaluations):
    """For each, pairs of our net benefit and theirs."""
    questions, curves = [], []
    for judged in evaluations:
        validation, item, rows, risk = _compared(judged)
        target, curve = validation.target.take(rows), item["baseline"]["net_benefit"]
        columns = {
            "outcome": target.events * 1,
            "time": target.times.clip(max=target.horizon + 1),
            "model": validation.probability[rows],
            "baseline": baseline_probability(validation, rows, risk),
        }
        curves.append(curve)
        questions.append(
            {
                "columns": {name: values.tolist() for name, values in columns.items()},
                "thresholds": [point["threshold"] for point in curve],
                "horizon": target.horizon,
            }
        )
    names = {"model": "model", "baseline": "baseline", "treat_all": "all"}
    return [
        [(p[ours], found[theirs][k]) for k, p in enumerate(curve) for ours, theirs in names.items()]
        for curve, found in zip(curves, run_script(str(HERE / "curves.py"), questions), strict=True)
    ]


def _compared(judged):
    (baseline,) = judged.validation.baselines
    rows = np.flatnonzero(~np.isnan(baseline.risk))
    return judged.validation, judged.report["comparisons"][-1], rows, baseline.risk[rows]
