"""The columns that a model reads, as training found them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from core.arrays import UNSEEN, Coded
from core.state import storable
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
    spelling: Spelling = Spelling()


def describe_inputs(
    table: Table, names: Sequence[str], categorical: Collection[str] = ()
) -> tuple[Input, ...]:
    inputs = []
    for name in names:
        column, values = table.column(name), table.values(name)
        share = values.null_count() / len(table)
        if column.type == "number" and name not in categorical:
            numbers = values.drop_nulls().to_numpy()
            low, high = (float(numbers.min()), float(numbers.max())) if len(numbers) else (0, 0)
            inputs.append(Input(name, "number", (), low, high, share, column.spelling))
        else:
            categories = tuple(table.labels(name).drop_nulls().unique().sort())
            inputs.append(Input(name, "category", categories, None, None, share, column.spelling))
    return tuple(inputs)


def code_table(inputs: Sequence[Input], table: Table) -> Coded:
    values = np.empty((len(table), len(inputs)))
    for index, item in enumerate(inputs):
        if item.type == "category":
            labels = table.labels(item.name)
            codes = labels.replace_strict(
                item.categories,
                range(len(item.categories)),
                default=UNSEEN,
                return_dtype=pl.Float64,
            )
            values[:, index] = np.where(labels.is_null().to_numpy(), np.nan, codes.to_numpy())
        else:
            values[:, index] = table.times(item.name)
    return Coded(values, tuple(len(item.categories) for item in inputs))
