"""Wait for a store to come back, where giving up would throw away a job's finished work."""

import math
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from service.failures import Failure

Result = TypeVar("Result")

PAUSE_SECONDS = 0.5


def retry_outages(
    operation: Callable[[], Result], seconds: float = math.inf, stop: threading.Event | None = None
) -> Result:
    """Try again after each outage, until `seconds` have passed or `stop` is set."""
    deadline, stop = time.monotonic() + seconds, stop or threading.Event()
    while True:
        try:
            return operation()
        except Exception as error:
            is_late = time.monotonic() >= deadline
            if not Failure.of(error).is_outage or is_late or stop.wait(PAUSE_SECONDS):
                raise
