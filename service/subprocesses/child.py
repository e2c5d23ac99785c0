"""The parent's side of a subprocess that runs tasks, one at a time."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil
from msgspec import Raw

from core.parallel import available_cores
from service.settings import MEBIBYTE
from service.subprocesses.invocation import Invocation
from service.subprocesses.messages import Raised, Reply, Report, Returned, receive, send
from service.subprocesses.priority import lower_priority

# A child that grew beyond this is ended after its task, which gives the memory back.
IDLE_MEMORY_BYTES = 768 * MEBIBYTE
WATCH_SECONDS = 0.25
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")

Watch = Callable[[Report | None], None]


class ChildLost(Exception):
    """The subprocess ended without answering."""


class Child:
    """A subprocess that ends with this process. It imports `preloaded` as it starts."""

    def __init__(self, role: str, *preloaded: str, retry_seconds: float = 0) -> None:
        # These libraries count the machine's cores, whatever the container's quota.
        threads = dict.fromkeys(_THREAD_VARIABLES, str(available_cores()))
        # -P keeps the working folder, which may hold a `core` of its own, off the path.
        program = [sys.executable, "-P", "-m", f"{__package__}.host"]
        self._process = subprocess.Popen(
            [*program, role, str(retry_seconds), *preloaded],
            env=threads | dict(os.environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        lower_priority(self._process.pid)
        self._inbox: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def memory_bytes(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def run(self, task: Invocation, watch: Watch) -> Raw:
        """The task's result. `watch` is called repeatedly, and if it raises, the child ends."""
        # A child that is still starting does not read, and `watch` must go on meanwhile.
        threading.Thread(target=self._send, args=(task,), daemon=True).start()
        try:
            reply = self._await_reply(watch)
        except BaseException:
            self.end()
            raise
        if isinstance(reply, Raised):
            raise reply.failure.exception()
        return reply.result

    def kill(self) -> None:
        """Does not wait. A `run` in another thread then raises `ChildLost`."""
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def end(self) -> None:
        self.kill()
        self._process.wait()
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def _await_reply(self, watch: Watch) -> Returned | Raised:
        while True:
            try:
                reply = self._inbox.get(timeout=WATCH_SECONDS)
            except queue.Empty:
                watch(None)
                continue
            if reply is None:
                raise ChildLost
            if not isinstance(reply, Report):
                return reply
            watch(reply)

    def _send(self, task: Invocation) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError, ValueError):  # The inbox will say that the child is lost.
            send(self._process.stdin, task)

    def _listen(self) -> None:
        assert self._process.stdout is not None
        try:
            with self._process.stdout as pipe:
                while reply := receive(pipe, Reply):
                    self._inbox.put(reply)
        finally:
            self._inbox.put(None)
