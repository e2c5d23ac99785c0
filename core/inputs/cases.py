"""New cases, read by a model's own column types. JSON, files and stored tables all end here."""

import io
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from core.arrays import Floats
from core.cells.columns import unknown_column
from core.cells.numerals import LARGEST, proven_marks
from core.cells.options import Limits, ReadOptions
from core.cells.text import EXACT_INTEGERS, as_written, cell_text, name_key, quote, quote_some
from core.errors import InputError
from core.inputs.batch import CaseOptions, Cases, CaseWarning
from core.inputs.description import split_inputs
from core.inputs.kinds.base import Input, recode
from core.inputs.matching import Index, Matcher, find
from core.inputs.notations import SpellingHints
from core.inputs.texts import Cells, text_inputs, with_texts
from core.inputs.timed_cases import ReadingsReader
from core.reading.files import open_grid
from core.reading.grid import FileReading, Grid
from core.reading.header import unique_names
from core.tables.table import Table, as_text
from core.timeline.files import cells_of
from core.timeline.records import FIELD

_DEFAULTS, _UNSPECIFIED, _LIMITS = CaseOptions(), ReadOptions(), Limits()


class CaseReader:
    def __init__(self, inputs: Sequence[Input], id_column: str | None = None) -> None:
        inputs, series = split_inputs(inputs)
        self._readings = ReadingsReader(series, inputs) if series else None
        self.inputs = tuple(inputs)  # those that are a case's own cells
        self.id_column = id_column
        self._coders = [item.coder() for item in inputs]
        self._texts = text_inputs(inputs)
        self._matcher = Matcher(self.inputs)
        self._last_match: tuple[object, list[Any]] = (None, [])  # Callers repeat their columns.
        self._last_keep: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
        # One comparison with these finds every cell that needs a warning or a refusal.
        bounds = [item.familiar for item in inputs]
        self._floors, self._ceilings = np.reshape(bounds, (-1, 2)).T

    def from_records(
        self,
        records: Sequence[Mapping[str, Any]],
        options: CaseOptions | None = None,
    ) -> Cases:
        options = options or _DEFAULTS
        cases = self._own_cells(records, options, in_one_file=False)
        return self._readings.from_records(cases, records, options) if self._readings else cases

    def _own_cells(
        self, records: Sequence[Mapping[str, Any]], options: CaseOptions, in_one_file: bool
    ) -> Cases:
        """Only in one file, which one program wrote, do some cases show how to read another."""
        matched: dict[tuple[str, ...], list[Any]] = {}  # an absent input's name is None
        rows = []
        for number, record in enumerate(records):
            keys = tuple(record)
            if (names := matched.get(keys)) is None:
                asked, names = self._last_match
                asking = (keys, options.absent, options.id_column, options.plain_id)
                if asked != asking:
                    index, allow_absent = self._matcher.index(keys), options.absent == "missing"
                    found = self._matcher.inputs(index, f"Case {number}", allow_absent)
                    names = [*found, self._id_name(index, options)]
                    self._last_match = asking, names
                matched[keys] = names
            rows.append(tuple(map(record.get, names)))
        *columns, ids = zip(*rows, strict=True) if rows else [()] * (len(self.inputs) + 1)
        has_ids = any(names[-1] is not None for names in matched.values())
        if options.id_column and rows and not has_ids:
            raise unknown_column(options.id_column, records[0])
        echoed = list(ids) if has_ids else None
        cases = self._from_cells(len(rows), columns, echoed, options, None, in_one_file)
        if wanted := self._further(options.keep):
            spelt = {keys: _spellings(keys, wanted) for keys in matched}
            kept = [{name: r[key] for key, name in spelt[tuple(r)]} for r in records]
            return replace(cases, kept=kept)
        return cases

    def from_file(
        self,
        content: bytes,
        options: CaseOptions | None = None,
        limits: Limits | None = None,
        readings: Sequence[bytes] = (),
    ) -> Cases:
        """`readings` are files too. Without any, only JSON cases can have readings."""
        options, limits, timed = options or _DEFAULTS, limits or _LIMITS, self._readings
        linking = frozenset(map(name_key, timed.columns if timed else ()))
        reading = FileReading(
            options.file or _UNSPECIFIED,
            limits,
            io.BytesIO,
            self._matcher.keys | linking,
            flags_lines=options.invalid == "flag",
        )
        grid = open_grid(io.BytesIO(content), reading)
        if grid.records:
            records = list(grid.records())
            for case in reading.untidy:
                records[case] = dict.fromkeys(item.name for item in self.inputs)
                if timed:
                    records[case] |= dict.fromkeys((*timed.columns, *[FIELD] * (not readings)))
            cases = self._own_cells(records, options, in_one_file=True)
        elif timed and not readings:
            raise InputError(
                "needs_timeline",
                "This model reads timed readings, which a table of cases does not hold. Send a"
                " form with the files `cases` and `readings` (on the command line, --readings), or"
                " each case with its `readings` as JSON.",
            )
        else:
            cases, records = self._from_grid(grid, options), _records(grid, linking)
            if spelt := _spellings(tuple(unique_names(grid.header)), self._further(options.keep)):
                rows = _records(grid, {name_key(key) for key, _ in spelt})
                cases = replace(cases, kept=[{name: r[key] for key, name in spelt} for r in rows])
        if timed and readings:
            cases = timed.from_files(cases, records, readings, options, limits)
        elif timed:
            cases = timed.from_records(cases, records, options)
        for case, fault in reading.untidy.items():
            cases.values[case], cases.invalid[case], cases.outside[case] = math.nan, True, False
            cases.warnings[case] = [CaseWarning("unreadable_line", "", fault)]
        return replace(cases, notes=(*reading.notes, *cases.notes)) if reading.notes else cases

    def from_table(self, table: Table, options: CaseOptions | None = None) -> Cases:
        options = options or _DEFAULTS
        *names, id_name = self._match(
            [c.name for c in table.columns], None, options, "The data set"
        )
        # A stored 1.234 is still text only if its file left it in doubt, as semicolons do.
        values, context = np.full((len(table), len(names)), math.nan), _context(options, ";")
        columns: list[Cells] = [()] * len(names)
        for place, name in enumerate(names):
            if name:
                values[:, place], columns[place] = self._coders[place].code_foreign(
                    table, name, context
                )
        ids = table.written(id_name).to_list() if id_name else None
        recoded = [
            name
            for name, coder in zip(names, self._coders, strict=True)
            if name and coder.recoding(table.column(name).values)
        ]
        cases = _noting_recoded(self._cases(values, columns, ids, options), recoded)
        if spelt := _spellings(tuple(c.name for c in table.columns), self._further(options.keep)):
            kept = pl.DataFrame({name: _as_sent(table, key) for key, name in spelt})
            cases = replace(cases, kept=kept.to_dicts())
        return self._readings.from_table(cases, table, options) if self._readings else cases

    def _further(self, keep: tuple[str, ...]) -> tuple[str, ...]:
        """Those of `keep` that are not among its own inputs."""
        asked, further = self._last_keep
        if keep != asked:
            further = tuple(name for name in keep if name_key(name) not in self._matcher.keys)
            self._last_keep = keep, further
        return further

    def _id_name(self, index: Index, options: CaseOptions) -> str | None:
        name = options.id_column or self.id_column
        found = find(name, index) if name else None
        if found is None and options.plain_id and not options.id_column:
            return None if "id" in self._matcher.keys else find("id", index)
        return found

    def _match(
        self, names: list[str], written: list[str] | None, options: CaseOptions, whose: str
    ) -> list[str | None]:
        """The column for each input, and last the one for the ids."""
        index = self._matcher.index(names, written)
        found = self._matcher.inputs(index, whose, options.absent == "missing")
        if not any(found):  # a wrong file, or a wrong separator, rather than nothing measured
            self._matcher.inputs(index, whose, allow_absent=False)
        id_name = self._id_name(index, options)
        if options.id_column and id_name is None:
            raise unknown_column(options.id_column, names)
        return [*found, id_name]

    def _from_grid(self, grid: Grid, options: CaseOptions) -> Cases:
        names = unique_names(grid.header)
        found = self._match(
            names, None if names == grid.header else grid.header, options, "The file"
        )
        places = {name: place for place, name in enumerate(names)}
        parts: dict[int, list[Cells]] = {places[name]: [] for name in found if name}
        count = 0
        for block in grid.blocks({}):
            count += len(block)
            if isinstance(block, pl.DataFrame):
                for place, column in parts.items():
                    column.append(block.to_series(place))
            elif block:
                transposed = list(zip(*block, strict=True))
                for place, column in parts.items():
                    column.append(transposed[place])
        *columns, ids = (_joined(parts[places[name]]) if name else [None] * count for name in found)
        echoed = list(map(_file_id, ids)) if found[-1] else None
        recoded = []
        for place, (name, coder) in enumerate(zip(found, self._coders, strict=False)):
            labels = grid.labels.get(places[name]) if name else None
            if name and labels and (recoding := coder.recoding(labels.values)):
                columns[place] = recode(columns[place], recoding)
                recoded.append(name)
        cases = self._from_cells(count, columns, echoed, options, grid.separator)
        return _noting_recoded(cases, recoded)

    def _from_cells(
        self,
        count: int,
        columns: Sequence[Cells],
        ids: list[Any] | None,
        options: CaseOptions,
        separator: str | None,
        in_one_file: bool = True,
    ) -> Cases:
        proven: list[set[str]] = []  # worked out once, and only if a cell has two readings

        def marks() -> set[str]:
            if not proven:
                proven.append(self._proven_marks(columns))
            return proven[0]

        context = _context(options, separator, marks if in_one_file else None)
        coded = [
            coder.code_texts(cells, context)
            if isinstance(cells, pl.Series)
            else coder.code(cells, context)
            for coder, cells in zip(self._coders, columns, strict=True)
        ]
        try:
            values = np.array(coded, dtype=np.float64).reshape(len(coded), count)
        except OverflowError:  # a whole number of hundreds of digits, which as text is invalid
            texts = [[cell_text(cell) for cell in cells] for cells in columns]
            return self._from_cells(count, texts, ids, options, separator, in_one_file)
        return self._cases(np.ascontiguousarray(values.T), columns, ids, options)

    def _proven_marks(self, columns: Sequence[Cells]) -> set[str]:
        return {
            mark
            for coder, cells in zip(self._coders, columns, strict=True)
            if coder.item.stored_as == "number"
            for mark in proven_marks(
                map(cell_text, set(filter(_is_single, cells))), coder.item.spelling
            )
        }

    def _cases(
        self, values: Floats, columns: Sequence[Cells], ids: list[Any] | None, options: CaseOptions
    ) -> Cases:
        cases = self._judge(values, columns, ids, options)
        return with_texts(cases, self._texts) if self._texts else cases

    def _judge(
        self,
        values: Floats,
        columns: Sequence[Cells],
        ids: list[Any] | None,
        options: CaseOptions,
    ) -> Cases:
        outside = (values < self._floors) | (values > self._ceilings)
        cases = Cases.of(values, outside, ids, columns)
        if not outside.any():
            return cases
        for cell in np.flatnonzero(outside).tolist():
            row, place = divmod(cell, len(self.inputs))
            item, coder, value = self.inputs[place], self._coders[place], float(values[row, place])
            if math.isnan(coder.reads_infinity) and _is_infinite(columns[place][row]):
                values[row, place], outside[row, place] = math.nan, False
                continue
            if abs(value) > LARGEST:
                fault = coder.fault(columns[place][row], value)
                if options.invalid == "refuse":
                    raise InputError(
                        "invalid_value",
                        f"Case {row}, column {quote(item.name)}: {fault} "
                        "With invalid=flag, that case alone is undetermined.",
                    )
                warning = CaseWarning("invalid_value", item.name, fault)
                values[row, place], cases.invalid[row], outside[row, place] = math.nan, True, False
            else:
                code, message, outside[row, place] = item.doubt(value, columns[place][row])
                warning = CaseWarning(code, item.name, message)
            cases.warn(row, warning)
        return cases


def _records(grid: Grid, keys: Collection[str]) -> list[dict[str, Any]]:
    """Each row's cells in the columns whose names have these `keys`."""
    if not keys:
        return []
    names = unique_names(grid.header)
    places = [place for place, name in enumerate(names) if name_key(name) in keys] or [0]
    found = [names[place] for place in places]
    return [dict(zip(found, cells, strict=True)) for cells in cells_of(grid, places)]


def _spellings(keys: tuple[str, ...], wanted: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each of a request's `keys` that is `wanted`, with the name that it is wanted under."""
    names = {name_key(name): name for name in wanted}
    return [(key, names[name_key(key)]) for key in keys if name_key(key) in names] if names else []


def _as_sent(table: Table, name: str) -> pl.Series:
    """A column as JSON would have it: numbers, and else text with dates in one order."""
    cells = table.stored(name)
    is_number = cells.dtype == pl.Float64 and table.column(name).verbatim
    return (
        cells if is_number else as_text(cells) if cells.dtype == pl.Datetime else table.codes(name)
    )


def _context(
    options: CaseOptions, separator: str | None, marks: Callable[[], set[str]] | None = set
) -> SpellingHints:
    said = options.file or _UNSPECIFIED
    return SpellingHints(said.decimal, said.date_order, separator, marks)


def _noting_recoded(cases: Cases, names: list[str]) -> Cases:
    if not names:
        return cases
    note = f"Read {quote_some(names)} by the file's value labels, as training had other codes."
    return replace(cases, notes=(note,))


def _joined(parts: list[Cells]) -> Cells:
    """A large file's text stays in polars, where no cell becomes an object."""
    if {part.dtype for part in parts if isinstance(part, pl.Series)} == {pl.String()}:
        return pl.concat([pl.Series(part, dtype=pl.String) for part in parts])
    return [c for part in parts for c in (part.to_list() if isinstance(part, pl.Series) else part)]


def _is_single(cell: object) -> bool:
    return isinstance(cell, str | float)


def _is_infinite(cell: object) -> bool:
    return isinstance(cell, float) and math.isinf(cell)


def _file_id(cell: object) -> object:
    if not isinstance(cell, float):
        return (as_written(cell) or None) if isinstance(cell, str) else cell
    if math.isnan(cell):
        return None
    return int(cell) if cell.is_integer() and abs(cell) < EXACT_INTEGERS else cell
