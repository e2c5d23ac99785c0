"""What a risk model says of some cases."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.inputs.batch import CaseWarning
from core.risk.bands import BANDS

# In every sorted view: first those whom a person must look at. A rule can make any rank high,
# and a guard can make the lowest score moderate.
URGENCY = {"undetermined": 0, "high": 1, "moderate": 2, "low": 3}


@dataclass(frozen=True)
class Reason:
    column: str
    label: str
    unit: str | None
    value: float | str | None  # as the caller sent it; None if missing or unseen
    text: str  # the value as a person reads it, with its unit
    compared_with: str  # the typical patient's value, likewise
    contribution: float


@dataclass(frozen=True)
class Explanation:
    """`baseline`, the reasons' contributions and `others` add up to the case's score."""

    baseline: float
    reasons: tuple[Reason, ...]  # largest first, whichever their sign
    others: float


@dataclass(frozen=True)
class Assessment:
    """One entry a case, in the order given.

    A case whose score cannot be trusted has NaN for `probability` and 0 for `rank`. Its band is
    undetermined, unless a rule makes it high.
    """

    score: Floats
    percentile: Floats
    probability: Floats
    later_scores: Floats  # (horizons after the first, cases); all else is of the first
    later_probabilities: Floats
    band: Ints  # an index into `BANDS`
    rank: Ints  # 1 is the highest risk
    missing: Flags  # (cases, inputs)
    warnings: dict[int, list[CaseWarning]]  # the reader's and the model's
    rules: dict[int, list[str]]  # the titles of the rules that fired
    explanations: list[Explanation] | None

    def order(self) -> Ints:
        """The cases' places by urgency and then rank. Ties keep the order that they came in."""
        return np.lexsort((self.rank, np.take([URGENCY[name] for name in BANDS], self.band)))


@dataclass(frozen=True)
class Embedding:
    coordinates: Floats  # (cases, hidden units)
    map: Floats  # (cases, 2)


def shared_ranks(scores: Floats, ranked: Flags) -> Ints:
    """One more than the number of ranked cases that score higher; 0 for the unranked."""
    ordered = np.sort(scores[ranked])
    return (len(ordered) + 1 - ordered.searchsorted(scores, "right")) * ranked
