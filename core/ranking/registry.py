"""The ranking methods, by the names that a job uses."""

from core.ranking.additive.estimator import AdditiveRanker
from core.ranking.auto.estimator import AutoRanker
from core.ranking.contract import RiskMethod
from core.ranking.kernel.estimator import KernelRanker
from core.ranking.net.estimators import NetRanker, Rankprop

METHODS: dict[str, type[RiskMethod]] = {
    "auto": AutoRanker,
    "additive": AdditiveRanker,
    "rankprop": Rankprop,
    "net": NetRanker,
    "kernel": KernelRanker,
}
