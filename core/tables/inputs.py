"""The columns that a model reads, as training found them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from core.arrays import Coded, Floats
from core.errors import InputError
from core.state import storable
from core.tables.cells import quote
from core.tables.coding import Coder
from core.tables.columns import Spelling
from core.tables.table import Table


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
    floor: float | None = None  # beyond these two, a value is far outside training
    ceiling: float | None = None
    made_of: str = "text"  # what a category's cells were stored as: text, number or date
    identifying: bool = False  # its categories are about one a row, as names or record numbers are


def describe_inputs(
    table: Table, names: Sequence[str], categorical: Collection[str] = ()
) -> tuple[Input, ...]:
    return tuple(_describe(table, name, name in categorical) for name in names)


def code_table(inputs: Sequence[Input], table: Table) -> Coded:
    """The inputs of the table that they were described from, or of one with the same types."""
    values = np.empty((len(table), len(inputs)))
    for place, item in enumerate(inputs):
        values[:, place] = Coder(item).code_stored(table.values(item.name))
        if np.isinf(values[:, place]).any():
            raise InputError(
                "invalid_value", f"Column {quote(item.name)} does not hold {item.type}s alone."
            )
    return Coded(values, tuple(len(item.categories) for item in inputs))


def _describe(table: Table, name: str, categorical: bool) -> Input:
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
            values = table.times(name)
            return _with_range(replace(item, type=column.type), values[~np.isnan(values)])
        item = replace(item, made_of=column.type)
    labels = table.labels(name).drop_nulls().unique().to_list()
    return replace(
        item,
        categories=tuple(sorted(labels, key=float if item.made_of == "number" else str)),
        identifying=column.type == "text" or len(labels) > max(10, cells.count() / 5),
    )


def _with_range(item: Input, values: Floats) -> Input:
    """The training range, and how far beyond it a value may lie before it draws a warning."""
    if not len(values):
        return item
    low, high = float(values.min()), float(values.max())
    # The range of the bulk, so that one age of 65,526 in training does not excuse an age of 700.
    bottom, top = np.quantile(values, [0.001, 0.999], method="nearest")
    span = (top - bottom) or (high - low) or 2 * max(abs(low), 1.0)
    sane = values[(values >= bottom - 10 * span) & (values <= top + 10 * span)]
    margin = span * (0.75 + 10 / len(values))  # few rows show little of the range
    floor, ceiling = min(sane.min(), bottom - margin), max(sane.max(), top + margin)
    if low >= 0 and item.type == "number" and len(values) >= 20:
        floor = max(floor, 0.0)  # negative for the first time: a sentinel such as -1
    return replace(item, low=low, high=high, floor=float(floor), ceiling=float(ceiling))
