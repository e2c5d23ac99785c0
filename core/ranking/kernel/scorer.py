"""A fitted kernel model: past cases, and the distance that was learned between them."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats, Floats32
from core.formats.state import storable
from core.inputs.encoder import Encoder
from core.ranking.kernel.loops import measure, regress


@storable("kernel_case_base")
@dataclass(frozen=True)
class CaseBase:
    scales: Floats32  # (features,): the square root of each feature's weight, over KW
    cases: Floats32  # (features, cases), multiplied by the scales
    outcome: Floats32
    neighbours: int | None  # predict from this many nearest cases, or by kernel regression

    @classmethod
    def of(
        cls, features: Floats32, outcome: Flags, weights: Floats, neighbours: int | None
    ) -> "CaseBase":
        scales = np.sqrt(weights).astype(np.float32)
        cases = np.ascontiguousarray((features * scales).T)
        return cls(scales, cases, outcome.astype(np.float32), neighbours)

    def predict(self, features: Floats32) -> Floats:
        probes = features * self.scales
        distances = np.empty(len(self.outcome), dtype=np.float32)
        scores = np.empty(len(probes))
        if self.neighbours is None:
            regress(probes, self.cases, self.outcome, distances, scores)
            return scores
        last = min(self.neighbours, len(distances)) - 1
        for i, probe in enumerate(probes):
            measure(probe, self.cases, distances)
            # Cases as near as the last neighbour all count, so the order of rows decides nothing.
            near = distances <= np.partition(distances, last)[last]
            scores[i] = self.outcome[near].mean(dtype=np.float64)
        return scores


@storable("kernel")
@dataclass(frozen=True)
class KernelScorer:
    encoder: Encoder
    case_base: CaseBase
    weights: Floats  # per input, the mean W of its features; 0 if it never varied
    step: int  # of the descent, where the halt curve was at its best
    queries: int  # rows whose leave-one-out loss was minimised

    @property
    def holds_cases(self) -> bool:
        return True

    def score(self, values: Floats) -> Floats:
        return self.case_base.predict(self.encoder.transform(values))
