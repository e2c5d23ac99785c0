"""The one scoring call, which every route and protocol goes through."""

import math
import time
from dataclasses import dataclass

import anyio
import numpy as np
import orjson

from core.arrays import Json
from core.risk.drift import Counted
from core.tables.files import is_packed
from schemas.scoring import Action, ScoringQuery
from service.access import audit
from service.access.callers import Caller
from service.models.types import require_action
from service.models.versions import Version
from service.processes.protocol import Message
from service.runtime import Runtime
from service.scoring.answers import Answer, Question, answer

# Beyond these a body would hold the interpreter long enough to delay other requests.
THREAD_BYTES = 128 * 1024
THREAD_BYTES_EXPLAINED = 32 * 1024
# One case stays on the event loop if its model has shown itself this quick: in a thread it would
# hold the interpreter just as long, and the way there and back would cost more.
LOOP_SECONDS = 0.002
LOOP_BYTES = 8 * 1024


@dataclass(frozen=True)
class Scored:
    body: bytes
    receipt: Json


async def score(
    runtime: Runtime,
    caller: Caller,
    version: Version,
    action: Action,
    query: ScoringQuery,
    content: bytes,
    media_type: str = "application/json",
    wants_csv: bool = False,
) -> Scored:
    require_action(version.public.actions, action)
    record = audit.entry(caller.name, f"model.{action}", version.reference)
    receipt = {"id": record["id"], "at": record["at"].isoformat().replace("+00:00", "Z")}
    heading: Json = {"model": {"name": version.name, "version": version.number}, "audit": receipt}
    if action == "rank":
        heading["about"] = vars(version.public.about)
    question = Question(version.location, action, query, media_type, wants_csv, heading)
    reply = await _answer(runtime, question, content)
    record["details"] = {"cases": reply.cases}
    runtime.ledger.add(record, version, reply.counted)
    runtime.metrics.cases_scored.inc(reply.cases)
    return Scored(reply.body, receipt)


async def score_records(
    runtime: Runtime,
    caller: Caller,
    version: Version,
    action: Action,
    query: ScoringQuery,
    records: list[Json],
) -> Json:
    """For protocols that translate: the reply of our own route to these cases."""
    scored = await score(runtime, caller, version, action, query, orjson.dumps(records))
    return dict(orjson.loads(scored.body))


async def _answer(runtime: Runtime, question: Question, content: bytes) -> Answer:
    explain, limits = question.query.explain, runtime.stores.limits
    if len(content) > (THREAD_BYTES_EXPLAINED if explain else THREAD_BYTES) or is_packed(content):
        reply = await runtime.batch_pool.run("score", Message(question.to_json(), content))
        sent = reply.fields["counted"]
        counted = sent and Counted(sent["counter"], np.array(sent["counts"]))
        return Answer(reply.payload, reply.fields["cases"], counted)
    models, location = runtime.models, question.location
    loaded = models.at_hand(location) or await anyio.to_thread.run_sync(models.get, location)
    plain = question.media_type == "application/json" and not (explain or question.wants_csv)
    one_case = plain and len(content) <= LOOP_BYTES and content.count(b"{") <= 2

    def timed() -> Answer:
        started = time.thread_time()
        reply = answer(loaded, question, content, limits)
        if one_case and reply.cases:
            loaded.case_seconds[question.action] = time.thread_time() - started
        return reply

    if one_case and loaded.case_seconds.get(question.action, math.inf) < LOOP_SECONDS:
        return timed()
    return await anyio.to_thread.run_sync(timed, limiter=runtime.scoring_threads)
