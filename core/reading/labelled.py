"""What the files of statistics packages share: labels, and values that are declared missing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from core.cells.text import cell_text, number_label, quote, quote_some
from core.reading.grid import (
    Block,
    FileReading,
    Grid,
    Hints,
    VariableLabels,
    columns_of,
    empty_file,
)
from core.reading.parquet import as_cells, text_bytes

Code = float | str
MOST_CHARACTERS = 1_000  # of a label, as in a job


@dataclass(frozen=True)
class Variable:
    name: str
    label: str | None = None
    values: Mapping[Code, str] = field(default_factory=dict)
    missing: Sequence[tuple[Code, Code]] = ()  # ranges; a single value is both ends of one

    def is_missing(self, code: Code) -> bool:
        return any(
            type(code) is type(low) and low <= code <= high  # type: ignore[operator]
            for low, high in self.missing
        )


def labelled_grid(
    variables: list[Variable], frames: Callable[[], Iterator[pl.DataFrame]], reading: FileReading
) -> Grid:
    """A grid that keeps codes as codes, so that a case may send them, with their labels aside."""
    if not variables:
        raise empty_file()

    def blocks(_: Hints) -> Iterator[Block]:
        rows = size = 0
        for frame in frames():
            columns = [_whole(as_cells(column)) for column in columns_of(frame)]
            rows += len(frame)
            size += text_bytes(columns)
            reading.check_rows(rows)
            reading.check_bytes(max(size, rows * len(columns)))
            yield pl.DataFrame(list(map(_without_missing, columns, variables)))

    coded = set() if reading.scoring else _wholly_labelled(variables, blocks({}))
    if coded:
        names = quote_some(variables[place].name for place in sorted(coded))
        reading.note(f"Read {names} as categories, since each of their values has a label.")
    for variable in [variable for variable in variables if variable.missing][:20]:
        ranges = (" to ".join(map(_text, dict.fromkeys(ends))) for ends in variable.missing)
        reading.note(
            f"Read {', '.join(ranges)} as missing in {quote(variable.name)}, as the file declares."
        )
    labels = {place: _labels(item, place in coded) for place, item in enumerate(variables)}
    return Grid([cell_text(variable.name) for variable in variables], blocks, labels=labels)


def _whole(cells: pl.Series) -> pl.Series:
    """These formats keep a record number as a float, and it should not come back as 7.0."""
    whole = cells.dtype == pl.Float64 and ((cells % 1 == 0) & (cells.abs() < 2**53)).all()
    return cells.cast(pl.Int64) if whole else cells


def _without_missing(cells: pl.Series, variable: Variable) -> pl.Series:
    for low, high in variable.missing:
        if isinstance(low, str) == (cells.dtype == pl.String):
            cells = cells.set(((cells >= low) & (cells <= high)).fill_null(False), None)
    return cells


def _wholly_labelled(variables: list[Variable], blocks: Iterator[Block]) -> set[int]:
    """The columns in which every value has a label. These are categories, not quantities."""
    seen: dict[int, set[Code]] = {p: set() for p, item in enumerate(variables) if item.values}
    while seen and isinstance(block := next(blocks, None), pl.DataFrame):
        for place in list(seen):
            cells = block.to_series(place).drop_nulls()
            seen[place].update(cells.drop_nans().unique() if cells.dtype.is_numeric() else [""])
            if not seen[place] <= variables[place].values.keys():
                del seen[place]
    # With two codes nothing is lost as a number, and rules such as `above` still apply.
    return {place for place, codes in seen.items() if len(codes) > 2}


def _labels(variable: Variable, coded: bool) -> VariableLabels:
    words = {code: _tidy(text) for code, text in variable.values.items() if _tidy(text)}
    single = [low for low, high in variable.missing if low == high]
    missing = dict.fromkeys([*single, *filter(variable.is_missing, words)])
    return VariableLabels(
        _tidy(variable.label or "") or None,
        tuple((_text(code), text) for code, text in words.items() if code not in missing),
        tuple(map(_text, missing)),
        coded,
    )


def _text(code: Code) -> str:
    return cell_text(code) if isinstance(code, str) else number_label(code)


def _tidy(label: str) -> str:
    return " ".join(label.replace("\0", " ").split())[:MOST_CHARACTERS]
