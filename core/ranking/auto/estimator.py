"""`auto`: the best ranking that we can make with no option set."""

from core.progress import Progress
from core.ranking.cohort import Cohort
from core.ranking.contract import AUROC, RiskMethod
from core.ranking.metrics import Metric
from core.ranking.net.estimators import NetRanker
from core.ranking.scorer import Scorer


class AutoRanker(RiskMethod):
    def __init__(
        self, *, time_limit: float | None = None, metric: Metric = AUROC, seed: int = 0
    ) -> None:
        super().__init__(metric=metric, seed=seed)
        self.time_limit = time_limit

    def fit_scorer(self, cohort: Cohort, progress: Progress) -> Scorer:
        return NetRanker(epochs=40, metric=self.metric, seed=self.seed).fit_scorer(cohort, progress)
