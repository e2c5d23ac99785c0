"""Simulated patients who relapse, die first or are lost, with their true risks."""

import numpy as np
import polars as pl

from core.risk.follow_up import FollowUp
from core.targets.target import Target

HORIZONS = (365.0, 1095.0)
FOLLOW_UP = FollowUp("days", "days", HORIZONS, ("death",))
JOB = {
    "outcome": "end",
    "positive": ("relapse",),
    "inputs": ("marker", "age", "shoe", "site"),
    "follow_up": FOLLOW_UP,
}
ENDS = np.array(["well", "relapse", "death"])


def simulate(rows, seed=0, loss=1 / 500, loss_by_marker=0.0, relapse=1 / 4000):
    """Half are lost within a year. `shoe` and `site` have no effect on the outcome."""
    random = np.random.default_rng(seed)
    marker, age, shoe = random.standard_normal((3, rows))
    rates = [
        loss * np.exp(loss_by_marker * marker),
        relapse * np.exp(1.3 * marker),
        np.exp(0.8 * age) / 2500,
    ]
    times = random.exponential(1 / np.array(rates))
    return pl.DataFrame(
        {
            "visit": [f"v{seed}-{row}" for row in range(rows)],
            "marker": (10 + 2 * marker).round(2),
            "age": (65 + 10 * age).round(),
            "shoe": (41 + 3 * shoe).round(),
            "site": random.choice(["old", "new"], rows, p=[0.7, 0.3]),
            "end": ENDS[times.argmin(axis=0)],
            "days": np.ceil(times.min(axis=0)),
            "relapse_rate": rates[1],
            "death_rate": rates[2],
        }
    )


def true_risk(frame, horizon):
    relapse, death = frame["relapse_rate"].to_numpy(), frame["death_rate"].to_numpy()
    return relapse / (relapse + death) * -np.expm1(-(relapse + death) * horizon)


def target_of(frame, horizon):
    ends = (frame["end"].to_numpy()[:, None] == ENDS).argmax(axis=1)
    return Target(frame["days"].to_numpy(), ends, horizon)


def closed_at(frame, days):
    """As if follow-up had stopped then. `days` is a number or an expression."""
    late = pl.col("days") > days
    return frame.with_columns(
        end=pl.when(late).then(pl.lit("well")).otherwise("end"),
        days=pl.when(late).then(days).otherwise("days").cast(pl.Float64),
    )
