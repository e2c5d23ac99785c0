"""Multidimensional scaling into two dimensions: Kruskal's non-metric form, and the metric one."""

from dataclasses import replace

import numpy as np
from scipy.optimize import OptimizeResult, isotonic_regression, minimize
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

from core.arrays import Floats, Ints
from core.compiled import compiled
from core.maps.atlas import Atlas
from core.maps.landmarks import CASES_PER_CENTRE, cell_centres, principal_axes, sample_rows

MOST_ITERATIONS = 200
LEAST_GAIN = 1e-7  # in squared stress, by one iteration
# Below this stress no eye sees a gain, and the non-metric fit goes on to shrink clusters to dots.
GOOD_ENOUGH = 0.005
LEADING_BITS = 12  # of a dissimilarity, after the first: nearly four digits
OCTAVES = 24  # below the largest dissimilarity; smaller ones all tie
KNOTS = 257
MEASURED_CASES = 400


class Dissimilarities:
    """The distances between all pairs of some points, grouped into ascending levels.

    Distances that agree in their leading bits count as tied, and share one disparity. That needs
    no sorting, and leaves the regression some thousands of levels in place of every pair.
    """

    def __init__(self, points: Floats, *, metric: bool = False) -> None:
        self.values: Floats = pdist(points)
        self.metric = metric
        # The bits of floats that are not negative have the same order as the floats.
        keys = self.values.view(np.int64) >> (52 - LEADING_BITS)
        keys = np.maximum(keys - keys.max(initial=0) + (OCTAVES << LEADING_BITS), 0)
        counts = np.bincount(keys)
        self._level: Ints = (np.cumsum(counts > 0) - 1)[keys]
        self._ties = counts[counts > 0]
        self.levels: Floats = np.bincount(self._level, self.values) / self._ties

    def regress(self, distances: Floats) -> Floats:
        """The disparity of each of `levels`: the monotone (or proportional) fit to `distances`."""
        sums = np.bincount(self._level, distances)
        if self.metric:
            return self.levels * float(self.levels @ sums / (self.levels**2 @ self._ties))
        return np.asarray(isotonic_regression(sums / self._ties, weights=self._ties).x)

    def squared_stress(self, flat_places: Floats) -> tuple[float, Floats]:
        """The square of stress-1, and its gradient."""
        places = flat_places.reshape(-1, 2)
        distances = pdist(places)
        disparities = self.regress(distances)
        total = len(places) * float(np.square(places - places.mean(axis=0)).sum())  # Σ distances²
        # The fit is a projection, so the residual's square is the difference of the two squares.
        kept = float((disparities**2 * self._ties).sum()) / total
        # The disparities are optimal, so their own change adds nothing to the gradient.
        gradient = np.zeros(places.shape)
        _add_pulls(places, distances, self._level, disparities, kept, gradient)
        return max(0.0, 1.0 - kept), (2 / total * gradient).ravel()

    def stress(self, places: Floats) -> float:
        """Kruskal's stress-1: 0 is a perfect map, and 0.2 a poor one."""
        if not self.values.any():
            return 0.0
        return float(np.sqrt(self.squared_stress(places.ravel())[0]))

    def correlation(self, places: Floats) -> float:
        """Pearson's correlation of the map's distances with the dissimilarities."""
        distances = pdist(places)
        if len(self.levels) < 2 or np.ptp(distances) == 0:
            return float(len(self.levels) < 2)
        return float(np.corrcoef(self.values, distances)[0, 1])


@compiled()
def _add_pulls(
    places: Floats, distances: Floats, level: Ints, disparities: Floats, kept: float, out: Floats
) -> None:
    pair = 0
    for i in range(len(places)):
        x, y, sum_x, sum_y = places[i, 0], places[i, 1], 0.0, 0.0
        for j in range(i + 1, len(places)):
            if distances[pair] > 0:
                pull = kept - disparities[level[pair]] / distances[pair]
                dx, dy = pull * (x - places[j, 0]), pull * (y - places[j, 1])
                sum_x += dx
                sum_y += dy
                out[j, 0] -= dx
                out[j, 1] -= dy
            pair += 1
        out[i, 0] += sum_x
        out[i, 1] += sum_y


def scale(points: Floats, *, metric: bool = False) -> Floats:
    """(points, 2): the map of least stress, descended to from the classical solution."""
    with threadpool_limits(1):  # Waking threads costs more than these products do.
        return _descend(points, Dissimilarities(points, metric=metric))


def fit_atlas(
    coordinates: Floats,
    seed: int,
    *,
    landmarks: int = 128,
    centres: bool = True,
    metric: bool = False,
) -> Atlas:
    """Map at most `landmarks` points: centres of several cases each, or else sampled cases."""
    cases = np.asarray(coordinates, dtype=np.float64)
    if centres:
        points = cell_centres(sample_rows(cases, 40 * landmarks, seed), landmarks, CASES_PER_CENTRE)
    else:
        points = sample_rows(cases, landmarks, seed)
    pairs = Dissimilarities(points, metric=metric)
    places = _descend(points, pairs)
    if pairs.values.any():
        reach = float(pairs.levels[-1])
        fitted = pairs.regress(pdist(places))
        apart = pairs.levels > 0
        knots = np.linspace(0, reach, KNOTS)
        disparities = np.interp(knots, np.r_[0, pairs.levels[apart]], np.r_[0, fitted[apart]])
        axes = np.linalg.lstsq(points - points.mean(axis=0), places, rcond=1e-2)[0].T
    else:  # The landmarks coincide: all that is left is a case's distance from them.
        reach, disparities, axes = 1.0, np.linspace(0, 1, KNOTS), principal_axes(cases, 2)
    atlas = Atlas(
        landmarks=np.ascontiguousarray(points.T),
        places=np.ascontiguousarray(places.T),
        axes=np.ascontiguousarray(axes),
        reach=reach,
        disparities=disparities,
        metric=metric,
        holds_cases=not centres or len(cases) < CASES_PER_CENTRE,
        stress=0.0,
        distance_correlation=1.0,
    )
    # Landmarks flatter a map that was fitted to them, so it is judged on cases.
    measured = sample_rows(cases, MEASURED_CASES, seed + 1)
    pairs, placed = Dissimilarities(measured, metric=metric), atlas.place(measured)
    return replace(
        atlas, stress=pairs.stress(placed), distance_correlation=pairs.correlation(placed)
    )


def _descend(points: Floats, pairs: Dissimilarities) -> Floats:
    if not pairs.values.any():
        return np.zeros((len(points), 2))
    start = (points - points.mean(axis=0)) @ principal_axes(points, 2).T
    # Points that the projection lays on top of each other could never part.
    copy_of = np.unique(points, axis=0, return_inverse=True)[1].ravel()
    jitter = np.random.default_rng(0).normal(size=start.shape)[copy_of]
    start = start / np.linalg.norm(start) + 1e-6 * jitter

    def stop_when_good(intermediate_result: OptimizeResult) -> None:
        if intermediate_result.fun < GOOD_ENOUGH**2:
            raise StopIteration

    if pairs.stress(start) > GOOD_ENOUGH:
        options = {"maxiter": MOST_ITERATIONS, "ftol": LEAST_GAIN, "gtol": 0}
        # Stress ignores size. At this one, the first trial step, of length 1, is a modest one.
        start = minimize(
            pairs.squared_stress,
            10 * start.ravel(),
            jac=True,
            method="L-BFGS-B",
            callback=stop_when_good,
            options=options,
        ).x.reshape(-1, 2)
    places = start - start.mean(axis=0)
    return np.asarray(places * np.linalg.norm(pairs.values) / np.linalg.norm(pdist(places)))
