"""The columns that a model reads, as training found them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from core.arrays import Coded, Flags, Floats
from core.cells.categories import Categories, has_decimals
from core.cells.columns import Spelling
from core.cells.numerals import LARGEST
from core.cells.text import quote
from core.errors import InputError
from core.formats.state import storable
from core.inputs.coding import TWO_WAYS, Coder
from core.tables.table import Table

ANY = (-LARGEST, LARGEST)
NEAR, FAR = 0.05, 0.25  # margins, as shares of the training range
MOST_STRETCH = 6.0
LOWEST_RATIO = 0.8
STRAY_ROWS = 10  # at most, at each end
_QUANTILES = np.array([0.001, 0.05, 0.5, 0.95, 0.999])


@storable("input")
@dataclass(frozen=True)
class Input:
    name: str
    type: Literal["number", "category", "date"]
    categories: tuple[str, ...] = ()
    low: float | None = None  # the training range; a date is days since 1970
    high: float | None = None
    missing_share: float = 0.0
    spelling: Spelling = field(default_factory=Spelling)
    familiar: tuple[float, float] = ANY  # beyond this, a value is outside training
    credible: tuple[float, float] = ANY  # and beyond this, too far outside to trust a score
    plausible: tuple[float, float] = ANY  # as the job declared; training ignores cells beyond it
    made_of: str = "text"  # what a category's cells were stored as: text, number or date
    identifying: bool = False  # its categories are about one a row, as names or record numbers are
    by_value: bool = False  # a numeral means the category of its value, whatever zeros it has
    names: tuple[tuple[str, str], ...] = ()  # codes, each with its name in words

    def finder(self) -> Categories:
        return Categories(self.categories, self.by_value, self.made_of == "number")


def describe_inputs(
    table: Table,
    names: Sequence[str],
    categorical: Collection[str] = (),
    plausible: Mapping[str, tuple[float, float]] | None = None,
    words: Mapping[str, Mapping[str, str]] | None = None,
) -> tuple[Input, ...]:
    """`words` name a column's codes, in place of the names that its file has."""
    ranges, named = plausible or {}, words or {}
    return tuple(
        replace(
            _describe(table, name, name in categorical, ranges.get(name, ANY)),
            names=tuple(named.get(name, {}).items()) or table.column(name).values,
        )
        for name in names
    )


def code_table(inputs: Sequence[Input], table: Table, foreign: bool = False) -> Coded:
    """The inputs of the table that they were described from, or of a `foreign` one."""
    values = np.empty((len(table), len(inputs)))
    for place, item in enumerate(inputs):
        table.settled(item.name)
        coder = Coder(item)
        values[:, place], _ = (coder.code_foreign if foreign else coder.code_column)(
            table, item.name
        )
        if (values[:, place] == TWO_WAYS).any():
            raise InputError(
                "invalid_value",
                f"Column {quote(item.name)} has cells that the model's training data would read "
                "otherwise. Reread the data set with `decimal` or `date_order`.",
            )
        if np.isinf(values[:, place]).any():
            raise InputError(
                "invalid_value", f"Column {quote(item.name)} does not hold {item.type}s alone."
            )
        values[implausible(values[:, place], item.plausible), place] = np.nan
        if item.type == "number":
            table.check_measures(item.name, values[:, place])
    return Coded(values, tuple(len(item.categories) for item in inputs))


def implausible(values: Floats, plausible: tuple[float, float]) -> Flags:
    return (values < plausible[0]) | (values > plausible[1])


def _describe(table: Table, name: str, categorical: bool, plausible: tuple[float, float]) -> Input:
    column, cells = table.column(name), table.values(name)
    item = Input(
        name,
        "category",
        missing_share=cells.null_count() / max(len(cells), 1),
        spelling=column.spelling,
    )
    if column.type == "text" and not categorical:
        raise InputError(
            "text_column",
            f"Column {quote(name)} has too many different texts to be categories: it looks like "
            "an identifier or free text. Leave it out, list it under `categorical`, or reread the "
            "data set with its `type` as number.",
        )
    if column.type == "number" or column.type == "date":
        if not categorical:
            item = replace(
                item, type=column.type, plausible=plausible if column.type == "number" else ANY
            )
            values = table.measures(name)
            kept = values[~(np.isnan(values) | implausible(values, item.plausible))]
            return _with_range(
                replace(item, missing_share=1 - len(kept) / max(len(values), 1)), kept
            )
        item = replace(item, made_of=column.type)
    labels = table.labels(name).drop_nulls().unique().to_list()
    return replace(
        item,
        categories=tuple(sorted(sorted(labels), key=float if item.made_of == "number" else str)),
        by_value=not has_decimals(labels),
        identifying=column.type == "text" or len(labels) > max(10, cells.count() / 5),
    )


def _with_range(item: Input, values: Floats) -> Input:
    """The training range, and how far beyond it a value may lie before it is doubted."""
    if not len(values):
        return replace(item, familiar=item.plausible, credible=item.plausible)
    values = np.sort(values)
    low, high = float(values[0]), float(values[-1])
    # The range of the bulk, so that one age of 65,526 in training does not excuse an age of 700.
    bottom, lower, median, upper, top = values[np.rint((len(values) - 1) * _QUANTILES).astype(int)]
    span = (top - bottom) or (high - low) or 2 * max(abs(low), 1.0)
    sane = values[(values >= bottom - 10 * span) & (values <= top + 10 * span)]
    if len(sane) > STRAY_ROWS:
        bottom, top = min(bottom, sane[STRAY_ROWS]), max(top, sane[-1 - STRAY_ROWS])
    least, most = item.plausible
    if low >= 0 and item.type == "number" and len(values) >= 20:
        # A first negative value is a sentinel such as -1. And what never came near zero, such as
        # a pulse, is not far below the lowest seen.
        least = max(least, LOWEST_RATIO * bottom if bottom > top / 10 else 0.0)

    few = 10 / len(values)  # few rows show little of the range
    near, far = span * (NEAR + few), span * (FAR + few)
    credible = (
        float(max(least, bottom - far * _stretch(lower - bottom, median - lower))),
        float(min(most, top + far * _stretch(top - upper, upper - median))),
    )
    familiar = np.clip([min(sane[0], bottom - near), max(sane[-1], top + near)], *credible)
    return replace(item, low=low, high=high, familiar=tuple(familiar.tolist()), credible=credible)


def _stretch(tail: float, shoulder: float) -> float:
    """A long tail, as many lab results have, goes on far beyond what training saw of it."""
    return float(np.clip(tail / shoulder, 1, MOST_STRETCH)) if shoulder else MOST_STRETCH
