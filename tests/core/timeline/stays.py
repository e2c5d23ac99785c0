"""Small simulated stays, as the two tables that a hospital would export."""

import numpy as np
import polars as pl

from core.progress import Progress
from core.risk.spec import RiskSpec
from core.risk.training import train_risk_model
from core.tables.timeline import TimelineSpec
from core.timeline.layouts import with_readings
from tests.core.uploads import upload

DECISION = 360  # minutes
LONG = {"key": "id", "decision": "at", "time": "time", "name": "name", "value": "value"}


def simulate(count=600, seed=0):
    """Risk lies in how the pulse moves, so that the latest value alone says little."""
    random = np.random.default_rng(seed)
    stays, readings = [], []
    for k in range(count):
        id, slope, level = f"s{k}", random.normal(), random.normal(85, 15)
        confused, diabetic = random.random() < 0.15, random.random() < 0.3
        risk = -2.4 + 1.5 * slope + 1.2 * confused + 0.8 * diabetic
        died = int(random.random() < 1 / (1 + np.exp(-risk)))
        stays.append((id, int(random.integers(30, 90)), DECISION, died))
        for time in range(int(random.integers(30)), 720, 45):
            pulse = level + 4 * slope * (time - DECISION) / 60 + random.normal(0, 3)
            readings.append((id, time, "HR", str(round(max(pulse, 25)))))
            readings.append((id, time, "SBP", str(round(random.normal(125, 15)))))
        for time in (60, 300, 600):
            readings.append((id, time, "alertness", "confused" if confused else "alert"))
        if random.random() < 0.6:
            readings.append((id, 100, "lactate", f"{random.lognormal(0.4, 0.4):.1f}"))
        if diabetic:
            readings.append((id, -20_000, "dx:diabetes", ""))
    return (
        pl.DataFrame(stays, ["id", "age", "at", "died"], orient="row"),
        pl.DataFrame(readings, ["id", "time", "name", "value"], orient="row"),
    )


def linked(stays, *tables, recipe=None, **fields):
    """Each of `tables` is a frame, or a frame and what its spec has of its own."""
    pairs = [table if isinstance(table, tuple) else (table, {}) for table in tables]
    shared = {} if recipe else LONG | {"unit": "minutes"}
    specs = [(stored(frame), TimelineSpec(**(shared | fields | own))) for frame, own in pairs]
    return with_readings(stored(stays), specs, recipe)


def stored(frame):
    return upload(frame.write_csv().encode()).table


def train(table, **fields):
    spec = RiskSpec(**({"outcome": "died", "inputs": ("age",), "low_risk_rate": 0.12} | fields))
    return train_risk_model(table, spec, Progress())


def as_cases(stays, readings):
    by_id = readings.partition_by("id", as_dict=True, include_key=False)
    return [
        stay | {"readings": by_id[stay["id"],].to_dicts() if (stay["id"],) in by_id else []}
        for stay in stays.to_dicts()
    ]
