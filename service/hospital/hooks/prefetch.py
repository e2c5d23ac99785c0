"""From a hook's call to one patient's extract, with all the data that it needs or not at all."""

from contextlib import closing
from datetime import datetime, timedelta

from core.arrays import Json
from core.errors import InputError
from core.tables.json_text import parse_json
from schemas.hospital import fhir
from schemas.hospital.hooks import HookCall
from schemas.hospital.mapping import FhirMapping, FromObservation
from service.hospital.hooks.discovery import ENCOUNTER, PATIENT, templates
from service.hospital.hooks.fetching import FhirServer, NotFetched
from service.hospital.mapping.inputs import Mapped
from service.hospital.record.bundles import Contents, Item, link, parse, resource_type
from service.hospital.record.cases import Extract, Extractor, Supplied
from service.hospital.record.charts import sort_by_patient
from service.hospital.record.times import Decision
from service.processes.protocol import Message
from service.storage.stores import Stores

NOT_SUPPLIED = "data_not_supplied"


def read_hook_call(stores: Stores, message: Message) -> Message:
    mapped = Mapped(**message.fields["mapped"])
    now = datetime.fromisoformat(message.fields["now"])
    call = parse(HookCall, parse_json(message.payload, stores.limits), "body")
    token = call.fhir_authorization.access_token if call.fhir_authorization else None
    with closing(FhirServer(call.fhir_server, token, stores.settings, stores.limits)) as server:
        decision = Decision.of(None, now, mapped.mapping.time_zone)
        return Message(extract_patient(mapped, decision, call, server).model_dump())


def extract_patient(
    mapped: Mapped, decision: Decision, call: HookCall, server: FhirServer
) -> Extract:
    context = call.context
    if call.hook == "encounter-start" and context.encounter_id is None:
        raise InputError("invalid_request", "`encounter-start` needs `context.encounterId`.")
    items: list[Item[fhir.Resource]] = []
    for key, template in templates(mapped.mapping, call.hook).items():
        query = template.replace(PATIENT, context.patient_id)
        query = query.replace(ENCOUNTER, context.encounter_id or "")
        if key == "observations":
            query += f"&date=ge{_earliest(mapped.mapping, decision)}"
        found = _gather(key, query, call.prefetch or {}, server)
        patients = [item for item in found if isinstance(item.resource, fhir.Patient)]
        if key == "patient":
            items.append(_the_patient(patients, context.patient_id))
        else:
            items += [item for item in found if not isinstance(item.resource, fhir.Patient)]
    sorted_out = sort_by_patient(items, decision, call.fhir_server)
    # A list that has another patient's entries does not show what this one lacks.
    foreign = {type(item.resource) for item in sorted_out.strays}
    if fhir.Condition in foreign and not sorted_out.charts[0].conditions:
        raise InputError(NOT_SUPPLIED, "`prefetch.conditions` is not about `context.patientId`.")
    supplied = Supplied(True, fhir.Encounter not in foreign, context.encounter_id)
    return Extractor(mapped, decision, sorted_out.charts[0], supplied).extract(sorted_out.strays)


def _gather(
    key: str, query: str, prefetch: dict[str, Json | None], server: FhirServer
) -> list[Item[fhir.Resource]]:
    """A key that is null means that there is no such data; one that is absent, nothing."""
    resource, place = prefetch.get(key), f"prefetch.{key}"
    if key in prefetch and resource is None:
        return []
    contents, lack = Contents(), f"`{place}` was not supplied"
    try:
        if resource is None or resource_type(resource) == "OperationOutcome":
            resource = server.get(query)
        if resource_type(resource) == "Bundle":
            lack = f"`{place}` has further pages"
            contents.add_pages(_pages(resource, place, server), place)
        elif query.startswith((f"{resource_type(resource)}/", f"{resource_type(resource)}?")):
            contents.add(resource, place)
        else:
            contents.gap = f"`{place}` is not what its template asks for"
    except NotFetched as reason:
        contents.gap = f"{lack}, and could not be fetched: {reason}"
    if contents.gap:
        raise InputError(NOT_SUPPLIED, f"{contents.gap}. Send the whole result of its template.")
    return contents.items


def _pages(first: Json, place: str, server: FhirServer) -> list[fhir.Bundle]:
    pages, followed = [parse(fhir.Bundle, first, place)], set()
    while following := link(pages[-1], "next"):
        if following in followed:
            raise NotFetched("the pages go round in a circle")
        followed.add(following)
        page = server.get(following)
        if resource_type(page) != "Bundle":
            raise NotFetched("a page is not a Bundle")
        pages.append(parse(fhir.Bundle, page, place))
    return pages


def _the_patient(patients: list[Item[fhir.Resource]], id: str) -> Item[fhir.Resource]:
    if not patients:
        raise InputError(NOT_SUPPLIED, "`prefetch.patient` holds no Patient.")
    if len(patients) > 1 or patients[0].resource.id != id:
        raise InputError("wrong_patient", "`prefetch.patient` is not `context.patientId` alone.")
    return patients[0]


def _earliest(mapping: FhirMapping, decision: Decision) -> str:
    """The first day that a reading could be from, in whatever zone the server takes it."""
    sources = mapping.inputs.values()
    hours = max(source.max_age_hours for source in sources if isinstance(source, FromObservation))
    return (decision.at - timedelta(hours=hours + 24)).date().isoformat()
