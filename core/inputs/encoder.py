"""Coded columns as the dense, finite features that nets and distances need."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from core.arrays import Coded, Flags, Floats, Floats32, Ints
from core.compiled import compiled
from core.formats.state import storable

# What a feature makes of its input x, where z = (x - start) / width.
SCALED = 0  # z, bent smoothly so that it never passes CLIP
RAMP = 1  # z, cut to 0..1
MATCH = 2  # whether x is the category `start`
MISSING = 3  # whether x is missing
PLACE = 4  # a ramp over a category's codes, since labels such as age brackets sort in their order

CLIP = 3.0
MOST_CATEGORIES = 64  # of one input; rarer ones count as "none of these"
FEWEST_ROWS = 3  # that a category, or being missing, needs to earn a feature
BENT_SUMMARY = "mean"  # the one further column that gets ramps, since the others bend much alike
TEXT_VARIANCE = 6.0  # of all of a text's topics together, where a number has about 1
SAMPLE_ROWS = 50_000  # enough to place quantiles
BLOCK_ROWS = 432  # whose features stay in cache; a power of two would crowd a few cache sets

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

    def __post_init__(self) -> None:
        # Compiled loops check no bounds, so a model file's arrays are checked once, here.
        shapes = {getattr(self, field.name).shape for field in fields(self)}
        if shapes != {(len(self),)} or (np.diff(self.sources, prepend=0) < 0).any():
            raise ValueError("an encoder's arrays disagree about its features")

    @classmethod
    def fit(cls, coded: Coded, pieces: int = 0) -> "Encoder":
        """`pieces` adds that many ramps between each number's quantiles, and categories' places.

        A further column gets no flag for being missing, which would repeat its input's. A text
        gives that flag and its topics.
        """
        sample = coded.values[:: len(coded) // SAMPLE_ROWS + 1]
        bent, inputs = bent_columns(coded), len(coded.lead.levels)
        leads, columns = {text.input for text in coded.texts}, range(len(coded.levels))
        skipped = {k for text in coded.texts for k in columns[text.topics.start : text.terms.stop]}
        rows = [
            (source, *feature)
            for source, levels in enumerate(coded.levels)
            if source not in skipped
            for feature in _features(sample[:, source], levels, pieces if bent[source] else 0)
            if (source < inputs if feature[0] == MISSING else source not in leads)
        ]
        rows = sorted([*rows, *_topic_features(sample, coded)], key=lambda row: row[0])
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

    def take(self, features: Ints) -> "Encoder":
        """The encoder of these features alone, which must be in order."""
        return Encoder(*(getattr(self, field.name)[features] for field in fields(self)))

    def transform(self, values: Floats, out: Floats32 | None = None) -> Floats32:
        """(rows, inputs) -> (rows, features)"""
        features = np.empty((len(values), len(self)), dtype=np.float32) if out is None else out
        for start in range(0, len(values), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            features[block] = self.by_feature(values[block]).T
        return features

    def by_feature(self, values: Floats) -> Floats32:
        """(rows, inputs) -> (features, rows): quickest for about `BLOCK_ROWS` rows."""
        if len(self) and values.shape[1] <= self.sources[-1]:
            raise ValueError(f"{values.shape[1]} inputs, where {self.sources[-1] + 1} are needed")
        features = np.empty((len(self), len(values)), dtype=np.float32)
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


def bent_columns(coded: Coded) -> Flags:
    """Which columns may be cut into ramps."""
    further = [summary == BENT_SUMMARY for _, summary in coded.further]
    return np.array([True] * len(coded.lead.levels) + further, dtype=bool)


def thin_features(encoder: Encoder, coded: Coded, fewest: int) -> Flags:
    """In which features fewer than so many rows differ from the commonest value, gaps aside."""
    thin = np.ones(len(encoder), dtype=bool)
    # The first rows settle most features, so that few need a pass over a large table.
    for rows in (coded.values[:BLOCK_ROWS], coded.values[:SAMPLE_ROWS], coded.values):
        for j in np.flatnonzero(thin):
            source, kind = encoder.sources[j], encoder.kinds[j]
            column, levels = rows[:, source], coded.levels[source]
            values = np.isnan(column) if kind == MISSING else _known(column, levels)
            if kind == MATCH:
                values = values == encoder.starts[j]
            elif kind == RAMP:
                values = np.clip((values - encoder.starts[j]) / encoder.widths[j], 0, 1)
            thin[j] = count_apart(values) < fewest
    return thin


def count_apart(values: Floats | Floats32 | Flags) -> int:
    """How many of the values are not the commonest."""
    return int(len(values) - np.unique(values, return_counts=True)[1].max(initial=0))


def _known(column: Floats, levels: int) -> Floats:
    return column[column >= 0] if levels else column[~np.isnan(column)]


def _topic_features(sample: Floats, coded: Coded) -> Iterator[tuple[int, int, float, float, float]]:
    """A text's topics share one scale, so that the faint ones stay faint."""
    for text in coded.texts:
        topics = sample[~np.isnan(sample[:, text.input]), text.topics]
        spreads = topics.std(axis=0) if len(topics) else np.zeros(0)
        for k in np.flatnonzero(spreads > 1e-6).tolist():
            gain = spreads[k] * np.sqrt(TEXT_VARIANCE / np.square(spreads).sum())
            yield text.topics.start + k, SCALED, topics[:, k].mean(), spreads[k], gain


def _features(column: Floats, levels: int, pieces: int) -> Iterator[Feature]:
    known = _known(column, levels)
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) > 1:
        if levels:
            yield from _category_features(distinct, counts, pieces)
        else:
            yield from _number_features(known, distinct, pieces)
    if FEWEST_ROWS <= np.isnan(column).sum() < len(column):
        yield MISSING, 0.0, 1.0, 1.0


def _category_features(codes: Floats, counts: NDArray[np.intp], pieces: int) -> Iterator[Feature]:
    if len(codes) == 2:
        yield MATCH, codes[1], 1.0, 2.0
        return
    commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
    for code in codes[commonest[counts[commonest] >= FEWEST_ROWS]]:
        yield MATCH, code, 1.0, np.sqrt(2.0)
    if pieces:
        yield PLACE, codes[0], codes[-1] - codes[0], 2.5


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
    column = np.empty(len(values))
    for j in range(len(sources)):
        if j == 0 or sources[j] != sources[j - 1]:
            for i in range(len(values)):
                column[i] = values[i, sources[j]]
        kind, start, per_width, mean, gain = kinds[j], starts[j], 1 / widths[j], means[j], gains[j]
        # Every comparison with NaN is false, and an unseen category is below zero.
        least = 0.0 if kind in (MATCH, PLACE) else -np.inf
        if kind == MISSING:
            for i in range(len(column)):
                features[j, i] = ((column[i] != column[i]) - mean) * gain
        elif kind == MATCH:
            for i in range(len(column)):
                features[j, i] = ((column[i] == start) - mean) * gain if column[i] >= least else 0
        elif kind == SCALED:
            for i in range(len(column)):
                z = np.float32(min(max((column[i] - start) * per_width, -1e6), 1e6))
                bent = z / np.sqrt(np.float32(1) + z * z * np.float32(CLIP**-2))
                features[j, i] = (bent - mean) * gain if column[i] >= least else 0
        else:
            for i in range(len(column)):
                ramp = min(max((column[i] - start) * per_width, 0.0), 1.0)
                features[j, i] = (ramp - mean) * gain if column[i] >= least else 0
