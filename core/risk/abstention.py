"""When a case's score can be trusted."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.formats.state import storable

WHOLE = 1_000_000  # weights are integers, so that their sum is the same in any batch
# The share of the weight that a case may lack: in one input, in several, and where `MANY` of them
# are inputs that training nearly always had, as when no vital signs were taken.
MAY_LACK = (0.6, 1 / 3, 0.125)
MANY = 4
ORDINARY_CASES = 0.99  # of training's rows, which no limit may turn away
NEARLY_ALWAYS = 0.05  # the missing share up to which training nearly always had an input


@storable("trust")
@dataclass(frozen=True)
class Abstention:
    weights: Ints  # of each input, out of `WHOLE`
    limits: Ints  # as `MAY_LACK`, raised to what training's own rows lacked
    expected: Flags  # the inputs that training nearly always had

    @classmethod
    def fit(cls, missing: Flags, importance: Floats, always_known: Flags) -> "Abstention":
        """An input's weight is its importance plus an equal share, times how often it was had."""
        missing_share = missing.mean(axis=0)
        shares = (importance + ~always_known / max(1, (~always_known).sum())) * (1 - missing_share)
        weights = np.rint(WHOLE * shares / shares.sum()).astype(np.int64)
        usual = int(np.quantile(_weigh(missing, weights), ORDINARY_CASES, method="higher"))
        limits = np.maximum(usual, (WHOLE * np.array(MAY_LACK)).astype(np.int64))
        return cls(weights, limits, missing_share <= NEARLY_ALWAYS)

    def knows_enough(self, unknown: Flags) -> Flags:
        """`unknown` is (cases, inputs): missing, or an unseen category."""
        count = unknown.sum(axis=1)
        tier = np.add(count > 1, (unknown & self.expected).sum(axis=1) >= MANY, dtype=np.int64)
        within = _weigh(unknown, self.weights) <= self.limits[tier]
        return np.asarray(within & (count < len(self.weights)))


def _weigh(unknown: Flags, weights: Ints) -> Ints:
    return np.asarray(np.einsum("ij,j->i", unknown, weights))
