"""Cuts the patients in two wherever there is a gap, and then each side again.

scikit-learn's clusterings propose the lines on which to look. They would split anything, so only
a gap decides. The lines are straight in the inputs: the representation's own coordinates pull its
classes apart, and would show a gap wherever a label cuts one cloud in two.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.extmath import randomized_svd

from core.arrays import Flags, Floats, Ints
from core.ldr.groups.gaps import find_gaps, parts_at_zero
from core.ldr.groups.model import Cut, along
from core.privacy import FEWEST_ROWS

FEWEST_PATIENTS = 2 * FEWEST_ROWS  # of a group
LEAST_SHARE = 0.02
MOST_GROUPS = 12
EVIDENCE = 4.0  # standard errors; high, since many lines and stretches are tried
# Searched beside the representation's directions: principal components, and single features.
MAIN_AXES, SINGLE_AXES = 8, 4
LEAST_BLUR = 0.01  # of any feature, so that none is constant
CLUSTERS = (2, 4, 8)
CHECKS = 4  # folds in which a cut is drawn again

Path = tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class Patients:
    features: Floats  # NaN where missing
    blur: Floats  # of each feature
    fold: Ints  # which held each patient out
    # (folds, features, dimensions): the linear map that best mimics each fold's representation
    directions: Floats

    def __len__(self) -> int:
        return len(self.fold)

    def take(self, rows: Ints) -> "Patients":
        return replace(self, features=self.features[rows], fold=self.fold[rows])


@dataclass(frozen=True)
class Leaf:
    path: Path
    rows: Ints  # as placed by directions that their own labels did not shape


@dataclass(frozen=True)
class Division:
    cuts: tuple[Cut, ...]
    groups: list[list[Leaf]]  # the largest first; none, or at least two

    @property
    def members(self) -> list[Ints]:
        return [np.concatenate([leaf.rows for leaf in leaves]) for leaves in self.groups]


@dataclass(frozen=True)
class _View:
    """Some patients, blurred and seen in a few dimensions."""

    origin: Floats
    frames: Floats  # (folds, features, axes)
    points: Floats


def divide(patients: Patients, seed: int) -> Division:
    """Patients who lack what a cut reads are on neither of its sides."""
    random = np.random.default_rng(seed)
    fewest = max(FEWEST_PATIENTS, round(LEAST_SHARE * len(patients)))
    cuts: list[Cut] = []
    leaves, waiting = [], [Leaf((), np.arange(len(patients)))]
    # The fits are many and small, so scikit-learn's checks would take much of the time.
    unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
    with unchecked, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # A rough proposal will do.
        while waiting:
            leaf = waiting.pop(0)
            may_cut = len(leaf.rows) >= 2 * fewest and len(cuts) + 1 < MOST_GROUPS
            if may_cut and (made := _cut(patients.take(leaf.rows), fewest, random)):
                cut, sides = made
                for is_above, side in zip((False, True), sides, strict=True):
                    waiting.append(Leaf((*leaf.path, (len(cuts), is_above)), leaf.rows[side]))
                cuts.append(cut)
            else:
                leaves.append(leaf)
        groups = _joined(leaves, patients, cuts, random)
    groups.sort(key=lambda own: -sum(len(leaf.rows) for leaf in own))
    return Division(tuple(cuts), groups) if len(groups) > 1 else Division((), [])


def _joined(
    leaves: list[Leaf], patients: Patients, cuts: list[Cut], random: np.random.Generator
) -> list[list[Leaf]]:
    """A cut through one gap can slice a group elsewhere. Leaves that touch are one group again."""
    touch = np.zeros((len(leaves), len(leaves)), dtype=bool)
    for (i, one), (j, other) in combinations(enumerate(leaves), 2):
        if one.path[:-1] == other.path[:-1]:
            continue
        cut = next(cuts[a[0]] for a, b in zip(one.path, other.path, strict=False) if a != b)
        pair = patients.take(np.concatenate([one.rows, other.rows]))
        across = along(pair.features, cut.origin, cut.direction)
        if find_gaps(across[:, None], FEWEST_ROWS).evidence[0] < EVIDENCE:
            points, is_other = _view(pair, random).points, np.arange(len(pair)) >= len(one.rows)
            line, offset = _widest(points, is_other)
            touch[i, j] = not parts_at_zero(points @ line + offset)
    count, numbers = connected_components(touch, directed=False)
    return [[leaves[k] for k in np.flatnonzero(numbers == number)] for number in range(count)]


def moments(features: Floats) -> tuple[Floats, Floats]:
    """Each feature's mean and standard deviation where it is measured, or else zeros."""
    counts = np.maximum((~np.isnan(features)).sum(axis=0), 1)
    means = np.nansum(features, axis=0) / counts
    return means, np.sqrt(np.nansum(np.square(features - means), axis=0) / counts)


def _view(patients: Patients, random: np.random.Generator) -> _View:
    origin, spreads = moments(patients.features)
    # Missing cells are scattered, since at their mean they would make a hump of their own.
    noise = np.where(np.isnan(patients.features), np.hypot(spreads, patients.blur), patients.blur)
    centred = np.nan_to_num(patients.features - origin)
    blurred = centred + np.maximum(noise, LEAST_BLUR) * random.standard_normal(noise.shape)
    frames = _frames(centred, blurred, patients.directions, int(random.integers(2**31)))
    points = np.empty((len(patients), frames.shape[2]))
    for k, frame in enumerate(frames):
        points[patients.fold == k] = blurred[patients.fold == k] @ frame
    return _View(origin, frames, points)


def _cut(
    patients: Patients, fewest: int, random: np.random.Generator
) -> tuple[Cut, tuple[Flags, Flags]] | None:
    view = _view(patients, random)
    origin, frames, frame = view.origin, view.frames, view.frames.mean(axis=0)
    alone = frame[np.argsort(-np.square(frame).sum(axis=1))[: frame.shape[1]]].T
    learnt = frame.T @ patients.directions.mean(axis=0)
    lines = np.hstack([alone, learnt, *_proposals(view.points, int(random.integers(2**31)))])
    if (found := _clearest(view.points, lines, fewest)) is None:
        return None
    line, at = found

    is_above = np.empty(len(patients), dtype=bool)
    for k, own in enumerate(frames):
        held = patients.fold == k
        is_above[held] = along(patients.features[held], origin, own @ line) > at
    if min(is_above.sum(), (~is_above).sum()) < fewest:
        return None
    direction = frame @ line
    apart = moments(patients.features[is_above])[0] - moments(patients.features[~is_above])[0]
    weights = np.abs(direction * apart)
    cut = Cut(origin, direction, at, weights / weights.sum())
    placed = cut.can_place(patients.features)
    sides = (placed & ~is_above, placed & is_above)
    return (cut, sides) if min(side.sum() for side in sides) >= fewest else None


def _frames(centred: Floats, blurred: Floats, directions: Floats, seed: int) -> Floats:
    """(folds, features, axes): nearly the same few axes, each fold's within what it learnt.

    Among many inputs, directions that were learnt from some rows' labels part those rows by label.
    """
    folds, features, dimensions = directions.shape
    if features <= MAIN_AXES + SINGLE_AXES + dimensions:
        return np.tile(np.eye(features), (folds, 1, 1))
    main = randomized_svd(centred, MAIN_AXES, n_iter=2, random_state=seed)[2].T
    # Kurtosis less the squared skewness is least where a feature has two humps.
    scaled = blurred / blurred.std(axis=0)
    squares = np.square(scaled)
    shapes = np.square(squares).mean(axis=0) - np.square((squares * scaled).mean(axis=0))
    single = np.arange(features)[:, None] == np.argsort(shapes)[:SINGLE_AXES]
    bases = [np.linalg.qr(np.hstack([single, main, own]))[0] for own in directions]
    shared = np.linalg.svd(np.hstack(bases), full_matrices=False)[0][:, : bases[0].shape[1]]
    return np.array([basis @ (basis.T @ shared) for basis in bases])


def _proposals(points: Floats, seed: int) -> Iterator[Floats]:
    """Lines, as columns: principal and independent components, and those between clusters."""
    variances, axes = np.linalg.eigh(points.T @ points / len(points))
    varies = variances > 1e-8 * variances[-1]
    yield axes[:, varies]
    whiten = axes[:, varies] / np.sqrt(variances[varies])
    white = points @ whiten
    components = FastICA(whiten=False, max_iter=20, tol=1e-2, random_state=seed).fit(white)
    yield whiten @ components.components_.T
    for clusters in CLUSTERS:
        count = min(clusters, len(points) // FEWEST_ROWS)
        labels = KMeans(count, n_init=1, max_iter=20, random_state=seed).fit_predict(points)
        yield whiten @ _discriminants(white, labels)


def _discriminants(white: Floats, labels: Ints) -> Floats:
    """Fisher's lines between each two clusters, and between each and the centre of all."""
    _, labels = np.unique(labels, return_inverse=True)
    means = np.array([white[labels == k].mean(axis=0) for k in range(labels.max() + 1)])
    within = white - means[labels]
    covariance = within.T @ within / len(white) + 1e-3 * np.eye(white.shape[1])
    apart = [*means, *(a - b for a, b in combinations(means, 2))]
    return np.linalg.solve(covariance, np.transpose(apart))


def _clearest(points: Floats, lines: Floats, fewest: int) -> tuple[Floats, float] | None:
    """The line with the clearest gap, and where that lies, if it is no accident of these rows."""
    gaps = find_gaps(points @ lines, fewest)
    best = int(gaps.evidence.argmax())
    line, at, evidence = lines[:, best], float(gaps.at[best]), gaps.evidence[best]
    while evidence > EVIDENCE / 2:  # Turn the line for as long as that clears the gap further.
        is_above = points @ line > at
        turned = np.column_stack(
            [_discriminants(points, is_above.astype(np.int64))[:, -1], _widest(points, is_above)[0]]
        )
        gaps = find_gaps(points @ turned, fewest)
        if gaps.evidence[best := int(gaps.evidence.argmax())] <= evidence * 1.01:
            break
        line, at, evidence = turned[:, best], float(gaps.at[best]), gaps.evidence[best]
    if evidence < EVIDENCE:
        return None

    # A line that was fitted to some rows swerves to avoid them, so it is drawn again without each.
    is_above, margins = points @ line > at, np.empty(len(points))
    part = np.argsort(np.argsort(is_above, kind="stable")) % CHECKS
    for k in range(CHECKS):
        own, offset = _widest(points[part != k], is_above[part != k])
        margins[part == k] = points[part == k] @ own + offset
    return (line, at) if find_gaps(margins[:, None], fewest).evidence[0] >= EVIDENCE else None


def _widest(points: Floats, is_above: Flags) -> tuple[Floats, float]:
    """A line of unit length that parts two sides, and the offset that puts their border at 0."""
    fitted = LogisticRegression(solver="newton-cholesky", tol=1e-3).fit(points, is_above)
    length = np.linalg.norm(fitted.coef_)
    return fitted.coef_[0] / length, float(fitted.intercept_[0] / length)
