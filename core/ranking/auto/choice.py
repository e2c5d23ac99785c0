"""Choosing the members and their weights from out-of-fold scores.

With a hundred events, the blend that wins out of fold has mostly won by luck. So every choice is
Bayesian: a prior that serves most cohorts, moved as far as this cohort's evidence warrants. The
likelihood of a blend is (its error) ** -(evidence), which for AUROC is close to that of logistic
regression, and which any rank metric can supply.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from core.arrays import Flags, Floats, Ints
from core.ranking.metrics import Metric

TRUST = 0.25  # the evidence, per row and unit of the outcome's variance
WITHOUT_TASKS_ODDS = 0.3  # before any evidence, against a member that learns from them
TRIALS = 64  # sets of weights drawn from the prior
CONCENTRATION = 4.0  # of that prior, a Dirichlet distribution
LEAST_INFLUENCE = 0.04  # a member that moves the blend less is not worth its time to score
JUDGED_ROWS, JUDGED_EVENTS = 6_000, 400  # enough of one fold


class BlendCandidate(NamedTuple):
    family: str
    with_tasks: bool
    size: int  # which of its family's sizes


Weights = dict[BlendCandidate, float]


@dataclass(frozen=True)
class Judge:
    """Weighs blends on each fold's tested rows, so that any set of folds can then choose."""

    outcome: Flags
    tests: Sequence[Ints]
    metric: Metric

    def log_likelihoods(self, scores: Floats, blends: Floats) -> Floats:
        """(candidates, rows) and (blends, candidates) -> (folds + 1, blends).

        Row k rests on every fold but k, and the last row on them all.
        """
        errors, evidence = np.zeros((len(self.tests), len(blends))), np.zeros(len(self.tests))
        for k, test in enumerate(self.tests):
            rows = self._judged(test)
            outcome = self.outcome[rows]
            evidence[k] = len(rows) and len(rows) * outcome.var()
            if evidence[k]:
                errors[k] = [self.metric.error(outcome, row) for row in blends @ scores[:, rows]]
        counted = evidence * (1 - np.eye(len(self.tests) + 1, len(self.tests)))
        total = counted.sum(axis=1, keepdims=True)
        # No blend's error is surely zero, however well a few rows are ranked.
        return np.asarray(-TRUST * total * np.log((counted @ errors + 0.5) / (total + 1)))

    def _judged(self, test: Ints) -> Ints:
        """Of a large fold, every so many rows: fewer are skipped where events are few."""
        events = min(self.outcome[test].sum(), (~self.outcome[test]).sum())
        return test[:: max(1, min(len(test) // JUDGED_ROWS, events // JUDGED_EVENTS))]


def choose(
    scores: dict[BlendCandidate, Floats], shares: dict[str, float], judge: Judge, seed: int
) -> list[Weights]:
    """A blend for each fold, chosen without its rows, and last the blend to serve.

    `scores` are out of fold, and `shares` are the families' weights before any evidence.
    """
    candidates = list(scores)
    matrix = np.array(list(scores.values()))
    names = list(dict.fromkeys(candidate.family for candidate in candidates))
    membership = np.array([[c.family == name for c in candidates] for name in names])
    prior_shares = np.array([shares[name] for name in names])
    prior_shares /= prior_shares.sum()
    odds = membership * [1.0 if c.with_tasks else WITHOUT_TASKS_ODDS for c in candidates]
    usual = prior_shares @ (odds / odds.sum(axis=1, keepdims=True))

    # Each candidate is judged as half of a blend, since it will not be working alone.
    merits = judge.log_likelihoods(matrix, np.eye(len(candidates)) + usual) + np.log(odds.sum(0))
    picks = np.where(membership, merits[:, None], -np.inf).argmax(axis=2)  # (folds + 1, families)

    drawn = np.random.default_rng(seed).dirichlet(CONCENTRATION * prior_shares, TRIALS)
    for _ in range(8):  # So few draws would otherwise have a mean of their own.
        drawn *= prior_shares / drawn.mean(axis=0)
        drawn /= drawn.sum(axis=1, keepdims=True)
    trials = np.vstack((drawn, np.eye(len(names))))
    likelihoods = {
        pick: judge.log_likelihoods(matrix[list(pick)], trials) for pick in set(map(tuple, picks))
    }
    spreads, blends = np.nanstd(matrix, axis=1), []
    for k, pick in enumerate(picks):
        weights = softmax(likelihoods[tuple(pick)][k]) @ trials
        influence = weights * spreads[pick]
        weights[influence < LEAST_INFLUENCE * influence.sum()] = 0
        weights /= weights.sum()
        blends.append({candidates[i]: float(w) for i, w in zip(pick, weights, strict=True)})
    return blends


def mix(blend: Weights, scores: dict[BlendCandidate, Floats], rows: Ints) -> Floats:
    return np.asarray(sum(weight * scores[candidate][rows] for candidate, weight in blend.items()))
