"""What held at the time of the decision: the patient's age, conditions and encounter."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from schemas.hospital import fhir
from schemas.hospital.mapping import FromEncounter
from service.hospital.record.bundles import Item
from service.hospital.record.times import Decision, completed, read_days
from service.hospital.record.values import Found

OLDEST_YEARS = 130  # Beyond this a birth date is a placeholder, such as 1800-01-01.

_NOT_HELD = {"refuted", "entered-in-error", "differential"}
_OVER = {"inactive", "remission", "resolved"}
_NEVER_BEGAN = {"planned", "cancelled", "entered-in-error"}
_UNDER_WAY = {"arrived", "triaged", "in-progress", "onleave"}


def ages(patient: fhir.Patient, decision: Decision, unit: str = "a") -> tuple[int, int, int] | None:
    """The least, the likeliest and the greatest. They differ where a birth date is partial."""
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


def find_condition(
    conditions: Iterable[Item[fhir.Condition]],
    wanted: Sequence[str],
    decision: Decision,
    ever: bool = False,
) -> Item[fhir.Condition] | None:
    exact, prefixes = set(wanted), tuple(token[:-1] for token in wanted if token.endswith("*"))
    for item in conditions:
        condition = item.resource
        if (
            any(token in exact or token.startswith(prefixes) for token in condition.code.tokens)
            and _was_known(condition, decision)
            and (ever or _was_active(condition, decision))
        ):
            return item
    return None


def _was_known(condition: fhir.Condition, decision: Decision) -> bool:
    times = (condition.onset_date_time, condition.onset_period.start, condition.recorded_date)
    is_later = any(decision.is_before(decision.span(text)) for text in times)
    return not is_later and not condition.verification_status.codes & _NOT_HELD


def _was_active(condition: fhir.Condition, decision: Decision) -> bool:
    period = condition.abatement_period
    ended = decision.span(condition.abatement_date_time or period.end or period.start)
    # The status is today's, so for a past decision the date of its end comes first.
    return ended.last > decision.at if ended else not condition.clinical_status.codes & _OVER


def current_encounter(
    encounters: Iterable[Item[fhir.Encounter]], decision: Decision, named: str | None
) -> Item[fhir.Encounter] | None:
    """The one that the caller `named`, or else the last to begin of those under way."""
    if named:
        return next((item for item in encounters if item.resource.id == named), None)

    def began(item: Item[fhir.Encounter]) -> tuple[float, str]:
        start = decision.span(item.resource.period.start)
        return start.first.timestamp() if start else -float("inf"), item.name

    under_way = (item for item in encounters if _is_under_way(item.resource, decision))
    return max(under_way, key=began, default=None)


def _is_under_way(encounter: fhir.Encounter, decision: Decision) -> bool:
    start, end = decision.span(encounter.period.start), decision.span(encounter.period.end)
    if encounter.status in _NEVER_BEGAN or decision.is_before(start):
        return False
    return end.last >= decision.at if end else encounter.status in _UNDER_WAY


def encounter_value(
    encounter: fhir.Encounter, source: FromEncounter, decision: Decision
) -> Found | None:
    if source.encounter in ("start", "hours"):
        start = decision.span(encounter.period.start)
        if start is None or decision.is_before(start):
            return None
        if source.encounter == "start":
            days = {end.astimezone(decision.zone).date() for end in (start.first, start.last)}
            return days.pop().isoformat() if len(days) == 1 else None
        return max(0, (decision.at - start.first) / timedelta(hours=1)) if start.is_exact else None
    concepts: dict[str, Sequence[fhir.Concept | None]] = {
        "class": [fhir.Concept(coding=[encounter.class_] if encounter.class_ else [])],
        "type": encounter.type,
        "priority": [encounter.priority],
        "service_type": [encounter.service_type],
        "reason": encounter.reason_code,
        "admit_source": [encounter.hospitalization.admit_source],
    }
    return [token for one in concepts[source.encounter] if one for token in one.tokens] or None
