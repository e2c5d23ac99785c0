"""Fixed neighbourhoods of past patients, and how those in each fared.

The nearest 30 patients of two close cases would differ by one patient, whose outcome the two
answers would give away. Neighbourhoods do not overlap, so answers are the same or share nobody.
"""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Ints, Json
from core.formats.state import storable
from core.ldr.layers import Affine
from core.ldr.outcomes import outcomes
from core.ldr.predictions import LabelSet
from core.ranking.scorer import in_blocks


def nearest(centres: Floats, points: Floats) -> Ints:
    if centres.shape[1] != points.shape[1]:  # The compiled loop checks no bounds.
        raise ValueError(
            f"centres of {centres.shape[1]} dimensions, and points of {points.shape[1]}"
        )
    closeness = Affine(centres, -np.square(centres).sum(axis=1) / 2)
    found = in_blocks(lambda block: closeness(block).argmax(axis=1).astype(np.float64), points)
    return found.astype(np.int64)


@storable("neighbourhoods")
@dataclass(frozen=True)
class Neighbourhoods:
    """The first four fields have an entry for each neighbourhood. No withheld count is stored."""

    centres: Floats  # in the representation
    patients: Ints
    totals: Ints  # as `outcome_counts` gives them
    ranges: Ints
    usual: Floats  # (2, inputs): few past patients had a value below the first or above the second

    def described(self, label_sets: tuple[LabelSet, ...]) -> list[Json]:
        entries = zip(self.patients.tolist(), self.totals, self.ranges, strict=True)
        return [
            {"patients": patients, "labels": outcomes(label_sets, totals, ranges)}
            for patients, totals, ranges in entries
        ]
