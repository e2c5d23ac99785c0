"""The spread of the number and date columns, gathered while they are written."""

import numpy as np
import polars as pl

from core.arrays import Floats
from core.reading.grid import columns_of

SAMPLE_CELLS = 2**22


class Spreads:
    """Exact counts and extremes. Quartiles are exact too, until the cells outgrow the sample."""

    def __init__(self, schema: pl.Schema) -> None:
        self._names = [name for name, dtype in schema.items() if dtype != pl.String]
        self._places = {name: place for place, name in enumerate(self._names)}
        self._random, self._rate = np.random.default_rng(0), 1.0
        self._samples: list[Floats] = []  # (rows, columns)
        self._lows, self._highs = np.full((2, len(self._names)), np.nan)
        self._missing = np.zeros(len(self._names), dtype=np.int64)

    def add(self, frame: pl.DataFrame) -> None:
        if not self._names:
            return
        columns = [
            cells if cells.dtype == pl.Float64 else cells.to_physical()
            for cells in columns_of(frame)
            if cells.dtype != pl.String
        ]
        # Column by column: a frame's methods would wait for the threads that write Parquet.
        self._missing += [cells.null_count() for cells in columns]
        self._lows = np.fmin(self._lows, np.array([c.min() for c in columns], dtype=float))
        self._highs = np.fmax(self._highs, np.array([c.max() for c in columns], dtype=float))
        chosen = pl.Series(self._random.random(len(frame)) < self._rate)
        sample = pl.DataFrame(columns).filter(chosen).to_numpy()
        self._samples.append(sample.astype(np.float64, copy=False))
        while sum(sample.size for sample in self._samples) > SAMPLE_CELLS:
            self._rate /= 2
            self._samples = [s[self._random.random(len(s)) < 0.5] for s in self._samples]

    def missing(self, name: str) -> int:
        return int(self._missing[self._places[name]])

    def ordered(self, name: str) -> Floats:
        """The column's values, or a sample of them with both extremes, from the least upwards."""
        place = self._places[name]
        low, high = self._lows[place], self._highs[place]
        values = np.concatenate([sample[:, place] for sample in self._samples])
        values = np.sort(values[~np.isnan(values)])
        unmet = [] if np.isnan(low) else [end for end in (low, high) if end not in values]
        return np.insert(values, np.searchsorted(values, unmet), unmet) if unmet else values
