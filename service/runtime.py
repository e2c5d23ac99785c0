"""The long-lived parts of an API process."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import anyio

from core.parallel import available_cores
from service.access.gate import Gate
from service.catalogue import REFRESH_SECONDS, Catalogue
from service.errors import Unavailable
from service.jobs.queue import JobQueue
from service.metrics import Metrics
from service.models.cache import ModelCache
from service.periodic import every
from service.processes.pool import Pool
from service.readiness import Probe
from service.scoring.ledger import FLUSH_SECONDS, Ledger
from service.storage.stores import Stores

SCORING_THREADS = 8
BATCH_PROCESSES = 4  # at most; each holds the models and a database connection


class Runtime:
    def __init__(self, stores: Stores) -> None:
        settings = stores.settings
        self.stores = stores
        self.catalogue = Catalogue(stores.database, settings.outage_seconds)
        self.gate = Gate(settings, self.catalogue)
        self.queue = JobQueue(stores.database)
        self.models = ModelCache(stores.blobs, settings.model_cache_bytes)
        self.ledger = Ledger(stores.database)
        self.metrics = Metrics(lambda: self.ledger.pending)
        # Apart, so that a long upload never delays a large batch of cases.
        self.file_pool = Pool("file_tasks", settings.file_processes, settings.job_memory_bytes)
        batch_processes = min(BATCH_PROCESSES, available_cores())
        self.batch_pool = Pool("batch_tasks", batch_processes, settings.job_memory_bytes)
        # Apart from the threads that use the stores, which an outage could hold up.
        self.scoring_threads = anyio.CapacityLimiter(SCORING_THREADS)
        self.probes = (
            Probe("database", self.catalogue.refresh),
            Probe("blobs", stores.check_files),
        )
        self.draining = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        self.catalogue.refresh()
        with suppress(Unavailable):  # Loaded and compiled before the first request can come.
            self._follow_catalogue()
        with (
            closing(self.file_pool),
            closing(self.batch_pool),
            closing(self.ledger),
            every(REFRESH_SECONDS, self.catalogue.refresh),
            every(REFRESH_SECONDS, self._follow_catalogue),
            every(FLUSH_SECONDS, self.ledger.flush),
            every(60, self.stores.scratch.sweep),
        ):
            yield

    def _follow_catalogue(self) -> None:
        self.models.follow(self.catalogue.current.versions)
