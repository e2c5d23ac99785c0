"""A concurrency limit with a smaller limit for each caller."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from service.errors import Unavailable


class Shares:
    """A caller may hold `each` of `total` turns, and have `waiting` more requests queued.

    Used from the event loop alone, so it needs no lock.
    """

    def __init__(self, each: int, total: int, waiting: int) -> None:
        self._each = each
        self._places = each + waiting
        self._total = anyio.Semaphore(total, fast_acquire=True)
        self._own: dict[str, anyio.Semaphore] = {}
        self._present: Counter[str] = Counter()

    @property
    def is_unused(self) -> bool:
        return not self._present

    @asynccontextmanager
    async def turn(self, caller: str) -> AsyncIterator[None]:
        """A caller's excess requests wait in its own queue, where they delay no other caller."""
        if self._present[caller] >= self._places:
            raise Unavailable(
                "busy", "Too many of this key's requests are waiting. Try again shortly."
            )
        if caller not in self._own:
            self._own[caller] = anyio.Semaphore(self._each)
        self._present[caller] += 1
        try:
            async with self._own[caller], self._total:
                yield
        finally:
            self._present[caller] -= 1
            if not self._present[caller]:
                del self._present[caller], self._own[caller]
