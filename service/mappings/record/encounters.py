"""Which encounter is the current one, and what it says."""

from collections.abc import Sequence
from datetime import timedelta

from schemas.hospital import fhir
from schemas.hospital.mapping import FromEncounter
from service.mappings.record.bundles import RESTFUL, Item
from service.mappings.record.codes import system_uri, tokens
from service.mappings.record.times import Decision
from service.mappings.record.values import Found

# Record systems leave encounters open for years. Beyond these, nobody knows if one is over.
LONGEST_STAY, LONGEST_VISIT = timedelta(days=365), timedelta(days=30)

_VISITS = {"AMB", "EMER", "FLD", "OBSENC", "PRENC", "SS", "VR"}
_NEVER_BEGAN = {"planned", "cancelled", "entered-in-error"}
_UNDER_WAY = {"arrived", "triaged", "in-progress", "onleave"}


class Encounters:
    """One patient's Encounters. `named` is the id of the current one, if the caller gave it."""

    def __init__(
        self, items: Sequence[Item[fhir.Encounter]], decision: Decision, named: str | None
    ) -> None:
        self._decision, self._named = decision, named
        self._by_id = {
            id: item.resource for item in items for id in (item.resource.id, _id_in(item.url)) if id
        }
        self._by_diagnosis = {
            _id_in(diagnosis.condition.reference): item.resource.id or _id_in(item.url)
            for item in items
            for diagnosis in item.resource.diagnosis
        }
        open_ = [item for item in items if self._is_open(item.resource)]
        if named:
            self.current = next((item for item in items if item.resource.id == named), None)
        else:
            self.current = self._latest([item for item in open_ if not self._is_old(item.resource)])
        self.is_under_way = any(item is self.current for item in open_)
        # There may be a current encounter, although none could be identified.
        self.is_unsure = self.current is None and bool(named or open_)
        self.are_all_over = bool(items) and not named and not open_

    def id_of(self, condition: Item[fhir.Condition]) -> str | None:
        """The encounter at which it was recorded. Either of the two may refer to the other."""
        own = condition.resource.id or _id_in(condition.url)
        return _id_in(condition.resource.encounter.reference) or (
            own and self._by_diagnosis.get(own)
        )

    def get(self, id: str | None) -> fhir.Encounter | None:
        return self._by_id.get(id or "")

    def is_current(self, id: str | None) -> bool | None:
        """Whether this is the current encounter, a part of it or its parent. None if unknown."""
        encounter = self.get(id)
        if id and self._named:
            return self._named in self._lineage(id) or id in self._lineage(self._named)
        if id is None or encounter is None:
            return None
        open_ = [one for one in map(self.get, self._lineage(id)) if one and self._is_open(one)]
        for one in open_:
            is_recent = self._decision.span(one.period.start) and not self._is_old(one)
            if is_recent or (self.current and self.current.resource is one):
                return True
        is_unsaid = encounter.status in (None, "unknown") and not encounter.period.end
        return None if open_ or is_unsaid else False

    def period_of(self, id: str | None) -> fhir.Period:
        """Its period, unless that is only what was planned."""
        encounter = self.get(id)
        is_real = encounter is not None and encounter.status not in _NEVER_BEGAN
        return encounter.period if encounter and is_real else fhir.Period()

    def _lineage(self, id: str) -> list[str]:
        """`id` and its ancestors through `partOf`."""
        ids = [id]
        while (part := self.get(ids[-1])) and (whole := _id_in(part.part_of.reference)):
            if whole in ids or len(ids) > 10:
                break
            ids.append(whole)
        return ids

    def _latest(self, items: list[Item[fhir.Encounter]]) -> Item[fhir.Encounter] | None:
        starts = [(self._decision.span(item.resource.period.start), item) for item in items]
        if dated := [((start.first, item.name), item) for start, item in starts if start]:
            return max(dated, key=lambda pair: pair[0])[1]
        return items[0] if len(items) == 1 else None

    def _is_open(self, encounter: fhir.Encounter) -> bool:
        decision = self._decision
        start, end = decision.span(encounter.period.start), decision.span(encounter.period.end)
        if encounter.status in _NEVER_BEGAN:
            return False
        if decision.is_before(start):
            return encounter.status in _UNDER_WAY and decision.is_just_before(start)
        return end.last >= decision.at if end else encounter.status in _UNDER_WAY

    def _is_old(self, encounter: fhir.Encounter) -> bool:
        start = self._decision.span(encounter.period.start)
        if start is None or encounter.period.end:
            return False
        is_visit = encounter.class_ is not None and encounter.class_.code in _VISITS
        return self._decision.at - start.last > (LONGEST_VISIT if is_visit else LONGEST_STAY)


def has_begun(encounter: fhir.Encounter) -> bool:
    return encounter.status not in _NEVER_BEGAN


def _id_in(reference: str | None) -> str | None:
    if reference and reference.startswith("urn:uuid:"):
        return reference.removeprefix("urn:uuid:")
    match = RESTFUL.fullmatch(reference or "")
    return match[3] if match else None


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
    return [token for one in _concepts(encounter, source) for token in tokens(one)] or None


def encounter_text(encounter: fhir.Encounter, source: FromEncounter) -> tuple[str | None, bool]:
    """Its concepts as one text, and whether one had to be left out for want of words or a code."""
    concepts, system = _concepts(encounter, source), system_uri(source.codes_of or "")
    if source.encounter == "reason":  # One that points to a Condition has its display, at most.
        concepts += [fhir.Concept(text=one.display) for one in encounter.reason_reference]
    parts = [
        " ".join(c.code for c in one.coding if c.code and system_uri(c.system or "") == system)
        if source.codes_of
        else one.words
        for one in concepts
    ]
    return "; ".join(dict.fromkeys(filter(None, parts))) or None, not all(parts)


def _concepts(encounter: fhir.Encounter, source: FromEncounter) -> list[fhir.Concept]:
    concepts: dict[str, Sequence[fhir.Concept | None]] = {
        "class": [fhir.Concept(coding=[encounter.class_] if encounter.class_ else [])],
        "type": encounter.type,
        "priority": [encounter.priority],
        "service_type": [encounter.service_type],
        "reason": encounter.reason_code,
        "admit_source": [encounter.hospitalization.admit_source],
    }
    return [one for one in concepts[source.encounter] if one]
