"""The model beside its rivals, on the same rows."""

from collections.abc import Mapping

import numpy as np

from core.arrays import Floats, Ints, Json
from core.evidence.discrimination import Ordering, auroc_within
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
    rows = np.arange(len(validation.score))
    return [
        comparison(validation, name, titles.get(name, name), scores, rows)
        for name, scores in rivals.items()
    ]


def comparison(validation: Validation, name: str, title: str, scores: Floats, rows: Ints) -> Json:
    """On `rows` alone. Each difference is this model's figure less the rival's."""
    outcome, sampling = validation.outcome[rows], validation.sampling.take(rows)
    both, weights = (validation.score[rows], scores[rows]), sampling.weights(len(rows))
    area, their_area = (auroc_within(outcome, s, validation.scored_by[rows], weights) for s in both)
    precision, their_precision = (Ordering(outcome, s, weights).average_precision() for s in both)
    gain = sampling.around(area - their_area)
    verdict = "better" if gain["low"] > 0 else "worse" if gain["high"] < 0 else "no_better"
    return {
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
