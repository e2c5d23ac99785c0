"""A chart's readings of every series, added to its case."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from core.cells.text import list_some
from schemas.common import Cell
from schemas.hospital import fhir
from schemas.hospital.mapping import (
    ConditionRule,
    FromCondition,
    FromConstant,
    FromEncounter,
    FromObservation,
    FromPatient,
    Source,
)
from service.mappings.inputs import Mapped, ModelInput, ModelTimeline, SeriesInput
from service.mappings.record import history
from service.mappings.record.bundles import Item
from service.mappings.record.charts import Chart
from service.mappings.record.conditions import ConditionMatch
from service.mappings.record.courses import HAPPENED, Course, Point
from service.mappings.record.extracts import Citation, Extract, State, Supplied
from service.mappings.record.notes import NAMED
from service.mappings.record.observations import MADE_LATER, Reading
from service.mappings.record.observed_series import ObservedSeries, looks_latest_only
from service.mappings.record.recorded_series import condition_events, encounter_course
from service.mappings.record.timelines import cited, timed_fields
from service.mappings.record.times import Decision
from service.mappings.record.values import happened

_RESOURCES: dict[type, type[fhir.Resource]] = {
    FromObservation: fhir.Observation,
    FromCondition: fhir.Condition,
    FromEncounter: fhir.Encounter,
}


@dataclass(frozen=True)
class SeriesExtractor:
    mapped: Mapped
    decision: Decision
    chart: Chart
    supplied: Supplied
    readings: dict[str, list[Reading]]
    encounter: Item[fhir.Encounter] | None
    searched: frozenset[type[fhir.Resource]]  # the kinds of resource that were looked for
    stray: frozenset[type[fhir.Resource]]  # and those of which some may be anyone's
    find_conditions: Callable[[ConditionRule], ConditionMatch]
    present_value: Callable[[Source, ModelInput], Cell | None]  # as a cohort's column would have

    def add_to(self, extract: Extract, timeline: ModelTimeline) -> None:
        courses, never = [], []
        for item in self.mapped.inputs:
            if series := item.series:
                source = self.mapped.mapping.inputs[item.name]
                course = self._course(source, item, series)
                self._account(extract, item, series, course)
                courses.append((item, course))
                if item.is_event and isinstance(source, FromConstant):
                    never += [] if course.points or course.doubt else [item.label]
        extract.case |= timed_fields(
            timeline, courses, self.decision, self._stay_began, extract.case
        )
        extract.decided_at = self.decision.at
        if never:
            names = list_some(never, 2 * NAMED, str)
            extract.notes.append(f"Counted as absent in every patient, by the mapping: {names}.")
        self._judge_history(extract, timeline)

        basis, is_whole = cited(courses, self.decision)
        extract.basis += map(Citation.of, basis)
        routine = [] if is_whole else ["The basis lists only the latest and extreme readings."]
        if timeline.origin is not None and self.encounter and self._stay_began:
            extract.basis.append(Citation.of(self.encounter))
        elif timeline.origin is not None:
            routine.append("No current encounter has a start, so only readings date this stay.")
        extract.notes += routine
        extract.routine += routine

    @cached_property
    def _stay_began(self) -> datetime | None:
        began = self.encounter and self.decision.span(self.encounter.resource.period.start)
        return min(began.last, self.decision.at) if began else None

    def _course(self, source: Source, item: ModelInput, series: SeriesInput) -> Course:
        decision, patient = self.decision, self.chart.patient
        match source:
            case FromObservation():
                reads_issued = self.mapped.mapping.series_timed_by == "issued"
                observed = ObservedSeries(source, item, series, decision, reads_issued)
                course = observed.course(self.readings)
            case FromCondition() if series.is_event:
                # An event has happened even if it is over.
                finding = self.find_conditions(source.model_copy(update={"ever": True}))
                began = self._stay_began or decision.at
                course = condition_events(source, series, finding, decision, began)
            case FromEncounter() if source.encounter != "hours" and not series.timeless:
                course = encounter_course(source, series, self.chart.encounters, decision)
            case FromPatient(patient="age") if series.is_event and not (
                source.values or source.bins
            ):
                born = decision.span(patient.resource.birth_date)
                if born is None or not history.ages(patient.resource, decision):
                    return Course(doubt="the birth date is absent or impossible")
                return Course([Point(min(born.last, decision.at), HAPPENED, patient)])
            case _:
                return self._single(source, item, series)
        kind = _RESOURCES[type(source)]
        if series.is_event and not self._counted(course, series):
            if kind not in self.searched:
                course.doubt = f"no {kind.__name__} was supplied"
            elif kind in self.stray:
                course.doubt = f"some {kind.__name__}s are not shown to be any one patient's"
        return course

    def _single(self, source: Source, item: ModelInput, series: SeriesInput) -> Course:
        """One reading of what holds throughout a stay, as it would be noted on admission."""
        value = self.present_value(source, item)
        if value is None:
            reason = "it has no source" if isinstance(source, FromConstant) else "it is not given"
            return Course(doubt=reason if series.is_event else None)
        if series.is_event and not happened(value):
            return Course()
        # A constant is no sign of how long the stay has run, and `hours` are those until now.
        is_of_admission = isinstance(source, FromPatient | FromCondition) and not series.timeless
        time = self._stay_began if is_of_admission and self._stay_began else self.decision.at
        return Course([Point(max(time, self.decision.hours_before(series.window)), value, None)])

    def _counted(self, course: Course, series: SeriesInput) -> list[Point]:
        start = self.decision.hours_before(series.window)
        return [point for point in course.points if point.time >= start]

    def _account(
        self, extract: Extract, item: ModelInput, series: SeriesInput, course: Course
    ) -> None:
        fresh = self.decision.hours_before(series.stale_after)
        is_found = any(point.time >= fresh for point in course.points)
        state: State = "stale" if course.points or course.has_older else "absent"
        extract.states.setdefault(item.key, "found" if is_found else state)
        for reason, names in list(course.left_out.items())[: 2 * NAMED]:
            listed, subject = list_some(names, NAMED, str), "each" if names[1:] else "it"
            extract.notes.append(f"{item.label}: left out {listed}, as {subject} {reason}.")
            if reason == MADE_LATER:
                extract.routine.append(extract.notes[-1])
        if course.doubt is None:
            return
        is_unknown = series.is_event and not is_found
        (extract.unknown_events if is_unknown else extract.gapped).append(item.name)
        if course.is_implausible:
            extract.implausible.append(item.name)
        if course.is_implausible or not is_found:
            extract.faults[item.key] = course.doubt
        if not any(course.doubt.endswith(reason) for reason in course.left_out):
            extract.notes.append(f"{item.label}: {course.doubt}.")
            if is_unknown:  # The finding names them all in one sentence.
                extract.routine.append(extract.notes[-1])

    def _judge_history(self, extract: Extract, timeline: ModelTimeline) -> None:
        """A trend cannot be read from part of the readings."""
        observed = [(item, source) for item, source in self.mapped.observed if item.series]
        if extract.is_cut_short:
            extract.partial = "the record system warns that a search was cut short"
        elif observed and self.supplied.limit:
            extract.partial = self.supplied.limit
        elif not self.supplied.is_fetched and looks_latest_only(observed, self.chart.observations):
            if timeline.shortest:
                extract.partial = "only one of each was sent"
            else:  # Training had patients who had only just arrived, and this may be one.
                extract.is_latest_only = True
