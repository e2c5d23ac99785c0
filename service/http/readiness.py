"""Readiness checks. Concurrent requests share one check, so a hung store holds one thread."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from service.errors import Unavailable

ANSWER_SECONDS = 3


class Probe:
    """Used from the event loop alone, so it needs no lock."""

    def __init__(self, name: str, check: Callable[[], object]) -> None:
        self._name = name
        self._check = check
        self._running: asyncio.Future[Exception | None] | None = None

    async def require(self) -> None:
        if self._running is None or self._running.done():
            outcome: Future[Exception | None] = Future()
            threading.Thread(target=self._run, args=(outcome,), daemon=True).start()
            self._running = asyncio.wrap_future(outcome)
        running = self._running
        await asyncio.wait([running], timeout=ANSWER_SECONDS)
        if not running.done():
            name = self._name
            raise Unavailable(f"{name}_unavailable", f"No answer came from the {name} in time.")
        if error := running.result():
            raise error

    def _run(self, outcome: Future[Exception | None]) -> None:
        try:
            self._check()
        except Exception as error:
            outcome.set_result(error)
        else:
            outcome.set_result(None)
