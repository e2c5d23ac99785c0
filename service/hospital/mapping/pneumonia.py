"""The demo model's mapping. Its code lists are an example, and too short for real patients."""

from core.arrays import Json

SNOMED = "http://snomed.info/sct"
ICD_10 = ("http://hl7.org/fhir/sid/icd-10", "http://hl7.org/fhir/sid/icd-10-cm")
YEAR_HOURS = 24 * 365


def _reading(loinc: str, unit: str, max_age_hours: int = 24) -> Json:
    return {"loinc": loinc.split(), "unit": unit, "max_age_hours": max_age_hours}


def _condition(snomed: str, icd_10: str, **options: bool) -> Json:
    codes = [f"{SNOMED}|{code}" for code in snomed.split()]
    codes += [f"{system}|{start}*" for system in ICD_10 for start in icd_10.split()]
    return {"condition": codes, **options}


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
                "77176002": "current",
                "266927001": None,
            },
        },
        "days_of_symptoms": {"constant": None},
        "arrival": {"constant": None},
        "nursing_home": _condition("160734000", "Z59.3"),
        "confusion": _condition("40917007 2776000", "R41.0 F05"),
        "cancer": _condition("363346000", "C"),
        "heart_failure": _condition("84114007 88805009", "I50"),
        "coronary_disease": _condition("53741008", "I25"),
        "stroke": _condition("230690007", "I61 I63 I64", ever=True),
        "kidney_disease": _condition("709044004", "N18"),
        "liver_disease": _condition("235856003 19943007", "K70 K72 K73 K74"),
        "diabetes": _condition("73211009 44054006 46635009", "E10 E11"),
        "copd": _condition("13645005", "J43 J44"),
        "asthma": _condition("195967001", "J45"),
        "immunosuppressed": _condition("370388006", "D80 D81 D82 D83 D84"),
        "chest_pain": _condition("2237002", "R07.1"),
        "wheezing": _condition("56018004", "R06.2"),
        "cyanosis": _condition("3415004", "R23.0"),
        "vomiting": _condition("422400008", "R11.1 R11.2"),
    },
}
