"""The child's side: read tasks, answer them, and end when the parent goes."""

import dataclasses
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext

from core.progress import Progress
from service.failures import Failure
from service.periodic import every
from service.processes.protocol import Message, receive, send
from service.settings import Settings
from service.storage.stores import Stores

Task = Callable[[Stores, Message, Progress], Message]


def host(
    tasks: Mapping[str, Task],
    chores: Callable[[Stores], AbstractContextManager[object]] = nullcontext,
) -> None:
    # systemd signals every process of a service. When this one stops is its parent's to say.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # What a library prints from here on would corrupt the pipe, or put a cell in the log.
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    stores = Stores.open(Settings(), patience=float(sys.argv[1]))

    def answer(request: Message) -> None:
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
            send(pipe, Message({"answer": reply.fields}, reply.payload))
        except BaseException as error:  # A panic in Rust is no Exception.
            send(pipe, Message({"failure": dataclasses.asdict(Failure.of(error))}))

    with chores(stores):
        while True:
            answer(inbox.get())


def _listen(inbox: queue.SimpleQueue[Message]) -> None:
    while message := receive(sys.stdin.buffer):
        inbox.put(message)
        del message  # It may be large.
    os.killpg(0, signal.SIGKILL)
