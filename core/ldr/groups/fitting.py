"""Finds a representation's groups, and measures how stable each is."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import Ridge

from core.arrays import Coded, Floats, Ints
from core.inputs.encoder import MISSING, Encoder
from core.ldr.extraction import Extraction
from core.ldr.groups.blur import blur_of
from core.ldr.groups.model import Cut, Groups, Region, along, encode
from core.ldr.groups.search import Path, Patients, divide, moments
from core.maps.landmarks import principal_axes
from core.progress import Progress

MOST_DIRECTIONS = 5
REPEATS = 8
REPEAT_SHARE = 0.8  # of the patients
LEAST_SPREAD = 0.1  # of a feature within a group, where a feature's own is about 1
REACH = 1.5  # times the distance within which nearly all members lie


@dataclass(frozen=True)
class FoundGroups:
    groups: Groups
    members: list[Ints]  # of each group: rows that were held out when they were placed
    stability: list[float]


def held_out_patients(
    coded: Coded, extraction: Extraction, chosen: Ints
) -> tuple[Encoder, Patients]:
    """`chosen` are places among the validation's rows, one for each patient."""
    validation, encoder = extraction.validation, extraction.extractor.encoder
    # Patients who merely had the same tests left out are no group.
    encoder = encoder.take(np.flatnonzero(encoder.kinds != MISSING))
    features = encode(encoder, coded.values[validation.rows[chosen]])
    axes = principal_axes(extraction.held_out, min(MOST_DIRECTIONS, extraction.held_out.shape[1]))
    directions = [
        _mimic(encoder.transform(coded.values[fold.train]).astype(np.float64), own @ axes.T)
        for fold, own in zip(validation.folds, extraction.learnt, strict=True)
    ]
    blur = blur_of(features, encoder, coded.owners[encoder.sources])
    return encoder, Patients(features, blur, validation.fold_of[chosen], np.array(directions))


def fit_groups(
    coded: Coded, extraction: Extraction, chosen: Ints, seed: int, progress: Progress
) -> FoundGroups:
    encoder, patients = held_out_patients(coded, extraction, chosen)
    rows, features = extraction.validation.rows[chosen], patients.features
    division = divide(patients, seed)
    regions, members = [], []
    for number, leaves in enumerate(division.groups):
        alike = []
        for leaf in leaves:
            regions.append(_region(number, leaf.path, patients.take(leaf.rows), division.cuts))
            alike.append(leaf.rows[regions[-1].is_like(features[leaf.rows], division.cuts)])
        members.append(rows[np.concatenate(alike)])
    stability = _stability(patients, division.members, seed, progress) if members else []
    return FoundGroups(Groups(encoder, division.cuts, tuple(regions)), members, stability)


def _mimic(features: Floats, coordinates: Floats) -> Floats:
    """(features, dimensions). The ridge grows with the features, which could fit anything."""
    slopes = Ridge(alpha=features.shape[1]).fit(features, coordinates).coef_
    return np.asarray(slopes.reshape(coordinates.shape[1], -1).T)


def _region(group: int, path: Path, members: Patients, cuts: tuple[Cut, ...]) -> Region:
    features = members.features
    centre, spreads = moments(features)
    floor = np.maximum(members.blur, LEAST_SPREAD)
    floor[np.isnan(features).mean(axis=0) > 0.5] = 1.0  # The group has little to say of these.
    directions = [cuts[index].direction for index, _ in path]
    widths = [
        max(along(features, centre, line).std(), np.linalg.norm(line * floor) / 2)
        for line in directions
    ]
    region = Region(group, path, centre, np.maximum(spreads, floor), np.array(widths), 0.0)
    return replace(region, reach=REACH * max(1.0, np.quantile(region.distance(features), 0.99)))


def _stability(
    patients: Patients, members: list[Ints], seed: int, progress: Progress
) -> list[float]:
    """Hennig's measure: each group's mean Jaccard overlap with its best match in a new search."""
    random, overlaps = np.random.default_rng(seed), np.zeros(len(members))
    for repeat in range(REPEATS):
        drawn = random.permutation(len(patients))[: round(REPEAT_SHARE * len(patients))]
        division = divide(patients.take(drawn), int(random.integers(2**31)))
        again = [set(drawn[own].tolist()) for own in division.members]
        for k, own in enumerate(members):
            first = set(np.intersect1d(own, drawn).tolist())
            overlaps[k] += max((len(first & new) / len(first | new) for new in again), default=0)
        progress.reach((repeat + 1) / REPEATS)
    return list((overlaps / REPEATS).tolist())
