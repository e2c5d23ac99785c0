"""From a hook's call to its card."""

import uuid
from dataclasses import dataclass
from datetime import datetime

import orjson

from core.reading.json_text import parse_json
from schemas.hospital.hooks import HookCall
from service.mappings.inputs import Mapped
from service.mappings.record.bundles import parse
from service.mappings.record.times import Decision
from service.protocols.cds_hooks.cards import card
from service.protocols.cds_hooks.prefetch import Fetched, FetchPlan, extract_patient, gather
from service.protocols.verdict import Verdict
from service.scoring.session import ScoringSession


@dataclass(frozen=True)
class HookAnswer:
    body: bytes = b""
    plan: FetchPlan | None = None  # what must be fetched before there can be a body


def answer_hook(
    session: ScoringSession,
    body: bytes,
    mapped: Mapped,
    now: datetime,
    card_id: uuid.UUID,
    fetched: Fetched,
) -> HookAnswer:
    call = parse(HookCall, parse_json(body, session.limits), "body")
    decision = Decision.of(None, now, mapped.mapping.time_zone)
    found = gather(mapped, decision, call, fetched, session.limits)
    if isinstance(found, FetchPlan):
        return HookAnswer(plan=found)
    extract = extract_patient(mapped, decision, call, found)
    cards = [card(verdict, card_id) for verdict in Verdict.of_all(session, mapped, [extract])]
    return HookAnswer(orjson.dumps({"cards": cards}))
