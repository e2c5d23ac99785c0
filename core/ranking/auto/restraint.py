"""Holding back a blend that knows its training patients far better than it knows new ones.

Whoever has such a patient's inputs could read the outcome off the score. Large leaves do not stop
that: nets memorise too, and so does a linear model with more features than events. So the blend is
scored on its own training rows, and made simpler until it ranks them little better than it has
been shown to rank others.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.arrays import Flags, Floats, Floats32, Ints
from core.privacy import FEWEST_ROWS
from core.ranking.auto.blend import Blend, NetMember
from core.ranking.auto.choice import LEAST_INFLUENCE
from core.ranking.auto.distillation import sample_rows
from core.ranking.auto.families import PLAINEST
from core.ranking.auto.stand_in import with_stand_in
from core.ranking.cohort import Cohort
from core.ranking.metrics import auroc, has_both_classes
from core.ranking.net.network import Network
from core.targets.target import Target

MOST_GAIN = 0.28  # in AUROC, of the training rows over unseen ones
DOUBT = 2.5  # how many standard errors above chance an out-of-fold AUROC can be by luck
CHECKED_ROWS = 5_000
KEPT_SHARE = 0.7  # of a member's weight, or of the coefficients, at each step


def recovery(outcome: Flags, scores: Floats | Floats32) -> float:
    """How well scores tell the outcomes. A ranking that is upside down tells as much."""
    return 0.5 + abs(auroc(outcome, scores.astype(np.float64)) - 0.5)


def allowed_recovery(target: Target, out_of_fold: Floats) -> float:
    """The most for a blend with these scores on unseen rows, of which NaN ones are left out."""
    tested = ~np.isnan(out_of_fold) & target.known
    outcome, skill = target.events[tested], 0.0
    if has_both_classes(outcome):
        luck = DOUBT * (12 * len(outcome) * outcome.var()) ** -0.5
        excess = auroc(outcome, out_of_fold[tested]) - 0.5
        # What luck could give counts for nothing, and what is far beyond it counts nearly in full.
        skill = excess - luck**2 / excess if excess > luck else 0.0
    return 0.5 + skill + MOST_GAIN


def restrain(blend: Blend, cohort: Cohort, learned: Ints, out_of_fold: Floats, seed: int) -> Blend:
    """`blend` itself if its recovery of the `learned` rows is allowed, or else a simpler one.

    `out_of_fold` is how blends like it scored the cohort's rows without having seen them.
    """
    allowed = allowed_recovery(cohort.target, out_of_fold)
    if allowed >= 1:
        return blend
    outcome, values = _checked(cohort, learned, seed)
    least, safest = np.inf, blend
    for simpler, scores in _ever_simpler(blend, blend.features.by_feature(values), outcome):
        found = recovery(outcome, scores)
        if found < least:
            least, safest = found, simpler
        if found <= allowed:
            break
    if safest is blend:
        return safest
    return _rescale(safest, safest.score(values), out_of_fold[~np.isnan(out_of_fold)])


def restrain_coordinates(
    blend: Blend, cohort: Cohort, learned: Ints, out_of_fold: Floats, seed: int
) -> Blend:
    """`blend` itself if the net that gives its coordinates passes the same test as its scores."""
    outcome, values = _checked(cohort, learned, seed)
    scores = blend.members[blend.embedder].predict(blend.features.by_feature(values))
    if recovery(outcome, scores) <= allowed_recovery(cohort.target, out_of_fold):
        return blend
    return with_stand_in(blend, values, seed)


def _checked(cohort: Cohort, learned: Ints, seed: int) -> tuple[Flags, Floats]:
    known = learned[cohort.target.known[learned]]
    learned = known if has_both_classes(cohort.outcome[known]) else learned
    rows = learned[sample_rows(cohort.outcome[learned], CHECKED_ROWS, seed)]
    return cohort.outcome[rows], cohort.inputs.values[rows]


def _rescale(blend: Blend, scores: Floats, like: Floats) -> Blend:
    """Bands and probabilities are set on the folds' scores, so all the models need one scale."""
    if len(like) < FEWEST_ROWS or min(scores.std(), like.std()) < 1e-6:
        return blend
    scale = float(like.std() / scores.std())
    weights = {name: scale * weight for name, weight in blend.weights.items()}
    layer = _additive_layer(blend).copy()
    layer[-1, 0] += (like.mean() - scale * scores.mean()) / weights[PLAINEST]
    return replace(_with_additive_layer(blend, layer), weights=weights)


def _ever_simpler(
    blend: Blend, features: Floats32, outcome: Flags
) -> Iterator[tuple[Blend, Floats]]:
    """Blends and their scores.

    The member that recovers most loses weight, until the additive model is alone. That then loses
    its faintest terms.
    """
    own = {name: m.predict(features).astype(np.float64) for name, m in blend.members.items()}
    recoveries = {name: recovery(outcome, scores) for name, scores in own.items()}
    while True:
        yield blend, np.sum([weight * own[name] for name, weight in blend.weights.items()], axis=0)
        flexible = [name for name in blend.weights if name != PLAINEST]
        if not flexible:
            break
        worst = max(flexible, key=recoveries.__getitem__)
        blend = replace(blend, weights=_lessen(blend.weights, worst, own))
    layer = _additive_layer(blend)
    order = np.argsort(-np.abs(layer[:-1, 0]) * features.std(axis=1), kind="stable")
    kept = len(order)
    while kept := int(KEPT_SHARE * kept):
        layer = layer.copy()
        layer[order[kept:]] = 0
        blend = _with_additive_layer(blend, layer)
        yield blend, blend.members[PLAINEST].predict(features).astype(np.float64)


def _lessen(weights: dict[str, float], name: str, own: dict[str, Floats]) -> dict[str, float]:
    """The other members share what this one loses."""
    weights = {PLAINEST: LEAST_INFLUENCE} | weights | {name: KEPT_SHARE * weights[name]}
    influence = {member: weight * own[member].std() for member, weight in weights.items()}
    if weights[name] < LEAST_INFLUENCE**2 or (
        influence[name] < LEAST_INFLUENCE * sum(influence.values())
    ):
        del weights[name]
    return {member: weight / sum(weights.values()) for member, weight in weights.items()}


def _additive_layer(blend: Blend) -> Floats32:
    """A row for each feature and a last for the intercept, whose first column is the model."""
    member = blend.members[PLAINEST]
    assert isinstance(member, NetMember)
    return member.network.layers[0]


def _with_additive_layer(blend: Blend, layer: Floats32) -> Blend:
    member = NetMember(Network((layer,), (1,), ("linear",)))
    return replace(blend, members=blend.members | {PLAINEST: member})
