"""What a change of bands or a recalibration changed, in sentences."""

from core.arrays import Json
from core.risk.model import RiskModel
from core.risk.rules import Rule

_SETTINGS = {
    "low_risk_rate": "Event rate accepted in the low band",
    "high_risk_share": "Share of patients called high",
    "high_risk_probability": "Risk from which a patient is high",
}
_WORDS = {"outcome": "Outcome", "horizon": "Horizon", "population": "Population"}


def band_changes(before: RiskModel, after: RiskModel) -> list[str]:
    old, new = before.bands.settings, after.bands.settings
    changes = [
        f"{title}: {_percent(getattr(new, name))}, was {_percent(getattr(old, name))}."
        for name, title in _SETTINGS.items()
        if getattr(old, name) != getattr(new, name)
    ]
    changes += [f"Rule added: {_rule(rule)}." for rule in new.rules if rule not in old.rules]
    changes += [f"Rule removed: {_rule(rule)}." for rule in old.rules if rule not in new.rules]
    return changes


def recalibration_changes(before: RiskModel, after: RiskModel, evaluation: Json) -> list[str]:
    """`evaluation` is the report of `before` on the rows to which `after` is fitted."""
    changes = []
    if calibration := evaluation["calibration"]:
        ratio = calibration["observed_expected"]["estimate"]
        changes.append(f"These patients had {ratio:.2f} times the events that were predicted.")
    if before.outcome.column != after.outcome.column:
        changes.append(f"Outcome column: {after.outcome.column}, was {before.outcome.column}.")
    for name, title in _WORDS.items():
        old, new = getattr(before.about, name), getattr(after.about, name)
        if old != new:
            changes.append(f"{title}: {new or 'not stated'}, was {old or 'not stated'}.")
    return changes


def _percent(share: float | None) -> str:
    return f"{100 * share:g}%" if share else "none"


def _rule(rule: Rule) -> str:
    return rule.title if rule.title == rule.condition else f"{rule.title} ({rule.condition})"
