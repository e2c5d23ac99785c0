"""Validation rows as the service would treat them, were they sent to it as cases."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.inputs.batch import AS_THEY_ARE
from core.inputs.cases import CaseReader
from core.risk.model import RiskModel
from core.risk.outcome import Outcome, label_rows
from core.risk.rules import CodedRule
from core.risk.validation import Validation
from core.tables.table import Exclusion, Table
from core.targets.target import EVENT


def as_served(model: RiskModel, validation: Validation, rows: Table) -> Validation:
    """The validation with abstention and guards applied to its `rows`. Scores stay as they are."""
    cases = CaseReader(model.inputs).from_table(rows, AS_THEY_ARE)
    determined, guards = model.vetting.determined(cases, {}), model.vetting.guards(cases)
    return replace(validation, determined=determined, guards=guards, places=rows.rows)


def find_rows(
    validation: Validation, judged: Outcome, table: Table, exclude: Sequence[Exclusion]
) -> Table | None:
    """The validation's rows in its data set, or None if those there have other outcomes.

    Release 0.1.0 stored no places, so its rows are found again by `exclude`.
    """
    places = validation.places
    if places is None:
        rows = label_rows(table, judged, exclude).table
    elif places.min() >= 0 and places.max() < len(table):
        rows = table.take(places)
    else:
        return None
    had_event = rows.matches(judged.column, judged.positive)
    return rows if np.array_equal(had_event, validation.target.ends == EVENT) else None


def estimated_share(model: RiskModel, rule: CodedRule) -> float:
    """The share of training rows that a rule catches, from the model's summary of that input."""
    item, ordinary = model.inputs[rule.input], model.ordinary[rule.input]
    if ordinary.discrete:
        share = ordinary.shares[rule.catches(ordinary.values)].sum()
    else:
        edges = model.reference.inputs.edges[rule.input]
        edges = edges[np.isfinite(edges)]
        below = model.reference.input_counts[rule.input, : len(edges) + 1].cumsum()
        low, high = item.seen or (0, 0)
        knots: Floats = np.array([low, *edges, high], dtype=np.float64)
        under, within = np.interp([rule.below, rule.above], knots, np.append(0, below / below[-1]))
        share = under + 1 - within
    return float(share * (1 - ordinary.missing_share))
