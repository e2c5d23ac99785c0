"""Samples of a cohort that keep its event rate."""

import numpy as np

from core.arrays import Flags, Ints


def stratified_order(outcome: Flags, random: np.random.Generator) -> Ints:
    """The rows in a random order, any start of which has both classes in their true proportion."""
    places = np.empty(len(outcome))
    for rows in (outcome, ~outcome):
        count = np.count_nonzero(rows)
        places[rows] = random.permutation(count) / max(count, 1)
    return np.argsort(places, kind="stable")
