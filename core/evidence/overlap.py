"""Whether the rows that test a model are rows that trained it."""

import numpy as np
from numpy.typing import NDArray

from core.arrays import Flags, Floats, Json
from core.tables.sketch import row_hashes

Fingerprints = NDArray[np.uint64]


def fingerprints(values: Floats, outcome: Flags) -> Fingerprints:
    """A hash of each row's inputs and outcome, sorted so that the rows' order is lost."""
    return np.sort(row_hashes(values) + outcome)


def overlap(known: Fingerprints, new: Fingerprints) -> Json:
    """About how many `new` rows are `known` rows; None where rows are too alike to tell.

    Different patients can have equal values, so only rows that are unique among the known ones
    are matched, and the matches that chance would give (after Good and Turing) are taken off.
    """
    prints, counts = np.unique(known, return_counts=True)
    unique = prints[counts == 1]
    unique_share = len(unique) / len(known)
    by_chance = 2 * int((counts == 2).sum()) / len(known)
    if unique_share - by_chance < 0.01:
        return {"rows": None, "share": None}
    expected = by_chance * len(new)
    excess = int(np.isin(new, unique).sum()) - expected
    noise = np.sqrt(expected * (1 + 3 * len(new) / len(known)))
    rows = min(len(new), round(excess / (unique_share - by_chance))) if excess > 3 * noise else 0
    return {"rows": rows, "share": rows / len(new)}
