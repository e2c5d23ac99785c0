"""Noise that fills the steps between tied values, which would otherwise pass for gaps."""

import numpy as np

from core.arrays import Floats, Ints
from core.inputs.encoder import MATCH, Encoder

TIED_SHARE = 0.015  # of the patients, that make a value a tied one
FEWEST_TIED = 5


def blur_of(features: Floats, encoder: Encoder, owners: Ints) -> Floats:
    """Each feature's standard deviation of noise. `owners` gives each feature's input.

    Two values blurred by half their distance make one hump. Where several features of one input
    step together, each is blurred the more, so that no single input's steps make groups.
    """
    steps = np.array([_step(column[~np.isnan(column)]) for column in features.T])
    is_match = encoder.kinds == MATCH
    steps[is_match] = encoder.gains[is_match]
    together = np.bincount(owners, steps > 0)[owners]
    columns = np.bincount(encoder.sources)[encoder.sources]
    # Of one category's features, two change at a time.
    together = np.where(is_match, together / columns * np.minimum(columns, 2), together)
    return np.asarray(steps / 2 * np.sqrt(together))


def _step(column: Floats) -> float:
    """How far the tied values lie from as many of their nearest neighbours, at most."""
    ordered, widest = np.sort(column), 0.0
    values, starts, counts = np.unique(ordered, return_index=True, return_counts=True)
    tied = counts >= max(FEWEST_TIED, TIED_SHARE * len(column))
    for value, start, count in zip(values[tied], starts[tied], counts[tied], strict=True):
        sides = (ordered[max(0, start - count) : start], ordered[start + count :][:count])
        # A few strays beside a tied value do not fill the step on its other side.
        enough = max(1, min(count / 5, max(map(len, sides))))
        steps = [abs(side.mean() - value) for side in sides if len(side) >= enough]
        widest = max(widest, min(steps, default=0.0))
    return float(widest)
