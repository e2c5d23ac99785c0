"""Cases' readings, as the columns that follow those of their own cells."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from core.cells.options import Limits, ReadOptions
from core.cells.text import as_written, counted, name_key, quote, quote_some
from core.errors import InputError
from core.inputs.batch import CaseOptions, Cases, CaseWarning
from core.inputs.description import widened
from core.inputs.histories import SeriesCoder
from core.inputs.kinds.base import Input
from core.inputs.kinds.series import Series
from core.inputs.series_doubts import note_doubts, scarce_names
from core.inputs.unplaced import note_nameless, note_same_day
from core.tables.table import Table
from core.timeline.files import or_none, read_files, share_out, too_many_readings, unread_columns
from core.timeline.layouts import sources
from core.timeline.readings import Timelines
from core.timeline.records import FIELD, SHAPE, read_records

_DECISION, _KEY = "the time of the decision", "the key by which its readings are found"


class ReadingsReader:
    def __init__(self, series: Sequence[Series], flat: Sequence[Input]) -> None:
        self._flat = {name_key(item.name) for item in flat}
        self._coder = SeriesCoder(series)
        self.recipe = self._coder.recipe
        # Of a file of cases, beside their inputs.
        self.columns = (self.recipe.decision, *(layout.key for layout in self.recipe.layouts))

    def from_records(
        self, cases: Cases, records: Sequence[Mapping[str, Any]], options: CaseOptions
    ) -> Cases:
        """`cases` are the records' own cells."""
        decisions = _field(records, self.recipe.decision, None, options, _DECISION)
        lists = _field(records, FIELD, [], options, SHAPE)
        if sum(len(given) for given in lists if isinstance(given, list)) > options.most_readings:
            raise too_many_readings()
        fields = sorted({name for record in records for name in record} - {self.recipe.decision})
        if stray := [n for n in fields if self._is_used(n) and name_key(n) not in self._flat]:
            note = f"Did not read the cases' own {quote_some(stray, 20)}. Send them as `readings`."
            cases = replace(cases, notes=(*cases.notes, note))
        return self._from_lists(cases, decisions, lists, options)

    def from_files(
        self,
        cases: Cases,
        records: Sequence[Mapping[str, Any]],
        contents: Sequence[bytes],
        options: CaseOptions,
        limits: Limits,
    ) -> Cases:
        """`records` have the cases' `columns`, and `contents` are files of readings."""

        def keys_of(column: str) -> list[str]:
            strict = replace(options, absent="refuse")
            return list(map(as_written, _field(records, column, "", strict, _KEY)))

        if any(_spelt(FIELD, record) for record in records):
            raise InputError(
                "invalid_request", "The cases bring `readings`. Send those or files, not both."
            )
        decisions = _field(records, self.recipe.decision, None, options, _DECISION)
        used, most = [item.name for item in self._coder.series], options.most_readings
        files = read_files(contents, self.recipe, used, options.file or ReadOptions(), limits, most)
        lists, notes = share_out(files, keys_of, most)
        cases = replace(cases, notes=(*cases.notes, *notes))
        cases = self._from_lists(cases, list(map(or_none, decisions)), lists, options)
        self._check_tables(cases, sum(file.is_table for file in files), options)
        return cases

    def _from_lists(
        self, cases: Cases, decisions: Sequence[Any], lists: Sequence[Any], options: CaseOptions
    ) -> Cases:
        clock = self.recipe.clock
        if options.file and options.file.date_order:
            clock = replace(clock, date_order=options.file.date_order)
        timelines, faults = read_records(clock, decisions, lists, self._is_used, self._needs_value)
        for case, fault in sorted(faults.items()):
            if options.invalid == "refuse":
                raise InputError(
                    "invalid_value",
                    f"Case {case}: {fault} With invalid=flag, that case alone is undetermined.",
                )
            cases.invalid[case] = True
            cases.warn(case, CaseWarning("invalid_value", FIELD, fault))
        # A feed whose decision times stand still would give old scores as if they were new.
        owners = timelines.readings.owners
        if late := len(np.unique(owners[timelines.readings.times > timelines.decisions[owners]])):
            note = (
                f"Ignored the readings after the decision, for {counted(late, 'case')}. To count"
                f" them, give a later time in {quote(self.recipe.decision)}."
            )
            cases = replace(cases, notes=(*cases.notes, note))
        return self._with_readings(cases, timelines)

    def from_table(self, cases: Cases, table: Table, options: CaseOptions) -> Cases:
        timelines = self._coder.stored(table)
        unread = [
            column.name
            for source in sources(table, [item.name for item in self._coder.series])
            for column in source.table.columns
            if source.columns
            and column.name not in (*source.columns, *vars(source.layout).values())
        ]
        cases = replace(cases, notes=(*cases.notes, *unread_columns(unread)))
        cases = self._with_readings(cases, timelines)
        self._check_tables(cases, len(table.readings), options)
        return cases

    def _scarce(self, cases: Cases) -> str:
        series = self._coder.series
        return quote_some(scarce_names(series, cases.lead[:, -len(series) :]), 20)

    def _check_tables(self, cases: Cases, given: int, options: CaseOptions) -> None:
        """Fewer tables than training's will do if they were merged, not if one was forgotten."""
        trained = len(self.recipe.layouts)
        if given < trained and options.absent == "refuse" and (scarce := self._scarce(cases)):
            raise InputError(
                "absent_input",
                f"Training had {trained} tables of readings and these cases have {given}, with few"
                f" or no readings of {scarce}. Send every table, or set absent=missing.",
            )

    def _needs_value(self, name: str) -> bool:
        return self._is_used(name) and not self._coder.series[self._coder.place(name)].always_known

    def _is_used(self, name: str) -> bool:
        return self._coder.place(name) >= 0

    def _with_readings(self, cases: Cases, timelines: Timelines) -> Cases:
        series, histories = self._coder.series, self._coder.code(timelines)
        values, latest, further = widened(cases.values, cases.outside.shape[1], series)
        found = self._coder.summarise(histories, latest, further)
        outside, doubted = np.zeros((2, len(cases), cases.outside.shape[1] + len(series)), bool)
        outside[:, : -len(series)], doubted[:, : -len(series)] = cases.outside, cases.doubted
        notes = cases.notes
        if unused := sorted({n for n in timelines.readings.names if n and not self._is_used(n)}):
            notes += (f"The model has no use for the readings named {quote_some(unused, 20)}.",)
        cases = replace(
            cases,
            values=values,
            outside=outside,
            doubted=doubted,
            histories=histories,
            spans=found.spans,
            timelines=timelines,
            notes=notes,
        )
        note_doubts(cases, histories, found, self._coder.familiar)
        note_same_day(cases, histories)
        note_nameless(cases, histories, timelines)
        if scarce := self._scarce(cases):
            note = (
                f"Far fewer cases than in training have a recent reading of {scarce}, so scores may"
                " be too low. Check those readings' names, keys and times."
            )
            return replace(cases, notes=(*cases.notes, note))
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
