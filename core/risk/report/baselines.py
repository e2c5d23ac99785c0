"""The model beside a score that the site uses today, on the patients who have one."""

import numpy as np

from core.arrays import Flags, Floats, Ints, Json
from core.evidence.decisions import paired_net_benefit
from core.evidence.discrimination import auroc_within
from core.evidence.scale_fitting import cross_fitted_probability, fit_scale, fit_steps
from core.evidence.workload import SameWorkload
from core.privacy import FEWEST_ROWS, shared_quantiles, spaced_cuts
from core.risk.baselines import BaselineScores
from core.risk.outcome import has_enough
from core.risk.report.comparisons import comparison
from core.risk.report.performance import event_count
from core.risk.validation import Validation
from core.splits import Design

MOST_LEVELS = 40
SHARES = np.array([1, *range(5, 100, 5), 99]) / 100  # where a score with more values is cut
FOLDS = 5
# The values from one cut on, those short of another, and those between the two.
RANGES = {
    "higher": ("{0} or higher", "below {1}", "{0} to below {1}"),
    "lower": ("{0} or lower", "above {1}", "above {1} to {0}"),
    "text": ("{0} or riskier", "safer than {1}", "{0} or riskier, but safer than {1}"),
}


def baseline_comparison(validation: Validation, baseline: BaselineScores) -> Json:
    """An item of the report's `comparisons`."""
    scored = ~np.isnan(baseline.risk)
    rows, risk = np.flatnonzero(scored), baseline.risk[scored]
    cuts = _cuts(risk, bool(baseline.names))
    level = np.where(scored, np.searchsorted(cuts, baseline.risk, "right"), -1)
    workload = SameWorkload(
        validation.outcome[rows],
        validation.score[rows],
        level[rows],
        validation.scored_by[rows],
        validation.sampling.take(rows),
    )
    levels = [
        {"value": _level_name(baseline, cuts, k, baseline.risk[level == k])}
        | event_count(validation, level == k)
        for k in range(len(cuts), -1, -1)
    ]
    details: Json = {
        "riskier": baseline.riskier,
        "role": baseline.role,
        "scored": event_count(validation, scored),
        "model_auroc": _auroc(validation, scored),
        "unscored": event_count(validation, ~scored) | {"model_auroc": _auroc(validation, ~scored)},
        "levels": levels,
        "out_of_order": _out_of_order(levels),
        "workloads": [
            {"cut": _cut_name(baseline, cuts[k - 1], risk)} | workload.caught(k)
            for k in range(len(cuts), 0, -1)
        ],
        "moves": workload.moves() if len(cuts) else None,
        "net_benefit": _net_benefit(validation, rows, risk),
    }
    if 0 < (~scored).sum() < FEWEST_ROWS:  # Subtraction from the whole would give their outcomes.
        for counted in (details["scored"], *levels):
            counted |= {"events": None, "event_rate": None}
        for point in details["net_benefit"]:
            point["treat_all"] = None
    item = comparison(validation, baseline.column, baseline.label, baseline.risk, rows)
    return item | {"baseline": details}


def _cuts(risk: Floats, is_text: bool) -> Floats:
    """The least risk that each cut flags, rising. None is a value that only a few rows have."""
    values, counts = np.unique(risk, return_counts=True)
    has_levels = is_text or len(values) <= MOST_LEVELS
    cuts = (
        values[counts >= FEWEST_ROWS] if has_levels else np.unique(shared_quantiles(risk, SHARES))
    )
    return cuts[spaced_cuts(np.searchsorted(np.sort(risk), cuts), len(risk))]


def _ranges(baseline: BaselineScores) -> tuple[str, str, str]:
    return RANGES["text" if baseline.names else baseline.riskier]


def _cut_name(baseline: BaselineScores, cut: float, risk: Floats) -> str:
    name = baseline.spelt(cut)
    return name if cut == risk.max() else _ranges(baseline)[0].format(name)


def _level_name(baseline: BaselineScores, cuts: Floats, level: int, risks: Floats) -> str:
    if risks.min() == risks.max():
        return baseline.spelt(risks[0])
    if not len(cuts):
        return "any"
    start, end = ["", *map(baseline.spelt, cuts), ""][level : level + 2]
    return _ranges(baseline)[2 if start and end else 0 if start else 1].format(start, end)


def _out_of_order(levels: list[Json]) -> list[str]:
    """The end levels whose event rates belie their place, as a code for no score's would."""
    if len(levels) < 3:
        return []

    def is_above(level: Json, other: Json) -> bool:
        rate, lesser = level["event_rate"], other["event_rate"]
        return bool(rate and lesser and rate["low"] > lesser["high"])

    riskiest = any(is_above(other, levels[0]) for other in levels[1:3])
    safest = any(is_above(levels[-1], other) for other in levels[-3:-1])
    return [levels[0]["value"]] * riskiest + [levels[-1]["value"]] * safest


def _auroc(validation: Validation, within: Flags) -> Json | None:
    if not within.any() or not has_enough(validation.target.take(within)):
        return None
    sampling = validation.sampling.take(within)
    area = auroc_within(
        validation.outcome[within],
        validation.score[within],
        validation.scored_by[within],
        sampling.weights(within.sum()),
    )
    return dict(sampling.around(area, "logit"))


def _net_benefit(validation: Validation, rows: Ints, risk: Floats) -> list[Json]:
    theirs = baseline_probability(validation, rows, risk)
    both = ~np.isnan(theirs + validation.probability[rows])
    rows, theirs = rows[both], theirs[both]
    if not len(rows) or not has_enough(validation.target.take(rows)):
        return []
    ours, sampling = validation.probability[rows], validation.sampling.take(rows)
    return paired_net_benefit(validation.outcome[rows], ours, theirs, sampling)


def baseline_probability(validation: Validation, rows: Ints, risk: Floats) -> Floats:
    """The score as a probability, calibrated out of fold.

    The model's own smooth curve suits a fine score, but a scale's risk may rise in uneven steps.
    So that a poor calibration never flatters the model, the score gets the better of the two.
    """
    outcome, sampling = validation.outcome[rows], validation.sampling.take(rows)
    fold = validation.fold[rows]
    if not validation.forward and len(np.unique(fold)) < FOLDS:  # as in an evaluation
        groups = sampling.groups
        if groups is not None and len(sampling.group_sizes) < FOLDS:
            groups = None
        for k, part in enumerate(Design(outcome.astype(np.int64), groups).folds(FOLDS, 0)):
            fold[part.test] = k
    fitted = (
        cross_fitted_probability(fit, risk, outcome, fold, validation.forward, sampling)
        for fit in (fit_scale, fit_steps)
    )
    weights = sampling.weights(len(rows))
    probability = min(fitted, key=lambda found: np.nansum(weights * (outcome - found) ** 2))
    for k in np.unique(fold)[1:] if validation.forward else ():
        if not has_enough(validation.target.take(rows[fold < k])):  # The score was new then.
            probability[fold == k] = np.nan
    return probability
