"""Small simulated cohorts, and jobs on them."""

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
    fields = {"inputs": INPUTS, "extra_tasks": TASKS, "columns": columns, "low_risk_rate": 0.06}
    return job | quick | fields | {"dataset": dataset, "model": model} | changes


def endless_job(dataset, model):
    """Keeps the cores busy until it is stopped."""
    return risk_job(dataset, model, options={"epochs": 1_000_000})
