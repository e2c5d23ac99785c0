"""Where a translation runs: on a thread, or for a large body in a child, as scoring does."""

from collections.abc import Callable

import anyio

from service.processes.protocol import Message
from service.runtime import Runtime
from service.storage.stores import Stores

Translation = Callable[[Stores, Message], Message]

# Beyond this a body would hold the interpreter long enough to delay other requests.
THREAD_BYTES = 256 * 1024


async def translate(runtime: Runtime, translation: Translation, message: Message) -> Message:
    """`translation` must be one of `service.hospital.tasks.TASKS`, where a child finds it."""
    if len(message.payload) > THREAD_BYTES:
        return await runtime.batch_pool.run(translation.__name__, message)
    limiter = runtime.scoring_threads
    return await anyio.to_thread.run_sync(translation, runtime.stores, message, limiter=limiter)
