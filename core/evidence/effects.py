"""Which inputs matter, and which way: Friedman's partial dependence of the served model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit

from core.arrays import Floats
from core.evidence.ordinary import QUANTILES, Ordinary
from core.evidence.scale import ScoreScale
from core.privacy import FEWEST_ROWS, shared_quantiles
from core.ranking.scorer import Scorer

BACKGROUND_ROWS = 48
DONOR_ROWS = 200
TAIL_POINTS = 3  # at each end of a number
RARE_TRIED, RARE_SHOWN = 100, 4  # categories beyond the ordinary ones; the riskiest are shown
ONE_WAY = 0.8  # the net change, as a share of all change, that makes a curve rise or fall


@dataclass(frozen=True)
class Effect:
    """The mean prediction when one input is set to each of some values in turn."""

    values: Floats  # NaN comes last, where enough rows lack the input
    log_odds: Floats
    probability: Floats
    spread: float  # the standard deviation of `log_odds` over the input's ordinary values

    def within(self, low: float, high: float) -> "Effect":
        kept = ~((self.values < low) | (self.values > high))
        return replace(
            self,
            values=self.values[kept],
            log_odds=self.log_odds[kept],
            probability=self.probability[kept],
        )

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
    """Each input's partial dependence, over rows spread evenly along the order of `scores`."""
    places = (np.arange(BACKGROUND_ROWS) + 0.5) / BACKGROUND_ROWS * len(scores)
    background = values[np.argsort(scores, kind="stable")[places.astype(np.int64)]]
    effects = []
    for index, item in enumerate(ordinary):
        grid, shares = item.values, item.shares * (1 - item.missing_share)
        if item.missing_share * len(values) >= FEWEST_ROWS or not len(grid):
            grid, shares = np.append(grid, np.nan), np.append(shares, item.missing_share or 1.0)
        usual = len(grid)
        grid = np.append(grid, _rarer_values(values[:, index], item))
        varied = np.tile(background, (len(grid), 1))
        item.put(varied, index, np.repeat(grid, BACKGROUND_ROWS))
        predicted = scale.logit(scorer.score(varied)).reshape(len(grid), BACKGROUND_ROWS)
        curve = predicted.mean(axis=1)
        deviations = curve[:usual] - np.average(curve[:usual], weights=shares)
        spread = float(np.sqrt(np.average(deviations**2, weights=shares)))
        if item.places:  # Its history can matter where its latest value does not.
            spread = _spread_by_swapping(scorer, scale, background, values, [index, *item.places])
        rarer = usual + np.argsort(-curve[usual:], kind="stable")
        shown = np.append(np.arange(usual), rarer[:RARE_SHOWN] if item.discrete else rarer)
        shown = shown[np.argsort(grid[shown])]
        probability = expit(predicted[shown]).mean(axis=1)
        effects.append(Effect(grid[shown], curve[shown], probability, spread))
    return effects


def _spread_by_swapping(
    scorer: Scorer, scale: ScoreScale, background: Floats, values: Floats, columns: list[int]
) -> float:
    """The standard deviation of the mean log-odds, as these columns are taken from other rows."""
    donors = values[np.random.default_rng(0).choice(len(values), DONOR_ROWS)][:, columns]
    few = background[BACKGROUND_ROWS // 12 :: BACKGROUND_ROWS // 6]
    varied = np.tile(few, (DONOR_ROWS, 1))
    varied[:, columns] = np.repeat(donors, len(few), axis=0)
    return float(scale.logit(scorer.score(varied)).reshape(DONOR_ROWS, -1).mean(axis=1).std())


def _rarer_values(column: Floats, item: Ordinary) -> Floats:
    """Grid values beyond the ordinary ones: rarer categories, or quantiles in the tails."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if item.discrete:
        commonest = np.argsort(-counts, kind="stable")[:RARE_TRIED]
        return np.setdiff1d(values[commonest[counts[commonest] >= FEWEST_ROWS]], item.values)
    if not len(item.values) or counts.sum() < 2 * FEWEST_ROWS:
        return np.empty(0)
    # Whole steps of ten rows, so that no two means differ by a single row's value.
    reach = QUANTILES[0] * counts.sum() / FEWEST_ROWS
    steps = np.unique(np.geomspace(1, max(1, reach), TAIL_POINTS, endpoint=False).astype(np.int64))
    shares = steps[steps <= reach - 1] * FEWEST_ROWS / counts.sum()
    shared = values[counts >= FEWEST_ROWS]
    tails = shared_quantiles(column, np.append(shares, 1 - shares[::-1]))
    found = np.unique(np.concatenate([tails, shared[:1], shared[-1:]]))
    return np.asarray(found[(found < item.values[0]) | (found > item.values[-1])])


def importance(effects: Sequence[Effect]) -> Floats:
    """Each input's share of all the spread; equal shares if no input moves the prediction."""
    spreads = np.array([effect.spread for effect in effects]) + 1e-9
    return np.asarray(spreads / spreads.sum())
