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

from core.arrays import Json
from service.failures import Failure
from service.processes.protocol import Message, receive, send


class ChildLost(Exception):
    """The subprocess ended without answering."""


class Child:
    """Runs the tasks of a `program` in this package, at low priority, and never outlives us."""

    def __init__(self, program: str, niceness: int) -> None:
        self._process = subprocess.Popen(
            # -P keeps the working folder, which may hold a `core` of its own, off the path.
            [sys.executable, "-P", "-m", f"{__package__}.{program}", str(niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
        )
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
        """The task's answer. `watch` gets its progress a few times a second, and may raise."""
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # The inbox will say that the child is lost.
            send(self._process.stdin, Message({"task": task, **message.fields}, message.payload))
        while True:
            try:
                reply = self._inbox.get(timeout=0.5)
            except queue.Empty:
                watch(None)
                continue
            match reply:
                case None:
                    raise ChildLost
                case Message({"progress": progress}):
                    watch(progress)
                case Message({"failure": failure}):
                    raise Failure(**failure).exception()
                case _:
                    return Message(reply.fields["answer"], reply.payload)

    def end(self) -> None:
        if self.alive:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe:
            while message := receive(pipe):
                self._inbox.put(message)
        self._inbox.put(None)
