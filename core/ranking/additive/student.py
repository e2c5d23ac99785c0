"""The curves that come nearest to a teacher's log-odds, by penalised least squares.

The teacher's scores are far less noisy than outcomes, so both the curves and the choice of inputs
are steadier than if they were learnt from the outcomes themselves.
"""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve, cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.special import expit

from core.arrays import Coded, Floats, Ints
from core.ranking.additive.curves import AdditiveScorer
from core.ranking.additive.terms import fit_terms

BLOCK_ROWS = 4096
LEAST_GAIN = 1e-6  # of the teacher's variance, below which an input adds nothing


class Student:
    """Holds the normal equations, from which the model of any set of inputs follows quickly."""

    def __init__(self, inputs: Coded, directions: Sequence[int], log_odds: Floats) -> None:
        self._terms = fit_terms(inputs, directions, log_odds)
        widths = [term.width for term in self._terms]
        self._owners = np.repeat([term.input for term in self._terms], widths)
        self._signs = np.concatenate([term.signs for term in self._terms])
        # The order of patients at real risk matters more than that of the safest.
        weights = np.sqrt(expit(log_odds) * expit(-log_odds))
        weights /= weights.mean()
        sums = np.zeros((sum(widths) + 2,) * 2)
        for start in range(0, len(inputs), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            features = [term.features(inputs.values[rows, term.column]) for term in self._terms]
            block = np.column_stack([*features, log_odds[rows], np.ones_like(log_odds[rows])])
            block *= np.sqrt(weights[rows, None])
            sums += block.T @ block
        centred = sums[:-1, :-1] - np.outer(sums[-1, :-1], sums[-1, :-1]) / sums[-1, -1]
        penalty = block_diag(*(term.penalty for term in self._terms))
        self._gram, self._pull = centred[:-1, :-1] + penalty, centred[-1, :-1]
        self._variation = centred[-1, -1]

    def order(self, most: int) -> list[int]:
        """Forward selection: each next input is the one that adds most to those before it."""
        gram, pull = self._gram, self._pull
        chosen: list[int] = []
        left = {int(k): np.flatnonzero(self._owners == k) for k in np.unique(self._owners)}

        def gain(owner: int) -> float:
            own = left[owner]
            return float(pull[own] @ _solve(gram[np.ix_(own, own)], pull[own], self._signs[own]))

        while left and len(chosen) < most:
            best = max(left, key=gain)
            if gain(best) <= LEAST_GAIN * self._variation:
                break
            chosen.append(best)
            own = left.pop(best)
            through = np.linalg.solve(gram[np.ix_(own, own)], gram[own])
            gram, pull = gram - gram[:, own] @ through, pull - pull[own] @ through
        return chosen

    def model(self, inputs: Collection[int]) -> AdditiveScorer:
        used: Ints = np.flatnonzero(np.isin(self._owners, list(inputs)))
        weights = _solve(self._gram[np.ix_(used, used)], self._pull[used], self._signs[used])
        terms = [term for term in self._terms if term.input in inputs]
        parts = np.split(weights, np.cumsum([term.width for term in terms]))
        pairs = zip(terms, parts, strict=False)  # the last part is empty
        return AdditiveScorer(tuple(term.curve(part) for term, part in pairs if term.width))


def _solve(gram: Floats, pull: Floats, signs: Floats) -> Floats:
    """The weights that minimise w'Gw / 2 - w'p, of which some must have a given sign."""
    free, held = np.flatnonzero(signs == 0), np.flatnonzero(signs)
    weights = np.zeros(len(pull))
    factor = cho_factor(gram[np.ix_(free, free)])
    if len(held):
        through = cho_solve(factor, gram[np.ix_(free, held)])
        root = cholesky(gram[np.ix_(held, held)] - gram[np.ix_(held, free)] @ through)
        target = solve_triangular(root, pull[held] - pull[free] @ through, trans="T")
        weights[held] = signs[held] * nnls(root * signs[held], target)[0]
    weights[free] = cho_solve(factor, pull[free] - gram[free] @ weights)
    return weights
