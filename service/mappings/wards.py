"""The mapping of the demo's model of ward stays."""

from core.arrays import Json
from service.mappings.pneumonia_codes import CODES
from service.mappings.record.codes import ICD_10, ICD_10_CM, SNOMED

HYPERTENSION = [f"{SNOMED}|38341003", f"{SNOMED}|59621000", f"{ICD_10}|I10", f"{ICD_10_CM}|I10"]


def _diagnosis(codes: list[str]) -> Json:
    return {"condition": codes, "in_encounter": True, "on_problem_list": True}


MAPPING: Json = {
    "applies_to": {"min_age": 18},
    "inputs": {
        "age": {"patient": "age"},
        "sex": {"patient": "sex"},
        "pulse": {"loinc": ["8867-4"], "unit": "/min"},
        "respiratory_rate": {"loinc": ["9279-1"], "unit": "/min"},
        "systolic_bp": {"loinc": ["8480-6"], "unit": "mm[Hg]"},
        "oxygen_saturation": {"loinc": ["2708-6", "59408-5"], "unit": "%"},
        "temperature": {"loinc": ["8310-5", "8331-1"], "unit": "Cel"},
        "lactate": {"loinc": ["2524-7", "32693-4"], "unit": "mmol/L"},
        "creatinine": {
            "loinc": ["14682-9", "2160-0"],
            "unit": "umol/L",
            "factors": {"mg/dL": 88.42},
        },
        "alertness": {
            "loinc": ["67775-7"],
            "values": {"248234008": "alert", "40917007": "confused", "271782001": "drowsy"},
        },
        "copd": _diagnosis(CODES["copd"]),
        "heart_failure": _diagnosis(CODES["heart_failure"]),
        "diabetes": _diagnosis(CODES["diabetes"]),
        "hypertension": _diagnosis(HYPERTENSION),
    },
}
