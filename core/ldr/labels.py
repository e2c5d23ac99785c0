"""The label sets that an extractor learns all at once."""

from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats, Ints
from core.splits import Design

UNLABELLED = -1
BALANCE = 0.5  # 0 weighs every row alike, and 1 every class


@dataclass(frozen=True)
class Labels:
    codes: Ints  # (rows, label sets): each row's class, or UNLABELLED
    sizes: tuple[int, ...]  # how many classes each set has
    weights: Floats  # of the sets; they sum to 1
    groups: Ints | None = None

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints) -> "Labels":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, codes=self.codes[rows], groups=groups)

    @property
    def design(self) -> Design:
        """The split design, stratified by the label that has the most classes."""
        return Design(self.codes[:, np.argmax(self.sizes)], self.groups)

    def counts(self, label: int) -> Ints:
        codes = self.codes[:, label]
        return np.bincount(codes[codes != UNLABELLED], minlength=self.sizes[label])

    def one_of_k(self) -> Floats:
        """(rows, all classes): each set's one-hot code side by side, zero where unlabelled."""
        sets = zip(self.codes.T, self.sizes, strict=True)
        return np.hstack([codes[:, None] == np.arange(size) for codes, size in sets]).astype(float)

    def row_weights(self) -> Floats:
        """Weights that sum to 1 and favour rare classes, which squared error would ignore."""
        weights = np.zeros(len(self))
        for label, codes in enumerate(self.codes.T):
            share = np.append(np.maximum(self.counts(label), 1) ** -BALANCE, 0.0)[codes]
            weights += self.weights[label] * share / (share.sum() or 1.0)
        return weights / float(weights.sum())
