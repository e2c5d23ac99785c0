"""The background work of `serve` and `worker`: cleaning up, and supervising jobs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from service.decisions.erasure import expire_decisions
from service.deletion.jobs import expire_jobs
from service.jobs.queue import JobQueue
from service.jobs.schedule import CheckSchedule
from service.jobs.worker.recovery import LostJobDetector
from service.jobs.worker.supervisor import running_workers
from service.periodic import every
from service.storage.folders import collect
from service.storage.removal import PURGE_SECONDS, purge
from service.storage.stores import Stores

HOUR = 3600


@contextmanager
def chores(stores: Stores, workers: int) -> Iterator[None]:
    queue = JobQueue(stores.database)
    with ExitStack() as stack:
        stack.enter_context(every(60, stores.scratch.sweep))
        stack.enter_context(every(PURGE_SECONDS, partial(purge, stores)))
        stack.enter_context(every(HOUR, partial(expire_decisions, stores)))
        if workers:
            detector = LostJobDetector(stores.database, queue, stores.settings.lost_job_seconds)
            stack.enter_context(every(detector.interval, detector.look))
            stack.enter_context(every(HOUR, partial(collect, stores)))
            stack.enter_context(every(HOUR, partial(expire_jobs, stores, queue)))
            schedule = CheckSchedule(stores.database, queue.client, stores.settings.check_schedule)
            stack.enter_context(running_workers(stores.database, workers, schedule))
        yield
