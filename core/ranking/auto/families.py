"""The five kinds of member, and how each learns from the distilled targets."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from core.arrays import Floats, Floats32, Ints
from core.inputs.encoder import MATCH
from core.ranking.auto import boosting
from core.ranking.auto.blend import Member, NetMember
from core.ranking.auto.distillation import Distillation
from core.ranking.auto.encoding import is_piece
from core.ranking.auto.forest import grow_forest
from core.ranking.cohort import Cohort
from core.ranking.net.heads import Head
from core.ranking.net.network import Network
from core.ranking.net.product import LANES
from core.ranking.net.trainer import Recipe, Trainer

# The nets' settings at 1,000 rows; `_fit_net` adapts them to other sizes.
SHALLOW = Recipe(((48, "relu"),), batch=64, rate=0.01, decay=1.0, dropout=0.45, input_dropout=0.35)
DEEP = Recipe(((32, "relu"),) * 2, batch=64, rate=0.01, decay=1.0, dropout=0.25, input_dropout=0.2)
EPOCHS = 30
FEWEST_EPOCHS = 6
TASK_WEIGHT = 4.0  # of all the extra tasks together, where the outcome has 1
TEACHER_WEIGHT = 0.3
RELEVANCE_POWER = 0.6  # a net's inputs are scaled by their relevance to this power
# Where the inputs sum up timed readings, and so are hundreds and much alike:
TIMELINE_CANDIDATES = (6, 64)  # splits that a boosted tree tries at each level
UNTAUGHT_DECAY, UNTAUGHT_INPUT_DROPOUT = 2.5, 0.4  # of a net that no extra tasks hold in check
MANY_EVENTS = 400  # where a family's shares for few events and for many count equally


@dataclass(frozen=True)
class Family:
    fit: Callable[
        [Distillation, int], tuple[Member, ...]
    ]  # one member of each size, smallest first
    shares: tuple[float, float]  # of the blend, before any evidence: with few events, with many
    timeline_share: float  # the same, where the inputs sum up timed readings
    cost: float  # its rough share of the time


def _fit_additive(distillation: Distillation, seed: int) -> tuple[Member, ...]:
    weights = distillation.encoded.unpool(distillation.additive.coefficients)
    layer = np.zeros((len(weights) + 1, LANES), dtype=np.float32)
    layer[:, 0] = np.append(weights, distillation.additive.intercept)
    return (NetMember(Network((layer,), (1,), ("linear",))),)


def _fit_net(distillation: Distillation, recipe: Recipe, seed: int) -> tuple[Member, ...]:
    """Regularised enough to run to its end, so that no rows are spent on a halt set."""
    size = max(1.0, len(distillation.labels) / 1000)
    targets = distillation.targets(least_outcome_share=0.5)
    heads = [Head("binary", targets)]
    if distillation.teacher is not None:
        standard = (distillation.teacher - distillation.teacher.mean()) / max(
            distillation.teacher.std(), 0.1
        )
        heads.append(Head("number", standard, TEACHER_WEIGHT))
        heads += [
            replace(task, weight=TASK_WEIGHT / len(distillation.tasks))
            for task in distillation.tasks
        ]
    elif distillation.encoded.has_series or distillation.encoded.features.words:  # or topics
        recipe = replace(recipe, decay=UNTAUGHT_DECAY, input_dropout=UNTAUGHT_INPUT_DROPOUT)
    recipe = replace(
        recipe,
        batch=int(recipe.batch * min(size, 64) ** 0.5),
        decay=recipe.decay * size**-0.75,
        input_dropout=recipe.input_dropout * size**-0.5,
        dropout=recipe.dropout * min(1.0, 2 * size**-0.3),
    )
    gains = np.append(distillation.relevance() ** RELEVANCE_POWER, np.ones(2))
    trainer = Trainer(distillation.encoded.matrix, heads, recipe, seed, gains)
    epochs = max(FEWEST_EPOCHS, int(EPOCHS * (len(targets) / 1000) ** -0.25))
    for epoch in range(epochs):
        trainer.epoch(pace=min(1.0, 2 * (1 - (epoch + 0.5) / epochs)))
    network = trainer.network().with_first_output()
    first, *middle, last = network.layers
    first = np.vstack((distillation.encoded.unpool(first[:-1]), first[-1:]))
    last[-1, 0] -= logit(targets.mean())
    return (NetMember(replace(network, layers=(first, *middle, last))),)


def _fit_boosted(distillation: Distillation, seed: int) -> tuple[Member, ...]:
    columns, features, targets = _for_trees(distillation, seed)
    kinds = distillation.encoded.encoder.kinds[columns]
    # One rare category of many says less than a number does.
    appeal = np.where(kinds == MATCH, np.clip(1.5 * features.std(axis=1), 0.01, 1), 1.0)
    candidates = boosting.CANDIDATES
    if distillation.encoded.has_series:
        favour = np.sqrt(distillation.relevance()[columns])
        appeal, candidates = appeal * favour / favour.mean(), TIMELINE_CANDIDATES
    trees = boosting.boost(features, appeal.astype(np.float64), targets, seed, candidates)
    trees = replace(trees, features=columns[trees.features].astype(np.uint32))
    return tuple(trees.first(count) for count in np.cumsum([n for n, _ in boosting.STAGES]))


def _fit_forest(distillation: Distillation, seed: int) -> tuple[Member, ...]:
    columns, features, targets = _for_trees(distillation, seed)
    forest = grow_forest(features, targets, seed)
    forest.links[:, 0] = columns[forest.links[:, 0]]
    return (forest,)


def _for_trees(distillation: Distillation, seed: int) -> tuple[Ints, Floats32, Floats]:
    """The features that trees cannot make for themselves, and the targets, in random order."""
    useful = ~is_piece(distillation.encoded.encoder) & ~distillation.encoded.thin
    columns = np.flatnonzero(useful) if useful.any() else np.arange(1)
    order = np.random.default_rng(seed).permutation(len(distillation.labels))
    features = np.empty((len(columns), len(order)), dtype=np.float32)
    for start in range(0, len(order), 1000):
        rows = order[start : start + 1000]
        features[:, start : start + 1000] = distillation.encoded.matrix[rows][:, columns].T
    return columns, features, distillation.targets()[order]


# In the order in which a time limit lets them in.
FAMILIES = {
    "additive": Family(_fit_additive, (0.33, 0.1), 0.22, 0.1),
    "net": Family(
        lambda distillation, seed: _fit_net(distillation, SHALLOW, seed), (0.33, 0.17), 0.2, 2
    ),
    "boosted_trees": Family(_fit_boosted, (0.03, 0.23), 0.36, 3),
    "deep_net": Family(
        lambda distillation, seed: _fit_net(distillation, DEEP, seed + 1), (0.2, 0.23), 0.12, 2
    ),
    "forest": Family(_fit_forest, (0.11, 0.27), 0.1, 2),
}
PLAINEST = "additive"
EMBEDDER = "net"
NETS = (EMBEDDER, "deep_net")
ESSENTIAL = (PLAINEST, EMBEDDER)  # which no time limit leaves out


def prior_shares(cohort: Cohort) -> dict[str, float]:
    """Flexible families are trusted more as events grow plentiful.

    Among hundreds of summaries that are much alike, boosted trees do well even with few events.
    """
    if cohort.inputs.has_series:
        return {name: family.timeline_share for name, family in FAMILIES.items()}
    events = min(cohort.outcome.sum(), (cohort.target.known & ~cohort.outcome).sum())
    plenty = events / (events + MANY_EVENTS)
    return {
        name: float(np.interp(plenty, (0, 1), family.shares)) for name, family in FAMILIES.items()
    }


def task_weight(tasks: int) -> float:
    """The paper's λ, in (1 - λ) main + λ Σ extra tasks, of a net that learns from them."""
    return TASK_WEIGHT / (TASK_WEIGHT + tasks)
