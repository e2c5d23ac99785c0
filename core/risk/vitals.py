"""The usual bedside measurements: their names, codes and units."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Vital:
    names: str  # that columns go by, in lower case with no separators
    loinc: tuple[str, ...]
    plausible: dict[str, tuple[float, float]]  # by unit; wide, as the sickest lie at the ends
    max_age_hours: float = 24
    panels: tuple[str, ...] = ()


_PRESSURE_PANELS = ("85354-9", "55284-4")
_YEAR = 24 * 365

VITALS = (
    Vital("heartrate hr pulse pulserate hrt", ("8867-4", "8889-8"), {"/min": (10, 350)}),
    Vital("respiratoryrate resprate rr resp respiration", ("9279-1",), {"/min": (1, 150)}),
    Vital(
        "oxygensaturation spo2 sao2 o2sat sats saturation",
        ("2708-6", "59408-5"),
        {"%": (20, 100), "1": (0.2, 1)},
    ),
    Vital(
        "temperature temp bodytemperature bodytemp bt",
        ("8310-5", "8331-1", "8332-9", "8333-7", "8328-7"),
        {"Cel": (12, 47), "[degF]": (53, 117)},
    ),
    Vital(
        "systolicbp sbp systolic sysbp bpsys systolicpressure systolicbloodpressure",
        ("8480-6",),
        {"mm[Hg]": (20, 370)},
        panels=_PRESSURE_PANELS,
    ),
    Vital(
        "diastolicbp dbp diastolic diabp bpdia diastolicpressure diastolicbloodpressure",
        ("8462-4",),
        {"mm[Hg]": (5, 260)},
        panels=_PRESSURE_PANELS,
    ),
    Vital("glasgowcomascale gcs glasgow gcstotal", ("9269-2",), {"{score}": (3, 15)}),
    Vital("pain painscore", ("72514-3",), {"{score}": (0, 10)}),
    Vital(
        "weight bodyweight",
        ("29463-7", "3141-9"),
        {"kg": (0.2, 700), "[lb_av]": (0.4, 1550), "g": (200, 700_000)},
        _YEAR,
    ),
    Vital(
        "height bodyheight",
        ("8302-2",),
        {"cm": (20, 280), "[in_i]": (8, 110), "m": (0.2, 2.8)},
        5 * _YEAR,
    ),
    Vital("bmi bodymassindex", ("39156-5",), {"kg/m2": (5, 200)}, _YEAR),
)
BY_NAME = {name: vital for vital in VITALS for name in vital.names.split()}

# How people write units in a job's `columns`, in lower case with no spaces.
_SPELLINGS = {
    "Cel": "°c c cel degc celsius",
    "[degF]": "°f f degf [degf] fahrenheit",
    "/min": "/min bpm beats/min breaths/min perminute beatsperminute breathsperminute",
    "mm[Hg]": "mmhg mm[hg]",
    "{score}": "points score {score}",
    "%": "% percent",
    "kg": "kg kilograms",
    "[lb_av]": "lb lbs pounds [lb_av]",
    "cm": "cm",
    "[in_i]": "in inches [in_i]",
    "kg/m2": "kg/m2 kg/m²",
    "mg/dL": "mg/dl",
    "g/dL": "g/dl",
    "mmol/L": "mmol/l",
    "umol/L": "umol/l µmol/l μmol/l",
    "a": "years year yr yrs y",
    "mo": "months month",
    "d": "days day",
    "h": "hours hour",
    "min": "minutes",
}
_BY_SPELLING = {word: code for code, words in _SPELLINGS.items() for word in words.split()}


def ucum_code(written: str) -> str:
    """The code of a unit that a job declared. Never used on a patient's reading."""
    return _BY_SPELLING.get("".join(written.lower().split()), written)


def read_name(*texts: str) -> tuple[str, str | None]:
    """What a column's name or label says that it is, and any unit, as in `weight_kg`."""
    known = {*BY_NAME, "age", "sex", "gender"}
    for text in texts:
        words = re.findall(r"[^\W_]+", text.lower())
        if "".join(words) in known:
            return "".join(words), None
        name, unit = "".join(words[:-1]), ucum_code("".join(words[-1:]))
        units = BY_NAME[name].plausible if name in BY_NAME else ("a", "mo", "d")
        if name in known and unit in units:
            return name, unit
    return "", None
