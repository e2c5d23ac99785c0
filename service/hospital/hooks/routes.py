"""Discovery, the services themselves, and feedback."""

from dataclasses import replace

import anyio
from fastapi import Response

from core.arrays import Json
from schemas.common import Name
from schemas.hospital.hooks import FeedbackCall, FeedbackReceipt
from schemas.scoring import ScoringQuery
from service.access.callers import Caller
from service.access.gate import bearer
from service.api.guard import Call, GuardedRoute, needs
from service.api.problems import MEDIA_TYPE, Problem
from service.hospital.hooks import feedback
from service.hospital.hooks.cards import card
from service.hospital.hooks.clients import CdsClients
from service.hospital.hooks.discovery import services
from service.hospital.hooks.filling import Filler
from service.hospital.hooks.prefetch import NOT_SUPPLIED, Errand, read_hook_call
from service.hospital.mapping.changes import require_mapping
from service.hospital.mapping.inputs import Mapped
from service.hospital.protocol import json_response, protocol_router, receipt_headers, takes
from service.hospital.record.cases import Extract
from service.hospital.record.times import Decision
from service.hospital.translating import translate
from service.hospital.verdict import Verdict
from service.processes.protocol import Message
from service.runtime import Runtime
from service.scoring.calls import score_records
from service.storage.tables import now


class HookRoute(GuardedRoute):
    async def identify(self, call: Call) -> Caller:
        clients: CdsClients = call.app.state.cds_clients
        token = bearer(call.headers.get("authorization"))
        if client := clients.claimed_by(token):
            return await anyio.to_thread.run_sync(clients.caller, client, token, call.scope["path"])
        return await super().identify(call)

    def refuse(self, problem: Problem) -> Response:
        return (
            replace(problem, status=412) if problem.code == NOT_SUPPLIED else problem
        ).response()


router = protocol_router("/cds-services", "CDS Hooks", HookRoute, MEDIA_TYPE)
_EXAMPLE = {
    "hook": "patient-view",
    "hookInstance": "5d0a2c1e-7b53-4a4e-9d0b-6f1f0c9a8e21",
    "context": {"userId": "Practitioner/7", "patientId": "1"},
    "prefetch": {"patient": {"resourceType": "Patient", "id": "1"}, "observations": None},
}


@router.get("", openapi_extra=needs("score"))
async def discover_services(call: Call) -> Json:
    """Every model whose live version has a mapping."""
    return {"services": services(call.runtime.catalogue.current.versions, call.caller)}


@router.post("/{name}", openapi_extra=takes("application/json", _EXAMPLE))
async def call_service(call: Call, name: Name) -> Response:
    """One card, or none for a patient whom the model is not for."""
    runtime = call.runtime
    version = await runtime.catalogue.version(call.caller, name)
    mapped = require_mapping(version)
    extract = await _extract(runtime, mapped, await call.body())
    cases = [extract.case] if extract.standing == "inside" else []
    options = ScoringQuery(explain=True, invalid="flag")
    # With no case too, so that the audit log has every call.
    ranking = await score_records(runtime, call.caller, version, "rank", options, cases)
    verdict = Verdict(mapped, extract, ranking, next(iter(ranking["cases"]), None))
    cards = [] if extract.standing == "outside" else [card(verdict, feedback.new_card_id(version))]
    return json_response({"cards": cards}, receipt_headers(version, ranking["audit"]))


@router.post("/{name}/feedback", openapi_extra=needs("score"))
def send_feedback(call: Call, name: Name, request: FeedbackCall) -> FeedbackReceipt:
    """Count each card toward the version that gave it. Comments are not kept."""
    call.caller.require_model(name)
    versions = call.runtime.catalogue.refresh().versions
    versions.find(name)
    database = call.runtime.stores.database
    return feedback.record(database, call.caller, versions, name, request.feedback)


async def _extract(runtime: Runtime, mapped: Mapped, body: bytes) -> Extract:
    """Fetches between two readings of the call, so that no child waits for a FHIR server."""
    at, stores = now(), runtime.stores
    fields: Json = {"mapped": mapped.as_fields, "now": at.isoformat()}
    read = await translate(runtime, read_hook_call, Message(fields, body))
    if errand := read.fields.get("errand"):
        filler = Filler(mapped, Decision.of(None, at, mapped.mapping.time_zone), Errand(**errand))
        fields["fetched"] = await filler.fetch(stores.settings, stores.limits)
        read = await translate(runtime, read_hook_call, Message(fields, body))
    return Extract(**read.fields["extract"])
