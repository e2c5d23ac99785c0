"""What a series' name suggests: a common laboratory test, or a code that it spells out."""

import re

from core.arrays import Json
from core.risk.vitals import VITALS, Vital
from service.mappings.inputs import ModelInput
from service.mappings.record.codes import ICD_9_CM, ICD_10, ICD_10_CM, SNOMED

# Here a unit's range is that of a cohort's median, which serves only to tell the units apart.
_TESTS = (
    Vital("albumin alb", ("1751-7",), {"g/dL": (1, 6), "g/L": (10, 60)}),
    Vital("alkalinephosphatase alp", ("6768-6",), {"U/L": (20, 400)}),
    Vital("alt", ("1742-6",), {"U/L": (5, 300)}),
    Vital("ast", ("1920-8",), {"U/L": (5, 300)}),
    Vital("bicarbonate hco3", ("1963-8",), {"mmol/L": (10, 40)}),
    Vital("bilirubin totalbilirubin", ("1975-2",), {"mg/dL": (0.1, 8), "umol/L": (4, 150)}),
    Vital("bun ureanitrogen", ("3094-0",), {"mg/dL": (5, 80)}),
    Vital("chloride cl", ("2075-0",), {"mmol/L": (85, 120)}),
    Vital("cholesterol", ("2093-3",), {"mg/dL": (80, 320)}),
    Vital("creatinine creat", ("2160-0",), {"mg/dL": (0.2, 12)}),
    Vital("crp creactiveprotein", ("1988-5",), {"mg/L": (0.5, 300), "mg/dL": (0.05, 30)}),
    Vital("fio2", ("3150-0",), {"%": (21, 100), "1": (0.21, 1)}),
    Vital("glucose", ("2345-7", "2339-0"), {"mg/dL": (50, 400)}),
    Vital("haematocrit hematocrit hct", ("4544-3",), {"%": (15, 60)}),
    Vital("haemoglobin hemoglobin hb hgb", ("718-7",), {"g/dL": (5, 20), "g/L": (50, 200)}),
    Vital("hba1c", ("4548-4",), {"%": (4, 14)}),
    Vital("inr", ("6301-6",), {"{INR}": (0.8, 4)}),
    Vital("lactate", ("2524-7", "32693-4", "2518-9"), {"mmol/L": (0.3, 6)}),
    Vital("map meanarterialpressure", ("8478-0",), {"mm[Hg]": (40, 130)}),
    Vital("paco2", ("2019-8",), {"mm[Hg]": (20, 80), "kPa": (2.5, 11)}),
    Vital("pao2", ("2703-7",), {"mm[Hg]": (45, 400), "kPa": (5, 40)}),
    Vital("ph", ("2744-1",), {"[pH]": (7, 7.7)}),
    Vital("platelets plt", ("777-3",), {"10*3/uL": (30, 600)}),
    Vital("potassium k", ("2823-3", "6298-4"), {"mmol/L": (2.5, 6.5)}),
    Vital("sodium na", ("2951-2", "2947-0"), {"mmol/L": (120, 160)}),
    Vital("wbc whitecells whitecellcount", ("6690-2",), {"10*3/uL": (2, 40)}),
)
_BY_NAME = {name: test for test in _TESTS for name in test.names.split()}
_BY_CODE = {code: one for one in (*VITALS, *_TESTS) for code in one.loinc}

_LOINC = re.compile(r"(?:^|loinc\W*|//)(\d{1,7}-\d)(?:$|//)", re.IGNORECASE)
_ICD_10 = re.compile(r"(?:icd\W*10(?:\W?cm)?|dx|diagnosis)\W*([a-z]\d\d(?:\.?\w{1,4})?)$", re.I)
_ICD_9 = re.compile(r"icd\W*9(?:\W?cm)?\W+(\d{3}|v\d\d|e\d{3})\.?(\d{0,2})$", re.IGNORECASE)
_SNOMED = re.compile(r"(?:snomed(?:\W?ct)?|sct)\W*(\d{6,18})$", re.IGNORECASE)
_NO_DIAGNOSIS = re.compile(r"proc|pcs|drug|medic", re.IGNORECASE)


def measurement_named(item: ModelInput) -> Vital | None:
    if match := _LOINC.search(item.name):
        known = _BY_CODE.get(match[1])
        return Vital("", (match[1],), known.plausible if known else {})
    names = (re.sub(r"[\W_]", "", text.lower()) for text in (item.name, item.label))
    return next((_BY_NAME[name] for name in names if name in _BY_NAME), None)


def event_named(name: str) -> Json | None:
    """The source of an event whose name is a code, such as `ICD10CM/E11.9`."""
    if name == "MEDS_BIRTH":
        return {"patient": "age"}
    name = name.replace("_", "/")
    if match := _LOINC.search(name):
        return {"loinc": [match[1]], "any_value": True}
    if _NO_DIAGNOSIS.search(name):
        return None
    if match := _ICD_10.search(name):
        return {"condition": [f"{system}|{match[1].upper()}*" for system in (ICD_10_CM, ICD_10)]}
    if match := _ICD_9.search(name):
        return {"condition": [f"{ICD_9_CM}|{'.'.join(filter(None, match.groups())).upper()}*"]}
    if match := _SNOMED.search(name):
        return {"condition": [f"{SNOMED}|{match[1]}"]}
    return None
