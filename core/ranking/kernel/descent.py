"""Gradient descent with line search on the feature weights."""

from collections.abc import Iterator

import numpy as np

from core.arrays import Floats
from core.ranking.kernel.criterion import Criterion

# A step's length is the most that it changes the square root of any weight.
LONGEST_STEP = 0.5
SHORTEST_STEP = 5e-4


def descend(criterion: Criterion, weights: Floats) -> Iterator[Floats]:
    """The weights after each accepted step, until no step lowers the loss.

    The steps are taken in the square roots of the weights. That keeps the weights from going
    negative, and the slope finite: DIST rises infinitely steeply from a weight of zero.
    """
    point = criterion.at(weights)
    step = LONGEST_STEP / 2
    while True:
        roots = np.sqrt(point.weights)
        slope = roots * criterion.gradient(point)
        if not slope.any():
            return
        direction = -slope / np.abs(slope).max()
        while not (trial := criterion.at((roots + step * direction) ** 2)).loss < point.loss:
            step /= 2
            if step < SHORTEST_STEP:
                return
        point, step = trial, min(2 * step, LONGEST_STEP)
        yield point.weights
