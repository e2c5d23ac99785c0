"""From a Bundle to cases, and from their ranking to RiskAssessments."""

from datetime import datetime

import orjson

from core.errors import InputError
from core.reading.json_text import parse_json
from schemas.hospital import fhir
from service.mappings.inputs import Mapped
from service.mappings.record.extracts import Extract
from service.mappings.record.patients import extract_patients
from service.mappings.record.times import Decision
from service.protocols.fhir.resources import collection, operation_outcome, risk_assessment
from service.protocols.verdict import Verdict
from service.scoring.session import ScoringSession

OUTSIDE = "outside_population"


def predict(
    session: ScoringSession, body: bytes, mapped: Mapped, query: fhir.PredictQuery, now: datetime
) -> bytes:
    decision, limits = Decision.of(query.at, now, mapped.mapping.time_zone), session.limits
    extracts = extract_patients(mapped, decision, parse_json(body, limits), limits.cases)
    is_ranked = query.ranked or len(extracts) > 1
    outside = [_outside(extract) for extract in extracts if extract.standing == "outside"]
    if outside and not is_ranked:
        raise InputError(OUTSIDE, outside[0])
    verdicts = Verdict.of_all(session, mapped, extracts, query.monitor)
    verdicts.sort(key=lambda verdict: verdict.urgency)
    at = decision.at.isoformat(timespec="seconds").replace("+00:00", "Z")
    resources = [risk_assessment(verdict, at) for verdict in verdicts]
    resources += [operation_outcome("warning", "business-rule", OUTSIDE, why) for why in outside]
    return orjson.dumps(collection(resources) if is_ranked else resources[0])


def _outside(extract: Extract) -> str:
    return f"The model does not apply to {extract.patient.name}: {extract.why}."
