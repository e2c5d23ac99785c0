"""The resources that we write."""

import uuid
from html import escape

from core.arrays import Json
from service.mappings.record.extracts import Citation
from service.protocols.fhir.conformance import extension
from service.protocols.markdown import markdown_text, one_line
from service.protocols.verdict import Verdict

RISKS = "http://terminology.hl7.org/CodeSystem/risk-probability"
ABSENT = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"
OURS = "urn:wardrank"  # of our code systems


def risk_assessment(verdict: Verdict, at: str) -> Json:
    extract, receipt = verdict.extract, verdict.receipt
    reasons = [f"Leading reasons: {'; '.join(verdict.reasons)}."] if verdict.reasons else []
    missing = [f"Missing: {', '.join(verdict.missing)}."] if verdict.missing else []
    used = [f"Conditions used: {'; '.join(verdict.conditions)}."] if verdict.conditions else []
    finding = " ".join(verdict.finding)
    prediction: Json = {
        "outcome": {"text": verdict.event},
        "qualitativeRisk": {"text": verdict.band},
        "rationale": " ".join([finding, *reasons]),
    }
    extensions = [extension("band", verdict.band)]
    if verdict.band != "undetermined":
        prediction["qualitativeRisk"]["coding"] = [{"system": RISKS, "code": verdict.band}]
    if verdict.case and verdict.case.rank and verdict.probability is not None:
        scale = 100 if verdict.mapped.mapping.probability_as == "percent" else 1
        prediction["probabilityDecimal"] = scale * verdict.probability
        extensions += [
            extension("probability", verdict.probability),
            extension("rank", verdict.case.rank),
        ]
    else:
        # R4's rule ras-2, read strictly, fails a prediction that has no probability element at all.
        prediction["probabilityRange"] = {"extension": [{"url": ABSENT, "valueCode": "unknown"}]}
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
        "prediction": [prediction | {"rationale": one_line(prediction["rationale"])}],
        "note": [
            {"text": markdown_text(note)}
            for note in (*missing, *used, *verdict.cautions, verdict.provenance)
        ],
    }
    return {name: value for name, value in assessment.items() if value}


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
