"""What the model relies on."""

from collections.abc import Sequence

from core.arrays import Json
from core.evidence.effects import Effect, importance
from core.risk.model import RiskModel


def inputs_section(model: RiskModel, effects: Sequence[Effect]) -> list[Json]:
    """The most important first."""
    section = []
    for wording, whole, share in zip(model.wordings, effects, importance(effects), strict=True):
        is_category = not wording.input.ordered
        # An evaluation's rows can hold values that the model would not score.
        effect = whole.within(*wording.input.credible)
        curve = [
            {"value": wording.value(value), "text": wording.text(value), "probability": float(mean)}
            for value, mean in zip(effect.values, effect.probability, strict=True)
        ]
        direction = "varies" if is_category and effect.direction != "flat" else effect.direction
        found: Json = {"importance": float(share), "direction": direction, "curve": curve}
        section.append(wording.heading | {"type": wording.input.type} | found)
    return sorted(section, key=lambda entry: -entry["importance"])
