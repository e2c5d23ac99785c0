"""Coded columns as the dense, finite features that nets and distances need."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.arrays import Coded, Floats, Floats32, Ints
from core.compiled import compiled
from core.state import storable

# What a feature makes of its input x, where z = (x - start) / width.
SCALED = 0  # z, bent smoothly so that it never passes CLIP
RAMP = 1  # z, cut to 0..1
MATCH = 2  # whether x is the category `start`
MISSING = 3  # whether x is missing

CLIP = 3.0
MOST_CATEGORIES = 64  # of one input; rarer ones count as "none of these"
FEWEST_ROWS = 3  # that a category, or being missing, needs to earn a feature
SAMPLE_ROWS = 50_000  # enough to place quantiles

Feature = tuple[int, float, float, float]  # kind, start, width, gain


@storable("encoder")
@dataclass(frozen=True)
class Encoder:
    """Features are centred, and a missing cell or an unseen category gives their mean, zero.

    The features of one input are adjacent, in the order of the inputs.
    """

    sources: Ints  # each feature's input
    kinds: Ints
    starts: Floats
    widths: Floats
    means: Floats
    gains: Floats

    @classmethod
    def fit(cls, coded: Coded, pieces: int = 0) -> "Encoder":
        """With `pieces`, each number also gets that many ramps between its quantiles."""
        sample = coded.values[:: len(coded) // SAMPLE_ROWS + 1]
        rows = [
            (source, *feature)
            for source, levels in enumerate(coded.levels)
            for feature in _features(sample[:, source], levels, pieces)
        ]
        # Inputs that never vary still give a model: one feature that is always zero.
        table = np.array(rows or [(0, MISSING, 0, 1, 0)], dtype=np.float64).T.copy()
        sources, kinds = table[:2].astype(np.int64)
        starts, widths, gains = table[2:]
        raw = cls(sources, kinds, starts, widths, np.zeros(len(kinds)), np.ones(len(kinds)))
        features = raw.transform(sample)
        known = np.where(np.array(coded.levels) > 0, sample >= 0, ~np.isnan(sample)).sum(axis=0)
        counts = np.where(kinds == MISSING, len(sample), known[sources])
        means = features.sum(axis=0, dtype=np.float64) / counts
        return cls(sources, kinds, starts, widths, means, gains)

    def __len__(self) -> int:
        return len(self.sources)

    def transform(self, values: Floats) -> Floats32:
        """(rows, inputs) -> (rows, features)"""
        features = np.empty((len(values), len(self)), dtype=np.float32)
        _encode(
            np.ascontiguousarray(values, dtype=np.float64),
            self.sources,
            self.kinds,
            self.starts,
            self.widths,
            self.means,
            self.gains,
            features,
        )
        return features


def _features(column: Floats, levels: int, pieces: int) -> Iterator[Feature]:
    known = column[column >= 0] if levels else column[~np.isnan(column)]
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) > 1:
        if levels:
            yield from _category_features(distinct, counts)
        else:
            yield from _number_features(known, distinct, pieces)
    if FEWEST_ROWS <= np.isnan(column).sum() < len(column):
        yield MISSING, 0.0, 1.0, 1.0


def _category_features(codes: Floats, counts: NDArray[np.intp]) -> Iterator[Feature]:
    if len(codes) == 2:
        yield MATCH, codes[1], 1.0, 2.0
        return
    commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
    for code in codes[commonest[counts[commonest] >= FEWEST_ROWS]]:
        yield MATCH, code, 1.0, np.sqrt(2.0)


def _number_features(known: Floats, distinct: Floats, pieces: int) -> Iterator[Feature]:
    if len(distinct) == 2:
        yield RAMP, distinct[0], distinct[1] - distinct[0], 2.0
        return
    lowest, low, median, high, highest = np.quantile(known, [0.02, 0.25, 0.5, 0.75, 0.98])
    # Each is the standard deviation of a normal column; the later ones serve columns of ties.
    width = max((high - low) / 1.349, (highest - lowest) / 8) or np.ptp(distinct) / 4
    yield SCALED, median, width, 1.0
    if pieces:
        knots = np.unique(np.quantile(known, np.linspace(0.01, 0.99, pieces + 1), method="nearest"))
        if len(knots) > 2:
            for start, step in zip(knots, np.diff(knots), strict=False):
                yield RAMP, start, step, 1.0


@compiled()
def _encode(
    values: Floats,
    sources: Ints,
    kinds: Ints,
    starts: Floats,
    widths: Floats,
    means: Floats,
    gains: Floats,
    features: Floats32,
) -> None:
    for row in range(len(values)):
        for j in range(len(sources)):
            x = values[row, sources[j]]
            if kinds[j] == MISSING:
                raw = 1.0 if np.isnan(x) else 0.0
            elif np.isnan(x):
                raw = means[j]
            elif kinds[j] == MATCH:
                raw = means[j] if x < 0 else (1.0 if x == starts[j] else 0.0)
            elif kinds[j] == RAMP:
                raw = min(max((x - starts[j]) / widths[j], 0.0), 1.0)
            else:
                z = min(max((x - starts[j]) / widths[j], -1e6), 1e6)
                raw = z / np.sqrt(1.0 + (z / CLIP) ** 2)
            features[row, j] = (raw - means[j]) * gains[j]
