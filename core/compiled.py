"""The one way to compile a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Loop = TypeVar("Loop", bound=Callable[..., Any])

# Enough freedom to vectorise sums, but NaN, which marks a missing cell, keeps its meaning.
VECTORISE = {"reassoc", "contract", "arcp", "nsz", "afn"}


def compiled(**options: Any) -> Callable[[Loop], Loop]:
    """`numba.njit` that releases the GIL, so that threads give parallelism, and caches on disk."""
    settings = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: Loop) -> Loop:
        try:
            return cast(Loop, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # No writable cache folder: compile in each process instead.
            return cast(Loop, numba.njit(**settings)(function))

    return decorate
