"""Importing this module makes every ranking model loadable, without loading what trains them."""

from core.ranking.additive.curves import AdditiveScorer
from core.ranking.auto.blend import Blend
from core.ranking.kernel.scorer import KernelScorer
from core.ranking.net.network import NetScorer
from core.ranking.scorer import Average

__all__ = ["AdditiveScorer", "Average", "Blend", "KernelScorer", "NetScorer"]
