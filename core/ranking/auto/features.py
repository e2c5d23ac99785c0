"""The features that every member of the blend reads."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Floats32, Ints
from core.formats.state import storable
from core.inputs.encoder import Encoder
from core.words.bags import project, width


@storable("word_scores")
@dataclass(frozen=True)
class WordScores:
    """What the terms of one text add to the log-odds."""

    first: int  # of the columns that hold its bag of terms
    weights: Floats  # as the vocabulary has them
    coefficients: Floats32  # (terms, scores)

    def of(self, values: Floats) -> Floats:
        packed = values[:, self.first : self.first + width(len(self.weights))]
        return project(packed, self.weights, self.coefficients)


@storable("auto_features")
@dataclass(frozen=True)
class Features:
    """The encoded inputs, the event rate of each many-level category, and each text's scores."""

    encoder: Encoder
    rated: Ints  # the inputs whose categories have rates
    rates: Floats  # (rated, 2 + most levels): for missing, for unseen, then for each category
    words: tuple[WordScores, ...] = ()

    def by_feature(self, values: Floats) -> Floats32:
        """(cases, inputs) -> (features, cases)"""
        if len(self.rated):
            rates = self.rates[np.arange(len(self.rated)), slots(values[:, self.rated])]
            values = np.hstack((values, rates))
        if self.words:
            values = np.concatenate([values, *[scores.of(values) for scores in self.words]], axis=1)
        return self.encoder.by_feature(values)


def slots(codes: Floats) -> Ints:
    """Where each category's rate is kept."""
    return np.asarray(np.fmax(codes + 2, 0), dtype=np.int64)
