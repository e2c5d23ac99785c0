"""Divides past patients into neighbourhoods."""

import numpy as np
from sklearn.cluster import KMeans

from core.arrays import Floats
from core.ldr.labels import Labels
from core.ldr.neighbourhoods import Neighbourhoods, nearest
from core.ldr.outcomes import outcome_counts
from core.privacy import FEWEST_ROWS

FEWEST_PATIENTS = 2 * FEWEST_ROWS
# A count under 10 is withheld, so a larger cohort has larger neighbourhoods as well as more.
USUAL_SHARE, USUAL_SIZES = 0.05, (30, 200)


def fit_neighbourhoods(held_out: Floats, labels: Labels, seed: int) -> Neighbourhoods | None:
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
    return Neighbourhoods(centres, patients, totals, ranges)
