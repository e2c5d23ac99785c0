"""A cohort and its model without the inputs that the method did not keep."""

from dataclasses import replace

import numpy as np

from core.evidence.ordinary import ordinary_values
from core.inputs.description import coded, split_inputs
from core.inputs.fitting import among_themselves
from core.ranking.additive.curves import AdditiveScorer
from core.ranking.contract import CrossFit
from core.ranking.scorer import Scorer
from core.risk.cohort import RiskCohort
from core.risk.red_flags import offer_red_flags
from core.risk.spec import RiskSpec
from core.risk.wording import Wording


def narrowed(
    built: RiskCohort, spec: RiskSpec, fits: list[CrossFit]
) -> tuple[RiskCohort, list[Scorer]]:
    """The served scorers of `fits`, and the cohort that they read. A rule keeps its input too."""
    scorers, selection = [fit.scorer for fit in fits], fits[0].selection
    ruled = {rule.column for rule in spec.rules}
    kept = [
        index
        for index, item in enumerate(built.inputs)
        if not selection or index in selection.kept[-1] or item.name in ruled
    ]
    if len(kept) == len(built.inputs):
        return built, scorers
    flat, series = split_inputs([built.inputs[index] for index in kept])
    inputs = (*flat, *(among_themselves(series, built.rows.table) if series else ()))
    columns = np.flatnonzero(np.isin(built.cohort.inputs.owners, kept))
    values = np.ascontiguousarray(built.cohort.inputs.values[:, columns])
    cohort = replace(built.cohort, inputs=coded(inputs, values), directions=())
    fewer: list[Scorer] = [
        scorer.among(columns.tolist()) for scorer in scorers if isinstance(scorer, AdditiveScorer)
    ]
    return replace(built, inputs=inputs, cohort=cohort), fewer


def unread_red_flags(offered: RiskCohort, spec: RiskSpec, unread: set[str]) -> tuple[str, ...]:
    """The usual red flags that only the inputs in `unread` would show."""
    if not unread:
        return ()
    wordings = Wording.of_all(offered.inputs, spec.columns)
    flags = offer_red_flags(wordings, ordinary_values(offered.cohort.inputs), spec.about, ())
    return tuple(flag.title for flag in flags if flag.column in unread)
