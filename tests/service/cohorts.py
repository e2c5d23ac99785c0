"""Small simulated cohorts, and jobs on them."""

import numpy as np
import polars as pl

from core.examples.pneumonia import pneumonia_job, simulate_cohort

INPUTS = [
    "age",
    "sex",
    "heart_rate",
    "respiratory_rate",
    "systolic_bp",
    "temperature",
    "oxygen_saturation",
    "arrival",
    "confusion",
]
TASKS = ["lactate", "albumin", "pao2"]
MARKERS = ["m1", "m2", "m3", "m4"]


def cohort(rows=2000, seed=0):
    return simulate_cohort(rows, seed).select("visit", *INPUTS, *TASKS, "died")


def cases(count=20, seed=1):
    """New patients, with no cell missing."""
    return cohort(5 * count + 20, seed).select("visit", *INPUTS).drop_nulls().head(count).to_dicts()


def risk_job(dataset, model, **changes):
    """Trains in about a second."""
    job = pneumonia_job()
    columns = {name: job["columns"][name] for name in INPUTS}
    quick = {"method": "net", "options": {"epochs": 15}, "compare_without_extra_tasks": False}
    fields = {"inputs": INPUTS, "extra_tasks": TASKS, "columns": columns, "low_risk_rate": 0.1}
    return job | quick | fields | {"dataset": dataset, "model": model} | changes


def endless_job(dataset, model):
    """Keeps the cores busy until it is stopped."""
    return risk_job(dataset, model, options={"epochs": 10_000, "hidden": 2048})


def tumours(rows=240, seed=0):
    """Six subtypes in two families, apart in three markers; `grade` cuts across the families."""
    random = np.random.default_rng(seed)
    subtype = np.arange(rows) % 6
    centres = 6 * np.vstack([np.eye(3, 4), -np.eye(3, 4)])
    markers = (centres[subtype] + random.standard_normal((rows, 4))).round(3)
    return pl.DataFrame(markers, schema=MARKERS, orient="row").with_columns(
        sample=pl.Series([f"S{seed}-{row}" for row in range(rows)]),
        subtype=pl.Series([f"type {k}" for k in subtype]),
        family=pl.Series(["ab"[k // 3] for k in subtype]),
        grade=pl.Series([("mild", "marked", "severe")[k % 3] for k in subtype]),
        relapsed=pl.Series(subtype % 2),
    )


def ldr_job(dataset, model, **changes):
    labels = [{"column": "subtype"}, {"column": "family", "weight": 0.1}]
    job = {"kind": "ldr", "inputs": MARKERS, "labels": labels, "method": "linear", "dimensions": 3}
    return job | {"dataset": dataset, "model": model, "id_column": "sample"} | changes
