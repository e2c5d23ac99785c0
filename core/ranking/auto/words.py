"""What a text's words add to the other inputs, as a feature that every member reads.

A ridge logistic regression on the terms is fitted beside the other inputs' effects, so that a word
is not credited with what age or the pulse already says. A training row's feature comes from a
regression that saw none of its group, or the members would trust it too far.
"""

from dataclasses import fields, replace

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from core.arrays import Coded, Floats, Floats32
from core.inputs.encoder import SCALED, Encoder
from core.ranking.auto.additive import Grouping, fit_additive
from core.ranking.auto.encoding import Encoded
from core.ranking.auto.features import WordScores
from core.ranking.auto.ridge import SETS, Sparse, fit_ridge
from core.splits import Design
from core.words import bags

VARIANCE = 1.0  # that a text is expected to add to the log-odds, before any evidence
FAVOUR = 0.5  # a term's variance is greater by (1 + z²) to this power, z being its own evidence
SLACK = 0.3  # by which share another input's effect may be expected to change
BASE_ROWS = 10_000  # enough to find the other inputs' effects
GAIN = 2.0  # of the feature, so that it is squashed only beyond six standard deviations


def with_word_scores(
    encoded: Encoded, inputs: Coded, targets: Floats, design: Design, seed: int
) -> Encoded:
    """`targets` are outcomes or chances, and `design` says which rows belong together."""
    blocks = [bags.matrix(inputs.values[:, text.terms], text.weights) for text in inputs.texts]
    ends = np.cumsum([0, *(block.shape[1] for block in blocks)])
    offsets, effects = _other_effects(encoded, inputs, targets, seed)
    matrix = Sparse(hstack([*blocks, csr_array(effects)], format="csr"))

    # The first regression takes every row. Each of the others leaves one part out.
    taken, left_out_of = np.ones((len(targets), SETS), np.float32), np.zeros(len(targets), int)
    for k, part in enumerate(replace(design, time=None).folds(SETS - 1, seed), 1):
        taken[part.test, k], left_out_of[part.test] = 0, k
    wanted = targets[:, None].astype(np.float32)
    variances = _variances(matrix, wanted - expit(offsets), taken, blocks)
    fitted = fit_ridge(matrix, offsets, wanted, taken, variances)

    words, scores = [], np.empty((len(targets), len(blocks)))
    for k, (text, block) in enumerate(zip(inputs.texts, blocks, strict=True)):
        coefficients = fitted[ends[k] : ends[k + 1]]
        words.append(WordScores(text.terms.start, text.weights, coefficients[:, :1].copy()))
        by_set = block @ coefficients
        by_set += by_set[:, 0].mean() - by_set.mean(axis=0)
        scores[:, k] = by_set[np.arange(len(targets)), left_out_of]
        scores[np.isnan(inputs.values[:, text.input]), k] = np.nan
    first = len(inputs.levels) + len(encoded.features.rated)
    return _extended(encoded, tuple(words), scores, first)


def _other_effects(
    encoded: Encoded, inputs: Coded, targets: Floats, seed: int
) -> tuple[Floats32, Floats32]:
    """The log-odds without the texts, and columns by which each input's part can be corrected."""
    sources = encoded.encoder.sources
    of_topics = np.flatnonzero(inputs.of_texts)[len(inputs.texts) :]
    others = np.append(~np.isin(sources, of_topics), [True, True])  # with the two pools
    whole = Grouping.of_matrix(encoded)
    groups = np.unique(whole.groups[others], return_inverse=True)[1]
    grouping = Grouping(groups, whole.kinds[others], whole.series[others])
    # Rows are sampled by their targets' order, so that rare events are not all missed.
    rows = np.argsort(-targets, kind="stable")[:: len(targets) // BASE_ROWS + 1]
    base = fit_additive(encoded.matrix[np.ix_(rows, others)], targets[rows], grouping)
    owners = np.append(np.where(encoded.series, -encoded.series, sources), sources[-1] + [1, 2])
    owners = np.unique(owners[others], return_inverse=True)[1]
    by_input = np.zeros((len(others), owners.max() + 1), dtype=np.float32)
    by_input[others, owners] = base.coefficients
    effects = encoded.matrix @ by_input
    offsets = effects.sum(axis=1, keepdims=True) + np.float32(base.intercept)
    return offsets, np.hstack((np.ones_like(offsets), SLACK * effects))


def _variances(
    matrix: Sparse, residuals: Floats32, taken: Floats32, blocks: list[csr_array]
) -> Floats32:
    """(columns, `SETS`): each coefficient's prior variance. A few words say most of what counts."""
    residuals = (residuals - (residuals * taken).sum(axis=0) / taken.sum(axis=0)) * taken
    squares = matrix.sums(taken, power=2) + 1e-9
    evidence = matrix.sums(residuals) ** 2 / (squares * residuals.var(axis=0) + 1e-9)
    variances, start = np.ones_like(squares), 0
    for block in blocks:
        terms = slice(start, start := start + block.shape[1])
        mean = block.sum(axis=0) / block.shape[0]
        spread = max(block.data @ block.data / block.shape[0] - mean @ mean, 0.1)
        favour = (1 + evidence[terms]) ** FAVOUR
        variances[terms] = VARIANCE / spread * favour / np.average(favour, 0, squares[terms])
    return variances


def _extended(
    encoded: Encoded, words: tuple[WordScores, ...], scores: Floats, first: int
) -> Encoded:
    """With a feature for each column of `scores`, which `Features` puts at `first` and after."""
    count, known = len(words), np.ma.masked_invalid(scores)
    added = Encoder(
        sources=np.arange(count),
        kinds=np.full(count, SCALED),
        starts=known.mean(axis=0).filled(0),
        widths=GAIN * np.maximum(known.std(axis=0).filled(0), 0.01),
        means=np.zeros(count),
        gains=np.full(count, GAIN),
    )
    features, added = added.transform(scores), replace(added, sources=added.sources + first)
    parts = ((getattr(encoded.encoder, f.name), getattr(added, f.name)) for f in fields(added))
    encoder, zeros = Encoder(*map(np.concatenate, parts)), np.zeros(count, dtype=np.int64)
    return Encoded(
        replace(encoded.features, encoder=encoder, words=words),
        np.hstack((encoded.matrix[:, :-2], features, encoded.matrix[:, -2:])),
        np.vstack((encoded.pools, np.zeros((count, 2), dtype=np.float32))),
        np.append(encoded.thin, zeros > 0),
        np.append(encoded.series, zeros),
        np.append(encoded.summaries, zeros),
    )
