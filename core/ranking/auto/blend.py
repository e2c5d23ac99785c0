"""The model that `auto` serves."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Floats32
from core.formats.state import storable
from core.ranking.auto.features import Features
from core.ranking.auto.trees import BoostedTrees, Forest
from core.ranking.net.network import Network
from core.ranking.scorer import in_blocks


@storable("net_member")
@dataclass(frozen=True)
class NetMember:
    """A net's first output. Without a hidden layer, it is the additive model."""

    network: Network

    @property
    def features_needed(self) -> int:
        return len(self.network.layers[0]) - 1

    @property
    def size(self) -> str:
        hidden = " and ".join(map(str, self.network.widths[:-1]))
        terms = np.count_nonzero(self.network.layers[0][:-1, 0])
        return f"{hidden} hidden units" if hidden else f"{terms} coefficients"

    def predict(self, features: Floats32) -> Floats32:
        return self.network.outputs(features.T)[:, 0]


Member = NetMember | BoostedTrees | Forest


@storable("blend")
@dataclass(frozen=True)
class Blend:
    """A weighted mean of its members' log-odds, each less the training cohort's."""

    features: Features
    members: dict[str, Member]
    weights: dict[str, float]  # of the members that count towards the score
    embedder: str  # the member whose hidden layer gives the coordinates, whatever its weight

    holds_cases = False

    def __post_init__(self) -> None:
        needed = max(member.features_needed for member in self.members.values())
        if needed > len(self.features.encoder):
            raise ValueError(f"a member reads {needed} of {len(self.features.encoder)} features")

    def score(self, values: Floats) -> Floats:
        return in_blocks(self._score_block, values)

    def coordinates(self, values: Floats) -> Floats:
        net = self.members[self.embedder]
        assert isinstance(net, NetMember)
        return in_blocks(lambda part: net.network.hidden(self.features.by_feature(part).T), values)

    def _score_block(self, values: Floats) -> Floats:
        features = self.features.by_feature(values)
        total = np.zeros(len(values))
        # In a fixed order, since a stored mapping need not keep its own.
        for name in sorted(self.weights):
            total += self.members[name].predict(features) * np.float64(self.weights[name])
        return total
