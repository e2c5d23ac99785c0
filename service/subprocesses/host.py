"""The child's side: run tasks one at a time, and end when the parent goes."""

import gc
import importlib
import os
import queue
import signal
import sys
import threading
from typing import IO

from core.progress import Progress
from service.failures import Failure
from service.periodic import every
from service.settings import Settings
from service.storage.stores import Stores
from service.subprocesses.invocation import Invocation
from service.subprocesses.messages import Raised, Report, Returned, receive, send
from service.subprocesses.progress import task_progress

REPORT_SECONDS = 0.25


def main(_role: str, retry_seconds: str, *preloaded: str) -> None:
    """The role is only for those who read a list of processes."""
    # systemd signals every process of a service. Only the parent may stop this one.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    # What a library prints from here on would corrupt the pipe, or put a cell in the log.
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    inbox: queue.SimpleQueue[Invocation] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    # A batch makes many small objects and no cycles, so frequent collections would free nothing.
    gc.set_threshold(200_000)
    stores = Stores.open(Settings(), float(retry_seconds))
    for module in preloaded:
        importlib.import_module(module)
    while True:
        _answer(pipe, stores, inbox.get())


def _answer(pipe: IO[bytes], stores: Stores, task: Invocation) -> None:
    task_progress.set(progress := Progress())

    def report() -> None:
        send(pipe, Report(progress.fraction, progress.stage, progress.shown_curve()))

    try:
        with every(REPORT_SECONDS, report):
            result = task.run(stores)
        send(pipe, Returned(result))
    except BaseException as error:  # A panic in Rust is no Exception.
        send(pipe, Raised(Failure.of(error)))


def _listen(inbox: queue.SimpleQueue[Invocation]) -> None:
    while task := receive(sys.stdin.buffer, Invocation):
        inbox.put(task)
        del task  # It may be large.
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
