"""The features that every member of the blend reads."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Floats32, Ints
from core.formats.state import storable
from core.inputs.encoder import Encoder


@storable("auto_features")
@dataclass(frozen=True)
class Features:
    """The encoded inputs, and after them the event rate of each many-level category."""

    encoder: Encoder
    rated: Ints  # the inputs whose categories have rates
    rates: Floats  # (rated, 2 + most levels): for missing, for unseen, then for each category

    def by_feature(self, values: Floats) -> Floats32:
        """(cases, inputs) -> (features, cases)"""
        if len(self.rated):
            rates = self.rates[np.arange(len(self.rated)), slots(values[:, self.rated])]
            values = np.hstack((values, rates))
        return self.encoder.by_feature(values)


def slots(codes: Floats) -> Ints:
    """Where each category's rate is kept."""
    return np.asarray(np.fmax(codes + 2, 0), dtype=np.int64)
