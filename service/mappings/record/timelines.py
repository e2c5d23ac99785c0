"""Courses as a case's decision and `readings`, on the model's own clock."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from core.arrays import Json
from core.timeline.clock import HOURS
from core.timeline.records import FIELD
from schemas.hospital import fhir
from service.mappings.inputs import ModelInput, ModelTimeline
from service.mappings.record.bundles import Item
from service.mappings.record.courses import Course, Point
from service.mappings.record.times import Decision

MOST_CITED = 200  # readings, shared among the series that have any

_HOUR, _DAY, _TICK = timedelta(hours=1), timedelta(days=1), timedelta(microseconds=1)


def timed_fields(
    timeline: ModelTimeline,
    courses: Sequence[tuple[ModelInput, Course]],
    decision: Decision,
    stay_began: datetime | None,
    cells: Json,
) -> Json:
    """The fields that a case sent as JSON would have, beside the `cells` of its cohort columns."""
    at, is_made_up = timeline.usual_decision or 0.0, False
    if isinstance(mapped := cells.get(timeline.decision), int | float):
        at = mapped
    elif timeline.unit and timeline.origin is not None and stay_began:
        at = timeline.origin + (decision.at - stay_began) / _HOUR / HOURS[timeline.unit]
    else:
        is_made_up = timeline.unit is not None

    def written(time: datetime, by_date: bool = False) -> float | str:
        if timeline.unit:
            return at - (decision.at - time) / _HOUR / HOURS[timeline.unit]
        if by_date and decision.is_now and timedelta() < decision.at - time < _DAY:
            time += _TICK  # Such a series takes midnight for the day's end, which is yet to come.
        return time.isoformat()

    readings = [
        {"time": written(time, item.series.by_date), "name": item.name, "value": value}
        for item, course in courses
        if item.series
        for time, value, _ in course.points
    ]
    # Where the decision's time is itself an input, the model must not score a stand-in for it.
    is_unknown = is_made_up and timeline.decision in cells
    return {timeline.decision: None if is_unknown else written(decision.at), FIELD: readings}


def cited(
    courses: Sequence[tuple[ModelInput, Course]], decision: Decision
) -> tuple[list[Item[fhir.Resource]], bool]:
    """The resources behind the readings in the model's windows, and whether those are all."""
    counted = [
        [p for p in course.points if p.time >= decision.hours_before(item.series.window)]
        for item, course in courses
        if item.series
    ]
    share = max(1, MOST_CITED // max(1, sum(map(bool, counted))))
    is_whole = sum(map(len, counted)) <= MOST_CITED
    chosen = (_telling_first(points)[: None if is_whole else share] for points in counted)
    return [point.origin for points in chosen for point in points if point.origin], is_whole


def _telling_first(points: list[Point]) -> list[Point]:
    """The latest, the extremes that a reason may quote, and then the rest, newest first."""
    newest = sorted(points, key=lambda p: (p.time, p.origin.name if p.origin else ""), reverse=True)
    numbers = {k: p.value for k, p in enumerate(newest) if isinstance(p.value, int | float)}
    extremes = [pick(numbers, key=numbers.__getitem__) for pick in (min, max) if numbers]
    return [newest[k] for k in dict.fromkeys([0, *extremes, *range(len(newest))]) if newest]
