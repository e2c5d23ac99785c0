"""Every usable Observation of a series, each at the time when it became known."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from schemas.common import Cell
from schemas.hospital import fhir
from schemas.hospital.mapping import FromObservation
from service.mappings.inputs import ModelInput, SeriesInput
from service.mappings.record import observations
from service.mappings.record.bundles import Item
from service.mappings.record.codes import canonical, tokens
from service.mappings.record.courses import HAPPENED, Course, Point
from service.mappings.record.observations import Reading
from service.mappings.record.times import LONGEST_DAY, Decision, Span
from service.mappings.record.values import UnusableValue, happened, translate

ISSUED_LATER = "was issued after the decision"
SEVERAL = 3  # readings that training's typical patient had, for one alone to be suspect

_REVISED = {"amended", "corrected"}  # Their `issued` is the time of the revision.


class _Usable(NamedTuple):
    made: datetime
    issued: datetime | None  # of its first result, where that is before the decision
    value: Cell
    is_plausible: bool
    reading: Reading


@dataclass(frozen=True)
class ObservedSeries:
    source: FromObservation
    item: ModelInput
    series: SeriesInput
    decision: Decision
    reads_issued: bool

    def course(self, index: dict[str, list[Reading]]) -> Course:
        course = Course()
        screened = (self._screen(one, course) for one in observations.matching(self.source, index))
        usable = sorted(filter(None, screened), key=lambda one: one.made, reverse=True)
        following = None  # the earliest time given to a reading that was made later
        for _, group in groupby(usable, key=lambda one: one.made):
            timed = [(self._known(one, following), one) for one in group]
            for time, one in timed:
                self._add(one, time, course, is_latest=following is None)
            following = min(time for time, _ in timed)
            if self.series.timeless:  # The model could not tell which of several is the latest.
                break
        return course

    def _screen(self, reading: Reading, course: Course) -> _Usable | None:
        resource, decision, when = reading.observation.resource, self.decision, reading.when
        issued = decision.span(resource.issued) if self.reads_issued else None
        first_issued = None
        if issued and issued.last <= decision.at and resource.status not in _REVISED:
            first_issued = issued.last
        dated = when or issued
        last = max(dated.last, first_issued or dated.last) if dated else decision.at
        last = decision.at if reading.is_ongoing else last
        if last < decision.hours_before(self.series.reach):
            course.has_older = True
            return None
        matters = last >= decision.hours_before(self.series.window)
        reason = observations.why_not_valid(reading, decision)
        may_count = reason == observations.AHEAD
        if not reason and not decision.is_now and issued and issued.first > decision.at:
            reason, may_count = ISSUED_LATER, resource.status in _REVISED
        if reason is None:
            try:
                observations.require_interpretable(reading)
                assert when is not None
                value, is_plausible = self._value(reading.part)
                if value is None:
                    return None
                made = self._made(when, first_issued)
                return _Usable(made, first_issued, value, is_plausible, reading)
            except UnusableValue as fault:
                reason, may_count = str(fault), True
        if matters:
            course.leave_out(reading.observation, reason, may_count)
        return None

    def _value(self, part: fhir.Measurement) -> tuple[Cell | None, bool]:
        """Also whether it is plausible."""
        source, is_event = self.source, self.series.is_event
        is_translated = bool(source.values or source.bins)
        if source.any_value:
            return HAPPENED, True
        bound = None
        if (quantity := part.value_quantity) and quantity.comparator and not is_translated:
            # Training read a laboratory's ">15" too, so the model is given it as written.
            bound, exact = quantity.comparator, quantity.model_copy(update={"comparator": None})
            part = part.model_copy(update={"value_quantity": exact})
        found = observations.value_of(part, source)
        least, most = observations.plausible_range(source, self.item)
        is_plausible = not isinstance(found, float) or least <= found <= most
        value = translate(source, found)
        if is_event:
            return None if value is None or happened(value) is False else HAPPENED, is_plausible
        # With four decimals or more, a point cannot be taken for a thousands mark.
        return f"{bound}{value:.10f}" if bound else value, is_plausible

    def _made(self, when: Span, issued: datetime | None) -> datetime:
        """A date alone stands for the end of its day, as in training."""
        decision = self.decision
        if issued and when.first <= issued <= when.last:
            return issued
        if when.last - when.first > LONGEST_DAY and not self.series.timeless:
            raise UnusableValue("is dated only to a month or a year")
        is_certain = self.series.timeless or (self.series.is_event and decision.is_now)
        if when.last > decision.at + decision.slack and not is_certain:
            raise UnusableValue("has no hour, and so counts only from the end of its day")
        return min(when.last, decision.at)

    def _known(self, one: _Usable, following: datetime | None) -> datetime:
        """When it was issued, unless that would pass an old reading off as the present one."""
        if one.issued is None or (following and one.issued >= following):
            return one.made
        is_prompt = one.issued - one.made <= timedelta(hours=self.series.stale_after)
        return max(one.made, one.issued) if is_prompt else one.made

    def _add(self, one: _Usable, time: datetime, course: Course, is_latest: bool) -> None:
        observation, start = one.reading.observation, self.decision.hours_before(self.series.window)
        if time >= self.decision.hours_before(self.series.reach):
            course.points.append(Point(time, one.value, observation))
        if time >= start and not one.is_plausible:
            least, most = observations.plausible_range(self.source, self.item)
            course.doubt = f"a reading is outside {least:g} to {most:g} {self.source.unit}"
            course.is_implausible |= is_latest
        elif time < start and is_latest:
            if one.reading.is_ongoing:
                reason = "began before the model's window, and has not ended"
                course.leave_out(observation, reason, may_count=True)
            elif one.issued and one.issued >= start:
                reason = "was made before the model's window, and issued within it"
                course.leave_out(observation, reason, may_count=True)


def looks_latest_only(
    wanted: Iterable[tuple[ModelInput, FromObservation]], found: Iterable[Item[fhir.Resource]]
) -> bool:
    """Whether each code has one reading, although training's patients had several of some."""
    times: dict[str, set[str | None]] = {}
    for item in found:
        if isinstance(one := item.resource, fhir.Observation):
            period = one.effective_period or fhir.Period()
            time = one.effective_date_time or one.effective_instant or period.end or period.start
            for part in (one, *one.component):
                for token in tokens(part.code):
                    times.setdefault(canonical(token), set()).add(time)
    counts = [
        (len(times.get(canonical(token), ())), item.series.usual_count)
        for item, source in wanted
        if item.series
        for token in source.tokens
    ]
    is_single = all(count <= 1 for count, _ in counts)
    return is_single and any(count and usual >= SEVERAL for count, usual in counts)
