"""Where a scoring request runs, by its cost: on the event loop, on a thread, or in a child.

It is tried in the cheapest place that its size allows, and moves on if its cases prove too many.
"""

import math
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Concatenate

import anyio
from msgspec import Raw

from core.cells.options import Limits
from core.reading.files import is_packed
from service.access import audit
from service.metrics import Metrics
from service.models.cache import LoadedModel, ModelCache
from service.models.files import pack_model, unpack_model
from service.models.versions import Location, Version
from service.scoring.ledger import Ledger
from service.scoring.session import OverBudget, Receipt, ScoringSession, Usage
from service.settings import MEBIBYTE
from service.shares import Shares
from service.storage.stores import Stores
from service.storage.tables import new_id, now
from service.subprocesses.invocation import Arguments, Invocation, Result, result_of
from service.subprocesses.pool import Pool

# So little would hold the interpreter as long in a thread, and cost the way there and back too.
LOOP_BYTES, LOOP_SECONDS = 8 * 1024, 0.003
# More would hold the interpreter long enough to delay other requests.
THREAD_BYTES, THREAD_SECONDS = 128 * 1024, 0.1
# But a child takes seconds to start, so the request that finds none may have more.
COLD_BYTES, COLD_SECONDS = 2 * MEBIBYTE, 1.0
THREADS_EACH, THREADS, WAITING_EACH = 2, 8, 1000

Responder = Callable[Concatenate[ScoringSession, bytes, Arguments], Result]


@dataclass(frozen=True)
class Sender:
    name: str
    while_connected: Callable[[], AbstractAsyncContextManager[None]]


@dataclass(frozen=True)
class Body:
    content: bytes
    is_plain: bool = False  # whether reading it takes next to no time, so that the loop may


class Dispatcher:
    def __init__(
        self, models: ModelCache, pool: Pool, ledger: Ledger, metrics: Metrics, limits: Limits
    ) -> None:
        self._models, self._pool, self._limits = models, pool, limits
        self._ledger, self._metrics = ledger, metrics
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
        """`responder` may be called again, so it must change nothing before it has scored."""
        at, location, content = now(), version.location, body.content
        moment = at.isoformat().replace("+00:00", "Z")
        receipt = Receipt(version.name, version.number, version.public.about, new_id(), moment)
        loaded = self._models.at_hand(location) or await anyio.to_thread.run_sync(
            self._models.get, location
        )

        def here(budget: float) -> tuple[Result, Usage | None] | None:
            session = ScoringSession(loaded, receipt, self._limits, budget)
            with suppress(OverBudget):
                return responder(session, content, *args, **kwargs), session.usage
            return None

        async def on_thread(budget: float) -> tuple[Result, Usage | None] | None:
            async with self._shares.turn(sender.name):
                return await anyio.to_thread.run_sync(here, budget, limiter=self._threads)

        outcome = here(LOOP_SECONDS) if body.is_plain and len(content) <= LOOP_BYTES else None
        if outcome is None:
            size = math.inf if is_packed(content) else len(content)
            async with sender.while_connected():
                if size <= THREAD_BYTES:
                    outcome = await on_thread(THREAD_SECONDS)
                needed = (__name__, responder.__module__)
                if outcome is None and size <= COLD_BYTES and self._pool.start_if_cold(*needed):
                    outcome = await on_thread(COLD_SECONDS)
                if outcome is None:
                    call = Invocation.of(responder, content, *args, **kwargs)
                    raw, usage = await self._in_child(sender, location, loaded, receipt, call)
                    outcome = result_of(responder, raw), usage
        result, usage = outcome
        if usage:
            record = audit.entry(sender.name, f"model.{usage.action}", version.reference)
            record |= {"id": receipt.audit_id, "at": at, "details": {"cases": usage.cases}}
            self._ledger.add(record, version, usage.counted)
            self._metrics.cases_scored.inc(usage.cases)
        return result, receipt

    async def _in_child(
        self,
        sender: Sender,
        location: Location,
        loaded: LoadedModel,
        receipt: Receipt,
        call: Invocation,
    ) -> tuple[Raw, Usage | None]:
        """A child gets a model from us when it first lacks it, and so scores through an outage."""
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
    loaded = models.at_hand(location) or (packed and models.put(location, unpack_model(*packed)))
    if not loaded:
        return None
    session = ScoringSession(loaded, receipt, stores.limits)
    return call.run(session), session.usage


@cache
def _models_of_child(stores: Stores) -> ModelCache:
    return ModelCache(stores.blobs, stores.settings.model_cache_bytes)
