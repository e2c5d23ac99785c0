"""Wait for a store to come back, where giving up would throw away a job's finished work."""

import time
from collections.abc import Callable
from typing import TypeVar

from service.failures import Failure

Result = TypeVar("Result")

PAUSE_SECONDS = 0.5


def patiently(operation: Callable[[], Result], seconds: float) -> Result:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return operation()
        except Exception as error:
            if not Failure.of(error).is_outage or time.monotonic() >= deadline:
                raise
        time.sleep(PAUSE_SECONDS)
