"""Which inputs matter, and which way: Friedman's partial dependence of the served model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from core.arrays import Floats
from core.evidence.ordinary import Ordinary
from core.evidence.privacy import FEWEST_ROWS
from core.evidence.scale import ScoreScale
from core.ranking.scorer import Scorer

BACKGROUND_ROWS = 48
ONE_WAY = 0.8  # the net change, as a share of all change, that makes a curve rise or fall


@dataclass(frozen=True)
class Effect:
    """The mean prediction when one input is set to each of its ordinary values in turn."""

    values: Floats  # NaN comes last, where enough rows lack the input
    log_odds: Floats
    probability: Floats
    spread: float  # the standard deviation of `log_odds` over the cohort

    @property
    def direction(self) -> Literal["rises", "falls", "varies", "flat"]:
        steps = np.diff(self.log_odds[~np.isnan(self.values)])
        travel = np.abs(steps).sum()
        if travel < 0.01:
            return "flat"
        if abs(steps.sum()) < ONE_WAY * travel:
            return "varies"
        return "rises" if steps.sum() > 0 else "falls"


def input_effects(
    scorer: Scorer, scale: ScoreScale, values: Floats, scores: Floats, ordinary: Sequence[Ordinary]
) -> list[Effect]:
    """Averaged over rows that are spread evenly along the order of `scores`."""
    places = (np.arange(BACKGROUND_ROWS) + 0.5) / BACKGROUND_ROWS * len(scores)
    background = values[np.argsort(scores, kind="stable")[places.astype(np.int64)]]
    effects = []
    for index, item in enumerate(ordinary):
        grid, shares = item.values, item.shares * (1 - item.missing_share)
        if item.missing_share * len(values) >= FEWEST_ROWS or not len(grid):
            grid, shares = np.append(grid, np.nan), np.append(shares, item.missing_share or 1.0)
        varied = np.tile(background, (len(grid), 1))
        varied[:, index] = np.repeat(grid, BACKGROUND_ROWS)
        predicted = scale.logit(scorer.score(varied)).reshape(len(grid), BACKGROUND_ROWS)
        curve = predicted.mean(axis=1)
        variance = np.average((curve - np.average(curve, weights=shares)) ** 2, weights=shares)
        effects.append(Effect(grid, curve, expit(predicted).mean(axis=1), float(np.sqrt(variance))))
    return effects


def importance(effects: Sequence[Effect]) -> Floats:
    """Each input's share of all the spread; equal shares if no input moves the prediction."""
    spreads = np.array([effect.spread for effect in effects]) + 1e-9
    return np.asarray(spreads / spreads.sum())
