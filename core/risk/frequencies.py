"""How many readings of each name patients have, which drift follows beside the values."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Floats, Ints
from core.evidence.histograms import Histograms
from core.inputs.description import further_columns
from core.inputs.kinds.base import Input


class Frequencies:
    """Counts the readings of measurements. Not of events, whose count is a finding."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        found = {
            owner: column
            for column, (owner, name) in enumerate(further_columns(inputs), len(inputs))
            if name == "count" and not inputs[owner].always_known
        }
        self.inputs, self._columns = list(found), list(found.values())

    def of(self, values: Floats) -> Floats:
        """(cases, followed inputs). NaN where there are none, which the missing share counts."""
        counts = values[:, self._columns]
        return np.where(counts > 0, counts, np.nan)

    def fit(self, values: Floats) -> tuple[Histograms, Ints] | tuple[None, None]:
        if not self.inputs:
            return None, None
        counts = self.of(values)
        edges = np.vstack([Histograms.of_numbers(c[~np.isnan(c)]).edges for c in counts.T])
        histograms = Histograms(edges, np.zeros(len(edges), dtype=bool))
        return histograms, histograms.count(counts)
