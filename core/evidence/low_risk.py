"""The largest lowest-risk fraction whose event rate is below a limit, with 95% confidence.

Keeping the best of many cuts that each pass at 5% would break the promise. The cuts are instead
tested in order of size by Wiens's fallback procedure: the 5% is shared among four starting
sizes, a cut that passes hands its share on to the next, and one that fails loses it. The chance
that any cut passes wrongly is then at most 5%, whatever the shape of the risk curve. The
starts do not depend on the limit, so a higher limit never gives a smaller fraction.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtri, stdtrit

from core.arrays import Flags, Floats, Ints
from core.evidence.intervals import Figure, Sampling, upper_beta
from core.privacy import spaced_cuts

ERROR = 0.05
START_SHARES = np.array([0.4, 0.3, 0.2, 0.1])
FIRST_START, LAST_START = (0.02, 0.25), 0.6  # fractions of the cohort
LOWEST_RATE = 1 / 6  # of the cohort's own: the first start is large enough to show it
FRACTIONS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class Cuts:
    """The candidate cuts, each just above a block of equal scores."""

    total: int
    event_rate: float
    scores: Floats  # the highest score within each cut
    rows: Ints
    events: Floats
    effective_rows: Floats  # each cut's effective sample size

    @classmethod
    def of(
        cls, outcome: Flags, scores: Floats, held_out: Floats, sampling: Sampling, ceiling: float
    ) -> "Cuts":
        """The cuts at each whole percent of the rows, up to the score `ceiling`.

        `scores` are tied where the served model's will be, but those ties have seen the outcomes.
        So a cut is charged the events of as many rows in the `held_out` order, if that is more.
        """
        order = np.argsort(scores, kind="stable")
        ordered, total = scores[order], len(scores)
        tops = ordered[(FRACTIONS * total - 1).astype(np.int64).clip(0)] if total else ordered
        tops = tops[tops <= ceiling]
        rows = np.searchsorted(ordered, tops, "right")
        kept = spaced_cuts(rows, total)
        tops, rows = tops[kept], rows[kept]
        weighted = sampling.weights(total) * outcome
        _, block, sizes = np.unique(held_out, return_inverse=True, return_counts=True)
        running = np.append(0, np.cumsum(np.bincount(block, weighted)))
        in_held_out_order = np.interp(rows, np.append(0, np.cumsum(sizes)), running)
        events, effective_rows = np.cumsum(weighted[order])[rows - 1], rows.astype(np.float64)
        charge = np.maximum(0, in_held_out_order - events)
        events += charge
        for k, size in enumerate(rows.tolist() if sampling.censoring else ()):
            within = order[:size]
            rate, effective_rows[k] = _censored(outcome[within], charge[k], sampling.take(within))
            events[k] = rate * size
        effective_rows /= sampling.inflation
        if sampling.groups is not None and len(rows):
            effective_rows /= _design_effects(outcome[order], sampling.groups[order], rows)
        return cls(
            total, max(weighted.sum(), 0.5) / (total + 1), tops, rows, events, effective_rows
        )

    def shown_within(self, rate: float) -> Floats:
        """The scores of the cuts that are shown to have an event rate of at most `rate`."""
        events = self.events / self.rows * self.effective_rows
        chances = betainc(
            self.effective_rows - events, events + 1, 1 - rate
        )  # of so few events, or fewer
        shown, carried = [], 0.0
        for index, share in enumerate(self._shares()):
            carried += share * ERROR
            if carried and chances[index] <= carried:
                shown.append(index)
            else:
                carried = 0.0
        return self.scores[shown]

    def _shares(self) -> Floats:
        """Each cut's own share of the error: none where too few rows could show a useful rate."""
        shares = np.zeros(len(self.rows))
        if len(shares):
            wanted = self._rows_to_show(LOWEST_RATE * self.event_rate)
            wanted = np.clip(wanted, *np.multiply(FIRST_START, self.total))
            first = max(wanted, self._rows_to_show(self.event_rate))
            sizes = np.geomspace(first, max(first, LAST_START * self.total), len(START_SHARES))
            np.add.at(shares, self.rows.searchsorted(sizes.round(), "right") - 1, START_SHARES)
        return shares

    def _rows_to_show(self, rate: float) -> int:
        needed = rows_needed(rate, ERROR * START_SHARES[0])
        enough = np.maximum.accumulate(self.effective_rows).searchsorted(needed)
        return int(self.rows[min(int(enough), len(self.rows) - 1)])


def rows_needed(rate: float, error: float = ERROR) -> int:
    """The fewest independent rows that, with no event among them, show a rate below `rate`."""
    return math.ceil(math.log(error) / math.log1p(-rate))


def _censored(outcome: Flags, charge: float, sampling: Sampling) -> tuple[float, float]:
    """The rate and size of an uncensored sample that has the same upper limits as these rows."""
    size = len(outcome)
    share = Figure.mean(outcome, sampling.weights(size))
    yes = min(share.estimate * size + charge, size - 1e-6)
    more, fewer = upper_beta(yes, size - yes, *sampling.censoring_effects(share, size))
    return (more - 1) / (more - 1 + fewer), more - 1 + fewer


def _design_effects(outcome: Flags, groups: Ints, sizes: Ints) -> Floats:
    """Kish's design effect for the first `sizes` rows, widened where groups are few.

    The correlation within groups comes from all rows, as a cut has too few events to show it.
    """
    residual = outcome - outcome.mean()
    members = np.bincount(groups)
    products = np.square(np.bincount(groups, residual)).sum() - np.square(residual).sum()
    scale = (members * (members - 1)).sum() * outcome.var()
    correlation = np.clip(products / scale, 0, 1) if scale else 0.0

    order = np.argsort(groups, kind="stable")
    earlier = np.empty(len(groups), dtype=np.int64)  # rows of the same group that come before
    earlier[order] = np.arange(len(groups)) - (np.cumsum(members) - members)[groups[order]]
    companions = 2 * np.cumsum(earlier)[sizes - 1] / sizes
    freedom = np.maximum(np.cumsum(earlier == 0)[sizes - 1] - 1, 1)
    return np.asarray(
        (1 + companions * correlation) * (stdtrit(freedom, ERROR) / ndtri(ERROR)) ** 2
    )
