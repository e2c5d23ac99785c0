"""Simulated wards whose true risks are known, and a quick method to train on them."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from core.cells.options import Limits, ReadOptions
from core.formats.state import storable
from core.ingest.conversion import ingest
from core.inputs.cases import CaseReader
from core.progress import Progress
from core.ranking.contract import RiskMethod
from core.risk.bands import BANDS
from core.risk.evaluation import Candidate, EvaluationSpec, evaluate
from core.risk.spec import RiskSpec
from core.risk.training import train_with_method
from core.tables.table import Table

INPUTS = ("age", "pulse", "temp", "saturation", "ward", "shoe", "lactate")
WELL = {
    "age": 35,
    "pulse": 70,
    "temp": 37.0,
    "saturation": 98,
    "ward": "day",
    "shoe": 40,
    "lactate": 1.0,
}


def simulate(rows, seed=0, shift=0.0):
    """`shoe` has no effect, `lactate` is often missing, and `risk` is the truth."""
    random = np.random.default_rng(seed)
    z = random.standard_normal((6, rows))
    ward = random.choice(3, rows, p=[0.5, 0.35, 0.15])
    risk = expit(-2.6 + shift + 1.1 * z[0] + 0.9 * z[1] + 0.3 * z[2] - 0.5 * z[3] + 0.5 * ward)
    return pl.DataFrame(
        {
            "visit": [f"v{seed}-{row}" for row in range(rows)],
            "age": (60 + 12 * z[0]).round(),
            "pulse": (85 + 14 * z[1]).round(),
            "temp": (37.2 + 0.7 * z[2]).round(1),
            "saturation": (94 + 2.5 * z[3]).round().clip(max=100),
            "ward": np.array(["day", "general", "icu"])[ward],
            "shoe": (41 + 3 * z[4]).round(),
            "lactate": np.where(random.random(rows) < 0.4, np.nan, np.exp(0.4 * z[5]).round(2)),
            "stay": (3 + 9 * risk + random.exponential(2, rows)).round(1),
            "risk": risk,
            "died": (random.random(rows) < risk).astype(int),
        }
    ).fill_nan(None)


def table_of(frame, folder):
    folder = Path(tempfile.mkdtemp(dir=folder))
    frame.write_csv(folder / "rows.csv")
    ingested = ingest(folder / "rows.csv", folder / "rows.parquet", ReadOptions(), Limits())
    return Table.open(folder / "rows.parquet", ingested.columns)


def spec_of(**changes):
    return RiskSpec(**{"outcome": "died", "inputs": INPUTS, "id_column": "visit"} | changes)


def train(frame, folder, method=None, **changes):
    table = table_of(frame, folder)
    return train_with_method(table, spec_of(**changes), method or Regression(), Progress())


def cases_of(model, records):
    rows = records.to_dicts() if isinstance(records, pl.DataFrame) else records
    return CaseReader(model.inputs, model.id_column).from_records(rows)


def assess(model, *records, explain=False):
    return model.assess(cases_of(model, list(records)), explain)


def verdict(model, record):
    found = assess(model, record)
    return BANDS[found.band[0]], {warning.code for warning in found.warnings.get(0, [])}


def evaluated(frame, folder, *trained, **spec):
    candidates = [Candidate(f"m@{k}", t.model, t.validation) for k, t in enumerate(trained, 1)]
    return evaluate(candidates, table_of(frame, folder), EvaluationSpec(**spec), Progress())


def cautions(report):
    return " ".join(f["text"] for f in report["findings"] if f["level"] == "caution")


@storable("test_linear")
@dataclass(frozen=True)
class Linear:
    centres: np.ndarray
    weights: np.ndarray
    holds_cases = False

    def score(self, values):
        total = np.zeros(len(values))
        for column, centre, weight in zip(values.T, self.centres, self.weights, strict=True):
            total += np.where(np.isnan(column), 0.0, column - centre) * weight
        return total


class Regression(RiskMethod):
    """Ridge logistic regression, with `noise` added to each fold's weights."""

    def __init__(self, noise=0.0):
        super().__init__()
        self.noise = noise

    def fit_scorer(self, cohort, progress):
        values, outcome = cohort.inputs.values, cohort.outcome
        centres, scales = np.nanmean(values, axis=0), np.nanstd(values, axis=0) + 1e-9
        design = np.column_stack([np.nan_to_num((values - centres) / scales), outcome * 0 + 1])
        weights = np.zeros(design.shape[1])
        for _ in range(7):
            fitted = expit(design @ weights)
            curvature = (design.T * (fitted * (1 - fitted))) @ design + np.eye(len(weights))
            weights += np.linalg.solve(curvature, design.T @ (outcome - fitted) - weights)
        random = np.random.default_rng(int(abs(weights[0]) * 1e12))
        return Linear(centres, (weights[:-1] + random.normal(0, self.noise, len(scales))) / scales)
