"""Stored groups: a tree of flat cuts through the encoded inputs, whose leaves make the groups."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.formats.state import storable
from core.inputs.encoder import CLIP, MATCH, SCALED, Encoder
from core.ranking.scorer import in_blocks

# In place of a group's index.
TOO_LITTLE_KNOWN, UNLIKE_ANY = -1, -2
MOST_MISSING = 0.5  # of a cut's weight
FARTHEST = 4.0  # from a group's centre across a cut, in the group's standard deviations


def encode(encoder: Encoder, values: Floats) -> Floats:
    """The features, with NaN for a missing cell or an unseen category."""
    cells = values[:, encoder.sources]
    unknown = np.isnan(cells) | ((encoder.kinds == MATCH) & (cells < 0))
    # The encoder bends a number toward a limit, where a long tail would pile up as a hump.
    scaled = np.clip((cells - encoder.starts) / encoder.widths, -1e6, 1e6)
    numbers = CLIP * np.arcsinh(scaled / CLIP) * encoder.gains
    features = np.where(encoder.kinds == SCALED, numbers, encoder.transform(values))
    return np.where(unknown, np.nan, features)


def along(features: Floats, origin: Floats, direction: Floats) -> Floats:
    """Each row's position, where a missing feature is taken to be at the origin."""
    return np.asarray(np.nansum((features - origin) * direction, axis=1))


@storable("group_cut")
@dataclass(frozen=True)
class Cut:
    origin: Floats
    direction: Floats
    at: float
    weights: Floats  # each feature's part in telling the sides apart; they sum to 1

    def can_place(self, features: Floats) -> Flags:
        return np.asarray((np.isnan(features) * self.weights).sum(axis=1) <= MOST_MISSING)

    def is_above(self, features: Floats) -> Flags:
        return along(features, self.origin, self.direction) > self.at


@storable("group_region")
@dataclass(frozen=True)
class Region:
    """A leaf of the tree. Most groups have one."""

    group: int
    path: tuple[tuple[int, bool], ...]  # each cut on the way, and whether it lies above that
    centre: Floats
    spreads: Floats  # of each feature
    widths: Floats  # the spread across each cut of the path
    reach: float  # the greatest `distance` of a member

    def distance(self, features: Floats) -> Floats:
        """The root mean square of the measured features, in standard deviations."""
        squares = np.square((features - self.centre) / self.spreads)
        measured = np.maximum((~np.isnan(features)).sum(axis=1), 1)
        return np.asarray(np.sqrt(np.nansum(squares, axis=1) / measured))

    def is_like(self, features: Floats, cuts: tuple[Cut, ...]) -> Flags:
        like = self.distance(features) <= self.reach
        for (index, _), width in zip(self.path, self.widths, strict=True):
            like &= np.abs(along(features, self.centre, cuts[index].direction)) <= FARTHEST * width
        return like


@storable("patient_groups")
@dataclass(frozen=True)
class Groups:
    encoder: Encoder
    cuts: tuple[Cut, ...]
    regions: tuple[Region, ...]  # none where no groups were found

    @property
    def count(self) -> int:
        return len({region.group for region in self.regions})

    def assign(self, values: Floats) -> Ints:
        """Each case's group, from 0 for the largest, or one of the two marks."""
        if not self.regions:
            return np.full(len(values), UNLIKE_ANY)
        found = in_blocks(lambda block: self._assign(encode(self.encoder, block)), values)
        return found.astype(np.int64)

    def _assign(self, features: Floats) -> Floats:
        sides = [(cut.can_place(features), cut.is_above(features)) for cut in self.cuts]
        found = np.full(len(features), float(TOO_LITTLE_KNOWN))
        for region in self.regions:
            within = np.ones(len(features), dtype=bool)
            for index, is_above in region.path:
                within &= sides[index][0] & (sides[index][1] == is_above)
            like = region.is_like(features[within], self.cuts)
            found[within] = np.where(like, region.group, UNLIKE_ANY)
        return found
