"""From a hook's call to one patient's extract. A call that lacks needed data is refused."""

from pydantic import BaseModel

from core.arrays import Json
from core.cells.options import Limits
from core.errors import InputError
from core.reading.json_text import parse_json
from schemas.hospital import fhir
from schemas.hospital.hooks import HookCall
from service.mappings.inputs import Mapped
from service.mappings.record.bundles import Contents, Item, parse, resource_type
from service.mappings.record.cases import CaseExtractor
from service.mappings.record.charts import sort_by_patient
from service.mappings.record.extracts import Extract, Supplied
from service.mappings.record.observed_series import looks_latest_only
from service.mappings.record.times import Decision
from service.protocols.cds_hooks.discovery import (
    ENCOUNTER,
    PATIENT,
    Observed,
    encounter_key,
    needs_stay,
    observation_keys,
    templates,
)

NOT_SUPPLIED = "data_not_supplied"
WHOLE_RESULT = "Send the whole result of its template."

# For each key its searches, and for each search the JSON of its pages.
Fetched = dict[str, list[list[str]]]


class Gap(BaseModel):
    key: str  # a prefetch key whose data is absent or incomplete
    query: str
    why: str
    is_needed: bool = True


class FetchPlan(BaseModel):
    """What a call's prefetch lacks, and the server to fetch it from."""

    gaps: list[Gap]
    patient_id: str
    server: str | None
    token: str | None


def gather(
    mapped: Mapped, decision: Decision, call: HookCall, fetched: Fetched, limits: Limits
) -> dict[str, Contents] | FetchPlan:
    """The resources under each prefetch key, or a plan to fetch those that are missing.

    As CDS Hooks defines it, a null key means that there is no such data, and an absent key that the
    client did not look.
    """
    context = call.context
    if call.hook == "encounter-start" and context.encounter_id is None:
        raise InputError("invalid_request", "`encounter-start` needs `context.encounterId`.")
    observed, gaps = observation_keys(mapped), []
    gathered: dict[str, Contents] = {}
    for key, template in templates(mapped, call.hook, decision.at).items():
        query = template.replace(PATIENT, context.patient_id)
        query = query.replace(ENCOUNTER, context.encounter_id or "")
        is_needed = key != "encounters" or key == encounter_key(mapped, call.hook)
        series = [(item, source) for item, source in observed.get(key, ()) if item.series]
        contents = _prefetched(call, key, query)
        if series and not contents.gap:
            contents.gap = _history_gap(contents, key, series, decision)
        if fetched.get(key):
            own = _fetched(fetched[key], key, query, limits)
            if own.gap and contents.gap and is_needed:
                raise InputError(NOT_SUPPLIED, f"As fetched, {own.gap}. {WHOLE_RESULT}")
            contents = contents if own.gap else own
        may_fetch = call.fhir_server and key not in fetched
        if not contents.gap:
            gathered[key] = contents
            if may_fetch and series and looks_latest_only(series, contents.items):
                gaps.append(Gap(key=key, query=query, why="it may be partial", is_needed=False))
        elif is_needed or (may_fetch and (needs_stay(mapped) or _has_conditions(gathered))):
            gaps.append(Gap(key=key, query=query, why=contents.gap, is_needed=is_needed))
    if not gaps:
        return gathered
    token = call.fhir_authorization.access_token if call.fhir_authorization else None
    return FetchPlan(gaps=gaps, patient_id=context.patient_id, server=call.fhir_server, token=token)


def extract_patient(
    mapped: Mapped, decision: Decision, call: HookCall, gathered: dict[str, Contents]
) -> Extract:
    context = call.context
    items: list[Item[fhir.Resource]] = []
    for key, contents in gathered.items():
        found = contents.items
        patients = [item for item in found if isinstance(item.resource, fhir.Patient)]
        if key == "patient":
            items.append(_the_patient(patients, context.patient_id))
        else:
            items += [item for item in found if not isinstance(item.resource, fhir.Patient)]
    grouped = sort_by_patient(items, decision, call.fhir_server)
    # A list with another patient's entries is no evidence that this patient has none.
    foreign = {type(item.resource) for item in grouped.strays}
    if fhir.Condition in foreign and not grouped.charts[0].conditions:
        raise InputError(NOT_SUPPLIED, "`prefetch.conditions` is not about `context.patientId`.")
    supplied = Supplied(
        conditions=True,
        encounters=fhir.Encounter not in foreign,
        encounter_id=context.encounter_id,
        observations=True,
        is_fetched=all(gathered[key].is_fetched for key in observation_keys(mapped)),
    )
    warnings = [issue for contents in gathered.values() for issue in contents.warnings]
    extractor = CaseExtractor(mapped, decision, grouped.charts[0], supplied)
    return extractor.extract(grouped.strays, warnings)


def _prefetched(call: HookCall, key: str, query: str) -> Contents:
    prefetch, contents, place = call.prefetch or {}, Contents(), f"prefetch.{key}"
    if key not in prefetch or resource_type(prefetch[key]) == "OperationOutcome":
        contents.gap = f"`{place}` was not supplied"
    elif (resource := prefetch[key]) is not None:
        _add(contents, [resource], query, place)
    return contents


def _fetched(searches: list[list[str]], key: str, query: str, limits: Limits) -> Contents:
    contents, place = Contents(is_fetched=True), f"prefetch.{key}"
    for pages in searches:
        _add(contents, [parse_json(page.encode(), limits) for page in pages], query, place)
    return contents


def _history_gap(
    contents: Contents, key: str, series: list[Observed], decision: Decision
) -> str | None:
    """Why a search's own link shows that it asked for less than these series need."""
    if contents.limit:
        return f"`prefetch.{key}` is part of the history, since {contents.limit}"
    start = decision.hours_before(max(item.series.window for item, _ in series if item.series))
    # A query turns a bare + into a space.
    spans = (decision.span(text.replace(" ", "+")) for text in contents.since)
    if any(span and span.first > start for span in spans):
        return f"`prefetch.{key}` does not go back as far as the model's window"
    return None


def _has_conditions(gathered: dict[str, Contents]) -> bool:
    """Whether there are, or may be, Conditions. If not, no encounters are needed to date them."""
    return "conditions" not in gathered or bool(gathered["conditions"].items)


def _add(contents: Contents, pages: list[Json], query: str, place: str) -> None:
    kind = resource_type(pages[0])
    if kind == "Bundle":
        contents.add_pages([parse(fhir.Bundle, page, place) for page in pages], place)
    elif query.startswith((f"{kind}/", f"{kind}?")):
        contents.add(pages[0], place)
    else:
        contents.gap = f"`{place}` is not what its template asks for"


def _the_patient(patients: list[Item[fhir.Resource]], id: str) -> Item[fhir.Resource]:
    if not patients:
        raise InputError(NOT_SUPPLIED, "`prefetch.patient` holds no Patient.")
    if len(patients) > 1 or patients[0].resource.id != id:
        raise InputError("wrong_patient", "`prefetch.patient` is not `context.patientId` alone.")
    return patients[0]
