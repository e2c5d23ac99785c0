"""When a case's score can be trusted, and when it can be trusted to be low."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.evidence.ordinary import Ordinary
from core.formats.state import storable
from core.risk.rules import CodedRule

WHOLE = 1_000_000  # weights are integers, so that their sum is the same in any batch
# The share of the weight that a case may lack: in one input, in several, and where `MANY` of them
# are inputs that training nearly always had, as when no vital signs were taken.
MAY_LACK = (0.6, 1 / 3, 0.125)
MANY = 4
ORDINARY_CASES = 0.99  # of training's rows, which no limit may turn away
MOST_OUTSIDE = 1  # values far outside training, in one case
NEARLY_ALWAYS = 0.05  # the missing share up to which training nearly always had an input


@storable("trust")
@dataclass(frozen=True)
class Trust:
    weights: Ints  # what is lost with each input
    limits: Ints  # as `MAY_LACK`, raised to what training's own rows lacked
    expected: Flags  # the inputs that training nearly always had

    @classmethod
    def fit(cls, missing: Flags, importance: Floats) -> "Trust":
        """Half the weight goes by importance and half evenly, to inputs as often as measured."""
        missing_share = missing.mean(axis=0)
        shares = (importance + 1 / len(importance)) * (1 - missing_share)
        weights = np.rint(WHOLE * shares / shares.sum()).astype(np.int64)
        usual = int(np.quantile(_weigh(missing, weights), ORDINARY_CASES, method="higher"))
        limits = np.maximum(usual, (WHOLE * np.array(MAY_LACK)).astype(np.int64))
        return cls(weights, limits, missing_share <= NEARLY_ALWAYS)

    def knows_enough(self, unknown: Flags) -> Flags:
        """`unknown` is (cases, inputs): missing, unseen or far outside training."""
        count = unknown.sum(axis=1)
        tier = np.add(count > 1, (unknown & self.expected).sum(axis=1) >= MANY, dtype=np.int64)
        within = _weigh(unknown, self.weights) <= self.limits[tier]
        return np.asarray(within & (count < len(self.weights)))


def _weigh(unknown: Flags, weights: Ints) -> Ints:
    return np.asarray(np.einsum("ij,j->i", unknown, weights))


def could_be_lifted(
    score: Callable[[Floats], Floats],
    low_cut: float,
    rules: Sequence[CodedRule],
    ordinary: Sequence[Ordinary],
    values: Floats,
    gaps: Flags,
) -> Flags:
    """For each case, whether ordinary values in its `gaps` would take it out of the low band.

    Each gap takes each of its common values in turn, the other gaps being typical; then all take
    their worst at once.
    """
    filled = np.where(gaps, [item.typical for item in ordinary], values)
    worst = filled.copy()
    lifted = np.zeros(len(values), dtype=bool)
    for index in np.flatnonzero(gaps.any(axis=0)).tolist():
        rows, candidates = np.flatnonzero(gaps[:, index]), ordinary[index].common
        if not len(candidates):  # Training shows no ordinary value, so none can be ruled out.
            lifted[rows] = True
            continue
        varied = np.repeat(filled[rows], len(candidates), axis=0)
        varied[:, index] = np.tile(candidates, len(rows))
        scores = score(varied)
        leaves = scores > low_cut
        for rule in rules:
            leaves |= rule.fires(varied)
        lifted[rows] |= leaves.reshape(len(rows), -1).any(axis=1)
        worst[rows, index] = candidates[scores.reshape(len(rows), -1).argmax(axis=1)]
    several = np.flatnonzero(~lifted & (gaps.sum(axis=1) > 1))
    if len(several):
        lifted[several] = score(worst[several]) > low_cut
    return lifted
