"""Start the service's processes, and stop them in order."""

import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

import uvicorn

from service.api.app import create_app
from service.errors import SetupError, Unavailable
from service.logs import configure_logs
from service.runtime import Runtime
from service.settings import Settings
from service.storage.migrate import migrate
from service.storage.stores import Stores
from service.worker.supervisor import running_workers

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def serve(host: str, port: int, workers: int, announce: Callable[[Runtime, str], None]) -> None:
    """Run until Ctrl-C or SIGTERM. `announce` gets the URL once requests can be sent."""
    with _listen(host, port) as listener:
        runtime = Runtime(prepare_stores())
        with runtime.running(), running_workers(workers):
            server = _Server(runtime)
            with server.capture_signals():
                address = f"[{host}]" if ":" in host else host
                announce(runtime, f"http://{address}:{listener.getsockname()[1]}")
                server.run([listener])


def work(workers: int) -> None:
    stopping = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    prepare_stores()
    with running_workers(workers):
        stopping.wait()


def prepare_stores() -> Stores:
    configure_logs()
    stores = Stores.open(Settings())
    migrate(stores.database)
    try:
        stores.blobs.check()
    except Unavailable as error:
        raise SetupError(
            "The file store does not answer, or is full; check WARDRANK_BLOB_URL."
        ) from error
    return stores


class _Server(uvicorn.Server):
    def __init__(self, runtime: Runtime) -> None:
        config = uvicorn.Config(
            create_app(runtime),
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_keep_alive=75,  # longer than a load balancer's, which should close first
            timeout_graceful_shutdown=runtime.stores.settings.drain_seconds,
        )
        super().__init__(config)
        self._runtime = runtime

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn's own would raise the signal again, and end the process before its workers.
        for number in STOP_SIGNALS:
            signal.signal(number, self.handle_exit)
        yield

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._runtime.draining.set()
        super().handle_exit(sig, frame)


def _listen(host: str, port: int) -> socket.socket:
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
