"""The one way to compile a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Loop = TypeVar("Loop", bound=Callable[..., Any])

# Enough freedom to vectorise sums, but NaN, which marks a missing cell, keeps its meaning.
VECTORISE = {"reassoc", "contract", "arcp", "nsz", "afn"}

_cached_loops: list[Any] = []


def compiled(**options: Any) -> Callable[[Loop], Loop]:
    """`numba.njit` that releases the GIL, so that threads give parallelism, and caches on disk."""
    settings = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: Loop) -> Loop:
        try:
            loop = numba.njit(cache=True, **settings)(function)
        except RuntimeError:  # No writable cache folder: compile in each process instead.
            return cast(Loop, numba.njit(**settings)(function))
        _cached_loops.append(loop)
        return cast(Loop, loop)

    return decorate


def load_cached_loops() -> None:
    """Load the imported loops that are cached on disk for this CPU. Nothing is compiled."""
    for loop in _cached_loops:
        for key in loop._cache._cache_file._load_index():
            signature = key[0]
            if key == loop._cache._index_key(signature, loop.targetctx.codegen()):
                loop.compile(signature)
