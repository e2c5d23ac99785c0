"""Sampling, principal axes and cluster centres, which summarise many points by a few."""

import numpy as np

from core.arrays import Floats, Ints

CASES_PER_CENTRE = 5  # the fewest whose mean does not count as holding a case


def sample_indices(count: int, most: int, seed: int) -> Ints:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, most, replace=False))


def sample_rows(points: Floats, most: int, seed: int) -> Floats:
    return points[sample_indices(len(points), most, seed)]


def principal_axes(points: Floats, count: int) -> Floats:
    """(count, dimensions), widest first; zero where the points have too few dimensions."""
    centred = points - points.mean(axis=0)
    if len(points) < points.shape[1]:
        return _oriented(np.linalg.svd(centred, full_matrices=False)[2], count)
    return leading_axes(centred.T @ centred, count)


def leading_axes(covariance: Floats, count: int) -> Floats:
    return _oriented(np.linalg.eigh(covariance)[1].T[::-1], count)


def _oriented(found: Floats, count: int) -> Floats:
    """The first `count` axes with their arbitrary signs fixed, so that maps do not flip."""
    found = found[:count]
    largest = found[np.arange(len(found)), np.abs(found).argmax(axis=1)]
    axes = np.zeros((count, found.shape[1]))
    axes[: len(found)] = found * np.sign(largest)[:, None]
    return axes


def cell_centres(points: Floats, most: int, least_size: int) -> Floats:
    """The means of at most `most` compact cells of nearly equal size, `least_size` or more."""

    def divide(cell: Floats, parts: int) -> list[Floats]:
        if parts == 1:
            return [cell.mean(axis=0)]
        centred = cell - cell.mean(axis=0)
        along = centred[:, centred.var(axis=0).argmax()]
        for _ in range(2):  # Power iteration: a rough principal axis is enough to cut across.
            along = centred @ (along @ centred)
            along /= np.abs(along).max() or 1.0
        order = np.argsort(along, kind="stable")
        half = parts // 2
        cut = len(cell) * half // parts
        return divide(cell[order[:cut]], half) + divide(cell[order[cut:]], parts - half)

    return np.array(divide(points, max(1, min(most, len(points) // least_size))))
