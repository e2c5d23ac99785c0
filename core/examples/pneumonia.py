"""A simulated pneumonia cohort in the shape of Caruana's. No real patient is in it.

Five hidden states (frailty, and failure of lungs, circulation, kidneys and infection control)
drive everything. Bedside inputs show them through much noise, later lab tests through less, and
death follows from them. That is the situation in which extra tasks can help.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from core.arrays import Floats, Json

PATIENTS = 14_199
DEATH_RATE = 0.11


@dataclass(frozen=True)
class Continuous:
    """A number: `centre + spread * z`, where z loads on the hidden states."""

    label: str
    unit: str
    centre: float
    spread: float
    loadings: dict[str, float]
    bounds: tuple[float, float] = (0, np.inf)
    digits: int = 0
    missing: float = 0.02
    skewed: bool = False  # then `centre * exp(spread * z)`


@dataclass(frozen=True)
class Categorical:
    """A category: z cut into `shares`, in the order of `values`."""

    label: str
    shares: tuple[float, ...]
    loadings: dict[str, float]
    values: tuple[str, ...] = ("no", "yes")
    missing: float = 0.01


def _present(label: str, share: float, **loadings: float) -> Categorical:
    return Categorical(label, (1 - share, share), loadings)


def _lab(
    label: str, unit: str, median: float, spread: float, digits: int, missing: float, **on: float
) -> Continuous:
    return Continuous(label, unit, median, spread, on, digits=digits, missing=missing, skewed=True)


# fmt: off
BEDSIDE: dict[str, Continuous | Categorical] = {
    "age": Continuous("Age", "years", 68, 16, {"frailty": 0.7}, (18, 104), missing=0),
    "sex": Categorical("Sex", (0.51, 0.49), {"kidneys": 0.1}, ("female", "male"), missing=0),
    "heart_rate": Continuous("Heart rate", "/min", 98, 18, {"infection": 0.4, "circulation": 0.4}, (35, 200)),
    "respiratory_rate": Continuous("Respiratory rate", "/min", 24, 6, {"lungs": 0.6, "infection": 0.2}, (8, 60)),
    "systolic_bp": Continuous("Systolic pressure", "mmHg", 132, 26, {"circulation": -0.65}, (50, 240)),
    "diastolic_bp": Continuous("Diastolic pressure", "mmHg", 73, 14, {"circulation": -0.55}, (25, 140)),
    "temperature": Continuous("Temperature", "°C", 38, 1, {"infection": 0.5, "frailty": -0.3}, (33, 42), 1),
    "oxygen_saturation": Continuous("Oxygen saturation", "%", 93, 4, {"lungs": -0.7}, (60, 100), missing=0.08),
    "glasgow_coma_scale": Continuous("Glasgow coma scale", "points", 15.5, 2, {"frailty": -0.4, "circulation": -0.35}, (3, 15)),
    "weight": Continuous("Weight", "kg", 74, 16, {"frailty": -0.3}, (35, 190), 1, 0.15),
    "height": Continuous("Height", "cm", 168, 10, {"frailty": -0.1}, (135, 205), missing=0.25),
    "days_of_symptoms": Continuous("Days of symptoms", "days", 4, 0.7, {"infection": -0.15}, missing=0.06, skewed=True),
    "arrival": Categorical("Arrival", (0.45, 0.15, 0.4), {"frailty": 0.35, "lungs": 0.3}, ("walk-in", "referral", "ambulance")),
    "smoking": Categorical("Smoking", (0.45, 0.35, 0.2), {"lungs": 0.2}, ("never", "former", "current"), 0.1),
    "nursing_home": _present("Lives in a nursing home", 0.14, frailty=0.65),
    "confusion": _present("New confusion", 0.17, frailty=0.4, infection=0.3, kidneys=0.2),
    "cancer": _present("Cancer", 0.1, frailty=0.35),
    "heart_failure": _present("Heart failure", 0.22, frailty=0.3, circulation=0.25, kidneys=0.25),
    "coronary_disease": _present("Coronary disease", 0.25, frailty=0.3, circulation=0.1),
    "stroke": _present("Past stroke", 0.13, frailty=0.45),
    "kidney_disease": _present("Kidney disease", 0.09, kidneys=0.7),
    "liver_disease": _present("Liver disease", 0.03, circulation=0.25, kidneys=0.2),
    "diabetes": _present("Diabetes", 0.19, kidneys=0.35),
    "copd": _present("COPD", 0.26, lungs=0.35, frailty=0.1),
    "asthma": _present("Asthma", 0.08, lungs=0.1, frailty=-0.2),
    "immunosuppressed": _present("Immunosuppressed", 0.06, infection=0.35),
    "chest_pain": _present("Pleuritic chest pain", 0.28, frailty=-0.3),
    "wheezing": _present("Wheezing", 0.24, lungs=0.25),
    "cyanosis": _present("Cyanosis", 0.05, lungs=0.6, circulation=0.2),
    "vomiting": _present("Vomiting", 0.12, infection=0.2, kidneys=0.2),
}

LABS: dict[str, Continuous] = {
    "white_cells": _lab("White cells", "10^9/L", 12, 0.45, 1, 0.03, infection=0.7),
    "neutrophils": _lab("Neutrophils", "10^9/L", 9, 0.5, 1, 0.12, infection=0.75),
    "lymphocytes": _lab("Lymphocytes", "10^9/L", 1.1, 0.5, 1, 0.12, infection=-0.4, frailty=-0.4),
    "band_forms": _lab("Band forms", "%", 6, 0.7, 0, 0.35, infection=0.7),
    "hemoglobin": _lab("Hemoglobin", "g/dL", 12.6, 0.14, 1, 0.03, frailty=-0.5, kidneys=-0.35),
    "hematocrit": _lab("Hematocrit", "%", 38, 0.13, 0, 0.03, frailty=-0.5, kidneys=-0.35),
    "platelets": _lab("Platelets", "10^9/L", 245, 0.38, 0, 0.05, infection=-0.3, circulation=-0.4),
    "sodium": _lab("Sodium", "mmol/L", 136, 0.035, 0, 0.04, infection=-0.25, kidneys=0.3),
    "potassium": _lab("Potassium", "mmol/L", 4.1, 0.14, 1, 0.04, kidneys=0.6),
    "chloride": _lab("Chloride", "mmol/L", 101, 0.05, 0, 0.08, kidneys=0.25),
    "bicarbonate": _lab("Bicarbonate", "mmol/L", 24, 0.16, 0, 0.08, circulation=-0.5, kidneys=-0.45),
    "urea_nitrogen": _lab("Urea nitrogen", "mg/dL", 21, 0.55, 0, 0.04, kidneys=0.75, frailty=0.35),
    "creatinine": _lab("Creatinine", "mg/dL", 1.1, 0.45, 2, 0.04, kidneys=0.88),
    "glucose": _lab("Glucose", "mg/dL", 130, 0.33, 0, 0.05, infection=0.25, kidneys=0.25),
    "calcium": _lab("Calcium", "mg/dL", 8.8, 0.07, 1, 0.3, infection=-0.3, frailty=-0.3),
    "magnesium": _lab("Magnesium", "mg/dL", 1.9, 0.15, 1, 0.5, kidneys=0.35),
    "phosphate": _lab("Phosphate", "mg/dL", 3.3, 0.28, 1, 0.45, kidneys=0.6),
    "albumin": _lab("Albumin", "g/dL", 3.3, 0.17, 1, 0.25, frailty=-0.7, infection=-0.4),
    "bilirubin": _lab("Bilirubin", "mg/dL", 0.7, 0.55, 1, 0.25, circulation=0.45, infection=0.25),
    "ast": _lab("AST", "U/L", 32, 0.65, 0, 0.25, circulation=0.6),
    "alt": _lab("ALT", "U/L", 27, 0.65, 0, 0.25, circulation=0.5),
    "alkaline_phosphatase": _lab("Alkaline phosphatase", "U/L", 90, 0.4, 0, 0.3, frailty=0.3),
    "ldh": _lab("LDH", "U/L", 260, 0.4, 0, 0.45, lungs=0.5, circulation=0.4),
    "crp": _lab("C-reactive protein", "mg/L", 95, 0.7, 0, 0.15, infection=0.8),
    "procalcitonin": _lab("Procalcitonin", "ng/mL", 0.6, 1.3, 2, 0.5, infection=0.8, circulation=0.3),
    "lactate": _lab("Lactate", "mmol/L", 1.6, 0.5, 1, 0.35, circulation=0.8, lungs=0.25),
    "arterial_ph": _lab("Arterial pH", "pH", 7.42, 0.008, 2, 0.4, lungs=-0.5, circulation=-0.55),
    "pao2": _lab("PaO2", "mmHg", 68, 0.22, 0, 0.4, lungs=-0.85),
    "paco2": _lab("PaCO2", "mmHg", 37, 0.2, 0, 0.4, lungs=0.55),
    "inr": _lab("INR", "ratio", 1.15, 0.16, 2, 0.3, circulation=0.45, infection=0.25),
    "troponin": _lab("Troponin T", "ng/L", 16, 0.9, 0, 0.5, circulation=0.55, kidneys=0.35, frailty=0.3),
    "bnp": _lab("BNP", "pg/mL", 150, 1, 0, 0.55, circulation=0.45, frailty=0.45, kidneys=0.3),
    "d_dimer": _lab("D-dimer", "mg/L", 1.1, 0.8, 2, 0.6, infection=0.45, lungs=0.35),
}
# fmt: on

_STATES = ("frailty", "lungs", "circulation", "kidneys", "infection")


def simulate_cohort(patients: int = PATIENTS, seed: int = 0) -> pl.DataFrame:
    """One row per visit: its id, the bedside inputs, the later lab tests and `died`."""
    random = np.random.default_rng(seed)
    states = {name: random.standard_normal(patients) for name in _STATES}
    columns = [pl.Series("visit", [f"V{seed}-{number:05d}" for number in range(1, patients + 1)])]
    for name, variable in (BEDSIDE | LABS).items():
        cells = pl.Series(name, _observe(variable, states, random))
        columns.append(
            cells.scatter(np.flatnonzero(random.random(patients) < variable.missing), None)
        )
    died = random.random(patients) < _risk_of_death(states)
    return pl.DataFrame([*columns, pl.Series("died", died.astype(np.int8))])


def simulate_waiting_room(patients: int = 12, seed: int = 1) -> pl.DataFrame:
    """New patients, of whom only the bedside inputs are known yet."""
    return simulate_cohort(patients, seed).select("visit", *BEDSIDE)


def pneumonia_job() -> Json:
    """The fields of a risk job that say what the cohort's columns are for."""
    return {
        "kind": "risk",
        "outcome": "died",
        "inputs": list(BEDSIDE),
        "extra_tasks": list(LABS),
        "id_column": "visit",
        "about": {
            "outcome": "death",
            "horizon": "30 days",
            "population": "simulated adults with pneumonia",
        },
        "columns": {
            name: {"label": variable.label}
            | ({"unit": variable.unit} if isinstance(variable, Continuous) else {})
            for name, variable in BEDSIDE.items()
        },
    }


def _observe(
    variable: Continuous | Categorical, states: dict[str, Floats], random: np.random.Generator
) -> np.ndarray:
    noise = np.sqrt(1 - sum(loading**2 for loading in variable.loadings.values()))
    z = noise * random.standard_normal(len(states["frailty"]))
    for state, loading in variable.loadings.items():
        z += loading * states[state]
    if isinstance(variable, Categorical):
        cuts = ndtri(np.cumsum(variable.shares)[:-1])
        return np.asarray(np.take(variable.values, np.searchsorted(cuts, z)))
    step = variable.spread * z
    value = variable.centre * np.exp(step) if variable.skewed else variable.centre + step
    rounded: Floats = np.clip(value, *variable.bounds).round(variable.digits)
    return rounded if variable.digits else rounded.astype(np.int64)


def _risk_of_death(states: dict[str, Floats]) -> Floats:
    """Risk rises with each organ's failure, more in the frail. A good organ does not lower it."""
    failure = {name: np.logaddexp(0, 2 * state) / 2 for name, state in states.items()}
    acute = failure["lungs"] + failure["circulation"] + 0.6 * failure["kidneys"]
    logit = 0.9 * states["frailty"] + acute * (1 + 0.25 * failure["frailty"])
    logit += 0.5 * failure["infection"] * (1 + failure["circulation"])
    intercept = brentq(lambda shift: expit(logit + shift).mean() - DEATH_RATE, -30, 30)
    return np.asarray(expit(logit + intercept))
