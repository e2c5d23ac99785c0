"""Importing this module makes every ranking model loadable, without loading what trains them."""

from core.ranking.kernel.scorer import KernelScorer
from core.ranking.net.network import NetScorer
from core.ranking.scorer import Average

__all__ = ["Average", "KernelScorer", "NetScorer"]
