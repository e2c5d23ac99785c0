"""New cases, read by a model's own column types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from core.arrays import UNSEEN, Flags, Floats
from core.errors import InputError
from core.tables.inputs import Input, code_table
from core.tables.options import Limits, ReadOptions
from core.tables.table import Table


@dataclass(frozen=True)
class CaseOptions:
    id_column: str | None = None
    absent: Literal["refuse", "missing"] = "refuse"
    invalid: Literal["refuse", "flag"] = "refuse"
    file: ReadOptions | None = None  # for `from_file`: encoding, separator, decimal, sheet


@dataclass(frozen=True)
class CaseWarning:
    code: str  # unseen_category, outside_training or invalid_value
    column: str
    message: str


@dataclass(frozen=True)
class Cases:
    values: Floats  # (cases, inputs), coded as in `Coded`
    ids: list[Any] | None
    warnings: dict[int, list[CaseWarning]]
    invalid: Flags  # (cases,)
    outside: Flags  # (cases, inputs): far outside training
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)


class CaseReader:
    def __init__(self, inputs: Sequence[Input], id_column: str | None = None) -> None:
        self.inputs = tuple(inputs)
        self.id_column = id_column

    def from_records(
        self, records: Sequence[Mapping[str, Any]], options: CaseOptions | None = None
    ) -> Cases:
        values = np.full((len(records), len(self.inputs)), np.nan)
        for row, record in enumerate(records):
            for index, item in enumerate(self.inputs):
                if item.name not in record:
                    raise InputError("absent_input", f"Case {row} has no {item.name!r}.")
                cell = record[item.name]
                if cell is None:
                    continue
                if item.type == "category":
                    label = str(cell).strip().removesuffix(".0")
                    known = label in item.categories
                    values[row, index] = item.categories.index(label) if known else UNSEEN
                else:
                    values[row, index] = float(cell)
        name = (options and options.id_column) or self.id_column
        return _cases(values, [record.get(name) for record in records] if name else None)

    def from_file(
        self, content: bytes, options: CaseOptions | None = None, limits: Limits | None = None
    ) -> Cases:
        return self.from_records(pl.read_csv(content, infer_schema=False).to_dicts(), options)

    def from_table(self, table: Table, options: CaseOptions | None = None) -> Cases:
        name = (options and options.id_column) or self.id_column
        ids = table.labels(name).to_list() if name else None
        return _cases(code_table(self.inputs, table).values, ids)


def _cases(values: Floats, ids: list[Any] | None) -> Cases:
    return Cases(values, ids, {}, np.zeros(len(values), bool), np.zeros(values.shape, bool))
