"""How some patients fared, in counts that give no few of them away."""

import numpy as np

from core.arrays import Ints, Json
from core.ldr.labels import Labels
from core.ldr.networks import class_spans
from core.ldr.predictions import LabelSet
from core.privacy import FEWEST_ROWS, count_ranges


def one_row_each(labels: Labels, seed: int) -> Ints:
    """One row of each patient, drawn at random, so that ten rows are ten people."""
    if labels.groups is None:
        return np.arange(len(labels))
    order = np.random.default_rng(seed).permutation(len(labels))
    return np.sort(order[np.unique(labels.groups[order], return_index=True)[1]])


def outcome_counts(labels: Labels) -> tuple[Ints, Ints]:
    """How many have each label, or 0 if too few; and (all classes, 2) `count_ranges`."""
    counts = [labels.counts(label) for label in range(len(labels.sizes))]
    counts = [own * (own.sum() >= FEWEST_ROWS) for own in counts]
    return np.array([own.sum() for own in counts]), np.vstack([count_ranges(c) for c in counts])


def outcomes(label_sets: tuple[LabelSet, ...], totals: Ints, ranges: Ints) -> Json:
    """`outcome_counts` under the labels' and classes' names."""
    spans = class_spans(tuple(len(item.classes) for item in label_sets))
    found: Json = {}
    for item, total, span in zip(label_sets, totals.tolist(), spans, strict=True):
        pairs = zip(item.classes, ranges[span].tolist(), strict=True)
        classes = {name: {"least": least, "most": most} for name, (least, most) in pairs}
        found[item.column] = {"patients": total, "classes": classes} if total else None
    return found
