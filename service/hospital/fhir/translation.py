"""From a Bundle to cases, and from their ranking to RiskAssessments."""

from datetime import datetime

import orjson

from core.errors import InputError, LimitError
from core.tables.json_text import parse_json
from schemas.hospital import fhir
from service.hospital.fhir.resources import collection, operation_outcome, risk_assessment
from service.hospital.mapping.inputs import Mapped
from service.hospital.record.bundles import Contents, parse, resource_type
from service.hospital.record.cases import Extract, Extractor
from service.hospital.record.charts import Sorted, sort_by_patient
from service.hospital.record.times import Decision
from service.hospital.verdict import Verdict
from service.processes.protocol import Message
from service.storage.stores import Stores

OUTSIDE = "outside_population"


def read_bundle(stores: Stores, message: Message) -> Message:
    """Two lines of JSON: the cases to score, and every patient's extract."""
    fields = message.fields
    mapped = Mapped(**fields["mapped"])
    now = datetime.fromisoformat(fields["now"])
    decision = Decision.of(fields["at"], now, mapped.mapping.time_zone)
    body = parse_json(message.payload, stores.limits)
    extracts = extract_patients(mapped, decision, body, stores.limits.cases)
    is_ranked = fields["ranked"] or len(extracts) > 1
    if not is_ranked and extracts[0].standing == "outside":
        raise InputError(OUTSIDE, _outside(extracts[0]))
    cases = [extract.case for extract in extracts if extract.standing == "inside"]
    lines = (orjson.dumps(cases), orjson.dumps([extract.model_dump() for extract in extracts]))
    at = decision.at.isoformat(timespec="seconds").replace("+00:00", "Z")
    return Message({"mapped": fields["mapped"], "at": at, "ranked": is_ranked}, b"\n".join(lines))


def extract_patients(mapped: Mapped, decision: Decision, body: object, most: int) -> list[Extract]:
    contents = whole_bundle(body)
    found = charts_of(contents, decision, most)
    return [
        Extractor(mapped, decision, chart).extract(found.strays, contents.warnings)
        for chart in found.charts
    ]


def whole_bundle(body: object) -> Contents:
    if resource_type(body) == "Parameters":
        given = parse(fhir.Parameters, body, "Parameters").parameter
        body = given[0].resource if len(given) == 1 else None
    if resource_type(body) != "Bundle":
        raise InputError(
            "not_a_bundle",
            "Send a FHIR R4 Bundle as JSON, or Parameters with a Bundle alone; `at` goes in the"
            " query.",
        )
    contents = Contents()
    contents.add_pages([parse(fhir.Bundle, body, "Bundle")], "Bundle")
    if contents.gap:
        raise InputError(
            "incomplete_bundle",
            f"{contents.gap}, so the latest readings may be absent. Send all pages in one Bundle.",
        )
    return contents


def charts_of(contents: Contents, decision: Decision, most: int) -> Sorted:
    found = sort_by_patient(contents.items, decision)
    if not found.charts:
        raise InputError("no_patient", "The Bundle has no Patient. Add each one to be assessed.")
    if len(found.charts) > most:
        raise LimitError("too_many_cases", f"A request may hold {most:,} patients. Split it.")
    return found


def write_assessments(_stores: Stores, message: Message) -> Message:
    """From two lines of JSON: the extracts, and the ranking of their cases."""
    mapped = Mapped(**message.fields["mapped"])
    written, ranking = map(orjson.loads, message.payload.split(b"\n"))
    cases, verdicts, outside = iter(ranking["cases"]), [], []
    for extract in map(Extract.model_validate, written):
        if extract.standing == "outside":
            outside.append(
                operation_outcome("warning", "business-rule", OUTSIDE, _outside(extract))
            )
        else:
            case = next(cases) if extract.standing == "inside" else None
            verdicts.append(Verdict(mapped, extract, ranking, case))
    verdicts.sort(key=lambda verdict: verdict.urgency)
    assessments = [risk_assessment(verdict, message.fields["at"]) for verdict in verdicts]
    reply = collection(assessments + outside) if message.fields["ranked"] else assessments[0]
    return Message({}, orjson.dumps(reply))


def _outside(extract: Extract) -> str:
    return f"The model does not apply to {extract.patient.name}: {extract.why}."
