"""Validation rows as the service would treat them, were they sent to it as cases."""

from dataclasses import replace

import numpy as np

from core.arrays import Floats
from core.inputs.batch import CaseOptions
from core.inputs.cases import CaseReader
from core.risk.model import RiskModel
from core.risk.rules import CodedRule
from core.risk.validation import Validation
from core.tables.table import Table

_AS_THEY_ARE = CaseOptions(absent="missing", invalid="flag")


def as_served(model: RiskModel, validation: Validation, rows: Table) -> Validation:
    """The validation with abstention and guards applied to its `rows`. Scores stay as they are."""
    cases = CaseReader(model.inputs).from_table(rows, _AS_THEY_ARE)
    determined, guards = model.vetting.determined(cases, {}), model.vetting.guards(cases)
    return replace(validation, determined=determined, guards=guards, places=rows.rows)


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
