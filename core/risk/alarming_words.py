"""Words that keep a case out of the low band, however many mild words outweigh them.

A score adds up its words, so `rash, sprained ankle, seizure` can score as low although training
had no such patient.
"""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, TextColumns
from core.formats.state import storable
from core.words import bags
from core.words.negation import spelt
from core.words.vocabulary import EDGE, Vocabulary

SELDOM = 0.25  # how often, beside all rows, those with an alarming word are below the average risk


@storable("alarming_words")
@dataclass(frozen=True)
class AlarmingWords:
    input: int
    start: int  # the first column of the text's bag of terms
    bag: Floats  # the words, and pairs of words

    @classmethod
    def fit(
        cls, vocabulary: Vocabulary, columns: TextColumns, values: Floats, risk: Floats
    ) -> "AlarmingWords":
        """`risk` is held out. Outcomes would pick off the low band's events, and flatter it."""
        matrix = bags.matrix(values[:, columns.terms], columns.weights)
        rows = np.bincount(matrix.indices, minlength=len(vocabulary))
        below = np.flatnonzero(risk < risk.mean())
        safer = np.bincount(matrix[below].indices, minlength=len(vocabulary))
        is_risky = safer < SELDOM * rows * len(below) / len(risk)
        bag = sum(
            bags.bit(term)
            for term, words in enumerate(vocabulary.wordings)
            if is_risky[term] and EDGE not in words and any(map(vocabulary.tells, words))
        )
        return cls(columns.input, columns.terms.start, bags.pack([bag], len(vocabulary))[0])

    def holding(self, values: Floats) -> Flags:
        return np.asarray(self._had(values).any(axis=1))

    def named(self, vocabulary: Vocabulary, values: Floats) -> list[str]:
        """For each of these rows, which must be held, its commonest such word."""
        had = bags.matrix(self._had(values).astype(np.float64), vocabulary.weights)
        return [spelt(" ".join(vocabulary.wordings[k])) for k in had.indices[had.indptr[:-1]]]

    def _had(self, values: Floats) -> np.ndarray:
        packed = np.fmax(values[:, self.start : self.start + len(self.bag)], 0)  # blank: no terms
        return np.asarray(packed.astype(np.int64) & self.bag.astype(np.int64))
