"""Each column as the features from which its curve is built."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Coded, Floats
from core.privacy import FEWEST_ROWS, shared_quantiles
from core.ranking.additive.curves import Curve

# The quantiles of a number's knots: fewer, where a wide table would have too many features.
KNOT_SHARES = (
    (0, 0.02, 0.08, 0.25, 0.5, 0.75, 0.92, 0.98, 1),
    (0, 0.05, 0.5, 0.95, 1),
    (0, 0.5, 1),
)
MOST_FEATURES = 1_500  # the fit's cost grows as their cube
MOST_CATEGORIES = 100  # of one input, that get points of their own
RIDGE, STIFFNESS = 2.0, 50.0  # in rows' worth of evidence: against any step, and against a bend
DECIMALS = 4  # of the points, so that a printed table is the model itself
RISING_WITH_READINGS = ("lowest", "highest", "mean", "recent")  # the summaries that never fall


@dataclass(frozen=True)
class Term:
    """A number's features are ramps from knot to knot; a category's say which it is.

    They are centred, so the average patient has no points. The last may say that it is missing.
    """

    column: int
    input: int
    knots: Floats
    is_category: bool
    sign: int  # 1 or -1 where the curve may only rise or only fall, and else 0
    means: Floats
    flags_missing: bool

    @property
    def width(self) -> int:
        return len(self.means) + self.flags_missing

    @property
    def signs(self) -> Floats:
        """For each feature, the sign that its weight must have, or 0."""
        return np.append(np.full(len(self.means), self.sign), np.zeros(int(self.flags_missing)))

    @property
    def penalty(self) -> Floats:
        penalty, steps = RIDGE * np.eye(self.width), np.diff(self.knots)
        if not self.is_category and len(steps) > 1:
            # Halfway between straight in the value and straight in its rank, for skewed inputs.
            bends = np.diff(np.diag(np.sqrt(steps.mean() / steps)), axis=0)
            penalty[: len(steps), : len(steps)] += STIFFNESS * bends.T @ bends
        return penalty

    def features(self, column: Floats) -> Floats:
        missing = np.isnan(column)
        features = self.uncentred(column) - self.means
        features[missing] = 0
        return np.column_stack((features, missing)) if self.flags_missing else features

    def uncentred(self, column: Floats) -> Floats:
        if self.is_category and not self.sign:
            listed = column[:, None] == self.knots
            return np.column_stack((listed, ~listed.any(axis=1))).astype(np.float64)
        return np.asarray(((column[:, None] - self.knots[:-1]) / np.diff(self.knots)).clip(0, 1))

    def curve(self, weights: Floats) -> Curve:
        # The last two stand for a category that is not listed, and for a missing value.
        probes = np.append(self.knots, (-np.inf, np.nan))
        *points, other, missing = (self.features(probes) @ weights).round(DECIMALS) + 0.0
        # Where every category is listed, a stranger counts as the average patient.
        has_others = self.is_category and not self.sign and self.means[-1] > 0
        other = float(other) if has_others else 0.0 if self.is_category else None
        return Curve(self.column, self.knots, np.array(points), float(missing), other)


def fit_terms(coded: Coded, directions: Sequence[int], scores: Floats) -> list[Term]:
    """`directions` has a sign for each input. `scores` tell which columns a wide table keeps."""
    owners, summaries = coded.owners, [None] * len(directions) + [s for _, s in coded.further]
    columns = [
        column
        for column, summary in enumerate(summaries)
        if summary in (None, *RISING_WITH_READINGS) or not directions[owners[column]]
    ]
    for shares in KNOT_SHARES:
        terms = [
            _term(coded, column, int(owners[column]), directions[owners[column]], shares)
            for column in columns
        ]
        if sum(term.width for term in terms) <= MOST_FEATURES:
            return terms
    return _strongest(terms, coded.values, scores - scores.mean())


def _term(coded: Coded, column: int, owner: int, sign: int, shares: Sequence[float]) -> Term:
    values, is_category = coded.values[:, column], coded.levels[column] > 0
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) <= 2 and (sign or not is_category):
        knots = distinct
    elif is_category or len(distinct) <= len(shares):
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
        knots = distinct[commonest[counts[commonest] >= FEWEST_ROWS]]
    else:
        knots = np.unique(shared_quantiles(known, shares))
    if len(known) < FEWEST_ROWS or not len(knots):  # No value is shown, and all count the same.
        knots, is_category, sign = np.empty(0), True, 0
    # A further column is missing where its input is, which that input's own term says.
    flags_missing = column == owner and min(len(known), len(values) - len(known)) >= FEWEST_ROWS
    term = Term(column, owner, knots, is_category, sign, np.empty(0), flags_missing)
    return replace(term, means=term.uncentred(known).sum(axis=0) / max(len(known), 1))


def _strongest(terms: Sequence[Term], values: Floats, scores: Floats) -> list[Term]:
    """As many as there is room for, by how closely one of their features follows the scores."""

    def strength(term: Term) -> float:
        features = term.features(values[:, term.column])
        return float((np.abs(scores @ features) / (features.std(axis=0) + 1e-9)).max(initial=0))

    ordered = sorted(terms, key=strength, reverse=True)
    room = np.cumsum([term.width for term in ordered]).searchsorted(MOST_FEATURES, "right")
    return sorted(ordered[:room], key=lambda term: term.column)
