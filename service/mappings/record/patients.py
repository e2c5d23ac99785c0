"""The patients in a Bundle. An incomplete Bundle is refused."""

from core.errors import InputError, LimitError
from schemas.hospital import fhir
from service.mappings.inputs import Mapped
from service.mappings.record.bundles import Contents, parse, resource_type
from service.mappings.record.cases import CaseExtractor
from service.mappings.record.charts import GroupedCharts, sort_by_patient
from service.mappings.record.extracts import Extract, Supplied
from service.mappings.record.times import Decision


def extract_patients(mapped: Mapped, decision: Decision, body: object, most: int) -> list[Extract]:
    contents = whole_bundle(body)
    found = charts_of(contents, decision, most)
    supplied = Supplied(limit=contents.limit)
    return [
        CaseExtractor(mapped, decision, chart, supplied).extract(found.strays, contents.warnings)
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


def charts_of(contents: Contents, decision: Decision, most: int) -> GroupedCharts:
    found = sort_by_patient(contents.items, decision)
    if not found.charts:
        raise InputError("no_patient", "The Bundle has no Patient. Add each one to be assessed.")
    if len(found.charts) > most:
        raise LimitError("too_many_cases", f"A request may hold {most:,} patients. Split it.")
    return found
