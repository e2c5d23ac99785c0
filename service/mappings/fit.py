"""Whether a mapping gives a model the values that it was trained on."""

from collections.abc import Iterator, Sequence

from core.cells.columns import nearest
from core.cells.dates import read_date
from core.cells.text import quote, quote_some
from core.errors import InputError
from core.risk.vitals import ucum_code
from schemas.cohorts import About
from schemas.common import Cell
from schemas.hospital.mapping import (
    FhirMapping,
    FromCondition,
    FromConstant,
    FromEncounter,
    FromObservation,
    FromPatient,
    Source,
)
from service.mappings.inputs import Mapped, ModelInput
from service.mappings.record import units
from service.mappings.record.observations import plausible_range
from service.mappings.record.values import UnusableValue, happened, translate

FAULTS_SHOWN = 5


def require_fit(mapping: FhirMapping, about: About, inputs: Sequence[ModelInput]) -> None:
    if not _is_described(about):
        raise InputError(
            "no_about",
            "A card must say what the probability is of, and by when. Train the model with"
            " `about.outcome` and `about.horizon`.",
        )
    faults = list(_name_faults(mapping, inputs))
    for item in inputs:
        source = mapping.inputs.get(item.name)
        if source and (fault := _value_fault(source, item) or _unit_fault(source, item)):
            faults.append(f"{quote(item.name)}: {fault}.")
    if faults := list(dict.fromkeys(faults)):  # A column and a series may share a source.
        more = len(faults) - FAULTS_SHOWN
        rest = [f"There are {more} more faults."] if more > 0 else []
        raise InputError("mapping_does_not_fit", " ".join(faults[:FAULTS_SHOWN] + rest))


def inherit(earlier: Mapped, about: About, inputs: Sequence[ModelInput]) -> FhirMapping | None:
    """The earlier mapping, less the inputs that have gone, if all others still mean the same."""
    before, sources = {item.key: item for item in earlier.inputs}, earlier.mapping.inputs
    fits = _is_described(about) and all(
        item.key in before
        and _means_the_same(before[item.key], item, sources[item.name])
        and not _value_fault(sources[item.name], item)
        for item in inputs
    )
    if not fits:
        return None
    return earlier.mapping.model_copy(update={"inputs": {i.name: sources[i.name] for i in inputs}})


def _is_described(about: About) -> bool:
    return all(words and words.strip() for words in (about.outcome, about.horizon))


def _means_the_same(old: ModelInput, new: ModelInput, source: Source) -> bool:
    if old.is_event or new.is_event:
        return old.is_event == new.is_event
    if isinstance(source, FromConstant) and source.constant is None:
        return True
    same_units = {ucum_code(old.unit or ""), _unit_of(source)}
    if old.type != new.type or (new.unit and ucum_code(new.unit) not in same_units):
        return False
    if any(old.meanings.get(code, words) != words for code, words in new.meanings.items()):
        return False
    # An undeclared change of unit, such as kilograms to pounds, shows only in the values.
    return not (old.usual and new.usual) or any(
        one[0] <= other[1] <= one[2]
        for one, other in ((old.usual, new.usual), (new.usual, old.usual))
    )


def _name_faults(mapping: FhirMapping, inputs: Sequence[ModelInput]) -> Iterator[str]:
    names = dict.fromkeys(item.name for item in inputs)
    unmapped = [name for name in names if name not in mapping.inputs]
    for count, name in enumerate(name for name in mapping.inputs if name not in names):
        near = nearest(name, unmapped) if count < FAULTS_SHOWN else None
        hint = f" Did you mean {quote(near)}?" if near else ""
        yield f"{quote(name)} is not an input of this model.{hint}"
    if unmapped:
        yield (
            f"No source is given for {quote_some(unmapped, 20)}. For what the record does not"
            ' hold, write {"constant": null}.'
        )


def _value_fault(source: Source, item: ModelInput) -> str | None:
    if source.bins and not _gives_numbers(source):
        return "`bins` need a number, and this source gives none. Use `values`"
    cells = [*source.values.values(), *(entry.value for entry in source.bins)]
    match source:
        case FromObservation(any_value=True) if not item.is_event:
            return "`any_value` is for a series of events. Give `unit` or `values`"
        case FromObservation(text=True) if not item.is_text:
            return f"`text` is for an input that is read as words, and this takes {_takes(item)}"
        case FromEncounter(codes_of=str()) if not item.is_text or source.values:
            return "`codes_of` is for an input that is read as words, and takes no `values`"
        case FromConstant(constant=constant):
            try:
                cells = [constant if constant is None else translate(source, constant)]
            except UnusableValue:
                return "its `values` do not list the constant"
        case FromCondition() if source.values:
            if source.values.keys() != {"true", "false"}:
                return 'its `values` must have the keys "true" and "false"'
        case FromCondition() if not item.yes_and_no and not item.is_event:
            return 'say how it writes present and absent: "values": {"true": ..., "false": ...}'
        case FromPatient(patient="sex") if source.values:
            if unknown := source.values.keys() - {"male", "female", "other", "unknown"}:
                return f"FHIR has male, female, other and unknown, not {quote(min(unknown))}"
    if item.is_event:
        return _event_fault(source, cells)
    if not cells and not isinstance(source, FromCondition):
        return _untranslated_fault(source, item)
    return next(filter(None, (_cell_fault(cell, item) for cell in cells if cell is not None)), None)


def _event_fault(source: Source, cells: Sequence[Cell | None]) -> str | None:
    if unclear := [cell for cell in cells if cell is not None and happened(cell) is None]:
        return f"an event takes 1 if it happened and 0 if not, and not {quote(str(unclear[0]))}"
    match source:
        case FromCondition(values={"true": present}) if not happened(present):
            return "a Condition is an event that happened, so leave out its `values`"
        case FromObservation() | FromCondition():
            return None
        case FromEncounter(encounter="start") | FromPatient(patient="age"):
            return None
    return None if cells else "say in `values` or `bins` what is this event, with the value 1"


def _untranslated_fault(source: Source, item: ModelInput) -> str | None:
    if item.is_text:
        is_concept = isinstance(source, FromEncounter) and source.encounter not in (
            "start",
            "hours",
        )
        if is_concept or (isinstance(source, FromObservation) and source.text):
            return None
        return 'it is read as words. Give {"encounter": "reason"}, or a code with "text": true'
    if isinstance(source, FromEncounter) and source.encounter == "start":
        return None if item.type == "date" else f"an encounter's start is no {item.type}"
    if _gives_numbers(source):
        are_numerals = item.categories and all(
            label.lstrip("-").replace(".", "", 1).isdigit() for label in item.categories
        )
        if item.type == "number" or are_numerals:
            return None
        return f"the source gives a number, and the model takes {_takes(item)}. Add `bins`"
    if isinstance(source, FromPatient) and (item.category("male") or item.category("female")):
        return None
    return f"the source gives a code, and the model takes {_takes(item)}. Add `values`"


def _cell_fault(cell: Cell, item: ModelInput) -> str | None:
    fits = {
        "number": type(cell) in (int, float),
        "category": item.category(cell) is not None,
        "date": isinstance(cell, str) and "" in read_date(cell),
        "text": isinstance(cell, str),
    }
    return None if fits[item.type] else f"the model takes {_takes(item)}, not {quote(str(cell))}"


def _unit_fault(source: Source, item: ModelInput) -> str | None:
    unit = _unit_of(source)
    if unit is None:
        return None
    if not units.is_ucum(unit):
        return f"{quote(unit)} is not a UCUM code, such as Cel, mm[Hg], /min, mg/dL or {{score}}"
    if source.values or source.bins or item.is_event:
        return None
    declared = ucum_code(item.unit) if item.unit else unit
    if units.is_ucum(declared) and not units.are_same(declared, unit):
        return f"the model was trained in {quote(item.unit or '')}, so `unit` must be {declared}"
    if isinstance(source, FromObservation) and item.usual:
        low, high = plausible_range(source, item)
        if not low <= item.usual[1] <= high:
            return (
                f"its median in training, {item.usual[1]:g}, is outside the plausible range,"
                f" {low:g} to {high:g} {unit}. Correct `unit` or `range`"
            )
    return None


def _unit_of(source: Source) -> str | None:
    match source:
        case FromObservation() | FromPatient(patient="age"):
            return source.unit
        case FromEncounter(encounter="hours"):
            return "h"
    return None


def _gives_numbers(source: Source) -> bool:
    if isinstance(source, FromConstant):
        return type(source.constant) in (int, float)
    return _unit_of(source) is not None


def _takes(item: ModelInput) -> str:
    return f"one of {quote_some(item.categories, 10)}" if item.categories else f"a {item.type}"
