"""`kernel`: the paper's multitask kernel regression, halted at the best point of its curve."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from core.arrays import Flags, Floats, Floats32, Json
from core.inputs.encoder import Encoder
from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.contract import AUROC, RiskMethod
from core.ranking.kernel.criterion import Criterion, MainLoss, squared_error_loss, task_targets
from core.ranking.kernel.descent import descend
from core.ranking.kernel.scorer import CaseBase, KernelScorer
from core.ranking.kernel.smooth_ranks import smooth_rank_loss
from core.ranking.metrics import Metric, has_both_classes
from core.ranking.sampling import stratified_order
from core.ranking.scorer import Scorer
from core.ranking.soft_ranks import soft_rank_loss
from core.splits import Fold

Loss = Literal["soft_rank", "smooth_rank", "squared_error"]

HALT_SHARE = 0.5
MOST_PAIRS = 8_000**2  # in one loss; beyond that a sample of the rows is predicted, from them all
FEWEST_QUERIES = 2_000
MOST_CASES = 100_000  # in one model, since scoring visits every one


class KernelRanker(RiskMethod):
    """The defaults are the paper's. `steps=0` leaves every weight at 1."""

    def __init__(
        self,
        *,
        task_weight: float = 0.5,  # the paper's λ
        kernel_width: float = 1.0,  # the paper's KW
        steps: int = 50,
        loss: Loss = "soft_rank",
        neighbours: int | None = None,
        metric: Metric = AUROC,
        seed: int = 0,
    ) -> None:
        super().__init__(metric=metric, seed=seed)
        self.task_weight = task_weight
        self.kernel_width = kernel_width
        self.steps = steps
        self.loss = loss
        self.neighbours = neighbours

    def fit_scorer(self, cohort: Cohort, progress: Progress) -> KernelScorer:
        order = stratified_order(cohort.outcome, np.random.default_rng(self.seed))
        cohort = cohort.take(order[:MOST_CASES])
        encoder = Encoder.fit(cohort.inputs)
        features = encoder.transform(cohort.inputs.values)
        split = self._split(cohort)
        queries = max(FEWEST_QUERIES, MOST_PAIRS // max(len(split.train), 1))
        queries, halt = min(queries, len(split.train)), split.test[:queries]

        step, weights = 0, np.ones(len(encoder))
        # With all the events in one group there are none to halt on, so nothing is learned.
        if has_both_classes(cohort.outcome[split.train]) and has_both_classes(cohort.outcome[halt]):
            train, cases, probes = cohort.take(split.train), features[split.train], features[halt]

            def halt_error(point: tuple[int, Floats]) -> float:
                scores = self._case_base(cases, train.outcome, point[1]).predict(probes)
                error = self.metric.error(cohort.outcome[halt], scores)
                progress.trace(error)
                progress.reach(point[0] / (self.steps + 1))
                return error

            curve = chain([weights], islice(self._descend(cases, train, queries), self.steps))
            with threadpool_limits(1):  # BLAS's own threads only slow products as small as a tile.
                step, weights = min(enumerate(curve), key=halt_error)

        case_base = self._case_base(features, cohort.outcome, weights)
        by_input = _input_weights(weights, features, encoder, len(cohort.inputs.levels))
        return KernelScorer(encoder, case_base, by_input, step, queries)

    def summarise(self, scorers: list[Scorer]) -> Json:
        kernels = [scorer for scorer in scorers if isinstance(scorer, KernelScorer)]
        options = self.options()
        return {
            **super().summarise(scorers),
            **options,
            "input_weights": np.mean([kernel.weights for kernel in kernels], axis=0).tolist(),
            "best_steps": [kernel.step for kernel in kernels],
            "cases": [len(kernel.case_base.outcome) for kernel in kernels],
            "queries": [kernel.queries for kernel in kernels],
        }

    def _split(self, cohort: Cohort) -> Fold:
        """The training and halt rows, each in an order whose start is a fair sample."""
        split = cohort.design.halt(HALT_SHARE, self.seed)
        random = np.random.default_rng(self.seed)
        sides = split.train, split.test
        return Fold(*(rows[stratified_order(cohort.outcome[rows], random)] for rows in sides))

    def _descend(self, features: Floats32, train: Cohort, queries: int) -> Iterator[Floats]:
        targets = task_targets((train if self.task_weight else train.without_tasks()).tasks)
        criterion = Criterion(
            features / np.float32(self.kernel_width),
            train.outcome,
            targets,
            np.arange(len(train)) if train.groups is None else train.groups,
            queries=queries,
            main_loss=self._main_loss(),
            task_weight=self.task_weight if targets.size else 0.0,
        )
        yield from descend(criterion, np.ones(features.shape[1]))

    def _main_loss(self) -> MainLoss:
        if self.loss == "squared_error":
            return squared_error_loss
        loss = soft_rank_loss if self.loss == "soft_rank" else smooth_rank_loss
        return partial(loss, metric=self.metric)

    def _case_base(self, features: Floats32, outcome: Flags, weights: Floats) -> CaseBase:
        return CaseBase.of(features, outcome, weights / self.kernel_width**2, self.neighbours)


def _input_weights(weights: Floats, features: Floats32, encoder: Encoder, inputs: int) -> Floats:
    """Each input's mean weight, its features counting by their part in the unweighted distance."""
    variances = features.var(axis=0, dtype=np.float64)
    weighted, plain = (
        np.bincount(encoder.sources, part, inputs) for part in (weights * variances, variances)
    )
    return np.asarray(np.divide(weighted, plain, out=np.zeros(inputs), where=plain > 0))
