"""Probabilities for the horizons after the first, from out-of-fold scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.arrays import Flags, Floats
from core.evidence.scale import ScoreScale
from core.evidence.scale_fitting import cross_fitted_probability, fit_scale, refit_scale
from core.evidence.served import Served
from core.ranking.scorer import Scorer
from core.risk.horizons import LaterHorizons, mix, never_falling
from core.risk.validation import LaterPredictions, Validation

ScaleFit = Callable[[Floats, Flags, Floats], ScoreScale]


def fit_later(
    validation: Validation,
    horizons: Sequence[float],
    scorer: Scorer,
    score: Floats,
    served: tuple[Served, Served],
) -> tuple[LaterHorizons, Validation]:
    """`score` is out of fold, by the method that learnt `scorer`. `served` has the first's too."""
    target, (first, last) = validation.target, served
    incidence = np.log([target.at(horizon).rate for horizon in horizons])
    gained = incidence - np.log(target.rate) + 1e-9
    shares = np.clip(gained / gained[-1], 0, 1)
    spread = (validation.score.std() or 1.0) / (score.std() or 1.0)
    mixtures = np.column_stack((1 - shares, shares * spread))
    scores = mix(mixtures, validation.score, score)
    later = tuple(LaterPredictions(at, row, row) for at, row in zip(horizons, scores, strict=True))
    validation = replace(validation, later=later)
    reliability = max(first.reliability, last.reliability)
    pairs = zip(validation.at_later_horizons, mix(mixtures, first.scores, last.scores), strict=True)
    scales = tuple(fit_scale(row, at.outcome, at.weights, reliability) for at, row in pairs)
    fits = [fit_scale] * len(horizons)
    return LaterHorizons(scorer, mixtures, scales), _cross_fitted(validation, fits)


def refit_later(
    later: LaterHorizons | None, validation: Validation
) -> tuple[LaterHorizons | None, Validation]:
    """Recalibrated. A horizon that the rows did not reach is dropped, as nothing vouches for it."""
    if later is None or not validation.later:
        return None, validation
    fits = [partial(refit_scale, scale) for scale in later.scales[: len(validation.later)]]
    pairs = zip(fits, validation.at_later_horizons, strict=True)
    scales = tuple(fit(at.score, at.outcome, at.weights) for fit, at in pairs)
    refitted = LaterHorizons(later.scorer, later.mixtures[: len(scales)], scales)
    return refitted, _cross_fitted(validation, fits)


def _cross_fitted(validation: Validation, fits: Sequence[ScaleFit]) -> Validation:
    probabilities = [
        cross_fitted_probability(fit, at.score, at.outcome, at.fold, at.forward, at.sampling)
        for fit, at in zip(fits, validation.at_later_horizons, strict=True)
    ]
    pairs = zip(validation.later, never_falling(validation.probability, probabilities), strict=True)
    return replace(validation, later=tuple(replace(at, probability=row) for at, row in pairs))
