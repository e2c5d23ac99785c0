"""A model beside a scale with levels, when both may flag the same number of patients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Flags, Floats, Ints, Json
from core.evidence.intervals import Figure, Interval, Sampling
from core.privacy import FEWEST_ROWS


@dataclass(frozen=True)
class _Cut:
    by_scale: Flags
    by_model: Floats  # a tie across the model's edge is shared
    marginal: Flags  # the rows near that edge, who are next to be flagged or spared


@dataclass(frozen=True)
class SameWorkload:
    """At each of the scale's cuts, the model flags as many of its own riskiest rows.

    The scale is cut only between levels, so its ties never need breaking. Numbers are matched
    within each fold, since the folds' models need not score alike.
    """

    outcome: Flags
    scores: Floats
    level: Ints  # on the scale, from 0 for the safest
    scored_by: Ints
    sampling: Sampling

    def caught(self, level: int) -> Json:
        """The shares of the events that are flagged, with the scale cut just under `level`."""
        cut, events = self._cut(level), self._weights * self.outcome
        gain = Figure.mean(cut.by_model - cut.by_scale, events)
        return {
            "rows": int(cut.by_scale.sum()),
            "share": float(cut.by_scale.mean()),
            "caught_by_baseline": float(np.average(cut.by_scale, weights=events)),
            "caught_by_model": float(np.average(cut.by_model, weights=events)),
            "difference": self._around(gain, _by_moving_edge(cut, events / events.sum())),
        }

    def moves(self) -> Json | None:
        """Who changes level if the model fills each with as many rows as the scale does.

        None where so few move, or stay, that their outcomes would show.
        """
        up, down = np.zeros((2, len(self.level)))
        sides = self._weights * np.array([self.outcome, ~self.outcome])
        sides /= sides.sum(axis=1, keepdims=True)
        by_edges = np.zeros_like(sides)
        for level in range(1, self.level.max() + 1):
            cut, under, over = self._cut(level), self.level == level - 1, self.level == level
            up[under], down[over] = cut.by_model[under], 1 - cut.by_model[over]
            by_edges += [_by_moving_edge(cut, side * (under | over)) for side in sides]
        if any(1e-6 < rows.sum() < FEWEST_ROWS for rows in (up, down, 1 - up - down)):
            return None
        return {
            name: {
                "up": float(side @ up),
                "down": float(side @ down),
                "net_up": self._around(Figure.mean(up - down, side), by_edge),
            }
            for name, side, by_edge in zip(("events", "non_events"), sides, by_edges, strict=True)
        }

    def _cut(self, level: int) -> _Cut:
        by_scale, (ahead, tied) = self.level >= level, self._places
        room = np.bincount(self.scored_by, by_scale)[self.scored_by] - ahead
        distance = np.maximum(-room, room - tied)
        fewer = min(by_scale.sum(), (~by_scale).sum())
        near = min(int(2 * max(FEWEST_ROWS, fewer ** (2 / 3))), len(room) - 1)
        marginal = distance <= np.partition(distance, near)[near]
        return _Cut(by_scale, (room / tied).clip(0, 1), marginal)

    def _around(self, at_fixed_edges: Figure, by_edges: Floats) -> Interval:
        influence = self.sampling.whole(at_fixed_edges.influence) + by_edges
        figure = Figure(at_fixed_edges.estimate, influence, self.outcome)
        return self.sampling.uncensored.around(figure)

    @cached_property
    def _weights(self) -> Floats:
        return self.sampling.weights(len(self.outcome))

    @cached_property
    def _places(self) -> tuple[Floats, Floats]:
        """For each row, how many of its fold score higher, and how many the same."""
        ahead, tied = np.empty((2, len(self.scores)))
        for fold in np.unique(self.scored_by):
            rows = self.scored_by == fold
            _, block, sizes = np.unique(-self.scores[rows], return_inverse=True, return_counts=True)
            ahead[rows], tied[rows] = (sizes.cumsum() - sizes)[block], sizes[block]
        return ahead, tied


def _by_moving_edge(cut: _Cut, worth: Floats) -> Floats:
    """Each row's influence through the model's edge, where flagging a row adds its `worth`.

    One more row that only the scale flags lets the model flag one more of the marginal rows.
    """
    return np.asarray(worth[cut.marginal].mean() * (cut.by_scale - cut.by_model))
