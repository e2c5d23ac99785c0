"""One level of threads over the cores that this process may use."""

import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


def available_cores() -> int:
    """The cores left to the caller: the CPU quota and affinity allow, or 1 inside a pool."""
    return 1 if getattr(_thread, "in_pool", False) else int(joblib.cpu_count())


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map` on threads, in order, for work that releases the GIL. A nested call runs in place."""
    work = list(items)
    threads = min(available_cores(), len(work))
    if threads <= 1:
        return [function(item) for item in work]
    libraries = _libraries(len(sys.modules))
    pool = ThreadPoolExecutor(threads, initializer=_enter_pool, initargs=(libraries,))
    with libraries.limit(limits=1), pool:
        return list(pool.map(function, work))


@lru_cache(maxsize=1)
def _libraries(_imported: int) -> ThreadpoolController:
    """The native thread pools, cached by the count of modules: only an import adds one."""
    return ThreadpoolController()


def _enter_pool(libraries: ThreadpoolController) -> None:
    _thread.in_pool = True
    # OpenMP keeps its limit per thread, so the caller's does not reach this one.
    libraries.limit(limits=1, user_api="openmp")
