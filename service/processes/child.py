"""The parent's side of a subprocess that runs tasks, one at a time."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil

from core.arrays import Json
from core.parallel import available_cores
from service.failures import Failure
from service.processes.protocol import Message, encode, receive, write
from service.settings import MEBIBYTE

# A child that grew beyond this is replaced after its task, which gives the memory back.
IDLE_MEMORY_BYTES = 768 * MEBIBYTE
NICENESS = 1  # Any more would starve a child beside the machine's other programs.
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS")


class ChildLost(Exception):
    """The subprocess ended without answering."""


class Child:
    """Runs the tasks of a `program` in this package, and never outlives us."""

    def __init__(self, program: str, patience: float = 0) -> None:
        # These libraries count the machine's cores, whatever the container's quota.
        threads = dict.fromkeys(_THREAD_VARIABLES, str(available_cores()))
        self._process = subprocess.Popen(
            # -P keeps the working folder, which may hold a `core` of its own, off the path.
            [sys.executable, "-P", "-m", f"{__package__}.{program}", str(patience)],
            env=threads | dict(os.environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
        _yield_to_others(self._process.pid)
        self._inbox: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def memory_bytes(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    def run(
        self, task: str, message: Message, watch: Callable[[Json | None], None] = lambda _: None
    ) -> Message:
        """The task's answer. `watch` gets its progress a few times a second; to raise ends it."""
        request = encode(Message({"task": task, **message.fields}, message.payload))
        # A child that is still starting does not read, and `watch` must go on meanwhile.
        threading.Thread(target=self._tell, args=(request,), daemon=True).start()
        try:
            reply = self._await_reply(watch)
        except BaseException:
            self.end()
            raise
        if "failure" in reply.fields:
            raise Failure(**reply.fields["failure"]).exception()
        return Message(reply.fields["answer"], reply.payload)

    def end(self) -> None:
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def _await_reply(self, watch: Callable[[Json | None], None]) -> Message:
        while True:
            try:
                reply = self._inbox.get(timeout=0.25)
            except queue.Empty:
                watch(None)
                continue
            if reply is None:
                raise ChildLost
            if "progress" not in reply.fields:
                return reply
            watch(reply.fields["progress"])

    def _tell(self, request: tuple[bytes, bytes]) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError, ValueError):  # The inbox will say that the child is lost.
            write(self._process.stdin, request)

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            while message := receive(pipe):
                self._inbox.put(message)
        self._inbox.put(None)


def _yield_to_others(pid: int) -> None:
    """A child has its share of the CPU but never cuts in, and is the first killed for memory."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PGRP, pid, os.nice(0) + NICENESS)
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(pid, os.SCHED_BATCH, os.sched_param(0))
    with suppress(OSError):
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
