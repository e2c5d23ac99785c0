"""What a text's words say of the outcome, as one feature that every member reads.

It is a ridge logistic regression on the terms. The members weigh it, and the text's topics, jointly
with the other inputs. A training row's feature comes from a regression that saw none of its group,
or the members would trust it too far.
"""

from dataclasses import fields, replace

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import logit

from core.arrays import Coded, Floats, Floats32, Ints
from core.inputs.encoder import SCALED, Encoder
from core.ranking.auto.encoding import Encoded
from core.ranking.auto.features import WordScores
from core.ranking.auto.ridge import SETS, Sparse, fit_ridge
from core.splits import Design
from core.words import bags

VARIANCE = 1.0  # that a text is expected to add to the log-odds, before any evidence
FAVOUR = 0.5  # a term's variance is greater by (1 + z²) to this power, z being its own evidence
MOST_TERMS = 20_000_000  # of all the rows that one regression learns from
GAIN = 2.0  # of the feature, so that it is squashed only beyond six standard deviations


def with_word_scores(
    encoded: Encoded, inputs: Coded, targets: Floats, design: Design, seed: int
) -> Encoded:
    """`targets` are outcomes or chances, and `design` says which rows belong together."""
    rows = _affordable_rows(inputs, design, seed)
    blocks = [bags.matrix(inputs.values[rows, text.terms], text.weights) for text in inputs.texts]
    ends = np.cumsum([0, *(block.shape[1] for block in blocks)])
    intercept = csr_array(np.ones((len(rows), 1), dtype=np.float32))
    matrix = Sparse(hstack([*blocks, intercept], format="csr"))

    # The first regression takes every row. Each of the others leaves one part out.
    taken, left_out_of = np.ones((len(rows), SETS), np.float32), np.zeros(len(rows), int)
    for k, part in enumerate(replace(design.take(rows), time=None).folds(SETS - 1, seed), 1):
        taken[part.test, k], left_out_of[part.test] = 0, k
    wanted = targets[rows, None].astype(np.float32)
    variances = _variances(matrix, wanted, taken, blocks)
    fitted = fit_ridge(matrix, float(logit(targets.mean())), wanted, taken, variances)

    words, scores = [], np.empty((len(targets), len(blocks)))
    for k, (text, block) in enumerate(zip(inputs.texts, blocks, strict=True)):
        coefficients = fitted[ends[k] : ends[k + 1]]
        words.append(WordScores(text.terms.start, text.weights, coefficients[:, :1].copy()))
        scores[:, k] = words[k].of(inputs.values)[:, 0]
        by_set = block @ coefficients
        by_set -= by_set.mean(axis=0)
        scores[rows, k] += by_set[np.arange(len(rows)), left_out_of] - by_set[:, 0]
    first = len(inputs.levels) + len(encoded.features.rated)
    return _extended(encoded, tuple(words), scores, first)


def _affordable_rows(inputs: Coded, design: Design, seed: int) -> Ints:
    """All the rows or, of many long notes, those of some groups."""
    sample = inputs.values[:: len(inputs) // 1000 + 1, inputs.packed]
    terms = bags.count(sample).mean() * len(inputs)
    rows = np.arange(len(inputs))
    if terms <= MOST_TERMS:
        return rows
    groups = np.unique(rows if design.groups is None else design.groups, return_inverse=True)[1]
    order = np.random.default_rng(seed).permutation(groups.max() + 1)
    return rows[order[groups] < max(SETS, len(order) * MOST_TERMS / terms)]


def _variances(
    matrix: Sparse, targets: Floats32, taken: Floats32, blocks: list[csr_array]
) -> Floats32:
    """(columns, `SETS`): each coefficient's prior variance. A few words say most of what counts."""
    residuals = (targets - (targets * taken).sum(axis=0) / taken.sum(axis=0)) * taken
    squares = matrix.sums(taken, squared=True) + 1e-9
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
        # A sort of its own, or its strength would loosen the penalty on every other input.
        np.append(encoded.summaries, zeros + encoded.summaries.max() + 1),
    )
