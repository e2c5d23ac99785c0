"""The child's side: read tasks, answer them, and end when the parent goes."""

import dataclasses
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from core.progress import Progress
from service.failures import Failure
from service.periodic import every
from service.processes.protocol import Message, receive, send
from service.settings import Settings
from service.storage.stores import Stores

Task = Callable[[Stores, Message, Progress], Message]


def host(tasks: Mapping[str, Task]) -> None:
    _yield_to_others(int(sys.argv[1]))
    # What a library prints from here on would corrupt the pipe, or put a cell in the log.
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    stores = Stores.open(Settings())

    def answer(request: Message) -> Message:
        progress = Progress()

        def report() -> None:
            state = {
                "progress": progress.fraction,
                "stage": progress.stage,
                "curve": progress.shown_curve(),
            }
            send(pipe, Message({"progress": state}))

        try:
            with every(0.25, report):
                reply = tasks[request.fields["task"]](stores, request, progress)
        except BaseException as error:  # A panic in Rust is no Exception.
            return Message({"failure": dataclasses.asdict(Failure.of(error))})
        return Message({"answer": reply.fields}, reply.payload)

    while True:
        send(pipe, answer(inbox.get()))


def _listen(inbox: queue.SimpleQueue[Message]) -> None:
    while message := receive(sys.stdin.buffer):
        inbox.put(message)
        del message  # It may be large.
    os.killpg(0, signal.SIGKILL)


def _yield_to_others(niceness: int) -> None:
    """Be last in line for the CPU, and first when the kernel must kill something for memory."""
    # By group, since on Linux each thread that an import has started has its own priority.
    with suppress(PermissionError):
        os.setpriority(os.PRIO_PGRP, 0, min(19, os.nice(0) + niceness))
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
