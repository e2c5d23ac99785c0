"""Who was in the cohort."""

from functools import partial

import numpy as np

from core.arrays import Floats, Ints, Json
from core.evidence.attrition import compare_dropped
from core.evidence.intervals import Sampling
from core.evidence.ordinary import FEW_VALUES
from core.evidence.recording import reliance_on_gaps
from core.inputs.description import coded, comparable
from core.privacy import FEWEST_ROWS, shared_quantiles, shown_levels
from core.risk.model import RiskModel
from core.risk.outcome import Labelled
from core.risk.wording import Wording
from core.tables.copies import count_copies

MOST_LEVELS = 8
POOLED = "all others"


def cohort_section(model: RiskModel, rows: Labelled, values: Floats, groups: Ints | None) -> Json:
    sampling, events = Sampling(groups, censoring=rows.target.censoring()), rows.target.events
    risk = partial(predicted_risk, model)
    return {
        "rows": len(events),
        "dropped": rows.dropped,
        "without_outcome": compare_dropped(model.inputs, values, rows.unlabelled, risk),
        "copies": count_copies(comparable(model.inputs, values), rows.table),
        "events": int(events.sum()),
        "event_rate": sampling.proportion(events),
        "groups": None if groups is None else len(sampling.group_sizes),
        "characteristics": [
            _characteristics(wording, column)
            for wording, column in zip(model.wordings, values.T[: len(model.inputs)], strict=True)
        ],
        "telling_gaps": [
            {
                "columns": [model.inputs[place].name for place in found.inputs],
                "labels": [model.wordings[place].label for place in found.inputs],
                "rows": found.rows,
                "risk_if_blank": found.blank,
                "risk_if_recorded": found.recorded,
            }
            for found in reliance_on_gaps(
                risk, coded(model.inputs, values), events * sampling.weights(len(events))
            )
        ],
    }


def predicted_risk(model: RiskModel, values: Floats) -> Floats:
    return model.scale.probability(model.scorer.score(values))


def _characteristics(wording: Wording, column: Floats) -> Json:
    measured = column[~np.isnan(column)]
    values, counts = np.unique(measured, return_counts=True)
    quartiles, levels = None, None
    if not wording.input.ordered or len(values) <= FEW_VALUES:
        shown = shown_levels(counts, MOST_LEVELS)
        names = [wording.text(value) for value in values[shown]]
        parts = [*zip(names, counts[shown], strict=True), (POOLED, counts[~shown].sum())]
        levels = [
            {"value": name, "rows": int(count), "share": float(count / len(column))}
            for name, count in parts
            if count >= FEWEST_ROWS
        ]
    else:
        found = shared_quantiles(measured, (0.25, 0.5, 0.75))
        quartiles = [wording.value(value) for value in found] or None
    return wording.heading | {
        "type": wording.input.type,
        "missing_share": 1 - len(measured) / len(column),
        "quartiles": quartiles,
        "levels": levels,
    }
