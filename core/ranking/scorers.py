"""Importing this module makes every ranking model loadable, without loading what trains them."""

from core.ranking.scorer import Average

__all__ = ["Average"]
