"""A mapping tried on a site's own Bundles. Nothing is scored or kept."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from core.errors import InputError, LimitError
from core.evidence.ordinary import Ordinary
from core.reading.json_text import parse_json
from core.risk.model import RiskModel
from schemas.common import Cell
from schemas.hospital import fhir
from schemas.hospital.dry_run import (
    LAST_READING,
    DryRun,
    DryRunRequest,
    Fault,
    InputCounts,
    RefusedBundle,
    Unmapped,
    UnmappedCode,
)
from schemas.hospital.mapping import FromCondition, FromObservation, Source
from service.mappings.fit import require_fit
from service.mappings.inputs import Mapped, ModelInput, model_inputs
from service.mappings.record.bundles import parse
from service.mappings.record.cases import CaseExtractor
from service.mappings.record.charts import Chart
from service.mappings.record.codes import CodeList, canonical, code_list, tokens
from service.mappings.record.courses import HAPPENED
from service.mappings.record.observations import index_readings
from service.mappings.record.patients import charts_of, whole_bundle
from service.mappings.record.times import Decision
from service.models.files import ModelFiles
from service.models.types import ranker
from service.models.versions import Version
from service.storage.stores import Stores

SHOWN = 25  # of the faults, and of each kind of unmapped code


def dry_run(
    stores: Stores, version: Version, in_force: Mapped | None, body: bytes, now: datetime
) -> DryRun:
    model = ranker(ModelFiles.stored(stores.blobs, version.location).model())
    most = stores.limits.cases
    request = parse(DryRunRequest, parse_json(body, stores.limits), "body")
    mapping = request.mapping or (in_force.mapping if in_force else None)
    if mapping is None:
        raise InputError("mapping_not_found", "This version has no FHIR mapping. Send one to try.")
    inputs = model_inputs(model)
    require_fit(mapping, version.public.about, inputs)
    mapped = Mapped(revision=0, mapping=mapping, inputs=inputs)
    at = None if request.at == LAST_READING else request.at
    decision = Decision.of(at, now, mapping.time_zone)
    totals, refused = _Counts(mapped), []
    for number, bundle in enumerate(request.bundles):
        try:
            charts = charts_of(whole_bundle(bundle), decision, most).charts
        except InputError as fault:
            refused.append(RefusedBundle(bundle=number, code=fault.code, detail=str(fault)))
            continue
        if totals.standings.total() + len(charts) > most:
            raise LimitError("too_many_cases", f"A request may hold {most:,} patients. Split it.")
        for chart in charts:
            is_own = request.at == LAST_READING
            totals.add(chart, _at_last_reading(chart, decision, mapped) if is_own else decision)
    return totals.report(refused, model)


def _at_last_reading(chart: Chart, present: Decision, mapped: Mapped) -> Decision:
    readings = index_readings(chart.observations, present).values()
    made = [one for group in readings for one in group if not present.is_before(one.when)]
    times = [one.when for one in made]
    if mapped.timeline and mapped.mapping.series_timed_by == "issued":
        times += [present.span(one.observation.resource.issued) for one in made]
    last = max((when.last for when in times if when), default=present.at)
    return replace(present, at=min(last, present.at))


@dataclass
class _UnmappedCodes:
    """How many patients have each code that nothing maps."""

    wanted: CodeList
    patients: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    displays: dict[str | None, str] = field(default_factory=dict)

    def add(self, concepts: Iterable[fhir.Concept]) -> None:
        seen: set[tuple[str | None, str]] = set()
        for concept in concepts:
            listed, words = tokens(concept), concept.words[:200]
            if not self.wanted.has_any(map(canonical, listed)):
                # Report one code per concept, preferring a system that the mapping uses.
                known = [one for one in listed if one.partition("|")[0] in self.wanted.systems]
                code = next((one[:300] for one in (*known, *listed)), None)
                seen.add((code, "" if code else words))
                self.displays[code] = self.displays.get(code) or words
        self.patients.update(seen)

    def commonest(self) -> list[UnmappedCode]:
        ordered = sorted(self.patients.items(), key=lambda pair: (-pair[1], str(pair[0])))
        return [
            UnmappedCode(code=code, display=self.displays[code] if code else text, patients=count)
            for (code, text), count in ordered[:SHOWN]
        ]


class _Counts:
    def __init__(self, mapped: Mapped) -> None:
        self._mapped = mapped
        self._names = {item.key: item.name for item in mapped.inputs}
        self.standings: Counter[str] = Counter()
        self._states: Counter[tuple[str, str]] = Counter()
        self._faults: Counter[tuple[str, str]] = Counter()
        sources, rule = mapped.mapping.inputs.values(), mapped.mapping.applies_to.condition_rule
        conditions = [*(rule.condition if rule else ())]
        conditions += [
            code for s in sources if isinstance(s, FromCondition) for code in s.condition
        ]
        readings = [code for s in sources if isinstance(s, FromObservation) for code in s.tokens]
        self._conditions = _UnmappedCodes(code_list(tuple(conditions)))
        self._readings = _UnmappedCodes(code_list(tuple(readings)))

    def add(self, chart: Chart, decision: Decision) -> None:
        extractor = CaseExtractor(self._mapped, decision, chart)
        extract = extractor.extract()
        self.standings[extract.standing] += 1
        self._states.update(extract.states.items())
        faults = ((self._names[key], why) for key, why in extract.faults.items())
        self._faults.update(dict.fromkeys(faults, 1))  # in the inputs' order, which breaks ties
        self._conditions.add(entry.item.resource.code for entry in extractor.conditions.entries)
        observations = (item.resource for item in chart.observations)
        self._readings.add(part.code for one in observations for part in one.component or [one])

    def report(self, refused: list[RefusedBundle], model: RiskModel) -> DryRun:
        inside, inputs = self.standings["inside"], []
        for item, ordinary in zip(self._mapped.inputs, model.ordinary, strict=True):
            states = ("found", "stale", "unreadable", "absent")
            counts = {state: self._states[item.key, state] for state in states}
            source = self._mapped.mapping.inputs[item.name]
            inputs.append(
                InputCounts(
                    name=item.name,
                    label=item.label,
                    is_series=item.series is not None,
                    **counts,
                    share=counts["found"] / inside if inside else None,
                    training_share=_training_share(source, item, ordinary),
                )
            )
        return DryRun(
            inside=inside,
            outside=self.standings["outside"],
            unknown=self.standings["unknown"],
            refused=refused,
            inputs=inputs,
            faults=[
                Fault(input=name, reason=reason, patients=count)
                for (name, reason), count in self._faults.most_common(SHOWN)
            ],
            unmapped=Unmapped(
                conditions=self._conditions.commonest(), observations=self._readings.commonest()
            ),
        )


def _training_share(source: Source, item: ModelInput, ordinary: Ordinary) -> float | None:
    """The share of training rows that had the input measured, or had the condition or event."""
    measured = 1 - float(ordinary.missing_share)
    yes: Cell | None
    if item.is_event:
        yes = HAPPENED
    elif isinstance(source, FromCondition):
        yes = source.values["true"] if source.values else item.yes_and_no and item.yes_and_no[0]
    else:
        return measured
    if yes is not None and item.categories:
        yes = item.category(yes)
    if ordinary.discrete:
        for value, share in zip(ordinary.values.tolist(), ordinary.shares.tolist(), strict=True):
            if yes == (item.categories[int(value)] if item.categories else value):
                return float(share * measured)
    return None
