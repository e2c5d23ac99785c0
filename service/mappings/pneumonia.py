"""The demo model's mapping."""

from core.arrays import Json
from service.mappings.pneumonia_codes import CODES

YEAR_HOURS = 24 * 365
LIFE_DAYS = 50_000


def _reading(loinc: str, unit: str, max_age_hours: int = 24) -> Json:
    return {"loinc": loinc.split(), "unit": unit, "max_age_hours": max_age_hours}


def _condition(name: str, **scope: int) -> Json:
    return {name: {"condition": CODES[name], **scope}}


def _chronic(name: str, days: int = LIFE_DAYS) -> Json:
    """A chronic disease also counts if it was recorded at an earlier visit."""
    return _condition(name, in_encounter=True, on_problem_list=True, within_days=days)


MAPPING: Json = {
    "applies_to": {"min_age": 18},
    "no_conditions_means": "none",
    "inputs": {
        "age": {"patient": "age"},
        "sex": {"patient": "sex"},
        "heart_rate": _reading("8867-4", "/min"),
        "respiratory_rate": _reading("9279-1", "/min"),
        "systolic_bp": _reading("8480-6", "mm[Hg]"),
        "diastolic_bp": _reading("8462-4", "mm[Hg]"),
        "temperature": _reading("8310-5 8331-1", "Cel"),
        "oxygen_saturation": _reading("2708-6 59408-5", "%"),
        "glasgow_coma_scale": _reading("9269-2", "{score}"),
        "weight": _reading("29463-7", "kg", YEAR_HOURS),
        "height": _reading("8302-2", "cm", 5 * YEAR_HOURS),
        "smoking": {
            "loinc": ["72166-2"],
            "max_age_hours": 5 * YEAR_HOURS,
            "values": {
                "266919005": "never",
                "8517006": "former",
                "449868002": "current",
                "428041000124106": "current",
                "428071000124103": "current",
                "428061000124105": "current",
                "77176002": "current",
                "266927001": None,
            },
        },
        "days_of_symptoms": {"constant": None},
        "arrival": {"constant": None},
        **_chronic("nursing_home", 365),
        **_condition("confusion", in_encounter=True, within_days=7),
        **_chronic("cancer", 5 * 365),
        **_chronic("heart_failure"),
        **_chronic("coronary_disease"),
        **_condition("stroke", ever=True),
        **_chronic("kidney_disease"),
        **_chronic("liver_disease"),
        **_chronic("diabetes"),
        **_chronic("copd"),
        **_chronic("asthma"),
        **_chronic("immunosuppressed", 365),
        **_condition("chest_pain"),
        **_condition("wheezing"),
        **_condition("cyanosis"),
        **_condition("vomiting"),
    },
}
