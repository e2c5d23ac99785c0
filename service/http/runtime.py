"""The long-lived parts of an API process. Routes hand each use case the ones that it needs."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

from core.errors import InputError
from core.parallel import available_cores
from service.access.gate import Gate
from service.decisions.recorder import Recorder
from service.errors import Unavailable
from service.http.catalogue import REFRESH_SECONDS, Catalogue
from service.http.readiness import Probe
from service.jobs.feed import JobFeed
from service.jobs.queue import JobQueue
from service.metrics import Metrics
from service.models.cache import ModelCache
from service.models.versions import Version
from service.periodic import every
from service.scoring.capture import Capture
from service.scoring.dispatch import Dispatcher
from service.scoring.ledger import FLUSH_SECONDS, Ledger
from service.scoring.shadow import TURN_SECONDS, Shadows
from service.shares import Shares
from service.storage.stores import Stores
from service.subprocesses.pool import Pool

BATCH_PROCESSES = 4  # at most, for one caller; each holds the models that it has scored with
UPLOADS_EACH, UPLOADS = 18, 72  # being received at once, from one caller and from all


class Runtime:
    def __init__(self, stores: Stores) -> None:
        settings = stores.settings
        self.stores = stores
        self.catalogue = Catalogue(stores.database, settings.outage_seconds)
        self.gate = Gate(settings, self.catalogue.caller, self.catalogue.holder)
        self.queue = JobQueue(stores.database)
        self.job_feed = JobFeed(stores.database)
        self.models = ModelCache(stores.blobs, settings.model_cache_bytes)
        self.ledger = Ledger(stores.database)
        self.recorder = Recorder(stores.database)
        self.shadows = Shadows(stores.database, self.models)
        self.metrics = Metrics(
            unwritten_audit_records=lambda: self.ledger.pending,
            unwritten_decisions=lambda: self.recorder.pending,
            lost_decisions=lambda: self.recorder.lost,
            shadow_failures=lambda: self.shadows.failed,
        )
        self.uploads = Shares(UPLOADS_EACH, UPLOADS, waiting=0)
        # Separate pools, so that a long upload never delays a large batch of cases.
        self.file_pool = Pool("file", settings.file_processes, settings)
        self.batch_pool = Pool("batch", min(BATCH_PROCESSES, available_cores()), settings)
        self.dispatcher = Dispatcher(
            self.models,
            self.batch_pool,
            self.ledger,
            self.recorder,
            self._capture,
            self.metrics,
            stores.limits,
        )
        self.probes = (
            Probe("database", self.catalogue.refresh),
            Probe("blobs", stores.check_files),
        )
        self.draining = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        self.catalogue.refresh()
        with suppress(Unavailable):  # Load models before the first request can come.
            self._follow_catalogue()
        idle_seconds = self.stores.settings.idle_process_seconds
        with ExitStack() as stack:
            for pool in (self.file_pool, self.batch_pool):
                stack.callback(pool.end_idle)
                stack.enter_context(every(idle_seconds / 10, partial(pool.end_idle, idle_seconds)))
            stack.enter_context(closing(self.ledger))
            stack.enter_context(closing(self.recorder))
            stack.enter_context(every(REFRESH_SECONDS, self.catalogue.refresh))
            stack.enter_context(every(REFRESH_SECONDS, self._follow_catalogue))
            stack.enter_context(every(FLUSH_SECONDS, self.ledger.flush))
            stack.enter_context(every(FLUSH_SECONDS, self.recorder.flush))
            stack.enter_context(every(FLUSH_SECONDS, self._score_shadows))
            yield

    def update_record(self, shadow_seconds: float = TURN_SECONDS) -> None:
        """Before the record is read, add what this replica has just decided."""
        self.recorder.flush()
        with suppress(Unavailable):  # The record can be read while a shadow's files cannot.
            self._score_shadows(shadow_seconds)

    async def require_ready(self) -> None:
        if self.draining.is_set():
            raise Unavailable("draining", "This process is stopping.")
        for probe in self.probes:
            await probe.require()

    def recorded_fields(self, version: Version) -> list[str]:
        """What the record keeps of a case beside its inputs. It waits for a shadow to load."""
        known = self.catalogue.current
        if version.name in known.recordings and (shadow := known.versions.shadow_of(version)):
            with suppress(InputError):  # A damaged shadow must not stop the live version's callers.
                self.models.get(shadow.location)
        capture = self._capture(version)
        return list(dict.fromkeys(("id", *capture.keep))) if capture else []

    def _follow_catalogue(self) -> None:
        self.models.follow(self.catalogue.current.versions)

    def _score_shadows(self, seconds: float = TURN_SECONDS) -> None:
        if (known := self.catalogue.current).recordings:
            self.shadows.catch_up(known.versions, seconds)

    def _capture(self, version: Version) -> Capture | None:
        """None unless this version's decisions are recorded. It waits for nothing."""
        known = self.catalogue.current
        recording = known.recordings.get(version.name)
        if not (recording and recording.active):
            return None
        shadow = known.versions.shadow_of(version)
        loaded = self.models.peek(shadow.location) if shadow else None
        number, model = shadow.number if shadow else None, loaded.model if loaded else None
        return Capture.of(recording, number, model, shown=not version.is_silent)
