"""A user's file becomes typed Parquet.

Types are decided by whole column, yet the file is never held whole: it is written with the types
that its first block suggests, and written once more if a later block proves one of them wrong.
"""

from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile

import polars as pl
from polars.io.plugins import register_io_source

from core.cells.columns import Column, unknown_column
from core.cells.numerals import missing_numbers
from core.cells.options import ColumnOptions, Limits, ReadOptions
from core.cells.text import counted, name_key, quote, quote_some, value_key
from core.errors import InputError
from core.ingest.describe import describe_measures, describe_texts
from core.ingest.earlier import Earlier
from core.ingest.spreads import Spreads
from core.reading.files import open_grid
from core.reading.grid import Block, FileReading, Grid, Plain, VariableLabels, columns_of
from core.reading.header import repeated, unique_names
from core.reading.survey import Storage, Survey

Plan = dict[int, Storage]  # by the place of each column that is kept

DESCRIBED_CELLS = 2**22  # read back at a time


@dataclass(frozen=True)
class Ingested:
    rows: int
    columns: tuple[Column, ...]
    notes: tuple[str, ...]


def ingest(
    source: Path,
    target: Path,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    earlier: Earlier | None = None,
) -> Ingested:
    """Read `source`, in any known format, and write it to `target`. A refusal leaves no file."""
    try:
        with ExitStack() as files:
            reading = FileReading(
                options or ReadOptions(),
                limits or Limits(),
                lambda: files.enter_context(TemporaryFile(dir=target.parent)),
            )
            grid = open_grid(files.enter_context(source.open("rb")), reading)
            return _ingest(grid, target, reading, earlier)
    except BaseException:
        target.unlink(missing_ok=True)
        raise


def _ingest(grid: Grid, target: Path, reading: FileReading, earlier: Earlier | None) -> Ingested:
    names = unique_names(grid.header)
    declared = _column_options(names, reading.options)
    alike = earlier.match(names, reading.note) if earlier else {}
    options = {name: reading.options.for_column(own) for name, own in declared.items()}
    options |= {name: was.complete(declared[name], reading.options) for name, was in alike.items()}
    for place, labels in grid.labels.items():
        if labels.coded and options[names[place]].type is None:
            options[names[place]] = replace(options[names[place]], type="category")
    writer = _Writer(grid, [Survey(name, options[name]) for name in names])
    while not writer.write(target):
        pass
    plan, rows = writer.plan(), writer.rows
    if reading.options.footer_rows is None and not grid.labels and _ends_in_sums(target, rows):
        reading.note(
            "Skipped the last row, which holds the sums of the rows above it. "
            "To keep it, set `footer_rows` to 0."
        )
        rows -= 1
        writer.write(target, rows)

    described = zip(plan, _describe(target, rows, writer, reading), strict=True)
    columns = [_labelled(column, grid.labels.get(place)) for place, column in described]
    columns = [alike[c.name].name_codes(c) if c.name in alike else c for c in columns]
    _note_names(grid.header, names, plan, reading)
    _note_tokens(writer.surveys, declared, reading)
    return Ingested(rows, tuple(columns), tuple(reading.notes))


def _describe(parquet: Path, rows: int, writer: "_Writer", reading: FileReading) -> list[Column]:
    plan = writer.plan()
    stored = [index for index, storage in enumerate(plan.values()) if storage.kind == "text"]
    step = max(1, DESCRIBED_CELLS // rows)
    texts = chain.from_iterable(
        columns_of(_scan(parquet).select(pl.nth(stored[start : start + step])).collect())
        for start in range(0, len(stored), step)
    )
    columns, twice = [], repeated(writer.header)
    for place, storage in plan.items():
        survey = writer.surveys[place]
        if storage.kind == "text":
            column = describe_texts(next(texts), survey, reading.notes)
        else:
            column = describe_measures(writer.spreads, rows, survey, storage, reading.notes)
        columns.append(replace(column, spelling=replace(column.spelling, repeated=twice[place])))
    return columns


def _labelled(column: Column, labels: VariableLabels | None) -> Column:
    """A model keeps the codes for a missing value, since a new case may send them too."""
    if labels is None:
        return column
    missing = tuple(dict.fromkeys((*column.spelling.missing, *labels.missing)))
    spelling = replace(column.spelling, missing=missing)
    return replace(column, spelling=spelling, label=labels.label, values=labels.values)


def _scan(parquet: Path) -> pl.LazyFrame:
    return pl.scan_parquet(parquet, glob=False)


def _column_options(names: list[str], options: ReadOptions) -> dict[str, ColumnOptions]:
    """Each column's own options, by the name that the file gives it."""
    own = dict.fromkeys(names, ColumnOptions())
    by_key = {name_key(name): name for name in reversed(names)}
    for name, given in options.columns.items():
        if name not in own and name_key(name) not in by_key:
            raise unknown_column(name, names)
        own[name if name in own else by_key[name_key(name)]] = given
    return own


class _Writer:
    def __init__(self, grid: Grid, surveys: list[Survey]) -> None:
        self._grid, self.surveys = grid, surveys
        self.header, self.rows, self.spreads = grid.header, 0, Spreads(pl.Schema())
        self._plan_holds = True  # whether all that this pass has written still agrees with the plan

    def plan(self) -> Plan:
        marks = {mark for survey in self.surveys if survey.numbers for mark in survey.marks}
        return {
            place: survey.storage(marks, self._grid.separator)
            for place, survey in enumerate(self.surveys)
            if survey.filled or self.header[place]
        }

    def write(self, target: Path, most: int | None = None) -> bool:
        """One pass over the file. False if it changed the plan, so that another is needed."""
        frames = self._frames()
        first = next(frames, None)
        if first is None:
            raise InputError("no_rows", "The file has a header but no rows. Export it again.")
        faults: list[Exception] = []
        self.spreads = Spreads(first.schema)

        def source(*_: object) -> Iterator[pl.DataFrame]:
            try:
                written = 0
                for frame in chain([first], frames):
                    kept = frame if most is None else frame.head(most - written)
                    written += len(kept)
                    yield kept
                    self.spreads.add(kept)
            except Exception as fault:  # Polars would wrap it in an error of its own.
                faults.append(fault)

        register_io_source(source, schema=first.schema).sink_parquet(
            target, compression="lz4", statistics=False
        )
        if faults:
            raise faults[0]
        return self._plan_holds

    def _frames(self) -> Iterator[pl.DataFrame]:
        before: Plan | None = None
        self.rows, self._plan_holds = 0, True
        for block in filter(len, self._blocks()):
            self.rows += len(block)
            cells = zip(self.surveys, _columns(block), strict=True)
            converters = [survey.observe(column) for survey, column in cells]
            plan = self.plan()
            self._plan_holds &= before is None or _agree(before, plan)
            before = plan
            if self._plan_holds:
                columns = {self.surveys[p].name: converters[p](plan[p]) for p in plan}
                yield pl.DataFrame(columns).cast({pl.Int64: pl.Float64})

    def _blocks(self) -> Iterator[Block]:
        """The grid's blocks, each parsed on a thread while the one before it is typed.

        The parser's hints are therefore one block old. That is safe: whatever makes a hint wrong
        also changes the plan, and so forces another pass.
        """
        hints: dict[int, Plain] = {}
        blocks = iter(self._grid.blocks(hints))
        yield from islice(blocks, 1)

        def parse_next() -> Future[Block | None]:
            hints.clear()
            hints.update(
                (p, hint) for p, survey in enumerate(self.surveys) if (hint := survey.hint)
            )
            return parser.submit(next, blocks, None)

        with ThreadPoolExecutor(1) as parser:
            coming = parse_next()
            while (block := coming.result()) is not None:
                coming = parse_next()
                yield block


def _agree(before: Plan, now: Plan) -> bool:
    return before.keys() == now.keys() and all(
        storage in (now[place], replace(now[place], convention=None))
        for place, storage in before.items()
    )


def _columns(block: Block) -> list[pl.Series]:
    if isinstance(block, pl.DataFrame):
        return block.get_columns()
    return [pl.Series(values=cells, dtype=pl.String) for cells in zip(*block, strict=True)]


def _ends_in_sums(parquet: Path, rows: int) -> bool:
    """Whether the last row is a spreadsheet's totals with no label."""
    last = _scan(parquet).slice(rows - 1).collect()
    filled = [place for place, cell in enumerate(last.row(0)) if cell is not None]
    if not filled or filled[0] == 0 or any(last.dtypes[place] != pl.Float64 for place in filled):
        return False
    for place in filled[:5]:
        values = _scan(parquet).select(pl.nth(place).drop_nulls()).collect().to_series().to_numpy()
        above, total = values[:-1], values[-1]
        if (above > 0).sum() >= 4 and total > above.max() and abs(above.sum() / total - 1) < 1e-9:
            return True
    return False


def _note_names(header: list[str], names: list[str], plan: Plan, reading: FileReading) -> None:
    if dropped := len(names) - len(plan):
        reading.note(f"Skipped {counted(dropped, 'column')} with neither a name nor a value.")
    if unnamed := [names[place] for place in plan if not header[place]]:
        reading.note(f"Named the columns that had no name {quote_some(unnamed)}.")
    if again := [names[p] for p in plan if header[p] and name_key(header[p]) != name_key(names[p])]:
        reading.note(f"Named the columns whose name was repeated {quote_some(again)}.")


def _note_tokens(
    surveys: list[Survey], declared: dict[str, ColumnOptions], reading: FileReading
) -> None:
    columns: dict[str, list[str]] = {}
    for survey in surveys:
        for token in sorted(survey.tokens):
            columns.setdefault(token, []).append(survey.name)
    for token, names in list(columns.items())[:20]:
        reading.note(f"Read {quote(token)} as missing in {quote_some(names)}.")
    for token in reading.options.missing:
        if not _matches_a_cell(token, columns):
            reading.note(f"The missing token {quote(token)} matches no cell.")
    for survey in surveys:
        for token in declared[survey.name].missing:
            if not _matches_a_cell(token, survey.tokens):
                reading.note(
                    f"The missing token {quote(token)} matches no cell in {quote(survey.name)}."
                )


def _matches_a_cell(token: str, met: Collection[str]) -> bool:
    same_number = set(missing_numbers([token])) & set(missing_numbers(met))
    return not token.strip() or bool(same_number) or value_key(token) in map(value_key, met)
