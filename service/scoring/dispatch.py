"""Where a scoring request runs, by its cost: on the event loop, on a thread, or in a child.

The cost is known only once the body is parsed. So a request starts in the cheapest place that its
size in bytes allows, and is run again in the next place if it raises `OverBudget`.
"""

import math
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import cache, partial
from typing import Concatenate

import anyio
from msgspec import Raw, Struct

from core.cells.options import Limits
from core.reading.files import is_packed
from service.decisions.recorder import Recorder
from service.decisions.writing import Batch
from service.metrics import Metrics
from service.models.cache import LoadedModel, ModelCache
from service.models.files import pack_model, unpack_model
from service.models.versions import Location, Version
from service.scoring.capture import Capture
from service.scoring.ledger import Entry, Ledger
from service.scoring.session import OverBudget, Receipt, ScoringSession, Usage
from service.settings import MEBIBYTE
from service.shares import Shares
from service.storage.stores import Stores
from service.storage.tables import new_id, now
from service.subprocesses.invocation import Arguments, Invocation, Result, result_of
from service.subprocesses.pool import Pool

# The most for the event loop. For so little work, a thread would only add a hand-over.
LOOP_BYTES, LOOP_SECONDS = 8 * 1024, 0.003
# The most for a thread. More would hold the GIL long enough to delay other requests.
THREAD_BYTES, THREAD_SECONDS = 128 * 1024, 0.1
# The most for a thread while no child is running, since one takes seconds to start.
COLD_BYTES, COLD_SECONDS = 2 * MEBIBYTE, 1.0
THREADS_EACH, THREADS, WAITING_EACH = 2, 8, 1000

Responder = Callable[Concatenate[ScoringSession, bytes, Arguments], Result]


class Sender(Struct, frozen=True):
    name: str
    while_connected: Callable[[], AbstractAsyncContextManager[None]]  # cancels on a disconnect


class Body(Struct, frozen=True):
    content: bytes
    is_plain: bool = False  # JSON in and out, which is quick enough for the event loop


class Dispatcher:
    def __init__(
        self,
        models: ModelCache,
        pool: Pool,
        ledger: Ledger,
        recorder: Recorder,
        capture: Callable[[Version], Capture | None],
        metrics: Metrics,
        limits: Limits,
    ) -> None:
        self._models, self._pool, self._limits = models, pool, limits
        self._ledger, self._metrics = ledger, metrics
        self._recorder, self._capture = recorder, capture
        self._shares = Shares(THREADS_EACH, THREADS, WAITING_EACH)
        # Apart from the threads that use the stores, which an outage could hold up.
        self._threads = anyio.CapacityLimiter(THREADS)

    async def respond(
        self,
        sender: Sender,
        version: Version,
        body: Body,
        responder: Responder[Arguments, Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> tuple[Result, Receipt]:
        """`responder` is run again after `OverBudget`, so it must have no earlier side effects."""
        name, number, location = version.name, version.number, version.location
        audit_id, at, content = new_id(), now(), body.content
        moment = at.isoformat().replace("+00:00", "Z")
        capture = self._capture(version)
        receipt = Receipt(name, number, version.public.about, audit_id, moment, capture)
        loaded = self._models.peek(location) or await anyio.to_thread.run_sync(
            self._models.get, location
        )

        def work(session: ScoringSession) -> Result:
            return responder(session, content, *args, **kwargs)

        here = partial(self._run_within, loaded, receipt, work)
        outcome = here(LOOP_SECONDS) if body.is_plain and len(content) <= LOOP_BYTES else None
        if outcome is None:
            size = math.inf if is_packed(content) else len(content)
            async with sender.while_connected():
                if size <= THREAD_BYTES:
                    outcome = await self._on_thread(sender, partial(here, THREAD_SECONDS))
                needed = (__name__, responder.__module__)
                if outcome is None and size <= COLD_BYTES and self._pool.start_if_cold(*needed):
                    outcome = await self._on_thread(sender, partial(here, COLD_SECONDS))
                if outcome is None:
                    call = Invocation.of(responder, content, *args, **kwargs)
                    raw, usage = await self._in_child(sender, location, loaded, receipt, call)
                    outcome = result_of(responder, raw), usage
        result, usage = outcome
        if usage:
            entry = Entry(audit_id, at, sender.name, name, number, usage.action, usage.cases)
            self._ledger.add(entry, usage.counted)
            self._metrics.cases_scored.inc(usage.cases)
            if capture and usage.decisions:
                how = (usage.action, capture.shown, usage.monitored, capture.shadow_version)
                self._recorder.add(
                    Batch(name, number, audit_id, at, sender.name, *how, usage.decisions)
                )
        return result, receipt

    def _run_within(
        self,
        loaded: LoadedModel,
        receipt: Receipt,
        work: Callable[[ScoringSession], Result],
        budget: float,
    ) -> tuple[Result, Usage | None] | None:
        session = ScoringSession(loaded, receipt, self._limits, budget)
        try:
            return work(session), session.usage()
        except OverBudget:
            return None

    async def _on_thread(self, sender: Sender, work: Callable[[], Result]) -> Result:
        async with self._shares.turn(sender.name):
            return await anyio.to_thread.run_sync(work, limiter=self._threads)

    async def _in_child(
        self,
        sender: Sender,
        location: Location,
        loaded: LoadedModel,
        receipt: Receipt,
        call: Invocation,
    ) -> tuple[Raw, Usage | None]:
        """A child that lacks the model is sent it, so that it can score while the store is down."""
        outcome = await self._pool.run(sender.name, respond_in_child, location, None, receipt, call)
        if outcome is None:
            packed = await anyio.to_thread.run_sync(pack_model, loaded.model, limiter=self._threads)
            outcome = await self._pool.run(
                sender.name, respond_in_child, location, packed, receipt, call
            )
        assert outcome is not None
        return outcome


def respond_in_child(
    stores: Stores,
    location: Location,
    packed: tuple[bytes, bytes] | None,
    receipt: Receipt,
    call: Invocation,
) -> tuple[Raw, Usage | None] | None:
    """None if this process does not hold the model, and was not sent it."""
    models = _models_of_child(stores)
    loaded = models.peek(location) or (packed and models.put(location, unpack_model(*packed)))
    if not loaded:
        return None
    session = ScoringSession(loaded, receipt, stores.limits)
    return call.run(session), session.usage()


@cache
def _models_of_child(stores: Stores) -> ModelCache:
    return ModelCache(stores.blobs, stores.settings.model_cache_bytes)
