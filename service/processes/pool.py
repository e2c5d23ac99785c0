"""A bounded pool of children for the heavy parts of requests."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from core.errors import LimitError
from service.errors import Unavailable
from service.processes.child import IDLE_MEMORY_BYTES, Child, ChildLost
from service.processes.protocol import Message

WAITING_PER_PROCESS = 8
TASK_SECONDS = 1800


class Pool:
    def __init__(self, program: str, size: int, memory_bytes: int) -> None:
        self._program = program
        self._memory_bytes = memory_bytes
        self._running = anyio.CapacityLimiter(size)
        self._places = size * (1 + WAITING_PER_PROCESS)
        self._children: set[Child] = set()
        self._idle = [self._spawn()]

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """A place in the line. Take it before reading a large body."""
        if not self._places:
            raise Unavailable("busy", "The service is busy with other files. Try again shortly.")
        self._places -= 1
        try:
            yield
        finally:
            self._places += 1

    async def run(self, task: str, message: Message) -> Message:
        async with self.place():
            return await self.run_in_place(task, message)

    async def run_in_place(self, task: str, message: Message) -> Message:
        return await anyio.to_thread.run_sync(self._run, task, message, limiter=self._running)

    def close(self) -> None:
        for child in list(self._children):
            self._end(child)

    def _run(self, task: str, message: Message) -> Message:
        child = self._take()
        deadline = time.monotonic() + TASK_SECONDS
        overrun = LimitError("too_heavy", "This needs more time or memory than a request may take.")

        def watch(_progress: object) -> None:
            if time.monotonic() > deadline or child.memory_bytes() > self._memory_bytes:
                raise overrun

        try:
            return child.run(task, message, watch)
        except ChildLost:
            raise Unavailable(
                "process_lost", "The process that did this work ended; it may have lacked memory."
            ) from None
        finally:
            if child.memory_bytes() > IDLE_MEMORY_BYTES:
                self._end(child)
                child = self._spawn()
            self._idle.append(child)

    def _take(self) -> Child:
        while True:
            try:
                child = self._idle.pop()
            except IndexError:
                return self._spawn()
            if child.alive:
                return child
            self._end(child)

    def _spawn(self) -> Child:
        child = Child(self._program)
        self._children.add(child)
        return child

    def _end(self, child: Child) -> None:
        child.end()
        self._children.discard(child)
