"""Children for the heavy parts of requests: started when needed, and ended when long idle."""

import math
import threading
import time
from collections.abc import Callable
from typing import Concatenate

import anyio
from msgspec import Raw

from core.errors import LimitError
from service.errors import Unavailable
from service.settings import Settings
from service.shares import Shares
from service.storage.stores import Stores
from service.subprocesses.child import IDLE_MEMORY_BYTES, Child, ChildLost
from service.subprocesses.invocation import Arguments, Invocation, Result, result_of

WAITING_PER_PROCESS = 8
TASK_SECONDS = 1800


class Pool:
    """Each caller may use `share` children. There is one more, so no caller can take them all."""

    def __init__(self, role: str, share: int, settings: Settings) -> None:
        self._role = role
        self._settings = settings
        self._shares = Shares(share, total=share + 1, waiting=share * WAITING_PER_PROCESS)
        self._threads = anyio.CapacityLimiter(math.inf)  # The shares bound them.
        self._idle_since: dict[Child, float] = {}
        self._lock = threading.Lock()

    def start_if_cold(self, *preloaded: str) -> bool:
        """Start a child for later tasks if there is none, and say whether that was so."""
        with self._lock:
            if is_cold := not self._idle_since and self._shares.is_unused:
                self._idle_since[Child(self._role, *preloaded)] = time.monotonic()
        return is_cold

    async def run(
        self,
        caller: str,
        task: Callable[Concatenate[Stores, Arguments], Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run a task in a child. Cancelling this call kills the child."""
        async with self._shares.turn(caller):
            invocation, child = Invocation.of(task, *args, **kwargs), self._take()
            is_abandoned = False
            try:
                result = await anyio.to_thread.run_sync(
                    self._run, child, invocation, abandon_on_cancel=True, limiter=self._threads
                )
            except anyio.get_cancelled_exc_class():
                child.kill()
                is_abandoned = True
                raise
            finally:
                if child.alive and not is_abandoned:
                    with self._lock:
                        self._idle_since[child] = time.monotonic()
        return result_of(task, result)

    def end_idle(self, seconds: float = 0) -> None:
        """End the children that have been idle for `seconds`."""
        with self._lock:
            limit = time.monotonic() - seconds
            ended = [child for child, since in self._idle_since.items() if since <= limit]
            for child in ended:
                del self._idle_since[child]
        for child in ended:
            child.end()

    def _take(self) -> Child:
        with self._lock:
            while self._idle_since:
                child, _ = self._idle_since.popitem()  # the last used, so that the others can go
                if child.alive:
                    return child
                child.end()
        return Child(self._role)

    def _run(self, child: Child, invocation: Invocation) -> Raw:
        deadline = time.monotonic() + TASK_SECONDS

        def watch(_report: object) -> None:
            is_late = time.monotonic() > deadline
            if is_late or child.memory_bytes() > self._settings.job_memory_bytes:
                detail = "This needs more time or memory than a request may take."
                raise LimitError("too_heavy", detail)

        try:
            return child.run(invocation, watch)
        except ChildLost:
            raise Unavailable(
                "process_lost", "The process that did this work ended; it may have lacked memory."
            ) from None
        finally:
            if child.memory_bytes() > IDLE_MEMORY_BYTES:
                child.end()
