"""What the model relies on."""

from collections.abc import Sequence

from core.arrays import Floats, Json
from core.evidence.effects import Effect, importance
from core.risk.model import RiskModel
from core.risk.report.words import weightiest_words


def inputs_section(model: RiskModel, effects: Sequence[Effect], values: Floats) -> list[Json]:
    """The most important first."""
    section, words, shares = [], weightiest_words(model, values), importance(effects)
    for index, (wording, whole) in enumerate(zip(model.wordings, effects, strict=True)):
        is_category = not wording.input.ordered
        # An evaluation's rows can hold values that the model would not score.
        effect = whole.within(*wording.input.credible)
        curve = [
            {"value": wording.value(value), "text": wording.text(value), "probability": float(mean)}
            for value, mean in zip(effect.values, effect.probability, strict=True)
        ]
        direction = "varies" if is_category and effect.direction != "flat" else effect.direction
        found: Json = {"importance": float(shares[index]), "direction": direction, "curve": curve}
        found["words"] = words.get(index)
        if index in words:
            found |= {"direction": "varies" if words[index] else "flat", "curve": []}
        section.append(wording.heading | {"type": wording.input.type} | found)
    return sorted(section, key=lambda entry: -entry["importance"])
