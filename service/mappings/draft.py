"""A draft mapping guessed from the inputs' names, with questions about what they leave open."""

import re
from collections.abc import Sequence

from core.arrays import Json
from core.cells.text import quote, quote_some
from core.risk.vitals import BY_NAME, Vital, read_name, ucum_code
from schemas.hospital.mapping import MappingDraft
from service.mappings.inputs import ModelInput
from service.mappings.series_names import event_named, measurement_named

_SEXES = {"male": ("male", "m", "man"), "female": ("female", "f", "woman")}
_ADULT = 18
_COMPLAINT = re.compile(r"complain|reason|present|symptom|\b(cc|rfv)\b", re.IGNORECASE)


def draft_mapping(inputs: Sequence[ModelInput]) -> MappingDraft:
    sources: Json = {}
    questions, unknown, unknown_events = [], [], []
    population = {}
    for item in inputs:
        if item.name in sources:  # A cohort's column and a series of one name share a source.
            continue
        name, unit = read_name(item.name, item.label)
        unit = ucum_code(item.unit) if item.unit else unit
        vital = BY_NAME.get(name) or (measurement_named(item) if item.series else None)
        source: Json = {"constant": None}
        if item.is_event:
            source = event_named(item.name) or source
            if "constant" in source:
                unknown_events.append(item.name)
        elif item.is_text and _COMPLAINT.search(f"{item.name} {item.label}"):
            source = {"encounter": "reason"}
            questions.append(
                f"Check that the encounter's reason is worded as {quote(item.name)} was in"
                ' training. If an Observation holds it, give {"loinc": ["8661-1"], "text": true}.'
            )
        elif vital and item.type == "number":
            source = _observation(vital, item, unit)
            if source["unit"] is None:
                choices = " or ".join(vital.plausible) or "mg/dL"
                questions.append(f"Give the `unit` of {quote(item.name)}, such as {choices}.")
        elif name == "age" and item.type == "number":
            source = {"patient": "age"} | ({"unit": unit} if unit in ("mo", "d") else {})
            if "unit" not in source and item.usual and item.usual[0] >= _ADULT:
                population = {"min_age": _ADULT}
        elif name in ("sex", "gender"):
            values = {sex: _sex_code(item, words) for sex, words in _SEXES.items()}
            if any(code is not None for code in values.values()):
                source = {"patient": "sex", "values": values}
            else:
                source = {"patient": "sex"}
                questions.append(f"Give the `values` of {quote(item.name)} for male and female.")
        else:
            unknown.append(item.name)
        sources[item.name] = source
    if unknown:
        questions.append(f"Until given a source, {quote_some(unknown, 50)} will count as missing.")
    if unknown_events:
        questions.append(
            f"Until given a source, {quote_some(unknown_events, 50)} may or may not have happened,"
            " so no patient will be called low."
        )
    questions.append("Check each code, unit and greatest age, and say whom the model `applies_to`.")
    return MappingDraft(mapping={"applies_to": population, "inputs": sources}, to_confirm=questions)


def _observation(vital: Vital, item: ModelInput, unit: str | None) -> Json:
    if unit is None and item.usual:
        median = item.usual[1]
        possible = [code for code, (low, high) in vital.plausible.items() if low <= median <= high]
        unit = possible[0] if len(possible) == 1 else None
    source = {"loinc": list(vital.loinc), "unit": unit}
    return source if item.series else source | {"max_age_hours": vital.max_age_hours}


def _sex_code(item: ModelInput, words: tuple[str, ...]) -> str | float | None:
    meant = [code for code, meaning in item.meanings.items() if meaning.lower() in words]
    if item.type == "number":
        return next((float(code) for code in meant if code.isdecimal()), None)
    return next(filter(None, map(item.category, [*meant, *words])), None)
