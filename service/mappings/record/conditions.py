"""Whether a patient has a condition: yes, no, or the record does not say."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from schemas.hospital import fhir
from schemas.hospital.mapping import ConditionRule
from service.mappings.record.bundles import Item
from service.mappings.record.codes import canonical, code_list, tokens
from service.mappings.record.encounters import LONGEST_VISIT, Encounters
from service.mappings.record.times import Decision, Span

# A diagnosis this recent, or this soon before the current encounter, is of the same illness.
SAME_VISIT = timedelta(hours=24)

_NOT_CONFIRMED = {"refuted", "entered-in-error", "differential"}
_OVER = {"inactive", "remission", "resolved"}
_PROBLEM_LIST = {"problem-list-item", "health-concern"}


@dataclass(frozen=True)
class DatedCondition:
    """A Condition, placed in time."""

    item: Item[fhir.Condition]
    tokens: list[str]
    is_diagnosis: bool  # one encounter's diagnosis, as opposed to an entry of the problem list
    is_over: bool
    in_encounter: bool | None
    when: Span | None  # a problem's start, or the last that is known of a diagnosis's encounter
    dated: str  # in words
    known: Span | None  # when it entered the record, as nearly as that is told

    @property
    def systems(self) -> set[str]:
        return {token.partition("|")[0] for token in self.tokens}


@dataclass
class ConditionMatch:
    """A patient's Conditions, sorted by how they match one rule. Each list has the newest first."""

    held: list[DatedCondition] = field(default_factory=list)
    unsure: list[DatedCondition] = field(default_factory=list)  # listed, and may or may not count
    lapsed: list[DatedCondition] = field(default_factory=list)  # listed, and does not count
    unread: list[DatedCondition] = field(default_factory=list)  # in none of the rule's systems
    others: int = 0  # how many could count by date and status, but have a code that is not listed

    @property
    def is_largely_unread(self) -> bool:
        return len(self.unread) >= max(1, self.others)

    @property
    def is_present(self) -> bool | None:
        if self.held:
            return True
        return None if self.unsure or self.is_largely_unread else False


class Conditions:
    """One patient's Conditions, as they stood at the time of the decision."""

    def __init__(
        self,
        items: Sequence[Item[fhir.Condition]],
        patient: fhir.Patient,
        encounters: Encounters,
        decision: Decision,
    ) -> None:
        self._encounters, self._decision = encounters, decision
        self._birth = decision.span(patient.birth_date)
        known = [self._dated(item) for item in items if self._was_known(item)]
        self.entries = sorted(known, key=_newest_first)

    def find(self, rule: ConditionRule) -> ConditionMatch:
        wanted, finding = code_list(tuple(rule.condition)), ConditionMatch()
        since = rule.within_days and self._decision.days_ago(rule.within_days)
        for entry in self.entries:
            counts = self._counts(entry, rule, since or None)
            if not wanted.has_any(entry.tokens):
                if counts is not False and wanted.systems.isdisjoint(entry.systems):
                    finding.unread.append(entry)
                elif counts is not False:
                    finding.others += 1
            elif counts is False:
                finding.lapsed.append(entry)
            elif counts is None or entry.item.resource.modifier_extension:
                finding.unsure.append(entry)
            else:
                finding.held.append(entry)
        return finding

    def _counts(
        self, entry: DatedCondition, rule: ConditionRule, since: Span | None
    ) -> bool | None:
        if entry.is_over and not rule.ever:
            return False
        if not (rule.in_encounter or rule.on_problem_list or since):
            return rule.ever or not entry.is_diagnosis or entry.in_encounter
        answers = {
            rule.in_encounter and entry.in_encounter,
            rule.on_problem_list and not entry.is_diagnosis,
            self._is_since(entry.when, since) if since else False,
        }
        return True if True in answers else None if None in answers else False

    def _is_since(self, when: Span | None, since: Span) -> bool | None:
        earliest = when or self._birth
        if earliest and earliest.first >= since.first:
            return True
        return False if when and when.last < since.first else None

    def _was_known(self, item: Item[fhir.Condition]) -> bool:
        condition = item.resource
        visit = self._encounters.get(self._encounters.id_of(item))
        times = [condition.onset_date_time, condition.onset_period.start, condition.recorded_date]
        if visit and not any(times):
            times = [visit.period.start]
        is_later = any(self._decision.is_surely_before(self._decision.span(text)) for text in times)
        return not is_later and not condition.verification_status.codes & _NOT_CONFIRMED

    def _dated(self, item: Item[fhir.Condition]) -> DatedCondition:
        condition, decision = item.resource, self._decision
        id = self._encounters.id_of(item)
        is_diagnosis = _is_diagnosis(condition, has_encounter=id is not None)
        onset = condition.onset_date_time or condition.onset_period.start
        recorded = condition.recorded_date
        times = [("since", onset), ("recorded", recorded)]
        if is_diagnosis:
            period = self._encounters.period_of(id)
            times = [("of", period.end), ("of", recorded), ("of", period.start), ("since", onset)]
            if not any(text for _, text in times) and (visit := self._encounters.get(id)):
                times = [("of", None), ("of", visit.period.start)]
        placed = ((word, text[:10], decision.span(text)) for word, text in times if text)
        word, day, when = next((time for time in placed if time[2]), ("", "", None))
        in_encounter = self._encounters.is_current(id)
        is_elsewhere = in_encounter is False
        if not in_encounter and (is_diagnosis or id) and self._adjoins(when):
            in_encounter = True
        if in_encounter is None:
            in_encounter = self._is_current_by_date(when)
            if when is None and id is None and not is_diagnosis:
                # Triage forms send no category, date or encounter. Take that as current.
                in_encounter = not condition.category
        if is_diagnosis and in_encounter:
            began = next((text[:10] for _, text in times[1:] if text and decision.span(text)), None)
            where = "an adjoining" if is_elsewhere else "this"
            dated = f"diagnosed in {where} encounter" + (f", {began}" if began else "")
            when = Span(decision.at, decision.at)
        elif is_diagnosis:
            dated = f"an encounter's diagnosis {word} {day}" if when else "an undated diagnosis"
        else:
            dated = f"{word} {day}" if when else "undated"
        is_over = self._was_over(condition)
        listed = [canonical(token) for token in tokens(condition.code)]
        dated += ", and now over" if is_over else ""
        known = self._known(recorded, onset, self._encounters.period_of(id), is_diagnosis)
        return DatedCondition(item, listed, is_diagnosis, is_over, in_encounter, when, dated, known)

    def _known(
        self, recorded: str | None, onset: str | None, visit: fhir.Period, is_diagnosis: bool
    ) -> Span | None:
        """A diagnosis with no date of recording was known by its encounter's end."""
        decision = self._decision
        ended, began = decision.span(visit.end), decision.span(visit.start)
        of_visit = ended if ended and ended.last <= decision.at else began
        since = decision.span(onset)
        if is_diagnosis and of_visit and not (since and since.first > of_visit.last):
            since = of_visit
        return decision.span(recorded) or since or of_visit

    def _adjoins(self, when: Span | None) -> bool:
        """Whether `when` is within a day of the decision or of the current encounter's start.

        An emergency visit is often closed, and another encounter opened, on admission.
        """
        if when is None or when.last - when.first > timedelta(hours=25):
            return False
        current, now = self._encounters.current, self._decision.at
        start = current and self._decision.span(current.resource.period.start)
        moments = [Span(now, now)]
        if start and self._encounters.is_under_way:
            moments.append(start)
        return any(
            when.last >= moment.first - SAME_VISIT and when.first <= moment.last + SAME_VISIT
            for moment in moments
        )

    def _is_current_by_date(self, when: Span | None) -> bool | None:
        current, now = self._encounters.current, self._decision.at
        if when is None:
            return None
        if start := current and self._decision.span(current.resource.period.start):
            earliest, is_settled = start.first, True
        else:
            earliest, is_settled = now - SAME_VISIT, self._encounters.are_all_over
        if when.last >= earliest:
            # A date is precise enough to count as current. A month or a year is not.
            return when.first >= earliest - timedelta(hours=25) or None
        return False if is_settled or now - when.last > LONGEST_VISIT else None

    def _was_over(self, condition: fhir.Condition) -> bool:
        period = condition.abatement_period
        ended = self._decision.span(condition.abatement_date_time or period.end or period.start)
        # The status is today's, so for a past decision the date of its end comes first.
        if ended:
            return ended.last <= self._decision.at
        return bool(condition.clinical_status.codes & _OVER)


def _is_diagnosis(condition: fhir.Condition, has_encounter: bool) -> bool:
    categories = {code for category in condition.category for code in category.codes}
    if categories & _PROBLEM_LIST:
        return False
    # FHIR requires a clinical status on every problem-list entry.
    is_unlisted = has_encounter and not condition.clinical_status.coding
    return "encounter-diagnosis" in categories or is_unlisted


def _newest_first(entry: DatedCondition) -> tuple[float, str]:
    return -entry.when.first.timestamp() if entry.when else float("inf"), entry.item.name
