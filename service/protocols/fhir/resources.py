"""The resources that we write."""

import uuid
from datetime import datetime, timedelta
from html import escape

from core.arrays import Json
from core.risk.follow_up import DAYS
from service.mappings.record.extracts import Citation
from service.protocols.fhir.conformance import extension
from service.protocols.markdown import markdown_text, one_line
from service.protocols.verdict import Prediction, Verdict

RISKS = "http://terminology.hl7.org/CodeSystem/risk-probability"
ABSENT = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"
OURS = "urn:wardrank"  # of our code systems


def risk_assessment(verdict: Verdict, at: str) -> Json:
    extract, receipt = verdict.extract, verdict.receipt
    reasons = [f"Leading reasons: {'; '.join(verdict.reasons)}."] if verdict.reasons else []
    missing = [f"Missing: {', '.join(verdict.missing)}."] if verdict.missing else []
    used = [f"Conditions used: {'; '.join(verdict.conditions)}."] if verdict.conditions else []
    finding = " ".join(verdict.finding)
    first, *later = (_prediction(verdict, each, at) for each in verdict.predictions)
    first["qualitativeRisk"] = {"text": verdict.band}
    first["rationale"] = one_line(" ".join([finding, *reasons]))
    extensions = [extension("band", verdict.band)]
    if verdict.band != "undetermined":
        first["qualitativeRisk"]["coding"] = [{"system": RISKS, "code": verdict.band}]
    if verdict.case and verdict.case.rank and verdict.probability is not None:
        extensions += [
            extension("probability", verdict.probability),
            extension("rank", verdict.case.rank),
        ]
    assessment = {
        "resourceType": "RiskAssessment",
        "id": str(uuid.uuid4()),
        "text": {
            "status": "generated",
            "div": f'<div xmlns="http://www.w3.org/1999/xhtml">{escape(one_line(finding))}</div>',
        },
        "extension": [*extensions, extension("audit", receipt.audit_id)],
        "status": "final",
        "method": {
            "coding": [
                {"system": f"{OURS}:model", "code": receipt.model, "version": str(receipt.version)}
            ],
            "text": f"Wardrank {verdict.model}",
        },
        "subject": _reference(extract.patient),
        "encounter": extract.encounter and _reference(extract.encounter),
        "occurrenceDateTime": at,
        "basis": [_reference(citation) for citation in extract.basis],
        "prediction": [first, *later],
        "note": [
            {"text": markdown_text(note)}
            for note in (*missing, *used, *verdict.cautions, verdict.provenance)
        ],
    }
    return {name: value for name, value in assessment.items() if value}


def _prediction(verdict: Verdict, prediction: Prediction, at: str) -> Json:
    found: Json = {"outcome": {"text": prediction.event}}
    if prediction.probability is None:
        # R4's rule ras-2, read strictly, fails a prediction that has no probability element at all.
        found["probabilityRange"] = {"extension": [{"url": ABSENT, "valueCode": "unknown"}]}
    else:
        scale = 100 if verdict.mapped.mapping.probability_as == "percent" else 1
        found["probabilityDecimal"] = scale * prediction.probability
    if verdict.follow_up and prediction.at:
        # A period, since `whenRange` is read as the patient's age.
        start = datetime.fromisoformat(at)
        end = start + timedelta(days=prediction.at * DAYS[verdict.follow_up.unit])
        found["whenPeriod"] = {"start": at, "end": end.isoformat(timespec="seconds")}
    return found


def operation_outcome(severity: str, kind: str, code: str, detail: str) -> Json:
    """`kind` is FHIR's word for the issue, and `code` is ours."""
    details = {"coding": [{"system": f"{OURS}:problem", "code": code}], "text": one_line(detail)}
    return {
        "resourceType": "OperationOutcome",
        "id": str(uuid.uuid4()),
        "issue": [{"severity": severity, "code": kind, "details": details}],
    }


def collection(resources: list[Json]) -> Json:
    entries = [{"fullUrl": f"urn:uuid:{item['id']}", "resource": item} for item in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def _reference(citation: Citation) -> Json:
    return {"reference": citation.reference} if citation.reference else {"display": citation.name}
