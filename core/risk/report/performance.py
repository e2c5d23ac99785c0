"""How well the model does, overall and by subgroup."""

from dataclasses import replace

import numpy as np

from core.arrays import Flags, Ints, Json
from core.evidence.calibration import calibration
from core.evidence.decisions import decision_curve, threshold_table
from core.evidence.discrimination import discrimination
from core.privacy import FEWEST_ROWS, shown_levels
from core.risk.bands import LOW
from core.risk.outcome import has_enough
from core.risk.report.cohort import POOLED
from core.risk.subgroups import Subgroups
from core.risk.validation import Validation

MOST_SUBGROUPS = 12
MOST_UNRESOLVED = 0.1


def performance(validation: Validation, rows: Ints) -> Json:
    outcome, sampling = validation.outcome[rows], validation.sampling
    figures = discrimination(
        outcome, validation.score[rows], validation.scored_by[rows], sampling.take(rows)
    )
    rows = calibrated_rows(validation, rows)
    if not len(rows):
        return figures | {"calibration": None, "decision_curve": [], "thresholds": []}
    outcome, probability = validation.outcome[rows], validation.probability[rows]
    sampling = sampling.take(rows)
    return figures | {
        "calibration": calibration(outcome, probability, sampling),
        "decision_curve": decision_curve(outcome, probability, sampling.weights(len(rows))),
        "thresholds": threshold_table(outcome, probability, sampling),
    }


def calibrated_rows(validation: Validation, rows: Ints) -> Ints:
    """Those that have a probability; none if they are too few to judge it."""
    rows = rows[~np.isnan(validation.probability[rows])]
    return rows if has_enough(validation.target.take(rows)) else rows[:0]


def subgroup_section(validation: Validation, subgroups: Subgroups, band: Ints) -> Json:
    shown = shown_levels(np.bincount(subgroups.codes), MOST_SUBGROUPS)
    parts = [(subgroups.names[code], subgroups.codes == code) for code in np.flatnonzero(shown)]
    if not shown[subgroups.codes].all():
        parts.append((POOLED, ~shown[subgroups.codes]))
    low = band == LOW
    split = _may_split(np.array([np.bincount(low[within], minlength=2) for _, within in parts]))
    levels = [
        event_count(validation, within)
        | {
            "value": name,
            "low_band": event_count(validation, within & low) if may_split else None,
            "performance": performance(validation, np.flatnonzero(within))
            if has_enough(validation.target.take(within))
            else None,
        }
        for (name, within), may_split in zip(parts, split, strict=True)
    ]
    return {"column": subgroups.column, "label": subgroups.label, "levels": levels}


def event_count(validation: Validation, within: Flags) -> Json:
    """The number of rows, and of their events unless the rows are too few to be anonymous.

    There is no rate for rows whose follow-up ended too long before the horizon.
    """
    rows, outcome = int(within.sum()), validation.outcome[within]
    if rows < FEWEST_ROWS:
        return {"rows": rows, "events": None, "event_rate": None}
    sampling = replace(validation.sampling, inflation=1.0).take(within)
    is_open = sampling.censoring and sampling.censoring.unresolved > MOST_UNRESOLVED
    rate = None if is_open else sampling.proportion(outcome)
    return {"rows": rows, "events": int(outcome.sum()), "event_rate": rate}


def _may_split(rows: Ints) -> Flags:
    """Of (levels, 2) counts outside and inside the low band: the levels that may show both.

    What is hidden could be found by subtraction from the band's totals, so it is never few rows.
    """
    shown = rows.min(axis=1) >= FEWEST_ROWS
    hidden = rows[~shown].sum(axis=0)
    if shown.any() and ((hidden > 0) & (hidden < FEWEST_ROWS)).any():
        shown[np.flatnonzero(shown)[rows[shown, 1].argmin()]] = False
    return np.asarray(shown)
