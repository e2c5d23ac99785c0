"""The split plan: which rows may validate a model that was trained on which others."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Ints


@dataclass(frozen=True)
class Fold:
    train: Ints
    test: Ints


@dataclass(frozen=True)
class Design:
    """What every split of some rows must respect."""

    strata: Ints  # each row's class, spread evenly over the folds
    groups: Ints | None = None  # rows of one group stay on one side
    time: Floats | None = None  # rows that validate are later than all rows that train

    def __len__(self) -> int:
        return len(self.strata)

    def take(self, rows: Ints) -> "Design":
        return Design(
            self.strata[rows],
            None if self.groups is None else self.groups[rows],
            None if self.time is None else self.time[rows],
        )

    def folds(self, count: int, seed: int) -> list[Fold]:
        """At most `count` folds, each row tested at most once.

        Without time every row is tested. With time, the first 40% only train, each later block
        is tested by all that came before, and a group seen before the block does not test it.
        """
        if self.time is None:
            part = self._assign_folds(count, seed)
            folds = [
                Fold(np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in range(count)
            ]
        else:
            cuts = [*self._times_at(np.linspace(0.4, 1, count, endpoint=False)), np.inf]
            folds = [self._forward(cuts[k], cuts[k + 1]) for k in range(count)]
        return [fold for fold in folds if len(fold.train) and len(fold.test)]

    def halt(self, share: float, seed: int) -> Fold:
        """One split that holds out about `share` (at most half) of the rows: the halt set.

        It is drawn across all times, since halting makes no claim about later rows and the
        latest rows are the ones most worth training on.
        """
        held = self._assign_folds(max(2, round(1 / share)), seed) == 0
        return Fold(np.flatnonzero(~held), np.flatnonzero(held))

    def _assign_folds(self, count: int, seed: int) -> Ints:
        """Each row's fold. Groups are assigned in turn, by their rarest class and then by size."""
        groups = np.arange(len(self)) if self.groups is None else self.groups
        _, group, size = np.unique(groups, return_inverse=True, return_counts=True)
        _, stratum, frequency = np.unique(self.strata, return_inverse=True, return_counts=True)
        rarity = np.argsort(np.argsort(frequency, kind="stable"))
        rarest = np.full(len(size), len(frequency))
        np.minimum.at(rarest, group, rarity[stratum])
        shuffle = np.random.default_rng(seed).random(len(size))
        # Sizes within a factor of two count as equal, which leaves the seed something to decide.
        order = np.lexsort((shuffle, -np.floor(np.log2(size)), rarest))
        part = np.empty(len(size), dtype=np.int64)
        part[order] = np.arange(len(size)) % count
        return part[group]

    def _times_at(self, shares: Floats) -> Floats:
        assert self.time is not None
        return np.asarray(np.quantile(self.time, shares, method="higher"))

    def _forward(self, start: float, end: float) -> Fold:
        assert self.time is not None
        train = self.time < start
        test = (self.time >= start) & (self.time < end)
        if self.groups is not None:
            test &= ~np.isin(self.groups, self.groups[train])
        return Fold(np.flatnonzero(train), np.flatnonzero(test))
