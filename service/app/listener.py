"""The HTTP server: listen, answer, and drain at a signal."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import uvicorn

from service.app.application import create_app
from service.errors import SetupError
from service.http.runtime import Runtime

# After the drain, for the workers to hand back their jobs and the audit log to be written.
CLOSING_SECONDS = 15


class Server(uvicorn.Server):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        drain_seconds = runtime.stores.settings.drain_seconds
        config = uvicorn.Config(
            create_app(runtime),
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_keep_alive=75,  # longer than a load balancer's, which should close first
            timeout_graceful_shutdown=drain_seconds,
        )
        super().__init__(config)
        # Force the exit, since Python would wait for ever for threads that a hung store holds.
        self._deadline = threading.Timer(drain_seconds + CLOSING_SECONDS, os._exit, [1])
        self._deadline.daemon = True

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn's own would raise the signal again, and end the process before its workers.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)
        yield

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._runtime.draining.set()
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._deadline.start()
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise SetupError(
            f"Cannot listen on {host}:{port}: {reason}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
