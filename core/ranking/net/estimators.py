"""`rankprop` and `net`: the paper's multitask net, halted at the best point of its curve."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from core.arrays import Flags, Floats, Floats32, Ints, Json
from core.inputs.encoder import Encoder
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.contract import AUROC, RiskMethod
from core.ranking.metrics import Metric, has_both_classes
from core.ranking.net.heads import Head, task_heads
from core.ranking.net.losses import pairwise_loss, rankprop_targets
from core.ranking.net.network import NetScorer, Network
from core.ranking.net.trainer import Recipe, Trainer, best_on_halt_set
from core.ranking.scorer import Average, Scorer
from core.ranking.soft_ranks import soft_rank_loss

Loss = Literal["cross_entropy", "squared_error", "pairwise", "soft_rank"]
Balance = Literal["none", "weights", "subsample"]

HALT_SHARE = 0.2
PIECES = 4
RECIPE = Recipe(rate=0.003, decay=0.1, dropout=0.1)
BATCHES, MOST_BATCHES = 12, 400  # in an epoch; between them, a batch is 128 rows
SUBSAMPLES = 8


class _HaltedNet(RiskMethod):
    task_weight: float  # the paper's λ: (1 - λ) main + λ Σ extra tasks
    hidden: int | None  # by default the paper's 32 units, or 64 with extra tasks
    epochs: int

    @abstractmethod
    def _curve(self, features: Floats32, cohort: Cohort, seed: int) -> Iterator[Network]:
        """The net after each epoch."""

    def fit_scorer(self, cohort: Cohort, progress: Progress) -> Scorer:
        return self._fit_net(cohort, self.seed, progress)

    def summarise(self, scorers: list[Scorer]) -> Json:
        options = self.options()
        return super().summarise(scorers) | options

    def _fit_net(
        self, cohort: Cohort, seed: int, progress: Progress, subsample: bool = False
    ) -> NetScorer:
        split = cohort.design.halt(HALT_SHARE, seed)
        train, halt = cohort.take(split.train), cohort.take(split.test)
        if not (has_both_classes(train.outcome) and has_both_classes(halt.outcome)):
            train = halt = cohort  # All the events are in one group: there is none to hold out.
        encoder = Encoder.fit(train.inputs, PIECES)
        if subsample:
            train = train.take(_balanced_rows(train.outcome, seed))
        halt_features = encoder.transform(halt.inputs.values)

        def curve() -> Iterator[Network]:
            networks = self._curve(encoder.transform(train.inputs.values), train, seed)
            for epoch, network in enumerate(networks, 1):
                progress.reach(epoch / self.epochs)
                yield network

        def error(network: Network) -> tuple[float, float]:
            scores = _first_output(network, halt_features)
            value = self.metric.error(halt.outcome, scores)
            progress.trace(value)
            # A rate of a few events is level for many epochs; the whole ranking breaks the tie.
            return value, value if self.metric == AUROC else AUROC.error(halt.outcome, scores)

        scorer = NetScorer(encoder, best_on_halt_set(curve(), error).with_first_output())
        # Folds halt at different epochs, and a ranking loss fixes no scale: standardised, their
        # scores can be pooled and averaged.
        scores = scorer.score(cohort.inputs.values)
        spread = float(scores.std())
        return replace(scorer, shift=float(scores.mean()), scale=1 / spread if spread > 1e-9 else 0)

    def _trainer(self, features: Floats32, cohort: Cohort, main: Head, seed: int) -> Trainer:
        extra = task_heads(cohort.tasks, self.task_weight) if self.task_weight else []
        recipe = replace(
            RECIPE,
            hidden=((self.hidden or (64 if extra else 32), "relu"),),
            batch=min(max(len(cohort) // BATCHES, 16), max(128, len(cohort) // MOST_BATCHES)),
        )
        main = replace(main, weight=main.weight * (1 - self.task_weight))
        return Trainer(features, [main, *extra], recipe, seed)


class Rankprop(_HaltedNet):
    """Squared error on each row's rank, reassigned from the net's predictions after each epoch."""

    def __init__(
        self,
        *,
        task_weight: float = 0.1,
        hidden: int | None = None,
        epochs: int = 100,
        metric: Metric = AUROC,
        seed: int = 0,
    ) -> None:
        super().__init__(metric=metric, seed=seed)
        self.task_weight = task_weight
        self.hidden = hidden
        self.epochs = epochs

    def _curve(self, features: Floats32, cohort: Cohort, seed: int) -> Iterator[Network]:
        targets = rankprop_targets(cohort.outcome, np.zeros(len(cohort)))
        # Ranks have a variance of 1/12; this weight puts them level with a standardised task.
        trainer = self._trainer(features, cohort, Head("number", targets, weight=12.0), seed)
        for _ in range(self.epochs):
            trainer.epoch()
            network = trainer.network().with_first_output()
            predictions = _first_output(network, features)
            trainer.objective.targets[:, 0] = rankprop_targets(cohort.outcome, predictions)
            yield network


class NetRanker(_HaltedNet):
    """The net with a choice of loss, and the paper's two remedies for a rare outcome."""

    def __init__(
        self,
        *,
        loss: Loss = "cross_entropy",
        balance: Balance = "none",
        task_weight: float = 0.1,
        hidden: int | None = None,
        epochs: int = 100,
        metric: Metric = AUROC,
        seed: int = 0,
    ) -> None:
        super().__init__(metric=metric, seed=seed)
        self.loss = loss
        self.balance = balance
        self.task_weight = task_weight
        self.hidden = hidden
        self.epochs = epochs

    def fit_scorer(self, cohort: Cohort, progress: Progress) -> Scorer:
        if self.balance != "subsample":
            return super().fit_scorer(cohort, progress)
        parts = enumerate(progress.split([1] * SUBSAMPLES), self.seed * SUBSAMPLES)
        return Average(tuple(self._fit_net(cohort, *part, subsample=True) for part in parts))

    def _curve(self, features: Floats32, cohort: Cohort, seed: int) -> Iterator[Network]:
        outcome, rate = cohort.outcome, float(cohort.outcome.mean())
        main = Head("binary", outcome.astype(np.float64))
        if self.balance == "weights":  # A ranking loss weighs the classes equally as it is.
            main = replace(main, weight=0.5 / (1 - rate), event_weight=(1 - rate) / rate)
            rate = 0.5
        if self.loss == "squared_error":
            main = replace(main, kind="number", weight=main.weight / (rate * (1 - rate)))
        ranking = self.loss in ("pairwise", "soft_rank")
        trainer = self._trainer(
            features, cohort, replace(main, weight=0) if ranking else main, seed
        )

        def rank_gradient(rows: Ints, scores: Floats) -> Floats:
            if self.loss == "pairwise":
                _, gradient = pairwise_loss(outcome[rows], scores)
            else:
                _, gradient = soft_rank_loss(outcome[rows], scores, self.metric)
            return (1 - self.task_weight) * gradient

        for _ in range(self.epochs):
            trainer.epoch(extra=rank_gradient if ranking else None)
            yield trainer.network()


def _first_output(network: Network, features: Floats32) -> Floats:
    return network.outputs(features)[:, 0].astype(np.float64)


def _balanced_rows(outcome: Flags, seed: int) -> Ints:
    """All of the smaller class, and as many of the larger."""
    smaller, larger = sorted((np.flatnonzero(outcome), np.flatnonzero(~outcome)), key=len)
    drawn = np.random.default_rng(seed).choice(larger, len(smaller), replace=False)
    return np.sort(np.concatenate((smaller, drawn)))
