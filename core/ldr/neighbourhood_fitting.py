"""Divides past patients into neighbourhoods."""

from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans

from core.arrays import Floats
from core.inputs.kinds.base import Input
from core.ldr.labels import Labels
from core.ldr.neighbourhoods import Neighbourhoods, nearest
from core.ldr.outcomes import outcome_counts
from core.privacy import FEWEST_ROWS, shared_quantiles

FEWEST_PATIENTS = 2 * FEWEST_ROWS
# A count under 10 is withheld, so a larger cohort has larger neighbourhoods as well as more.
USUAL_SHARE, USUAL_SIZES = 0.05, (30, 200)
MIDDLE = (0.025, 0.5, 0.975)
STRETCHES = (1.1, 1.25, 1.5, 2.0, 3.0, 5.0, np.inf)
MOST_RARE = 0.15  # of the rows


def fit_neighbourhoods(
    held_out: Floats, labels: Labels, usual: Floats, seed: int
) -> Neighbourhoods | None:
    """`held_out` is where each patient lies as a new case would. None if they are too few."""
    if len(held_out) < FEWEST_PATIENTS:
        return None
    size = float(np.clip(USUAL_SHARE * len(held_out), *USUAL_SIZES))
    count = max(1, min(int(len(held_out) / size), len(np.unique(held_out, axis=0))))
    clusters = KMeans(count, n_init=2, random_state=seed).fit(held_out)
    # The centre of a few outliers would be nearly one patient's place.
    centres = clusters.cluster_centers_[
        np.bincount(clusters.labels_, minlength=count) >= FEWEST_ROWS
    ]
    while True:
        cell = nearest(centres, held_out)
        patients = np.bincount(cell, minlength=len(centres))
        if patients.min() >= max(FEWEST_PATIENTS, size / 2):
            break
        centres = np.delete(centres, patients.argmin(), axis=0)
    counts = [outcome_counts(labels.take(np.flatnonzero(cell == k))) for k in range(len(centres))]
    totals, ranges = map(np.array, zip(*counts, strict=True))
    return Neighbourhoods(centres, patients, totals, ranges, usual)


def usual_ranges(inputs: Sequence[Input], values: Floats) -> Floats:
    """Each number's middle 95%, widened until few rows have a value outside any of them."""
    lead, middles = values[:, : len(inputs)], np.zeros((3, len(inputs)))
    for index, item in enumerate(inputs):
        if item.type == "number" and len(found := shared_quantiles(lead[:, index], MIDDLE)):
            middles[:, index] = found
    median, sides = middles[1], np.abs(middles[::2] - middles[1])
    sides[sides == 0] = np.inf  # Nothing tells how far is far, as for a rare yes.
    for stretch in STRETCHES:
        usual = median + stretch * sides * [[-1], [1]]
        if ((lead < usual[0]) | (lead > usual[1])).any(axis=1).mean() <= MOST_RARE:
            break
    return np.asarray(usual)
