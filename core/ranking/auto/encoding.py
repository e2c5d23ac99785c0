"""Fitting the blend's features to one set of training rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from core.arrays import Coded, Flags, Floats, Floats32, Ints
from core.inputs.encoder import (
    MISSING,
    RAMP,
    SAMPLE_ROWS,
    SCALED,
    Encoder,
    bent_columns,
    count_apart,
    thin_features,
)
from core.privacy import FEWEST_ROWS
from core.ranking.auto.features import Features, slots
from core.ranking.cohort import Cohort

MOST_PIECES = 6
MOST_FEATURES = 600  # the additive model's cost grows as their cube
MOST_TIMELINE_FEATURES = 750  # so that 40 names keep all their summaries, and some ramps
# A category with more rated levels than this also gets its event rate as a number. Where each
# level has a feature of its own, a rate adds only the noise of leaving rows out.
MANY_LEVELS = 80
RATE_PRIOR = 3.0  # the precision of a category's log-odds before any row is seen
RATE_PARTS = 10


@dataclass(frozen=True)
class Encoded:
    features: Features
    matrix: Floats32  # (rows, features), then the two `pools`
    pools: Floats32  # (features, 2): the weights of the features in each pool
    # A weight on a feature of a few rows would state their outcomes. Such a feature is zero in
    # `matrix`, and counts only through the pools.
    thin: Flags
    # Per feature, numbered from 1, or 0 for a flat input: the series of readings that it comes
    # from, and which summary of those it is. The latest reading is one, and its absence another.
    series: Ints
    summaries: Ints

    @property
    def encoder(self) -> Encoder:
        return self.features.encoder

    @property
    def has_series(self) -> bool:
        return bool(self.series.any())

    def unpool(self, weights: Floats | Floats32) -> Floats32:
        """Weights on the columns of `matrix` as weights on the features alone."""
        count = len(self.pools)
        own = weights[:count].copy()
        own[self.thin] = 0
        return np.asarray(own + self.pools @ weights[count:], dtype=np.float32)


def encode(cohort: Cohort, seed: int) -> Encoded:
    """Without the scores of any texts, which `core.ranking.auto.words` adds."""
    rated, rates, own_rates = _category_rates(cohort, seed)
    inputs = cohort.inputs
    most = MOST_TIMELINE_FEATURES if inputs.has_series else MOST_FEATURES
    if len(rated):
        # Further columns come last, so after any of those the rates must be further ones too.
        rate_columns = tuple((owner, "rate") for owner in rated.tolist() if inputs.further)
        inputs = Coded(
            np.hstack((inputs.values, own_rates)),
            inputs.levels + (0,) * len(rated),
            inputs.further + rate_columns,
            inputs.texts,
        )
    encoder = bounded_encoder(inputs, cohort.outcome, MOST_PIECES, most)
    matrix = np.empty((len(cohort), len(encoder) + 2), dtype=np.float32)
    features = encoder.transform(inputs.values, out=matrix[:, :-2])
    pools = _pools(encoder)
    pools[encoder.sources >= len(inputs.lead.levels), 1] = 0  # a count of 0 or 1 is no new flag
    pools *= [count_apart(pool.round(3)) >= FEWEST_ROWS for pool in (features @ pools).T]
    pooled = features @ pools
    thin = thin_features(encoder, inputs, FEWEST_ROWS)
    features[:, thin] = 0
    spread = np.maximum(pooled.std(axis=0), 0.1)
    matrix[:, -2:] = pooled / spread
    series, summaries = _origins(encoder, cohort.inputs)
    return Encoded(Features(encoder, rated, rates), matrix, pools / spread, thin, series, summaries)


def bounded_encoder(coded: Coded, outcome: Flags | Floats, pieces: int, most: int) -> Encoder:
    """Of a wide table, fewer pieces, and then the features most correlated with the outcome."""
    sample = np.arange(0, len(coded), len(coded) // SAMPLE_ROWS + 1)
    bent = bent_columns(coded)
    varied = sum(len(np.unique(column)) > 3 for column in coded.values[sample[:1000]].T[bent])
    room = most - np.count_nonzero(~bent & ~coded.packed)
    encoder = Encoder.fit(coded, int(np.clip(room // (varied + 1) - 2, 1, pieces)))
    if len(encoder) <= most:
        return encoder
    features = encoder.transform(coded.values[sample])
    centred = (outcome[sample] - outcome[sample].mean()).astype(np.float32)
    strength = np.abs(centred @ features) / (features.std(axis=0) + 1e-6)
    return encoder.take(np.sort(np.argsort(-strength, kind="stable")[:most]))


def is_piece(encoder: Encoder) -> Flags:
    """Which features are ramps that bend a number that is also there whole."""
    return np.asarray((encoder.kinds == RAMP) & np.isin(encoder.sources, _numbers(encoder)))


def _origins(encoder: Encoder, coded: Coded) -> tuple[Ints, Ints]:
    """`Encoded.series` and `Encoded.summaries`."""
    absent, latest, inputs = 1, 2, len(coded.lead.levels)
    series, summaries = np.zeros((2, max(len(coded.levels), encoder.sources[-1] + 1)), np.int64)
    codes: dict[str, int] = {}
    of_texts = coded.of_texts
    for column, (owner, summary) in enumerate(coded.further, inputs):
        if of_texts[column]:
            continue
        code = codes.setdefault(summary.partition(":")[0], latest + 1 + len(codes))
        series[[owner, column]], summaries[[owner, column]] = owner + 1, (latest, code)
    series, summaries = series[encoder.sources], summaries[encoder.sources]
    return series, np.where((series > 0) & (encoder.kinds == MISSING), absent, summaries)


def _numbers(encoder: Encoder) -> Ints:
    return np.asarray(encoder.sources[encoder.kinds == SCALED])


def _pools(encoder: Encoder) -> Floats32:
    """How abnormal a patient's numbers are, and how many uncommon flags are raised.

    Many inputs share these two effects, which a small cohort can learn once but not for each.
    """
    pools = np.zeros((len(encoder), 2), dtype=np.float32)
    pieces = is_piece(encoder)
    whole = np.flatnonzero(encoder.kinds == SCALED)
    whole = whole[np.searchsorted(_numbers(encoder), encoder.sources[pieces])]
    ends = np.array([encoder.starts, encoder.starts + encoder.widths])[:, pieces]
    distance = np.minimum(np.abs(ends - encoder.starts[whole]) / encoder.widths[whole], 2.5) ** 1.5
    pools[pieces, 0] = distance[1] - distance[0]
    alone = np.bincount(encoder.sources, encoder.kinds != MISSING)[encoder.sources] == 1
    flags = alone & (encoder.kinds != MISSING) & (encoder.kinds != SCALED)
    pools[flags, 1] = (encoder.means[flags] < 0.3) * 1.0 - (encoder.means[flags] > 0.7)
    return pools


def _category_rates(cohort: Cohort, seed: int) -> tuple[Ints, Floats, Floats]:
    """The rated inputs, their rates, and each row's rate as it is without that row's part."""
    levels = np.array(cohort.inputs.levels)
    rated = np.flatnonzero(levels > MANY_LEVELS)
    sizes = [np.bincount(slot) for slot in slots(cohort.inputs.values[:, rated]).T]
    rated = rated[[(size >= FEWEST_ROWS).sum() > MANY_LEVELS for size in sizes]]
    rates, own = np.zeros((len(rated), levels.max() + 2)), np.zeros((len(cohort), len(rated)))
    if not len(rated):
        return rated, rates, own
    parts = replace(cohort.design, time=None).folds(RATE_PARTS, seed)
    mean = cohort.outcome.mean()

    def log_odds(slot: Ints, outcome: Flags) -> Floats:
        rows = np.bincount(slot, minlength=rates.shape[1])
        excess = np.bincount(slot, outcome - mean, rates.shape[1]) * (rows >= FEWEST_ROWS)
        return np.asarray(logit(mean + excess / (rows + RATE_PRIOR / (mean * (1 - mean)))))

    for k, slot in enumerate(slots(cohort.inputs.values[:, rated]).T):
        rates[k] = log_odds(slot, cohort.outcome)
        for part in parts:
            own[part.test, k] = log_odds(slot[part.train], cohort.outcome[part.train])[
                slot[part.test]
            ]
    return rated, rates, own
