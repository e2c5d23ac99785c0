"""Background chores."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog

from service.failures import Failure

log = structlog.get_logger()


@contextmanager
def every(seconds: float, chore: Callable[[], object]) -> Iterator[None]:
    """Do `chore` at once and then repeatedly, on a thread, whether or not it last failed."""
    stop = threading.Event()

    def repeat() -> None:
        last: Failure | None = None
        while not stop.is_set():
            try:
                chore()
                last = None
            except Exception as error:
                failure = Failure.of(error)
                if failure != last:
                    name = getattr(chore, "func", chore).__qualname__
                    log.error("chore failed", chore=name, code=failure.code, trace=failure.trace)
                last = failure
            stop.wait(seconds)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=5)
