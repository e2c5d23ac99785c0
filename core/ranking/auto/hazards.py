"""What became of the patients who were lost: Cox's model for each way that follow-up can end.

Leaving them out, or calling them survivors, would teach that whatever goes with a short
follow-up, such as a new site or a new drug, changes the risk.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.ranking.auto.additive import Grouping, fit_additive
from core.ranking.auto.encoding import Encoded
from core.targets.target import CENSORED, COMPETING, EVENT, Target

STEPS = 16  # of time, within each of which the two hazards keep their ratio
MOST_LOG_RATIO = 10.0


@dataclass(frozen=True)
class Hazard:
    """Of one kind of end."""

    times: Floats
    baseline: Floats  # Breslow's cumulative hazard before the first of `times`, and at each
    ratios: Floats  # each row's

    @classmethod
    def of(cls, times: Floats, ended: Flags, log_ratios: Floats) -> "Hazard":
        ratios = np.exp((log_ratios - log_ratios.mean()).clip(-MOST_LOG_RATIO, MOST_LOG_RATIO))
        distinct, place = np.unique(times, return_inverse=True)
        at_risk = np.bincount(place, ratios)[::-1].cumsum()[::-1]
        return cls(distinct, np.append(0, np.cumsum(np.bincount(place, ended) / at_risk)), ratios)

    @classmethod
    def fit(cls, encoded: Encoded, times: Floats, ended: Flags, rows: Ints) -> "Hazard":
        """The coefficients come from `rows` alone."""
        log_ratios, features = np.zeros(len(times)), encoded.matrix
        if ended[rows].any():
            sample = features[rows] if len(rows) < len(times) else features
            expected = partial(_expected_ends, times[rows], ended[rows])
            grouping = Grouping.of_matrix(encoded)
            fit = fit_additive(sample, ended[rows].astype(np.float64), grouping, expected)
            log_ratios += features @ fit.coefficients.astype(np.float32)
        return cls.of(times, ended, log_ratios)

    def until(self, times: Floats | float) -> Floats:
        """Each row's cumulative hazard."""
        return np.asarray(self.ratios * self.baseline[self.times.searchsorted(times, "right")])


@dataclass(frozen=True)
class Hazards:
    """Of the event and of the competing ends, fitted only if some chance needs them."""

    encoded: Encoded
    target: Target
    rows: Ints  # to fit the coefficients on

    def given_all(self, times: Floats) -> Floats:
        """(times, rows): the chance of the event by each time, given all that was seen of the row.

        That is 0 or 1, unless the row was lost before then. `times` must rise.
        """
        target = self.target
        seen = np.array([target.at(time).events for time in times], dtype=np.float64)
        lost = ~target.at(times[-1]).known
        return seen + lost * self._after(target.times, times) if lost.any() else seen

    def given_inputs(self, times: Floats) -> Floats:
        """Likewise, from the inputs alone."""
        return self._after(np.full(len(self.target), -np.inf), times)

    @cached_property
    def _causes(self) -> list[Hazard]:
        times, ends = self.target.times, self.target.ends
        return [
            Hazard.fit(self.encoded, times, ends == end, self.rows) for end in (EVENT, COMPETING)
        ]

    def _after(self, start: Floats, times: Floats) -> Floats:
        """The chances of rows that had not ended by `start`."""
        target = self.target
        ends = target.times[(target.ends != CENSORED) & (target.times < times[-1])]
        steps = np.union1d(times, np.quantile(ends, np.arange(STEPS) / STEPS) if len(ends) else ())
        chances, unended = np.zeros((len(times), len(target))), np.ones(len(target))
        for step in steps:
            end = np.maximum(start, step)
            of_event, of_other = (cause.until(end) - cause.until(start) for cause in self._causes)
            ending = -unended * np.expm1(-of_event - of_other)
            chances[times >= step] += ending * of_event / np.maximum(of_event + of_other, 1e-300)
            unended, start = unended - ending, end
        return chances


def _expected_ends(times: Floats, ended: Flags, log_ratios: Floats) -> tuple[Floats, Floats]:
    """Cox's likelihood is Poisson's, with each row's cumulative hazard as mean and variance."""
    expected = Hazard.of(times, ended, log_ratios).until(times)
    return expected, expected
