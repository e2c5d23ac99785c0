"""Learning who is likely to meet a grave competing event."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from core.cells.text import category_key, cell_text
from core.evidence.scale_fitting import fit_scale
from core.ranking.auto.estimator import additive_scorer
from core.ranking.cohort import Cohort
from core.risk.bands import twice_the_odds
from core.risk.competing import CompetingRisk
from core.risk.follow_up import ENDS_LIFE
from core.risk.outcome import FEWEST_EVENTS, Labelled
from core.risk.spec import ColumnMeaning
from core.tables.table import Value
from core.targets.target import CENSORED, COMPETING, EVENT

ENDS_WELL = re.compile(
    r"\b(discharge|home\b|alive|recover|cure|healed|resolved|remission|weaned|extubat)", re.I
)
ENDS_ILL = re.compile(rf"{ENDS_LIFE.pattern}|hospice|palliat", re.I)


def fit_competing(
    rows: Labelled, cohort: Cohort, columns: Mapping[str, ColumnMeaning], seed: int
) -> CompetingRisk | None:
    """None where too few patients met a grave competing event by the first horizon."""
    if not (grave := _grave_values(rows, columns)):
        return None
    ended = np.where(cohort.target.ends == CENSORED, CENSORED, COMPETING)
    ends = np.where(rows.table.matches(rows.outcome.column, grave), EVENT, ended)
    target = replace(cohort.target, ends=ends)
    if target.events.sum() < FEWEST_EVENTS:
        return None
    scorer = additive_scorer(replace(cohort, target=target), seed)
    scale = fit_scale(scorer.score(cohort.inputs.values), target.events, target.weights)
    # Twice the odds of a rare end are no cause for alarm, and an even chance always is.
    limit = min(0.5, max(twice_the_odds(target.rate), cohort.target.rate))
    allowed = scale.probability(scale.scores) <= limit
    if allowed.all():
        return None
    return CompetingRisk(scorer, float(scale.scores[allowed].max(initial=-np.inf)))


def _grave_values(rows: Labelled, columns: Mapping[str, ColumnMeaning]) -> list[Value]:
    """The competing events, less those whose names or labels say that the patient did well."""
    name, follow_up = rows.outcome.column, rows.outcome.follow_up
    labels = dict(rows.table.column(name).values) | columns.get(name, ColumnMeaning()).values
    by_code = {category_key(code): label for code, label in labels.items()}

    def is_grave(value: Value) -> bool:
        words = by_code.get(category_key(cell_text(value)), cell_text(value))
        return bool(ENDS_ILL.search(words) or not ENDS_WELL.search(words))

    return list(filter(is_grave, follow_up.competing if follow_up else ()))
