"""The model beside its rivals, on the same rows."""

from collections.abc import Mapping

from core.arrays import Floats, Json
from core.evidence.discrimination import Ordering, auroc_within
from core.evidence.intervals import Figure
from core.risk.validation import Validation

TITLES = {
    "logistic": "a plain logistic regression",
    "without_extra_tasks": "the same method without the extra tasks",
}
WORDS = {
    "better": "ranks better than",
    "no_better": "is not shown to rank better than",
    "worse": "ranks worse than",
}


def comparisons(
    validation: Validation, rivals: Mapping[str, Floats], titles: Mapping[str, str] = TITLES
) -> list[Json]:
    """Each difference is this model's figure less the rival's."""
    sampling = validation.sampling
    area, precision = _figures(validation, validation.score)
    found = []
    for name, scores in rivals.items():
        their_area, their_precision = _figures(validation, scores)
        gain = sampling.around(area - their_area)
        verdict = "better" if gain["low"] > 0 else "worse" if gain["high"] < 0 else "no_better"
        title = titles.get(name, name)
        found.append(
            {
                "name": name,
                "title": title,
                "auroc": sampling.around(their_area, "logit"),
                "average_precision": sampling.around(their_precision, "logit"),
                "auroc_difference": gain,
                "average_precision_difference": sampling.around(precision - their_precision),
                "verdict": verdict,
                "statement": f"The model {WORDS[verdict]} {title} (AUROC difference"
                f" {gain['estimate']:+.3f}, {gain['low']:+.3f} to {gain['high']:+.3f}).",
            }
        )
    return found


def _figures(validation: Validation, scores: Floats) -> tuple[Figure, Figure]:
    area = auroc_within(validation.outcome, scores, validation.scored_by, validation.weights)
    return area, Ordering(validation.outcome, scores, validation.weights).average_precision()
