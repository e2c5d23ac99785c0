"""Simulated emergency visits with a typed complaint."""

import numpy as np
import polars as pl

from core.inputs.cases import CaseReader
from core.progress import Progress
from core.risk.spec import RiskSpec
from core.risk.training import train_risk_model
from tests.core.uploads import upload

# What each adds to the log-odds of admission, unless it is denied.
FINDINGS = {
    "chest pain": 2.6,
    "shortness of breath": 2.2,
    "general weakness": 1.8,
    "fever": 0.8,
    "headache": 0.0,
    "cough": -0.3,
    "sore throat": -1.5,
    "rash": -1.5,
    "sprained ankle": -2.0,
}
NAME = "Zbigniewicz"


def simulate(count=1200, seed=0, findings=FINDINGS, denial="no {}", comma=", "):
    random, rows = np.random.default_rng(seed), []
    for k in range(count):
        *had, denied = random.choice(list(findings), random.integers(2, 4), replace=False)
        parts = had + [denial.format(denied)] * (random.random() < 0.4)
        age = int(random.integers(20, 90))
        risk = -2 + sum(findings[name] for name in had) + (age - 55) / 30
        admitted = int(random.random() < 1 / (1 + np.exp(-risk)))
        rows.append((f"v{k}", age, comma.join(random.permutation(parts)), admitted))
    return pl.DataFrame(rows, ["visit", "age", "complaint", "admitted"], orient="row")


def adding(frame, words, where):
    """With these words after the complaint of some rows."""
    longer = pl.col("complaint") + f", {words}"
    return frame.with_columns(complaint=pl.when(where).then(longer).otherwise("complaint"))


def stored(frame):
    return upload(frame.write_csv().encode()).table


def spec(**fields):
    usual = {"outcome": "admitted", "inputs": ("age", "complaint"), "texts": ("complaint",)}
    return RiskSpec(**(usual | {"low_risk_rate": 0.08} | fields))


def train(frame, **fields):
    return train_risk_model(stored(frame), spec(**fields), Progress())


def cases(model, *texts, age=40):
    return CaseReader(model.inputs).from_records([{"age": age, "complaint": t} for t in texts])


def scores(model, *texts):
    return model.scorer.score(cases(model, *texts).values).tolist()
