"""The services on offer, and the data that each asks for."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from typing import get_args
from urllib.parse import quote

from core.arrays import Json
from schemas.hospital.hooks import Hook
from schemas.hospital.mapping import (
    LOINC,
    FromCondition,
    FromEncounter,
    FromObservation,
    FromPatient,
)
from service.access.callers import Caller
from service.http.catalogue import Snapshot
from service.mappings.inputs import Mapped, ModelInput, vital_of
from service.protocols.verdict import NOT_A_DEVICE

PATIENT, ENCOUNTER = "{{context.patientId}}", "{{context.encounterId}}"
MOST_SEARCHED = 100  # codes in one search for series, which keeps its URL within about 3 kB

Observed = tuple[ModelInput, FromObservation]


def services(known: Snapshot, caller: Caller, now: datetime) -> list[Json]:
    """The discovery entries: one for each model and hook. A model's entries share an id."""
    listed = []
    for version in known.versions.newest_first:
        mapped, answering = known.mappings.get(version.reference), known.answering(version.name)
        if (
            mapped
            and answering
            and answering.number == version.number
            and not version.public.retired
            and caller.may_use(version.name)
        ):
            about = version.public.about
            among = f" among {about.population}" if about.population else ""
            listed += [
                {
                    "hook": hook,
                    "id": version.name,
                    "title": f"Wardrank: {version.name}",
                    "description": f"Estimates the risk of {about.event}{among}. {NOT_A_DEVICE}",
                    "prefetch": templates(mapped, hook, now),
                }
                for hook in get_args(Hook)
            ]
    return listed


def templates(mapped: Mapped, hook: Hook, now: datetime) -> dict[str, str]:
    """The prefetch templates. None has `_count`, which a client may take as a silent limit."""
    sources, population = mapped.mapping.inputs.values(), mapped.mapping.applies_to
    wanted = {"patient": f"Patient/{PATIENT}"}
    for key, group in observation_keys(mapped).items():
        wanted[key] = observation_search([source for _, source in group], PATIENT)
        # An ongoing state, such as smoking, can be replaced by a reading of any age.
        if mapped.timeline and all(item.series or source.unit for item, source in group):
            # A client may keep this for months. It then asks for too much, never for too little.
            wanted[key] += f"&date=ge{first_day(group, now)}"
    if population.conditions or any(isinstance(source, FromCondition) for source in sources):
        wanted["conditions"] = f"Condition?patient={PATIENT}"
        wanted["encounters"] = f"Encounter?patient={PATIENT}"  # to place its diagnoses in time
    if needs_stay(mapped):
        wanted["encounters"] = f"Encounter?patient={PATIENT}"
    if current := encounter_key(mapped, hook):
        is_one = current == "encounter"
        wanted[current] = f"Encounter/{ENCOUNTER}" if is_one else f"Encounter?patient={PATIENT}"
    return wanted


def observation_keys(mapped: Mapped) -> dict[str, list[Observed]]:
    """The prefetch keys that hold Observations, each with the inputs that it serves."""
    groups: list[list[Observed]] = []
    codes: set[str] = set()
    is_split = mapped.timeline is not None
    for item, source in sorted(mapped.observed, key=_hours_wanted):
        own = set(_search_tokens(source))
        if not groups or (is_split and len(codes | own) > MOST_SEARCHED):
            groups.append([])
            codes = set()
        groups[-1].append((item, source))
        codes |= own
    return {f"observations{k if k > 1 else ''}": group for k, group in enumerate(groups, 1)}


def first_day(group: Iterable[Observed], at: datetime) -> date:
    """The earliest day that a wanted reading could have, in any of the server's time zones."""
    return (at - timedelta(days=1, hours=max(map(_hours_wanted, group)))).date()


def _hours_wanted(observed: Observed) -> float:
    item, source = observed
    if item.series is None:
        return source.max_age_hours
    # A search goes by when a reading was made, and it may have been issued this much later.
    return max(item.series.reach, item.series.window + item.series.stale_after)


def needs_stay(mapped: Mapped) -> bool:
    """Whether it matters when the current encounter began, if the record can say."""
    if mapped.timeline and mapped.timeline.origin is not None:
        return True
    return any(
        isinstance(mapped.mapping.inputs[item.name], FromPatient)
        for item in mapped.inputs
        if item.series and not item.series.timeless
    )


def encounter_key(mapped: Mapped, hook: Hook) -> str | None:
    """The prefetch key that holds the current encounter, or None if the mapping needs none."""
    mapping = mapped.mapping
    if any(i.series and isinstance(mapping.inputs[i.name], FromEncounter) for i in mapped.inputs):
        return "encounters"  # Each is a reading.
    is_read = any(isinstance(source, FromEncounter) for source in mapping.inputs.values())
    if not (is_read or mapping.applies_to.encounter_classes):
        return None
    # The context of `patient-view` need not name one.
    return "encounter" if hook == "encounter-start" else "encounters"


def observation_search(sources: Sequence[FromObservation], patient: str) -> str:
    """The search for these sources' codes, escaped, since a client may use it in a URL as it is."""
    tokens = sorted({token for source in sources for token in _search_tokens(source)})
    codes = ",".join(tokens).replace("\\", "\\\\").replace("$", "\\$")  # FHIR's own escapes
    return f"Observation?patient={patient}&code={quote(codes, safe=':/,')}"


def _search_tokens(source: FromObservation) -> list[str]:
    """The source's codes and its panels' codes: a search by `code` does not look inside panels."""
    vital = vital_of(source)
    panels = [*source.panels, *(vital.panels if vital else ())]
    return source.tokens + [code if "|" in code else f"{LOINC}|{code}" for code in panels]
