"""Keep a number of worker processes running."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from service.periodic import every

log = structlog.get_logger()

RESTART_SECONDS = 2
STOP_SECONDS = 10


@contextmanager
def running_workers(count: int) -> Iterator[None]:
    """Each worker is a process of its own, since DBOS gives all processes one concurrency."""
    workers = [_spawn() for _ in range(count)]

    def replace_the_dead() -> None:
        for index, worker in enumerate(workers):
            if worker.poll() is not None:
                log.warning("worker ended; starting another", status=worker.returncode)
                workers[index] = _spawn()

    try:
        with every(RESTART_SECONDS, replace_the_dead):
            yield
    finally:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            try:
                worker.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                worker.kill()
                worker.wait()


def _spawn() -> subprocess.Popen[bytes]:
    # In a group of its own, so that Ctrl-C reaches the supervisor alone, which stops it in order.
    command = [sys.executable, "-P", "-m", "service.worker.main"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0)
