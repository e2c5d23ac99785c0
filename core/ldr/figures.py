"""Classification metrics that always predicting the commonest class cannot inflate."""

import numpy as np

from core.arrays import Floats, Ints
from core.evidence.discrimination import auroc_within
from core.evidence.intervals import Figure

DOMINANT = 0.75  # the share of rows at which one class is seldom worth betting against


def has_rare_class(counts: Ints) -> bool:
    """Whether some class has under half of an even share of the rows."""
    present = counts[counts > 0]
    return bool(present.min() < present.mean() / 2)


def has_dominant_class(counts: Ints) -> bool:
    return bool(counts.max() > DOMINANT * counts.sum())


def class_aurocs(truth: Ints, probabilities: Floats, scored_by: Ints) -> dict[int, Figure]:
    """One-against-rest AUROCs, for each class with at least two rows on each side."""
    counts = np.bincount(truth)
    return {
        code: auroc_within(truth == code, probabilities[:, code], scored_by)
        for code in np.flatnonzero((counts >= 2) & (counts <= len(truth) - 2)).tolist()
    }


def mean_of(figures: dict[int, Figure]) -> Figure:
    """The macro average of one-against-rest figures."""
    classes = sum(place * np.asarray(f.classes) for place, f in enumerate(figures.values(), 1))
    return Figure(
        float(np.mean([figure.estimate for figure in figures.values()])),
        sum((figure.influence for figure in figures.values()), np.zeros(1)) / len(figures),
        np.asarray(classes),
    )


def balanced_accuracy(truth: Ints, predicted: Ints) -> Figure:
    """The mean of the classes' recalls."""
    _, code, counts = np.unique(truth, return_inverse=True, return_counts=True)
    right = np.equal(truth, predicted).astype(np.float64)
    recall = np.bincount(code, right) / counts
    return Figure(float(recall.mean()), (right - recall[code]) / counts[code] / len(counts), code)
