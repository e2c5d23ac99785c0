"""The readings that cases bring with them, as lists of times, names and values."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from core.arrays import Floats
from core.cells.columns import Spelling
from core.cells.numerals import LARGEST
from core.cells.text import cell_text, quote_some
from core.timeline.clock import LOCAL, ZONED, Clock
from core.timeline.readings import NUMBER, Codes, Readings, Timelines, plain_numbers

FIELD = "readings"
SHAPE = '`readings` must be a list such as [{"time": ..., "name": "HR", "value": 118}].'
MIXED_ZONES = (
    "Some of its times give a zone and others do not, so their order is not known. Give every"
    " time a zone, or none."
)

_NATIVE = frozenset({float, int})
_PLAIN = Spelling()


def read_records(
    clock: Clock,
    decisions: Sequence[Any],
    lists: Sequence[Any],
    is_used: Callable[[str], bool],
    needs_value: Callable[[str], bool],
) -> tuple[Timelines, dict[int, str]]:
    """Also what is wrong with each case whose times or readings cannot be read."""
    faults: dict[int, str] = {}
    times: list[Any] = []
    names: list[Any] = []
    values: list[Any] = []
    counts = []
    for case, given in enumerate(lists):
        try:
            if not isinstance(given, list):
                raise TypeError
            own = [reading["name"] for reading in given]
            values += [reading.get("value") for reading in given]
            times += [reading.get("time") for reading in given]
        except (TypeError, KeyError):
            faults[case], own = SHAPE, []
        names += own
        counts.append(len(own))
    owners = np.repeat(np.arange(len(lists), dtype=np.int32), counts)
    name_codes, distinct = _code_texts(names)

    if None in values:
        faults = _misnamed_values(lists, faults, needs_value) | faults
    if clock.date_order and not clock.unit:
        texts = {*_code_texts(decisions)[1], *_code_texts(times)[1]}
        if any(map(clock.contradicted_by, texts)):
            clock = replace(clock, date_order=None)

    at, at_forms, unreadable = _times(clock, decisions)
    faults |= {case: f"Its decision time, {fault}." for case, fault in unreadable.items()}
    ticks, forms, unreadable = _times(clock, times)
    for place, fault in unreadable.items():
        if is_used(distinct[name_codes[place]]):
            faults.setdefault(int(owners[place]), f"Among the times of its readings, {fault}.")
    if not clock.unit and not clock.zone:
        clash = np.isfinite(ticks) & (forms + at_forms[owners] == LOCAL + ZONED)
        faults = dict.fromkeys(np.unique(owners[clash]).tolist(), MIXED_ZONES) | faults

    ticks = clock.in_utc(ticks, forms, are_readings=True)
    spellings = [_PLAIN] * len(distinct)
    readings = Readings(owners, ticks, name_codes, distinct, spellings, *_values(values))
    at = clock.in_utc(at, at_forms, are_readings=False)
    return Timelines(readings, np.arange(len(lists), dtype=np.int32), at), faults


def _misnamed_values(
    lists: Sequence[Any], unreadable: Collection[int], needs_value: Callable[[str], bool]
) -> dict[int, str]:
    """The cases with a measurement whose value seems to stand under another field."""
    return {
        case: f"A reading has {quote_some(sorted(others))}, but no `value`."
        for case, given in enumerate(lists)
        if case not in unreadable
        for reading in given
        if "value" not in reading
        and (others := reading.keys() - {"time", "name"})
        and needs_value(cell_text(reading["name"]))
    }


def _code_texts(cells: Sequence[Any]) -> tuple[Codes, list[str]]:
    texts = cells if {str}.issuperset(map(type, cells)) else list(map(cell_text, cells))
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    return np.fromiter(map(places.__getitem__, texts), np.int32, len(texts)), list(places)


def _as_numbers(cells: Sequence[Any]) -> Floats | None:
    """None unless every cell is a number of a credible size."""
    if not _NATIVE.issuperset(map(type, cells)):
        return None
    try:
        numbers = np.array(cells, dtype=np.float64)
    except OverflowError:
        return None
    return numbers if np.abs(numbers).max(initial=0) <= LARGEST else None


def _times(clock: Clock, cells: Sequence[Any]) -> tuple[Floats, np.ndarray, dict[int, str]]:
    """Ticks as written, their forms, and by its place what is wrong with any."""
    if clock.unit and (numbers := _as_numbers(cells)) is not None:
        return numbers, np.zeros(len(cells), dtype=np.int8), {}
    codes, texts = _code_texts(cells)
    ticks, forms = np.full(len(texts), math.nan), np.zeros(len(texts), dtype=np.int8)
    faults = {}
    for code, text in enumerate(texts):
        try:
            ticks[code], forms[code] = clock.read(text)
        except ValueError as error:
            faults[code] = str(error)
    places = np.flatnonzero(np.isin(codes, list(faults))).tolist() if faults else []
    return ticks[codes], forms[codes], {place: faults[codes[place]] for place in places}


def _values(cells: Sequence[Any]) -> tuple[Floats, Codes | None, list[str]]:
    if (numbers := _as_numbers(cells)) is not None:
        return numbers, None, []
    is_number = [type(cell) in _NATIVE and abs(cell) <= LARGEST for cell in cells]
    pairs = list(zip(cells, is_number, strict=True))
    codes, texts = _code_texts(["" if native else cell for cell, native in pairs])
    numbers = plain_numbers(texts)[codes]
    places = np.flatnonzero(is_number)
    numbers[places], codes[places] = [cell for cell, native in pairs if native], NUMBER
    return numbers, codes, texts
