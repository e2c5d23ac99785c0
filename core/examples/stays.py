"""Simulated ward stays, as the two tables that a hospital would export. No real patient is in them.

Each stay has one decision, a morning round. Its readings are the patient's own baseline, moved by
the troubles of `courses.py` and blurred by noise. They go on after the round, when those troubles
have grown plain, so the future shows who was falling ill far better than the rare outcome does.
"""

from dataclasses import dataclass
from datetime import date, datetime, time

import numpy as np
import polars as pl
from scipy.special import expit

from core.arrays import Floats, Ints, Json
from core.examples.courses import FOLLOWED, Patients, draw_patients, illness, risk_of_death

STAYS = 3000
ROUND = time(8)
FIRST_DAY = date(2024, 1, 1)
TIME_FORMAT = "%Y-%m-%d %H:%M"


@dataclass(frozen=True)
class Measure:
    label: str
    unit: str
    usual: float
    between: float  # the standard deviation of patients' baselines
    within: float  # and of one patient's readings
    moved_by: dict[str, float]  # by a severe trouble, any severe `illness`, or a diagnosis
    bounds: tuple[float, float] = (0, np.inf)
    digits: int = 0
    skewed: bool = False  # then all but `usual` are logarithms of ratios
    share: float = 0.97  # of the occasions on which it could be taken


# fmt: off
VITALS = {
    "pulse": Measure("Pulse", "/min", 77, 11, 5, {"sepsis": 36, "cold_sepsis": 18, "oversedation": -16, "lung_failure": 20, "shock": 40, "hypertensive_crisis": -6, "pain": 20, "simple_fever": 14}, (30, 210)),
    "respiratory_rate": Measure("Respiratory rate", "/min", 16, 1.8, 1.5, {"sepsis": 8, "cold_sepsis": 7, "oversedation": -8, "lung_failure": 13, "shock": 6, "pain": 3, "simple_fever": 2, "copd": 2}, (5, 55)),
    "systolic_bp": Measure("Systolic pressure", "mmHg", 123, 12, 8, {"sepsis": -28, "cold_sepsis": -28, "shock": -46, "hypertensive_crisis": 70, "pain": 14, "hypertension": 14, "heart_failure": -8}, (55, 260)),
    "oxygen_saturation": Measure("Oxygen saturation", "%", 97, 1.1, 1, {"sepsis": -2.5, "oversedation": -4, "lung_failure": -10, "shock": -1.5, "copd": -3}, (65, 100)),
    "temperature": Measure("Temperature", "°C", 36.8, 0.25, 0.25, {"sepsis": 1.8, "cold_sepsis": -1.6, "shock": -0.5, "simple_fever": 1.5}, (34, 41.5), 1, share=0.85),
}
LABS = {
    "lactate": Measure("Lactate", "mmol/L", 1.1, 0.22, 0.15, {"illness": 0.9, "sepsis": 0.3, "shock": 0.4}, (0.3, 20), 1, True, 0.7),
    "creatinine": Measure("Creatinine", "µmol/L", 78, 0.25, 0.06, {"illness": 0.4, "sepsis": 0.2, "shock": 0.25, "diabetes": 0.15, "heart_failure": 0.2}, (25, 1200), 0, True),
}
# fmt: on
ALERTNESS = ("alert", "confused", "drowsy")
LABELS = {
    "age": "Age",
    "sex": "Sex",
    "alertness": "Alertness",
    "copd": "COPD",
    "heart_failure": "Heart failure",
    "hypertension": "Hypertension",
    "diabetes": "Diabetes",
}
LAB_LAG = 5  # hours by which the blood trails the vital signs


@dataclass(frozen=True)
class Export:
    stays: pl.DataFrame  # stay, age, sex, round and, of past stays, died
    readings: pl.DataFrame  # stay, time, name, value


def simulate_stays(
    count: int = STAYS, seed: int = 0, first_day: date = FIRST_DAY, days: int = 365
) -> Export:
    """Past stays, with their outcomes and the readings from before and after the round."""
    random = np.random.default_rng(seed)
    offsets = np.sort(random.integers(days, size=count)) * np.timedelta64(1, "D")
    rounds = np.datetime64(datetime.combine(first_day, ROUND), "ms") + offsets
    patients = draw_patients(count, random)
    stays = pl.DataFrame(
        {
            "stay": [f"S{seed}-{number:05d}" for number in range(1, count + 1)],
            "age": patients.age,
            "sex": random.choice(["female", "male"], count),
            "round": rounds,
            "died": (random.random(count) < risk_of_death(patients)).astype(np.int8),
        }
    )
    parts = [
        *_diagnoses(patients),
        *_bedside(patients, random),
        *_laboratory(patients, random),
    ]
    found = pl.concat(parts).sort("patient", "hours", maintain_order=True)
    owners = stays.select("stay", "round")[found["patient"]]
    minutes = pl.duration(minutes=pl.lit(found["hours"] * 60).ceil().cast(pl.Int64))
    readings = owners.select(
        "stay",
        time=(pl.col("round") + minutes).dt.strftime(TIME_FORMAT),
        name=found["name"],
        value=found["value"],
    )
    return Export(stays.with_columns(pl.col("round").dt.strftime(TIME_FORMAT)), readings)


def simulate_ward(day: date, count: int = 10, seed: int = 1) -> Export:
    """The patients of one morning's round, of whom nothing later is known yet."""
    ward = simulate_stays(count, seed, day, days=1)
    known = ward.readings.filter(pl.col("time") <= ward.stays["round"][0])
    return Export(ward.stays.drop("died"), known)


def stays_job() -> Json:
    """The fields of a risk job that say what the tables hold. Each table needs its `dataset`."""
    measures = VITALS | LABS
    return {
        "kind": "risk",
        "outcome": "died",
        "inputs": ["age", "sex"],
        "timeline": {"key": "stay", "decision": "round"},
        "about": {
            "outcome": "death",
            "horizon": "30 days",
            "population": "simulated adults on general wards",
        },
        "columns": {name: {"label": label} for name, label in LABELS.items()}
        | {name: {"label": item.label, "unit": item.unit} for name, item in measures.items()},
    }


def _diagnoses(patients: Patients) -> list[pl.DataFrame]:
    """They are noted on admission, and have no value."""
    having = {name: np.flatnonzero(flags) for name, flags in patients.diagnoses.items()}
    return [_rows(name, who, patients.admitted[who], pl.lit(None)) for name, who in having.items()]


def _bedside(patients: Patients, random: np.random.Generator) -> list[pl.DataFrame]:
    who, when = _occasions(patients, 5, random)
    severities = patients.severities(who, when)
    clouding = 3.5 * illness(severities) + 0.8 * patients.frailty[who]
    clouding += random.normal(0, 1, len(patients))[who] + random.logistic(0, 0.4, len(who))
    alertness = pl.Series(ALERTNESS).gather(np.searchsorted([3.5, 5.2], clouding))
    return [
        *_measure(VITALS, patients, who, when, severities, random),
        _rows("alertness", who, when, pl.lit(alertness)),
    ]


def _laboratory(patients: Patients, random: np.random.Generator) -> list[pl.DataFrame]:
    who, when = _occasions(patients, 22, random)
    return _measure(LABS, patients, who, when, patients.severities(who, when - LAB_LAG), random)


def _occasions(
    patients: Patients, usual_gap: float, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Who is seen, and when: on admission, then at uneven gaps that are shorter for the ill."""
    who = np.arange(len(patients))
    when, seen = patients.admitted + random.uniform(0.1, 1.5, len(who)), []
    while len(who):
        seen.append((who, when))
        worry = expit(6 * (illness(patients.severities(who, when)) - 0.8))
        when = when + usual_gap * (1 - 0.5 * worry) * random.uniform(0.4, 1.6, len(who))
        who, when = who[when < FOLLOWED], when[when < FOLLOWED]
    return np.concatenate([who for who, _ in seen]), np.concatenate([when for _, when in seen])


def _measure(
    measures: dict[str, Measure],
    patients: Patients,
    who: Ints,
    when: Floats,
    severities: dict[str, Floats],
    random: np.random.Generator,
) -> list[pl.DataFrame]:
    causes = severities | {name: flags[who] for name, flags in patients.diagnoses.items()}
    causes["illness"] = illness(severities)
    parts = []
    for name, item in measures.items():
        shift = random.normal(0, item.between, len(patients))[who]
        shift += random.normal(0, item.within, len(who))
        shift += sum(size * causes[cause] for cause, size in item.moved_by.items())
        values = item.usual * np.exp(shift) if item.skewed else item.usual + shift
        taken = random.random(len(who)) < item.share
        cells = pl.Series(values[taken].clip(*item.bounds)).round(item.digits)
        cells = cells if item.digits else cells.cast(pl.Int64)
        parts.append(_rows(name, who[taken], when[taken], pl.lit(cells)))
    return parts


def _rows(name: str, who: Ints, when: Floats, value: pl.Expr) -> pl.DataFrame:
    rows = pl.DataFrame({"patient": who, "hours": when})
    return rows.with_columns(name=pl.lit(name), value=value.cast(pl.String))
