"""Series whose readings are Conditions or Encounters."""

from collections.abc import Sequence
from datetime import datetime

from schemas.common import Cell
from schemas.hospital import fhir
from schemas.hospital.mapping import FromCondition, FromEncounter
from service.mappings.inputs import SeriesInput
from service.mappings.record import notes
from service.mappings.record.bundles import Item
from service.mappings.record.conditions import ConditionMatch, DatedCondition
from service.mappings.record.courses import HAPPENED, Course, Point
from service.mappings.record.encounters import encounter_value, has_begun
from service.mappings.record.times import Decision
from service.mappings.record.values import UnlistedValue, UnusableValue, happened, translate

_UNPLACED = "cannot be placed before the decision"


def condition_events(
    source: FromCondition,
    series: SeriesInput,
    finding: ConditionMatch,
    decision: Decision,
    stay_began: datetime,
) -> Course:
    """One event for each Condition, when it was recorded."""
    course, start = Course(), decision.hours_before(series.window)
    standing = []  # problems that the patient still has, but that are older than the window
    for entry in finding.held:
        time = decision.at if series.timeless else _recorded(entry, decision)
        is_standing = not (entry.is_diagnosis or entry.is_over)
        if time and time >= start:
            course.points.append(Point(time, HAPPENED, entry.item))
        elif is_standing and (time or source.on_problem_list):
            standing.append(entry)
        elif time:
            course.has_older = True
        else:
            course.leave_out(entry.item, _UNPLACED, may_count=True)
    if standing and not course.points:
        # Training's table may have listed such problems afresh at each admission.
        if source.on_problem_list:
            course.points.append(Point(max(start, stay_began), HAPPENED, standing[0].item))
        else:
            reason = "is still active, but was recorded before the model's window"
            course.leave_out(standing[0].item, reason, may_count=not source.within_days)
    course.has_older |= bool(standing or finding.lapsed)
    if finding.unsure:
        course.doubt = notes.doubt(finding.unsure[0])
    elif finding.is_largely_unread and not course.points:
        course.doubt = notes.LARGELY_UNREAD
    return course


def _recorded(entry: DatedCondition, decision: Decision) -> datetime | None:
    if entry.known is None:
        return decision.at if entry.in_encounter else None
    if decision.is_now:  # It is in hand, so it is known, whatever the hour.
        return min(entry.known.last, decision.at)
    return entry.known.last if entry.known.last <= decision.at else None


def encounter_course(
    source: FromEncounter,
    series: SeriesInput,
    encounters: Sequence[Item[fhir.Encounter]],
    decision: Decision,
) -> Course:
    """One reading for each Encounter, when it began."""
    course = Course()
    for item in encounters:
        began = decision.span(item.resource.period.start)
        if not has_begun(item.resource) or decision.is_surely_before(began):
            continue
        if began and began.last < decision.hours_before(series.reach):
            course.has_older = True
            continue
        value: Cell | None
        try:
            if source.encounter == "start":
                value = HAPPENED
            elif (found := encounter_value(item.resource, source, decision)) is None:
                raise UnusableValue(f"has no {source.encounter.replace('_', ' ')}")
            else:
                value = translate(source, found)
        except UnusableValue as fault:
            # An event's `values` list only the kinds of encounter that are that event.
            if not (series.is_event and isinstance(fault, UnlistedValue)):
                course.leave_out(item, str(fault), may_count=True)
            continue
        if value is None or (series.is_event and not happened(value)):
            continue
        if began is None or (began.last > decision.at and not decision.is_now):
            course.leave_out(item, _UNPLACED, may_count=True)
        else:
            course.points.append(Point(min(began.last, decision.at), value, item))
    return course
