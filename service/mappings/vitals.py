"""The bedside measurement that a mapping's codes stand for."""

from core.risk.vitals import VITALS, Vital
from schemas.hospital.mapping import FromObservation

Range = tuple[float, float]

_BY_CODE = {code: vital for vital in VITALS for code in vital.loinc}


def vital_of(source: FromObservation) -> Vital | None:
    return next((_BY_CODE[code] for code in source.loinc if code in _BY_CODE), None)
