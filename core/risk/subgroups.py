"""Dividing a cohort by one column, into parts large enough to be reported."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from core.arrays import Floats, Ints
from core.evidence.ordinary import FEW_VALUES
from core.formats.state import storable
from core.inputs.description import code_table, describe_inputs
from core.privacy import shared_quantiles
from core.risk.spec import ColumnMeaning
from core.risk.wording import Wording
from core.tables.table import Table


@storable("subgroups")
@dataclass(frozen=True)
class Subgroups:
    column: str
    label: str
    names: tuple[str, ...]
    codes: Ints  # each row's index into `names`

    def take(self, rows: Ints) -> "Subgroups":
        return replace(self, codes=self.codes[rows])


def divide(
    table: Table, name: str, categorical: Collection[str], columns: Mapping[str, ColumnMeaning]
) -> Subgroups:
    """By value, or by quartile for a number with many values. Missing cells are a part too."""
    (item,) = describe_inputs(table, [name], categorical)
    wording = Wording.of(item, columns)
    values = code_table([item], table).values[:, 0]
    measured = ~np.isnan(values)
    levels = np.unique(values[measured])
    if not item.ordered or len(levels) <= FEW_VALUES:
        names = [wording.text(level) for level in levels]
        codes = np.searchsorted(levels, values)
    else:
        edges = np.unique(shared_quantiles(values, (0.25, 0.5, 0.75)))
        names = _range_names(wording, edges)
        codes = np.searchsorted(edges, values, "right")
    codes = np.where(measured, codes, len(names))
    return Subgroups(name, wording.label, (*names, wording.text(np.nan)), codes)


def _range_names(wording: Wording, edges: Floats) -> list[str]:
    if not len(edges):
        return ["recorded"]
    between = [f"{wording.text(a)} to below {wording.quantity(b)}" for a, b in pairwise(edges)]
    first, last = wording.quantity(edges[0]), wording.quantity(edges[-1])
    return [f"below {first}", *between, f"{last} and above"]
