"""Cases' readings, as the columns that follow those of their own cells."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from core.cells.text import name_key, quote, quote_some
from core.errors import InputError
from core.inputs.batch import CaseOptions, Cases, CaseWarning
from core.inputs.description import widened
from core.inputs.histories import SeriesCoder
from core.inputs.kinds.series import Series
from core.inputs.series_doubts import note_doubts
from core.tables.table import Table
from core.timeline.readings import Timelines
from core.timeline.records import FIELD, SHAPE, read_records


class ReadingsReader:
    def __init__(self, series: Sequence[Series]) -> None:
        self._coder = SeriesCoder(series)
        self.recipe = self._coder.recipe

    def from_records(
        self, cases: Cases, records: Sequence[Mapping[str, Any]], options: CaseOptions
    ) -> Cases:
        """`cases` are the records' own cells."""
        column, clock = self.recipe.decision, self.recipe.clock
        if options.file and options.file.date_order:
            clock = replace(clock, date_order=options.file.date_order)
        decisions = _field(records, column, None, options, "the time of the decision")
        lists = _field(records, FIELD, [], options, SHAPE)
        timelines, faults = read_records(clock, decisions, lists, self._is_used)
        for case, fault in sorted(faults.items()):
            if options.invalid == "refuse":
                raise InputError(
                    "invalid_value",
                    f"Case {case}: {fault} With invalid=flag, that case alone is undetermined.",
                )
            cases.invalid[case] = True
            cases.warn(case, CaseWarning("invalid_value", FIELD, fault))
        return self._with_readings(cases, timelines)

    def from_table(self, cases: Cases, table: Table) -> Cases:
        return self._with_readings(cases, self._coder.stored(table))

    def _is_used(self, name: str) -> bool:
        return self._coder.place(name) >= 0

    def _with_readings(self, cases: Cases, timelines: Timelines) -> Cases:
        series, histories = self._coder.series, self._coder.code(timelines)
        values, latest, further = widened(cases.values, series)
        found = self._coder.summarise(histories, latest, further)
        outside = np.zeros((len(cases), cases.outside.shape[1] + len(series)), dtype=bool)
        outside[:, : -len(series)] = cases.outside
        notes = cases.notes
        if unused := sorted({n for n in timelines.readings.names if n and not self._is_used(n)}):
            notes += (f"The model has no use for the readings named {quote_some(unused, 20)}.",)
        cases = replace(
            cases,
            values=values,
            outside=outside,
            doubted=np.zeros_like(outside),
            histories=histories,
            notes=notes,
        )
        note_doubts(cases, histories, found, self._coder.familiar)
        return cases


def _field(
    records: Sequence[Mapping[str, Any]], name: str, blank: object, options: CaseOptions, what: str
) -> list[Any]:
    found = []
    for number, record in enumerate(records):
        key = name if name in record else _spelt(name, record)
        if key is None and options.absent == "refuse":
            raise InputError(
                "absent_input", f"Case {number} lacks {quote(name)}: {what.rstrip('.')}."
            )
        value = None if key is None else record[key]
        found.append(blank if value is None else value)
    return found


def _spelt(name: str, record: Mapping[str, Any]) -> str | None:
    wanted = name_key(name)
    return next((key for key in record if name_key(key) == wanted), None)
