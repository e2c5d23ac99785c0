"""The cuts between low, moderate and high."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.evidence.low_risk import Cuts
from core.evidence.scale import ScoreScale
from core.formats.state import storable
from core.inputs.kinds.base import Input
from core.risk.rules import CodedRule, code_rules
from core.risk.spec import BandSettings
from core.risk.validation import Validation

BANDS = ("low", "moderate", "high", "undetermined")
LOW, MODERATE, HIGH, UNDETERMINED = range(len(BANDS))
EDGE_RATIO = 2  # A low case's own probability is at most this many times the accepted rate.


@storable("bands")
@dataclass(frozen=True)
class Bands:
    settings: BandSettings
    low_cut: float  # the highest score that is low; minus infinity where there is no low band
    high_cut: float  # the highest score that is not high
    rules: tuple[CodedRule, ...]
    later_limits: tuple[float, ...] = ()  # on a low case's probability at each later horizon

    @classmethod
    def uncut(cls, settings: BandSettings, inputs: Sequence[Input]) -> "Bands":
        return cls(settings, -math.inf, math.inf, code_rules(settings.rules, inputs))

    def by_score(self, scores: Floats, determined: Flags) -> Ints:
        band = np.add(scores > self.low_cut, scores > self.high_cut, dtype=np.int64)
        band[~determined] = UNDETERMINED
        return band

    def worsens(self, later: Iterable[Floats]) -> Flags:
        """Who is kept out of the low band by their probabilities at the later horizons."""
        pairs = zip(later, self.later_limits, strict=False)  # An evaluation may reach fewer.
        return np.asarray(np.any([row > limit for row, limit in pairs], axis=0))

    def may_be_low(self, validation: Validation) -> Flags:
        """By the rows' held-out probabilities, since the served model has seen their outcomes."""
        return validation.determined & ~self.worsens(at.probability for at in validation.later)

    def as_served(self, validation: Validation) -> Ints:
        """The bands of the validation rows, with the guards and the rules that were counted."""
        band = self.by_score(validation.served, validation.determined)
        band[(band == LOW) & (validation.served + validation.lifts > self.low_cut)] = MODERATE
        band[(band == LOW) & ~self.may_be_low(validation)] = MODERATE
        for rows in filter(None, map(validation.rows_of, self.rules)):
            band[(band == LOW) & rows.could_fire] = MODERATE
            band[rows.fires] = HIGH
        return band


def fit_bands(bands: Bands, validation: Validation, scale: ScoreScale) -> Bands:
    """Rules move no cut, so that adding one can make no case low."""
    settings, scores = bands.settings, np.sort(validation.served)
    above = int(settings.high_risk_share * len(scores) + 1e-9)
    high_cut = float(scores[-above - 1]) if above else math.inf
    if settings.high_risk_probability is not None:
        high_cut = min(high_cut, scale.highest_score_below(settings.high_risk_probability))
    later_limits = tuple(twice_the_odds(at.event_rate) for at in validation.at_later_horizons)
    bands, low_cut = replace(bands, later_limits=later_limits), -math.inf
    if settings.low_risk_rate is not None:
        cuts = low_cuts(validation, bands.may_be_low(validation), high_cut)
        low_cut = highest_low_score(cuts, scale, settings.low_risk_rate)
    return replace(bands, low_cut=low_cut, high_cut=high_cut)


def twice_the_odds(rate: float) -> float:
    return 2 * rate / (1 + rate)


def low_cuts(validation: Validation, rows: Flags, high_cut: float) -> Cuts:
    """The candidates for the low band's cut, judged on those of `rows` that it could hold."""
    rows = rows & np.isfinite(validation.lifts)
    lifts, sampling = validation.lifts[rows], validation.sampling.take(rows)
    served, held_out = validation.served[rows] + lifts, validation.score[rows] + lifts
    return Cuts.of(validation.outcome[rows], served, held_out, sampling, high_cut)


def highest_low_score(cuts: Cuts, scale: ScoreScale, rate: float) -> float:
    shown = cuts.shown_within(rate)
    return float(shown[scale.probability(shown) <= EDGE_RATIO * rate].max(initial=-math.inf))
