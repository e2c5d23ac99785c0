"""The latest valid reading of an input, and why each of the others is not valid."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta

from core.cells.numerals import LARGEST
from core.inputs.kinds.text import LONGEST_TEXT
from schemas.common import Cell
from schemas.hospital import fhir
from schemas.hospital.mapping import FromObservation
from service.mappings.inputs import ModelInput, vital_of
from service.mappings.record import units
from service.mappings.record.bundles import Item
from service.mappings.record.codes import canonical, system_uri, tokens
from service.mappings.record.times import Decision, Span
from service.mappings.record.values import TOO_LONG, Found, UnusableValue, translate

MADE_LATER = "was made after the decision"
AHEAD = "is dated ahead of the present, so a clock or a time zone may be wrong"
_STALE = "stale: older than"
_VALID_STATUSES = {"preliminary", "final", "amended", "corrected"}
_WITHDRAWN = {
    "entered-in-error": "was entered in error",
    "cancelled": "was cancelled",
    "registered": "has no result yet",
}


@dataclass(frozen=True)
class Reading:
    observation: Item[fhir.Observation]
    part: fhir.Measurement  # the observation itself, or one of its components
    written: str | None
    when: Span | None
    is_ongoing: bool = False  # Its period began at `when`, and had not ended by the decision.


@dataclass(frozen=True)
class LeftOut:
    reading: Reading
    reason: str
    may_be_true: bool  # It could not be used, but may describe the patient's present state.

    @property
    def is_stale(self) -> bool:
        return _STALE in self.reason


@dataclass
class Choice:
    value: Cell | None = None
    used: Reading | None = None
    left_out: list[LeftOut] = field(default_factory=list)  # the newest first
    remark: str | None = None
    is_implausible: bool = False

    @property
    def is_doubtful(self) -> bool:
        """Whether the patient's latest reading may be one that could not be used."""
        since = self.used and self.used.when and self.used.when.first
        return any(
            out.may_be_true and not (since and out.reading.when and out.reading.when.last < since)
            for out in self.left_out
        )


def index_readings(
    observations: Iterable[Item[fhir.Observation]], decision: Decision
) -> dict[str, list[Reading]]:
    """The observations' readings, indexed by each of their `system|code` tokens."""
    index: dict[str, list[Reading]] = {}
    for item in observations:
        resource = item.resource
        period = resource.effective_period or fhir.Period()
        # Not `issued`: a result may be issued days after the patient was like that.
        moment = resource.effective_date_time or resource.effective_instant
        written = moment or period.end or period.start
        when = decision.span(written)
        for part in (resource, *resource.component):
            reading = Reading(item, part, written, when)
            # A state holds throughout its period, but a sum over one is not known until its end.
            is_state = part.value_quantity is None and part.value_integer is None
            is_open = not period.end or (is_state and decision.is_before(when))
            if is_open and period.start and not moment:
                reading = Reading(item, part, period.start, decision.span(period.start), True)
            for token in tokens(part.code):
                index.setdefault(canonical(token), []).append(reading)
    return index


def plausible_range(source: FromObservation, item: ModelInput) -> tuple[float, float]:
    vital = vital_of(source)
    declared = None if source.values or source.bins else item.plausible
    known = vital.plausible.get(source.unit or "") if vital else None
    return source.range or declared or known or (-math.inf, math.inf)


def matching(source: FromObservation, index: dict[str, list[Reading]]) -> list[Reading]:
    """The readings that have any of the source's codes, newest first."""
    found = {id(r): r for token in source.tokens for r in index.get(canonical(token), ())}
    return sorted(found.values(), key=_newest_first)


def choose(
    source: FromObservation, item: ModelInput, index: dict[str, list[Reading]], decision: Decision
) -> Choice:
    choice = Choice()
    latest: list[tuple[Reading, Cell | None]] = []
    least, most = plausible_range(source, item)
    superseded = False
    for reading in matching(source, index):
        if reading.is_ongoing and superseded:
            reading = replace(reading, is_ongoing=False)
        if reason := _why_not_current(reading, source, decision):
            superseded |= _STALE in reason
            choice.left_out.append(LeftOut(reading, reason, may_be_true=reason == AHEAD))
            continue
        try:
            require_interpretable(reading)
            found = value_of(reading.part, source)
            value = translate(source, found)
        except UnusableValue as fault:
            choice.left_out.append(LeftOut(reading, str(fault), may_be_true=True))
            continue
        if not latest or reading.when == latest[0][0].when:
            latest.append((reading, value))
            # An implausible value, such as a pulse of 0, may be true: use no earlier one instead.
            if isinstance(found, float) and not least <= found <= most:
                choice.is_implausible = True
        elif value != latest[0][1] and _may_follow(reading, latest[0][0]):
            reason = "has no hour, and may be later than the one used"
            choice.left_out.append(LeftOut(reading, reason, may_be_true=True))
    if latest:
        _break_tie(choice, latest, item)
    return choice


def _may_follow(reading: Reading, used: Reading) -> bool:
    return bool(reading.when and used.when and reading.when.last > used.when.first)


def _newest_first(reading: Reading) -> tuple[float, bool, str]:
    """A reading dated only to a day counts as made at its start, so a timed one is preferred."""
    when, name = reading.when, reading.observation.name
    return (-when.first.timestamp(), not when.is_exact, name) if when else (-math.inf, True, name)


def why_not_valid(reading: Reading, decision: Decision) -> str | None:
    resource, part = reading.observation.resource, reading.part
    if resource.status in _WITHDRAWN:
        return _WITHDRAWN[resource.status]
    if resource.focus:
        return "is about someone or something other than the patient"
    if part.data_absent_reason:
        return "has no value"
    if decision.is_before(reading.when):
        return AHEAD if decision.is_just_before(reading.when) else MADE_LATER
    return None


def _why_not_current(reading: Reading, source: FromObservation, decision: Decision) -> str | None:
    if reason := why_not_valid(reading, decision):
        return reason
    if reading.when and not reading.is_ongoing and is_old(reading.when, source, decision):
        is_sure = decision.at - reading.when.last > timedelta(hours=source.max_age_hours)
        return f"{'is' if is_sure else 'may be'} {_STALE} {_duration(source)}"
    return None


def is_old(when: Span, source: FromObservation, decision: Decision) -> bool:
    return decision.at - when.first > timedelta(hours=source.max_age_hours)


def _duration(source: FromObservation) -> str:
    hours = source.max_age_hours
    return f"{hours:g} h" if hours <= 72 else f"{hours / 24:.4g} days"


def require_interpretable(reading: Reading) -> None:
    resource = reading.observation.resource
    if resource.status not in _VALID_STATUSES:
        raise UnusableValue("has no status that says it stands")
    if resource.modifier_extension or reading.part.modifier_extension:
        raise UnusableValue("has a modifier extension, which may change its meaning")
    if reading.when is None:
        fault = "a time that is malformed or has no offset" if reading.written else "no time"
        raise UnusableValue(f"has {fault}")


def value_of(part: fhir.Measurement, source: FromObservation) -> Found:
    if source.text:
        words = part.value_string or (part.value_codeable_concept or fhir.Concept()).words
        if not 0 < len(words.strip()) <= LONGEST_TEXT:
            raise UnusableValue(TOO_LONG if words.strip() else "has no words")
        return words
    if source.unit is None:
        coded = tokens(part.value_codeable_concept) if part.value_codeable_concept else None
        for found in (coded, part.value_boolean, part.value_string):
            if found is not None:
                return found
        raise UnusableValue("has no coded value")
    quantity = part.value_quantity or fhir.Quantity(value=part.value_integer)
    if type(quantity.value) not in (int, float) or not abs(quantity.value) <= LARGEST:
        raise UnusableValue("has no number")
    if quantity.comparator:
        raise UnusableValue("gives a bound, not a value")
    number = _in_unit(quantity, source.unit, source.factors)
    if not math.isfinite(number):
        raise UnusableValue("has no number")
    return number


def _in_unit(quantity: fhir.Quantity, unit: str, factors: dict[str, float]) -> float:
    value, written = float(quantity.value), quantity.code or quantity.unit
    if written in factors:
        return units.round_converted(value * factors[written])
    if quantity.code and system_uri(quantity.system or units.UCUM) == units.UCUM:
        converted = units.convert(value, quantity.code, unit)
        if converted is None:
            raise UnusableValue(f"is in {quantity.code[:40]}, which does not convert to {unit}")
        return converted
    # `unit` is text for people, so accept it only if it equals the wanted code.
    if written == unit or (written is None and units.is_plain_number(unit)):
        return value
    raise UnusableValue("has no UCUM unit")


def _break_tie(choice: Choice, latest: list[tuple[Reading, Cell | None]], item: ModelInput) -> None:
    """Of readings with the same time, take the one farthest from the training median.

    If they differ and there is no median to compare with, take none. Texts are joined.
    """
    if len({value for _, value in latest}) == 1:
        choice.used, choice.value = latest[0]
        return
    if item.is_text:
        choice.used = latest[0][0]
        choice.value = "; ".join(dict.fromkeys(str(value) for _, value in latest if value))
        return
    numbers = [(reading, value) for reading, value in latest if isinstance(value, int | float)]
    if item.usual and len(numbers) == len(latest):
        median = item.usual[1]
        choice.used, choice.value = max(numbers, key=lambda pair: (abs(pair[1] - median), pair[1]))
        choice.remark = "readings of one time differ, and the least usual was used"
    else:
        reason = "differs from another reading of the same time"
        choice.left_out[:0] = [LeftOut(reading, reason, may_be_true=True) for reading, _ in latest]
