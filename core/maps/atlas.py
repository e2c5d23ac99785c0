"""A frozen 2D map, on which any case can be placed."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats
from core.compiled import VECTORISE, compiled
from core.formats.state import storable

MOST_STEPS = 60
SETTLED = 1e-4  # a step this small, relative to the map's size, is the last
RELAXATION = 1.6  # majorisation still descends with steps of up to twice the length


@storable("atlas")
@dataclass(frozen=True)
class Atlas:
    """Landmarks, their places, and the map distance that each dissimilarity should have."""

    landmarks: Floats  # (dimensions, landmarks)
    places: Floats  # (2, landmarks)
    axes: Floats  # (2, dimensions): the linear map that best mimics the places
    reach: float  # the largest dissimilarity between landmarks
    disparities: Floats  # at evenly spaced dissimilarities from 0 to `reach`
    metric: bool
    holds_cases: bool  # each landmark is one case, not the centre of several
    stress: float  # Kruskal's stress-1 among training cases, as `place` puts them
    distance_correlation: float

    def place(self, coordinates: Floats) -> Floats:
        """(cases, 2): where each case has the least stress against the landmarks alone."""
        cases = np.ascontiguousarray(coordinates, dtype=np.float64)
        places = np.empty((len(cases), 2))
        _place(cases, self.landmarks, self.places, self.axes, self.reach, self.disparities, places)
        return places


@compiled(fastmath=VECTORISE)
def _place(
    cases: Floats,
    landmarks: Floats,
    places: Floats,
    axes: Floats,
    reach: float,
    disparities: Floats,
    out: Floats,
) -> None:
    dimensions, count = landmarks.shape
    last = len(disparities) - 1
    wanted = np.empty(count)
    for case in range(len(cases)):
        for j in range(count):
            wanted[j] = 0.0
        for k in range(dimensions):
            value = cases[case, k]
            for j in range(count):
                wanted[j] += (value - landmarks[k, j]) ** 2

        nearest, least = 0, wanted[0]
        for j in range(count):
            if wanted[j] < least:
                nearest, least = j, wanted[j]
            position = np.sqrt(wanted[j]) / reach * last
            if position < last:
                knot = int(position)
                rise = disparities[knot + 1] - disparities[knot]
                wanted[j] = disparities[knot] + (position - knot) * rise
            else:
                wanted[j] = disparities[last] * position / last

        x, y = places[0, nearest], places[1, nearest]
        for k in range(dimensions):
            x += axes[0, k] * (cases[case, k] - landmarks[k, nearest])
            y += axes[1, k] * (cases[case, k] - landmarks[k, nearest])

        for _ in range(MOST_STEPS):  # The Guttman transform, with one point free.
            step_x, step_y = 0.0, 0.0
            for j in range(count):
                dx, dy = x - places[0, j], y - places[1, j]
                push = wanted[j] / np.sqrt(dx * dx + dy * dy + 1e-24 * reach * reach) - 1.0
                step_x += push * dx
                step_y += push * dy
            x += RELAXATION * step_x / count
            y += RELAXATION * step_y / count
            if abs(step_x) + abs(step_y) < SETTLED * reach * count:
                break
        out[case, 0], out[case, 1] = x, y
