"""An additive model's whole curves, which are the model itself."""

from collections.abc import Iterator

from core.arrays import Json
from core.inputs.description import further_columns
from core.ranking.additive.curves import AdditiveScorer, Curve
from core.risk.model import RiskModel

VERBS = {"raises": "rise", "lowers": "fall"}


def curves_section(model: RiskModel) -> list[Json] | None:
    """The widest first. None for a model of any other method."""
    if not isinstance(model.scorer, AdditiveScorer):
        return None
    origins = [*((k, None) for k in range(len(model.inputs))), *further_columns(model.inputs)]
    widest = sorted(model.scorer.curves, key=lambda curve: -curve.span)
    return [_described(model, curve, *origins[curve.column]) for curve in widest]


def curve_findings(section: list[Json] | None) -> Iterator[tuple[str, str, str]]:
    """Topic, level and text, for each direction that the data went against."""
    moving = {curve["label"] for curve in section or () if not curve["level"]}
    for curve in section or ():
        if curve["direction"] and not curve["summary"] and curve["label"] not in moving:
            verb = VERBS[curve["direction"]]
            text = (
                f"Risk may only {verb} with {curve['label']}, and these patients show no such"
                f" {verb}, so all its values have the same points. If care hid its effect, a"
                " site rule can still act on it."
            )
            yield "direction", "caution", text


def _described(model: RiskModel, curve: Curve, index: int, summary: str | None) -> Json:
    wording = model.wordings[index]
    if summary and summary.startswith("had:"):
        summary = f"had {wording.text(float(summary.removeprefix('had:')))}"
    knots = [
        {"value": knot, "text": f"{knot:.10g}"}
        if summary
        else {
            "value": wording.value(knot) if curve.is_category else knot,
            "text": wording.text(knot),
        }
        for knot in curve.knots.tolist()
    ]
    return wording.heading | {
        "type": "number" if summary else wording.input.type,
        "summary": summary,
        "direction": wording.meaning.direction,
        "level": curve.is_level,
        "knots": [
            knot | {"points": at} for knot, at in zip(knots, curve.points.tolist(), strict=True)
        ],
        "other": curve.other,
        "missing": curve.missing,
    }
