"""The cuts between low, moderate and high."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.evidence.low_risk import Cuts
from core.formats.state import storable
from core.risk.rules import CodedRule, code_rules
from core.risk.spec import BandSettings
from core.risk.validation import Validation
from core.tables.inputs import Input

BANDS = ("low", "moderate", "high", "undetermined")
LOW, MODERATE, HIGH, UNDETERMINED = range(len(BANDS))


@storable("bands")
@dataclass(frozen=True)
class Bands:
    settings: BandSettings
    low_cut: float  # the highest score that is low; minus infinity where there is no low band
    high_cut: float  # the highest score that is not high
    rules: tuple[CodedRule, ...]

    def by_score(self, scores: Floats, determined: Flags) -> Ints:
        band = np.add(scores > self.low_cut, scores > self.high_cut, dtype=np.int64)
        band[~determined] = UNDETERMINED
        return band


def fit_bands(validation: Validation, settings: BandSettings, inputs: Sequence[Input]) -> Bands:
    scores = np.sort(validation.served)
    above = int(settings.high_risk_share * len(scores) + 1e-9)
    high_cut = float(scores[-above - 1]) if above else math.inf
    low_cut = -math.inf
    if settings.low_risk_rate is not None:
        cuts = low_cuts(validation, validation.determined, high_cut)
        low_cut = cuts.highest_low_score(settings.low_risk_rate)
    return Bands(settings, low_cut, high_cut, code_rules(settings.rules, inputs))


def low_cuts(validation: Validation, rows: Flags, high_cut: float) -> Cuts:
    """The candidates for the low band's cut, judged on some of the validation rows."""
    scores = validation.served[rows], validation.score[rows]
    return Cuts.of(validation.outcome[rows], *scores, validation.sampling.take(rows), high_cut)
