"""The baseline: a plain logistic regression on the same inputs and folds."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from core.arrays import Coded, Floats, Floats32
from core.parallel import parallel_map
from core.ranking.cohort import Cohort
from core.ranking.metrics import auroc
from core.splits import Fold

RIDGES = (0.01, 0.1, 1.0)  # scikit-learn's C
MOST_ROWS = 50_000  # to fit on: more would not move so few coefficients
MOST_LEVELS = 30
BLOCK_ROWS = 50_000


def logistic_out_of_fold(cohort: Cohort, folds: list[Fold], seed: int) -> Floats:
    """Log-odds for the tested rows, NaN elsewhere.

    The ridge is the best in hindsight, which can only flatter the regression.
    """
    scores = np.full((len(RIDGES), len(cohort)), np.nan)
    known, row_weights = cohort.target.known, cohort.target.weights

    def fit(fold: Fold) -> None:
        shuffled = np.random.default_rng(seed).permutation(fold.train[known[fold.train]])
        is_event = cohort.outcome[shuffled]
        # Capping each class by itself keeps a rare outcome's events, and moves only the intercept.
        rows = np.concatenate([shuffled[f][: MOST_ROWS // 2] for f in (is_event, ~is_event)])
        design = _Design(cohort.inputs.take(rows))
        features, outcome = design.features(cohort.inputs.values[rows]), cohort.outcome[rows]
        regression = LogisticRegression(max_iter=300, tol=1e-3, warm_start=True)
        weights, intercepts = [], []
        for ridge in RIDGES:
            regression.set_params(C=ridge).fit(features, outcome, row_weights[rows])
            weights.append(regression.coef_[0].copy())
            intercepts.append(regression.intercept_.copy())
        for block in np.array_split(fold.test, -(-len(fold.test) // BLOCK_ROWS)):
            tested = design.features(cohort.inputs.values[block])
            scores[:, block] = np.array(weights) @ tested.T + np.array(intercepts)

    parallel_map(fit, folds)
    tested = ~np.isnan(scores[0]) & known
    return np.asarray(max(scores, key=lambda row: auroc(cohort.outcome[tested], row[tested])))


class _Design:
    """Clipped, standardised numbers with a flag where missing, and a flag for each category."""

    def __init__(self, training: Coded) -> None:
        self.numbers: list[tuple[int, float, float, float, float]] = []
        self.categories: list[tuple[int, Floats]] = []
        read = ~training.packed
        self.gaps = np.flatnonzero(np.isnan(training.values).any(axis=0) & read)
        for index in np.flatnonzero(read).tolist():
            column = training.values[:, index]
            measured = column[~np.isnan(column)]
            values, counts = np.unique(measured, return_counts=True)
            if training.levels[index] or len(values) <= 2:
                self.categories.append((index, values[np.argsort(-counts)[:MOST_LEVELS]]))
            else:
                low, high = np.quantile(measured, [0.005, 0.995])
                clipped = measured.clip(low, high)
                self.numbers.append((index, low, high, clipped.mean(), clipped.std() or 1.0))

    def features(self, values: Floats) -> Floats32:
        numbers = [
            np.nan_to_num((values[:, [index]].clip(low, high) - mean) / deviation)
            for index, low, high, mean, deviation in self.numbers
        ]
        flags = [values[:, [index]] == codes for index, codes in self.categories]
        return np.hstack([*numbers, *flags, np.isnan(values[:, self.gaps])], dtype=np.float32)
