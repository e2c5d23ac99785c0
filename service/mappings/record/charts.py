"""Grouping resources by patient."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from schemas.hospital import fhir
from service.mappings.record.bundles import RESTFUL, Item
from service.mappings.record.times import Decision

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass
class Chart:
    """One patient's resources."""

    patient: Item[fhir.Patient]
    observations: list[Item[fhir.Observation]] = field(default_factory=list)
    conditions: list[Item[fhir.Condition]] = field(default_factory=list)
    encounters: list[Item[fhir.Encounter]] = field(default_factory=list)


@dataclass(frozen=True)
class GroupedCharts:
    charts: list[Chart]
    strays: list[Item[fhir.Resource]]  # resources whose subject is none of the patients


def sort_by_patient(
    items: Iterable[Item[fhir.Resource]], decision: Decision, server: str | None = None
) -> GroupedCharts:
    """`server` is where all of the resources are known to have come from."""
    latest = _latest_versions(items, decision)
    charts = [
        Chart(Item(item.resource, item.url, item.place))
        for item in latest
        if isinstance(item.resource, fhir.Patient)
    ]
    index, strays = _ChartIndex(charts, server), []
    for item in latest:
        resource = item.resource
        if not isinstance(resource, fhir.AboutPatient):
            continue
        chart = index.find(resource.subject, item.server) if resource.subject else None
        if chart is None:
            strays.append(item)
        elif isinstance(resource, fhir.Observation):
            chart.observations.append(Item(resource, item.url, item.place))
        elif isinstance(resource, fhir.Condition):
            chart.conditions.append(Item(resource, item.url, item.place))
        elif isinstance(resource, fhir.Encounter):
            chart.encounters.append(Item(resource, item.url, item.place))
    return GroupedCharts(charts, strays)


class _ChartIndex:
    def __init__(self, charts: list[Chart], server: str | None) -> None:
        self._server = server and server.rstrip("/")
        self._by_url: dict[str | None, list[Chart]] = {}
        self._by_id: dict[str | None, list[Chart]] = {}
        self._by_identifier: dict[tuple[str | None, str | None], list[Chart]] = {}
        for chart in charts:
            patient = chart.patient.resource
            self._by_url.setdefault(chart.patient.url, []).append(chart)
            self._by_id.setdefault(patient.id, []).append(chart)
            for key in {(i.system, i.value) for i in patient.identifier if i.system and i.value}:
                self._by_identifier.setdefault(key, []).append(chart)

    def find(self, subject: fhir.Reference, home: str | None) -> Chart | None:
        """The chart that `subject` refers to. A relative reference is resolved against `home`."""
        if subject.reference is None:
            known = subject.identifier
            return _only(self._by_identifier.get((known.system, known.value))) if known else None
        if subject.reference.startswith("urn:uuid:") and subject.reference not in self._by_url:
            return _only(self._by_id.get(subject.reference.removeprefix("urn:uuid:")))
        match = RESTFUL.fullmatch(subject.reference)
        if match is None or match[2] != "Patient":
            return _only(self._by_url.get(subject.reference))
        server, id = match[1] or home, match[3]
        if named := self._by_url.get(f"{server}/Patient/{id}"):
            return _only(named)
        if server not in (home, self._server):
            return None
        # Patient/1 on one server is not Patient/1 on another.
        same_id = self._by_id.get(id, [])
        return _only([c for c in same_id if server is None or c.patient.server is None])


def _only(charts: list[Chart] | None) -> Chart | None:
    return charts[0] if charts and len(charts) == 1 else None


def _latest_versions(
    items: Iterable[Item[fhir.Resource]], decision: Decision
) -> list[Item[fhir.Resource]]:
    """Keep each resource's newest version: a corrected or retracted one may come twice."""
    copies: dict[object, list[Item[fhir.Resource]]] = {}
    for item in items:
        home = item.server or item.url
        key = (type(item.resource), home, item.resource.id) if item.resource.id else item.place
        copies.setdefault(key, []).append(item)
    kept = []
    for group in copies.values():
        if len(group) > 1:
            newest = max(_recency(item.resource, decision) for item in group)
            group = [item for item in group if _recency(item.resource, decision) == newest]
            # Of equally recent copies, drop only exact duplicates.
            group = list({item.resource.model_dump_json(): item for item in group}.values())
        kept += group
    return kept


def _recency(resource: fhir.Resource, decision: Decision) -> tuple[datetime, int, bool]:
    meta = resource.meta or fhir.Meta()
    updated, version = decision.span(meta.last_updated), meta.version_id
    is_retracted = getattr(resource, "status", None) == "entered-in-error" or (
        isinstance(resource, fhir.Condition)
        and "entered-in-error" in resource.verification_status.codes
    )
    number = int(version) if version.isdecimal() and len(version) < 20 else 0
    return updated.first if updated else _LONG_AGO, number, is_retracted
