"""Discovery, the services themselves, and feedback."""

from dataclasses import replace

import anyio
from fastapi import Response

from core.arrays import Json
from schemas.common import Name
from schemas.hospital.hooks import FeedbackCall, FeedbackCounts, FeedbackReceipt
from service.access.callers import Caller
from service.access.gate import bearer
from service.http.guard import Call, GuardedRoute, guarded_router, needs
from service.http.problems import MEDIA_TYPE, Problem
from service.http.references import Referenced
from service.mappings.changes import require_mapping
from service.mappings.record.times import Decision
from service.protocols.cds_hooks import feedback
from service.protocols.cds_hooks.answering import HookAnswer, answer_hook
from service.protocols.cds_hooks.clients import CdsClients
from service.protocols.cds_hooks.discovery import services
from service.protocols.cds_hooks.filling import Filler
from service.protocols.cds_hooks.prefetch import NOT_SUPPLIED, Fetched
from service.protocols.protocol import protocol_router, takes
from service.scoring.dispatch import Body
from service.scoring.session import Receipt
from service.storage.tables import now


class HookRoute(GuardedRoute):
    async def identify(self, call: Call) -> Caller:
        clients: CdsClients = call.app.state.cds_clients
        token = bearer(call.headers.get("authorization"))
        if client := clients.claimed_by(token):
            return await anyio.to_thread.run_sync(clients.caller, client, token, call.scope["path"])
        return await super().identify(call)

    def refuse(self, problem: Problem) -> Response:
        status = 412 if problem.code == NOT_SUPPLIED else problem.status
        return replace(problem, status=status).response()


router = protocol_router("/cds-services", "CDS Hooks", HookRoute, MEDIA_TYPE)
feedback_router = guarded_router("/v1/models/{ref}", "CDS Hooks")
_EXAMPLE = {
    "hook": "patient-view",
    "hookInstance": "5d0a2c1e-7b53-4a4e-9d0b-6f1f0c9a8e21",
    "context": {"userId": "Practitioner/7", "patientId": "1"},
    "prefetch": {"patient": {"resourceType": "Patient", "id": "1"}, "observations": None},
}


@router.get("", openapi_extra=needs("score"))
async def discover_services(call: Call) -> Json:
    """Every model whose live version has a mapping."""
    known = call.runtime.catalogue.current
    return {"services": services(known, call.caller, now())}


@router.post("/{name}", openapi_extra=takes("application/json", _EXAMPLE))
async def call_service(call: Call, name: Name) -> Response:
    """One card, or none for a patient whom the model is not for."""
    runtime = call.runtime
    version = await runtime.catalogue.version(call.caller, name)
    mapped = require_mapping(runtime.catalogue.current.mappings, version)
    at, content, card_id = now(), await call.body(), feedback.new_card_id(version)

    async def respond(fetched: Fetched) -> tuple[HookAnswer, Receipt]:
        return await runtime.dispatcher.respond(
            call.sender, version, Body(content), answer_hook, mapped, at, card_id, fetched
        )

    answer, receipt = await respond({})
    if answer.plan:  # Fetch here and answer again, so that no child waits for a FHIR server.
        filler = Filler(mapped, Decision.of(None, at, mapped.mapping.time_zone), answer.plan)
        fetched = await filler.fetch(runtime.stores.settings, runtime.stores.limits)
        answer, receipt = await respond(fetched)
    body = b'{"cards":[]}' if version.is_silent else answer.body
    return Response(body, 200, receipt.headers, "application/json")


@router.post("/{name}/feedback", openapi_extra=needs("score"))
def send_feedback(call: Call, name: Name, request: FeedbackCall) -> FeedbackReceipt:
    """Count each card toward the version that gave it. Comments are not kept."""
    call.caller.require_model(name)
    versions = call.runtime.catalogue.refresh().versions
    versions.find(name)
    database = call.database
    return feedback.record(database, call.caller, versions, name, request.feedback)


@feedback_router.get("/feedback", openapi_extra=needs("train"))
def count_feedback(call: Call, version: Referenced) -> FeedbackCounts:
    """What clinicians did with this version's cards."""
    return feedback.count(call.database, version)
