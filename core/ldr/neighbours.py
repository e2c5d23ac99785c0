"""Judges a representation by whether cases of one class lie together in it."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from core.arrays import Floats, Ints
from core.ldr.labels import UNLABELLED, Labels

NEIGHBOURS = 5


def neighbour_votes(known: Floats, labels: Labels, new: Floats) -> Ints:
    """(new rows, label sets): the commonest class among each row's nearest labelled rows."""
    votes = np.full((len(new), len(labels.sizes)), UNLABELLED)
    nearest: dict[bytes, Ints] = {}  # Sets that label the same rows share one search.
    for label, codes in enumerate(labels.codes.T):
        voters = np.flatnonzero(codes != UNLABELLED)
        if not len(voters):
            continue
        if (key := voters.tobytes()) not in nearest:
            search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(voters))).fit(known[voters])
            nearest[key] = voters[search.kneighbors(new, return_distance=False)]
        ballots = codes[nearest[key]]
        support = (ballots[:, :, None] == ballots[:, None, :]).sum(axis=2)
        # Neighbours come nearest first, so the nearest breaks a tie.
        votes[:, label] = ballots[np.arange(len(new)), support.argmax(axis=1)]
    return votes
