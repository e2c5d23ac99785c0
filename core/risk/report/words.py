"""The words that weigh most in a model."""

from collections.abc import Callable

import numpy as np

from core.arrays import Floats, Json, TextColumns
from core.inputs.description import coded
from core.inputs.kinds.text import TextInput
from core.inputs.texts import text_inputs
from core.privacy import FEWEST_ROWS
from core.risk.model import RiskModel
from core.words import bags
from core.words.negation import spelt

SAMPLE_ROWS = 20_000
BACKGROUND_ROWS = 16
TRIED, LISTED = 40, 10  # on each side
LEAST_EFFECT = 0.02  # in log-odds


def weightiest_words(model: RiskModel, values: Floats) -> dict[int, list[Json]]:
    """For each text by its place: the words that raise risk most, down to those that lower it."""
    items = text_inputs(model.inputs)
    sample = values[:: len(values) // SAMPLE_ROWS + 1]

    def log_odds(rows: Floats) -> Floats:
        return model.scale.logit(model.scorer.score(rows))

    return {
        columns.input: _weightiest(items[columns.input], columns, sample, log_odds)
        for columns in coded(model.inputs, values).texts
    }


def _weightiest(
    item: TextInput, columns: TextColumns, values: Floats, log_odds: Callable[[Floats], Floats]
) -> list[Json]:
    values, vocabulary = values[~np.isnan(values[:, columns.input])], item.vocabulary
    terms = bags.matrix(values[:, columns.terms], columns.weights).indices
    rows = np.bincount(terms, minlength=len(vocabulary))[: len(vocabulary.words)]
    if not len(common := np.flatnonzero(rows >= FEWEST_ROWS)):
        return []
    words = [vocabulary.words[term] for term in common]
    own = bags.pack([vocabulary.reader.word(word).bag for word in words], len(vocabulary))
    own = own.astype(np.uint64)
    background = values[np.random.default_rng(0).choice(len(values), BACKGROUND_ROWS)]

    def effects(added: np.ndarray, texts: Floats) -> Floats:
        """The mean change as each word is put into texts that lack it."""
        had = texts[:, columns.terms].astype(np.uint64)
        packed = np.array([had | added[:, None], had & ~added[:, None]], dtype=np.float64)
        varied = np.tile(texts, (2 * len(added), 1))
        further = item.further(packed.reshape(len(varied), -1))
        varied[:, columns.topics.start : columns.terms.stop] = further
        having, lacking = log_odds(varied).reshape(2, len(added), -1).mean(axis=2)
        return np.asarray(having - lacking)

    order = np.argsort(effects(own, background[:1]), kind="stable")
    tried = np.union1d(order[:TRIED], order[-TRIED:])
    found = sorted(zip(effects(own[tried], background).tolist(), tried, strict=True), reverse=True)
    raising = [pair for pair in found if pair[0] >= LEAST_EFFECT][:LISTED]
    lowering = [pair for pair in found if pair[0] <= -LEAST_EFFECT][-LISTED:]
    return [
        {
            "word": spelt(words[k]),
            "odds_ratio": float(np.exp(effect)),
            "share": float(rows[common[k]] / len(values)),
        }
        for effect, k in raising + lowering
    ]
