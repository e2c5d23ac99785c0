"""What each band holds, and which rate buys which fraction."""

import math

import numpy as np

from core.arrays import Flags, Floats, Ints, Json
from core.evidence.low_risk import Cuts, rows_needed
from core.evidence.privacy import FEWEST_ROWS
from core.risk.bands import BANDS, HIGH, MODERATE, low_cuts
from core.risk.model import RiskModel
from core.risk.report.performance import event_count
from core.risk.validation import Validation

RATES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3)


def bands_section(model: RiskModel, validation: Validation, band: Ints, rules: list[Json]) -> Json:
    bands, settings = model.bands, model.bands.settings
    cuts = low_cuts(validation, validation.determined, bands.high_cut)
    choices = [
        _choice(validation, cuts, rate) for rate in _rates(validation, settings.low_risk_rate)
    ]
    has_low = math.isfinite(bands.low_cut)
    was_searched = has_low and len(np.unique(validation.fold)) > 1
    return {
        "low_risk_rate": settings.low_risk_rate,
        "high_risk_share": settings.high_risk_share,
        "low_up_to": _probability(model, bands.low_cut),
        "high_above": _probability(model, bands.high_cut) if (band == HIGH).any() else None,
        "why_no_low_band": None if has_low else _why_none(settings.low_risk_rate, cuts, choices),
        "table": _table(validation, band),
        "low_cross_fitted": _cross_fitted(model, validation) if was_searched else None,
        "choices": choices,
        "rules": rules,
    }


def rule_counts(model: RiskModel, values: Floats, outcome: Flags) -> list[Json]:
    """How many rows each rule catches; None where so few, or so nearly all, that one would show."""
    counts = []
    for rule in model.bands.rules:
        fired = rule.fires(values)
        rows = int(fired.sum())
        hidden = 0 < rows < FEWEST_ROWS or 0 < len(fired) - rows < FEWEST_ROWS
        found = {"rows": rows, "events": int(outcome[fired].sum())}
        counts.append({"title": rule.title} | (dict.fromkeys(found) if hidden else found))
    return counts


def _probability(model: RiskModel, cut: float) -> float | None:
    if not math.isfinite(cut):
        return None
    return float(f"{model.scale.probability(np.array([cut]))[0]:.3g}")


def _table(validation: Validation, band: Ints) -> list[Json]:
    """A band too small to show has its events counted with the moderate band's."""
    rows = np.bincount(band, minlength=len(BANDS))
    host = MODERATE if rows[MODERATE] >= FEWEST_ROWS else rows.argmax()
    counted_in = np.where(rows < FEWEST_ROWS, host, np.arange(len(BANDS)))[band]
    return [
        event_count(validation, counted_in == code)
        | {"band": name, "share": float(rows[code] / len(band))}
        for code, name in enumerate(BANDS)
    ]


def _rates(validation: Validation, chosen: float | None) -> list[float]:
    """Rates above the cohort's own would call nearly everyone low."""
    useful = {rate for rate in RATES if rate < validation.outcome.mean()}
    return sorted(useful if chosen is None else useful | {chosen})


def _choice(validation: Validation, cuts: Cuts, rate: float) -> Json:
    low = validation.determined & (validation.served <= cuts.highest_low_score(rate))
    rows, events = int(low.sum()), int(validation.outcome[low].sum())
    return {"rate": rate, "share": rows / len(low), "rows": rows, "events": events}


def _cross_fitted(model: RiskModel, validation: Validation) -> Json:
    """The low band with each fold's cut chosen without that fold."""
    rate, fold = model.bands.settings.low_risk_rate, validation.fold
    assert rate is not None
    low = np.zeros(len(fold), dtype=bool)
    for k in np.unique(fold):
        known = validation.determined & (fold < k if validation.forward else fold != k)
        cut = low_cuts(validation, known, model.bands.high_cut).highest_low_score(rate)
        low |= (fold == k) & validation.determined & (validation.served <= cut)
    return event_count(validation, low)


def _why_none(rate: float | None, cuts: Cuts, choices: list[Json]) -> str:
    if rate is None:
        cause = "The site has not said which event rate it accepts (low_risk_rate)."
    elif cuts.worth.max(initial=0) < rows_needed(rate):
        cause = (
            f"Showing a rate of at most {100 * rate:g}% takes {rows_needed(rate):,} independent"
            " low-risk patients even with no event among them, and this cohort is worth fewer."
        )
    else:
        cause = (
            "No lowest-risk fraction of this cohort has an event rate of at most"
            f" {100 * rate:g}% with 95% confidence."
        )
    supported = next((choice for choice in choices if choice["rows"]), None)
    if supported is None:
        return cause
    return (
        f"{cause} A rate of {100 * supported['rate']:g}% would make"
        f" {supported['share']:.0%} of patients low."
    )
