"""One patient's chart as a case."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from core.cells.text import list_some
from core.inputs.kinds.text import LONGEST_TEXT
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
from service.mappings.inputs import Mapped, ModelInput
from service.mappings.record import history, notes
from service.mappings.record.bundles import Item, says_cut_short
from service.mappings.record.charts import Chart
from service.mappings.record.conditions import ConditionMatch, Conditions, DatedCondition
from service.mappings.record.encounters import Encounters, encounter_text, encounter_value
from service.mappings.record.extracts import Citation, Extract, State, Supplied
from service.mappings.record.notes import NAMED
from service.mappings.record.observations import (
    LeftOut,
    Reading,
    choose,
    index_readings,
    is_old,
    plausible_range,
)
from service.mappings.record.series import SeriesExtractor
from service.mappings.record.times import Decision
from service.mappings.record.values import TOO_LONG, Found, UnusableValue, translate


@dataclass
class CaseExtractor:
    mapped: Mapped
    decision: Decision
    chart: Chart
    supplied: Supplied = field(default_factory=Supplied)

    def __post_init__(self) -> None:
        chart = self.chart
        self._readings = index_readings(chart.observations, self.decision)
        self._encounters = Encounters(chart.encounters, self.decision, self.supplied.encounter_id)
        self._encounter = self._encounters.current
        self.conditions = Conditions(
            chart.conditions, chart.patient.resource, self._encounters, self.decision
        )
        self._unread: dict[str, DatedCondition] = {}
        self._unknown_labels: list[str] = []
        self._has_conditions = self.supplied.conditions or bool(chart.conditions)
        self._knows_conditions = (
            self._has_conditions or self.mapped.mapping.no_conditions_means == "none"
        )
        self._extract = Extract(
            patient=Citation.of(chart.patient),
            encounter=self._encounter and Citation.of(self._encounter),
        )

    def extract(
        self, strays: Sequence[Item[fhir.Resource]] = (), warnings: Sequence[fhir.Issue] = ()
    ) -> Extract:
        extract = self._extract
        if any(isinstance(item.resource, fhir.Condition) for item in strays):
            # Those may be this patient's, so it is not known that there are none.
            self._knows_conditions = self._has_conditions
        self._judge_population()
        extract.is_cut_short = any(map(says_cut_short, warnings))
        if extract.standing == "inside":
            for item in (item for item in self.mapped.inputs if not item.series):
                value = self._value(self.mapped.mapping.inputs[item.name], item)
                extract.case[item.name] = value
                extract.states.setdefault(item.name, "absent" if value is None else "found")
            if timeline := self.mapped.timeline:
                self._series(strays).add_to(extract, timeline)
            extract.states |= dict.fromkeys(extract.faults, "unreadable")
        extract.notes += notes.unread(list(self._unread.values()), self._unknown_labels)
        extract.routine += (information := notes.warned(warnings, "information"))
        extract.notes += notes.warned(warnings, "warning") + information
        if strays:
            names = list_some(strays, NAMED, lambda item: item.name)
            extract.notes.append(f"Left out, as not shown to be about this patient: {names}.")
        extract.basis = list({citation.name: citation for citation in extract.basis}.values())
        extract.notes = list(dict.fromkeys(extract.notes))
        return extract

    def _series(self, strays: Sequence[Item[fhir.Resource]]) -> SeriesExtractor:
        chart, supplied = self.chart, self.supplied
        searched: dict[type[fhir.Resource], bool] = {
            fhir.Observation: supplied.observations or bool(chart.observations),
            fhir.Condition: self._knows_conditions,
            fhir.Encounter: supplied.encounters or bool(chart.encounters),
        }
        return SeriesExtractor(
            self.mapped,
            self.decision,
            chart,
            supplied,
            self._readings,
            self._encounter,
            searched=frozenset(kind for kind, was in searched.items() if was),
            stray=frozenset(type(item.resource) for item in strays),
            find_conditions=self._find_conditions,
            present_value=self._value,
        )

    def _judge_population(self) -> None:
        """Decide if the model applies. A failed criterion outweighs any unknown ones."""
        rule, patient = self.mapped.mapping.applies_to, self.chart.patient.resource
        failed, unknown = [], []
        if history.has_died(patient, self.decision):
            failed.append("the patient has died")
        if rule.min_age or rule.max_age is not None:
            low, high = rule.min_age or 0, rule.max_age
            wanted = f"ages from {low}" if high is None else f"ages {low} to {high}"
            ages = history.ages(patient, self.decision)
            high = history.OLDEST_YEARS if high is None else high
            if ages and (ages[2] < low or ages[0] > high):
                failed.append(f"it is for {wanted}")
            elif not ages or ages[0] < low or ages[2] > high:
                unknown.append(f"it is for {wanted}, and the birth date does not settle that")
        if rule.encounter_classes:
            wanted = f"it is for a current encounter of class {' or '.join(rule.encounter_classes)}"
            kind = self._encounter and self._encounter.resource.class_
            is_listed = self.supplied.encounters or bool(self.chart.encounters)
            if kind and kind.code:
                if not {kind.code, f"{kind.system}|{kind.code}"} & set(rule.encounter_classes):
                    failed.append(wanted)
            elif is_listed and not self._encounter and not self._encounters.is_unsure:
                failed.append(wanted)
            elif self.chart.encounters and not self._encounter:
                unknown.append(f"{wanted}, and the record does not show which one is current")
            else:
                unknown.append(f"{wanted}, and no encounter with a class was supplied")
        if conditions := rule.condition_rule:
            is_present = self._condition(conditions, "The model's population").is_present
            if not self._knows_conditions:
                unknown.append("it is for certain conditions, and no Condition was supplied")
            elif is_present is None:
                unknown.append("it is for certain conditions, and the record does not settle that")
            elif not is_present:
                failed.append("it is for conditions that the patient does not have")
        if failed or unknown:
            self._extract.standing = "outside" if failed else "unknown"
            self._extract.why = "; ".join(failed or unknown)

    def _value(self, source: Source, item: ModelInput) -> Cell | None:
        found: Found | None = None
        match source:
            case FromObservation():
                return self._reading(source, item)
            case FromConstant():
                found = source.constant
            case FromPatient():
                found = self._demographic(source, item)
            case FromEncounter() if self._encounter and item.is_text and not source.values:
                return self._words(self._encounter, source, item)
            case FromEncounter() if self._encounter:
                found = encounter_value(self._encounter.resource, source, self.decision)
                self._extract.basis.append(Citation.of(self._encounter))
            case FromCondition():
                found = self._presence(source, item)
                if found is not None and not source.values:
                    assert item.yes_and_no is not None
                    return item.yes_and_no[0 if found else 1]
        try:
            return None if found is None else translate(source, found)
        except UnusableValue as fault:
            self._extract.faults[item.key] = f"the record {fault}"
            self._note(item, f"the record {fault}")
            return None

    def _words(
        self, encounter: Item[fhir.Encounter], source: FromEncounter, item: ModelInput
    ) -> str | None:
        text, is_partial = encounter_text(encounter.resource, source)
        self._extract.basis.append(Citation.of(encounter))
        lacking = "no code in the mapping's system" if source.codes_of else "no words"
        fault = f"an entry of the encounter has {lacking}" if is_partial else None
        if text and len(text) > LONGEST_TEXT:
            text, fault = None, f"the record {TOO_LONG}"
        if fault:
            self._extract.faults[item.key] = fault
            self._extract.doubtful.append(item.name)
            self._note(item, fault)
        return text

    def _demographic(self, source: FromPatient, item: ModelInput) -> Found | None:
        patient = self.chart.patient.resource
        self._extract.basis.append(self._extract.patient)
        if source.patient == "sex":
            is_said = patient.gender != "unknown" or "unknown" in source.values
            return patient.gender if is_said else None
        ages = history.ages(patient, self.decision, source.unit)
        if ages is None or ages[2] - ages[0] > 1:
            if patient.birth_date:
                self._extract.faults[item.key] = "the birth date is impossible, or too vague"
                self._note(item, self._extract.faults[item.key])
            return None
        if ages[0] != ages[2]:
            self._note(item, f"the birth date is partial, so it may be {ages[0]} or {ages[2]}")
        return ages[1]

    def _presence(self, source: FromCondition, item: ModelInput) -> bool | None:
        if not self._has_conditions:
            reading = "taken as none" if self._knows_conditions else "unknown"
            self._extract.notes.append(f"No Condition was supplied, so conditions are {reading}.")
        if not self._knows_conditions:
            self._extract.states[item.key] = "absent"
            return None
        finding = self._condition(source, item.label)
        if finding.held:
            self._extract.measured[item.name] = finding.held[0].dated
        elif finding.unsure:
            self._extract.unsettled.append(item.name)
            self._extract.faults[item.key] = notes.doubt(finding.unsure[0])
        elif finding.is_largely_unread:
            self._unknown_labels.append(item.label)
            self._extract.faults[item.key] = notes.LARGELY_UNREAD
        state: State = "found" if finding.held else "stale" if finding.lapsed else "absent"
        self._extract.states[item.key] = state
        return finding.is_present

    def _find_conditions(self, rule: ConditionRule) -> ConditionMatch:
        finding = self.conditions.find(rule)
        self._unread |= {entry.item.name: entry for entry in finding.unread}
        return finding

    def _condition(self, rule: ConditionRule, label: str) -> ConditionMatch:
        finding, extract = self._find_conditions(rule), self._extract
        if finding.held:
            used = finding.held[0]
            extract.basis.append(Citation.of(used.item))
            extract.conditions[label] = f"{used.item.name}, {used.dated}"
        else:
            extract.notes += [f"{label}: {remark}." for remark in notes.left_out(finding, rule)]
        return finding

    def _reading(self, source: FromObservation, item: ModelInput) -> Cell | None:
        choice = choose(source, item, self._readings, self.decision)
        if used := choice.used:
            self._cite(used, source, item)
        elif unusable := [out for out in choice.left_out if out.may_be_true]:
            self._extract.faults[item.name] = f"a reading {unusable[0].reason}"
        elif any(out.is_stale for out in choice.left_out):
            self._extract.states[item.name] = "stale"
        if choice.remark:
            self._note(item, choice.remark)
        if choice.is_implausible and used:
            self._extract.implausible.append(item.name)
            least, most = plausible_range(source, item)
            limits = f"{least:g} to {most:g} {source.unit}"
            self._extract.faults[item.name] = f"a reading is outside {limits}"
            self._note(item, f"{used.observation.name} is implausible: outside {limits}")
        if choice.is_doubtful and item.name not in self._extract.doubtful:
            self._extract.doubtful.append(item.name)
        by_reason: dict[str, list[LeftOut]] = {}
        for out in choice.left_out:
            by_reason.setdefault(out.reason, []).append(out)
        for reason, outs in list(by_reason.items())[: 2 * NAMED]:
            names = list_some(outs, NAMED, lambda out: out.reading.observation.name)
            self._note(item, f"left out {names}, as {'each' if outs[1:] else 'it'} {reason}")
            if used and outs[0].is_stale:
                self._extract.routine.append(self._extract.notes[-1])
        return choice.value

    def _cite(self, used: Reading, source: FromObservation, item: ModelInput) -> None:
        assert used.when is not None
        extract, name = self._extract, used.observation.name
        extract.basis.append(Citation.of(used.observation))
        age = self.decision.how_long_before(used.when.first)
        extract.measured[item.name] = age if used.when.is_exact else str(used.written)
        if used.is_ongoing and is_old(used.when, source, self.decision):
            since = extract.measured[item.name] = f"ongoing since {str(used.written)[:10]}"
            if source.unit:  # A habit lasts for years, but a pulse does not.
                extract.doubtful.append(item.name)
                self._note(item, f"{name} is {since}, so its number may be out of date")
        if used.when.last > self.decision.at and not self.decision.slack:
            self._note(item, f"{name} has no hour, so it may be from after the decision")

    def _note(self, item: ModelInput, remark: str) -> None:
        self._extract.notes.append(f"{item.label}: {remark}.")
