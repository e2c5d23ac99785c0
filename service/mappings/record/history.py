"""A patient's age, and whether they had died, at the time of the decision."""

from schemas.hospital import fhir
from service.mappings.record.times import Decision, completed, read_days

OLDEST_YEARS = 130  # Beyond this a birth date is a placeholder, such as 1800-01-01.


def ages(patient: fhir.Patient, decision: Decision, unit: str = "a") -> tuple[int, int, int] | None:
    """The least, likeliest and greatest age. They differ where the birth date is partial."""
    days, today = read_days(patient.birth_date), decision.day
    if days is None or days[0] > today or completed("a", days[0], today) > OLDEST_YEARS:
        return None
    first, last = days[0], min(days[1], today)
    least, likeliest, greatest = (
        completed(unit, born, today) for born in (last, first + (last - first) / 2, first)
    )
    return least, likeliest, greatest


def has_died(patient: fhir.Patient, decision: Decision) -> bool:
    when = decision.span(patient.deceased_date_time)
    return patient.deceased_boolean or (when is not None and not decision.is_before(when))
