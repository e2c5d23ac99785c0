"""The services on offer, and the data that each asks for."""

from typing import get_args
from urllib.parse import quote

from core.arrays import Json
from schemas.hospital.hooks import Hook
from schemas.hospital.mapping import (
    LOINC,
    FhirMapping,
    FromCondition,
    FromEncounter,
    FromObservation,
)
from service.access.callers import Caller
from service.mappings.inputs import vital_of
from service.mappings.revisions import Mappings
from service.models.versions import LIVE, Versions
from service.protocols.verdict import NOT_A_DEVICE

PATIENT, ENCOUNTER = "{{context.patientId}}", "{{context.encounterId}}"


def services(versions: Versions, mappings: Mappings, caller: Caller) -> list[Json]:
    """The discovery entries: one for each model and hook. A model's entries share an id."""
    listed = []
    for version in versions.newest_first:
        mapped = mappings.get(version.reference)
        if mapped and LIVE in version.public.aliases and caller.may_use(version.name):
            about = version.public.about
            among = f" among {about.population}" if about.population else ""
            listed += [
                {
                    "hook": hook,
                    "id": version.name,
                    "title": f"Wardrank: {version.name}",
                    "description": f"Estimates the risk of {about.event}{among}. {NOT_A_DEVICE}",
                    "prefetch": templates(mapped.mapping, hook),
                }
                for hook in get_args(Hook)
            ]
    return listed


def templates(mapping: FhirMapping, hook: Hook) -> dict[str, str]:
    """The prefetch templates. None has `_count`, which a client may take as a silent limit."""
    sources, population = mapping.inputs.values(), mapping.applies_to
    wanted = {"patient": f"Patient/{PATIENT}"}
    if readings := [source for source in sources if isinstance(source, FromObservation)]:
        wanted["observations"] = observation_search(readings, PATIENT)
    if population.conditions or any(isinstance(source, FromCondition) for source in sources):
        wanted["conditions"] = f"Condition?patient={PATIENT}"
        wanted["encounters"] = f"Encounter?patient={PATIENT}"  # to place its diagnoses in time
    if key := encounter_key(mapping, hook):
        is_one = key == "encounter"
        wanted[key] = f"Encounter/{ENCOUNTER}" if is_one else f"Encounter?patient={PATIENT}"
    return wanted


def encounter_key(mapping: FhirMapping, hook: Hook) -> str | None:
    """The prefetch key that holds the current encounter, or None if the mapping needs none."""
    is_read = any(isinstance(source, FromEncounter) for source in mapping.inputs.values())
    if not (is_read or mapping.applies_to.encounter_classes):
        return None
    # The context of `patient-view` need not name one.
    return "encounter" if hook == "encounter-start" else "encounters"


def observation_search(sources: list[FromObservation], patient: str) -> str:
    """The search for these sources' codes, escaped, since a client may use it in a URL as it is."""
    tokens = sorted({token for source in sources for token in _search_tokens(source)})
    codes = ",".join(tokens).replace("\\", "\\\\").replace("$", "\\$")  # FHIR's own escapes
    return f"Observation?patient={patient}&code={quote(codes, safe=':/,')}"


def _search_tokens(source: FromObservation) -> list[str]:
    """The source's codes and its panels' codes: a search by `code` does not look inside panels."""
    vital = vital_of(source)
    panels = [*source.panels, *(vital.panels if vital else ())]
    return source.tokens + [code if "|" in code else f"{LOINC}|{code}" for code in panels]
