"""What each band holds as it is served, and which rate buys which fraction."""

import math
from dataclasses import replace

import numpy as np

from core.arrays import Flags, Ints, Json
from core.evidence.low_risk import Cuts, rows_needed
from core.privacy import FEWEST_ROWS
from core.risk.bands import BANDS, HIGH, LOW, MODERATE, highest_low_score, low_cuts
from core.risk.model import RiskModel
from core.risk.report.performance import event_count
from core.risk.rules import CodedRule
from core.risk.serving import estimated_share
from core.risk.validation import Validation

RATES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3)
MANY_HELD = 0.3  # of the rows: enough to be why there is no low band


def bands_section(model: RiskModel, validation: Validation, band: Ints) -> Json:
    bands, settings = model.bands, model.bands.settings
    cuts = low_cuts(validation, bands.may_be_low(validation), bands.high_cut)
    rates = _rates(validation, settings.low_risk_rate)
    choices = [_choice(model, validation, cuts, rate) for rate in rates]
    has_low = math.isfinite(bands.low_cut)
    was_searched = has_low and len(np.unique(validation.fold)) > 1
    scores_high = (validation.served > bands.high_cut).any()
    why_none = None if has_low else _why_none(settings.low_risk_rate, cuts, choices)
    held = 1 - cuts.total / len(band)
    if (
        why_none
        and settings.low_risk_rate
        and (model.later or model.competing)
        and held > MANY_HELD
    ):
        why_none += (
            f" Guards, such as a high risk later or of a competing event, hold back {held:.0%} of"
            " patients."
        )
    uncounted = [rule for rule in bands.rules if validation.rows_of(rule) is None]
    return {
        "low_risk_rate": settings.low_risk_rate,
        "high_risk_share": settings.high_risk_share,
        "high_risk_probability": settings.high_risk_probability,
        "low_up_to": _probability(model, bands.low_cut),
        "high_above": _high_above(model) if scores_high else None,
        "why_no_low_band": why_none,
        "counted": validation.guards is not None and not uncounted,
        "table": _estimate(model, band, uncounted) if uncounted else _table(validation, band),
        "low_cross_fitted": _cross_fitted(model, validation) if was_searched else None,
        "choices": choices,
        "rules": [
            {"title": rule.title, "condition": rule.condition} | _caught(model, validation, coded)
            for rule, coded in zip(settings.rules, bands.rules, strict=True)
        ],
    }


def _caught(model: RiskModel, validation: Validation, rule: CodedRule) -> Json:
    """No counts where the rule catches so few rows, or so nearly all, that one would show."""
    counted = validation.rows_of(rule)
    if counted is None:
        return {"rows": None, "events": None, "share": round(estimated_share(model, rule), 2)}
    rows, total = int(counted.fires.sum()), len(counted.fires)
    if 0 < rows < FEWEST_ROWS or 0 < total - rows < FEWEST_ROWS:
        return {"rows": None, "events": None, "share": round(rows / total, 2)}
    events = int(validation.outcome[counted.fires].sum())
    return {"rows": rows, "events": events, "share": rows / total}


def _high_above(model: RiskModel) -> float | None:
    if model.bands.high_cut == -math.inf:  # The site's probability is below everyone's.
        return model.bands.settings.high_risk_probability
    return _probability(model, model.bands.high_cut)


def _probability(model: RiskModel, cut: float) -> float | None:
    if not math.isfinite(cut):
        return None
    return float(f"{model.scale.probability(np.array([cut]))[0]:.3g}")


def counted_in(band: Ints) -> Ints:
    """A band too small to show has its events counted with the moderate band's."""
    rows = np.bincount(band, minlength=len(BANDS))
    host = MODERATE if rows[MODERATE] >= FEWEST_ROWS else rows.argmax()
    return np.where(rows < FEWEST_ROWS, host, np.arange(len(BANDS)))[band]


def _table(validation: Validation, band: Ints) -> list[Json]:
    shown = counted_in(band)
    return [
        event_count(validation, shown == code)
        | {"band": name, "share": float((band == code).mean())}
        for code, name in enumerate(BANDS)
    ]


def _estimate(model: RiskModel, band: Ints, uncounted: list[CodedRule]) -> list[Json]:
    """Without the rows' inputs, a rule is taken to fire as often in each band."""
    spared = math.prod(1 - estimated_share(model, rule) for rule in uncounted)
    shares = np.bincount(band, minlength=len(BANDS)) / len(band) * spared
    shares[HIGH] += 1 - spared
    unknown = {"events": None, "event_rate": None}
    return [
        {"band": name, "share": share, "rows": round(share * len(band))} | unknown
        for name, share in zip(BANDS, shares.tolist(), strict=True)
    ]


def _rates(validation: Validation, chosen: float | None) -> list[float]:
    """Rates above the cohort's own would call nearly everyone low."""
    useful = {rate for rate in RATES if rate < validation.event_rate}
    return sorted(useful if chosen is None else useful | {chosen})


def _low_at(model: RiskModel, validation: Validation, cuts: Cuts, rate: float) -> Flags:
    bands = replace(model.bands, low_cut=highest_low_score(cuts, model.scale, rate))
    return np.asarray(bands.as_served(validation) == LOW)


def _choice(model: RiskModel, validation: Validation, cuts: Cuts, rate: float) -> Json:
    low = _low_at(model, validation, cuts, rate)
    low &= low.sum() >= FEWEST_ROWS  # Rules can leave so few that one's outcome would show.
    rows, events = int(low.sum()), int(validation.outcome[low].sum())
    return {"rate": rate, "share": rows / len(low), "rows": rows, "events": events}


def _cross_fitted(model: RiskModel, validation: Validation) -> Json:
    """The low band with each fold's cut chosen without that fold."""
    rate, fold = model.bands.settings.low_risk_rate, validation.fold
    assert rate is not None
    low = np.zeros(len(fold), dtype=bool)
    for k in np.unique(fold):
        known = model.bands.may_be_low(validation) & (fold < k if validation.forward else fold != k)
        cuts = low_cuts(validation, known, model.bands.high_cut)
        low |= (fold == k) & _low_at(model, validation, cuts, rate)
    return event_count(validation, low)


def _why_none(rate: float | None, cuts: Cuts, choices: list[Json]) -> str:
    if rate is None:
        cause = "The site has not said which event rate it accepts (low_risk_rate)."
    elif any(choice["rows"] for choice in choices if choice["rate"] == rate):
        cause = "The rows on which this version's bands were cut did not support a low band."
    elif cuts.effective_rows.max(initial=0) < rows_needed(rate):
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
