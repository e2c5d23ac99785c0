"""Start the service's processes, and stop them in order."""

import gc
import signal
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import structlog

from service.app.chores import chores
from service.errors import SetupError, Unavailable
from service.logs import configure_logs
from service.settings import Settings
from service.storage.folders import prove_writable
from service.storage.migrate import migrate
from service.storage.stores import Stores

if TYPE_CHECKING:
    from service.http.runtime import Runtime


def serve(host: str, port: int, workers: int, announce: "Callable[[Runtime, str], None]") -> None:
    """Run until Ctrl-C or SIGTERM. `announce` gets the URL once requests can be sent."""
    # Imported here, so that a machine of workers does not load the API.
    from service.app.listener import Server, listen
    from service.http.runtime import Runtime

    with listen(host, port) as listener:
        runtime = Runtime(prepare_stores())
        with runtime.running(), chores(runtime.stores, workers):
            server = Server(runtime)
            # A collection that walked all that was imported would stall a request for 0.1 s.
            gc.freeze()
            gc.enable()
            # How long a request may wait while a background thread holds the interpreter.
            sys.setswitchinterval(0.001)
            with server.capture_signals():
                address = f"[{host}]" if ":" in host else host
                announce(runtime, f"http://{address}:{listener.getsockname()[1]}")
                server.run([listener])


def work(workers: int) -> None:
    stores = prepare_stores()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    with chores(stores, workers):
        structlog.get_logger().info("waiting for jobs")
        stopping.wait()


def prepare_stores() -> Stores:
    configure_logs()
    stores = Stores.open(Settings())
    migrate(stores.database)
    try:
        prove_writable(stores)
    except Unavailable as error:
        # A service on a full disk can still score, and can delete what fills it.
        if error.code != "disk_full":
            raise SetupError(
                "The file store cannot be written; check WARDRANK_BLOB_URL and its credentials."
            ) from error
    return stores
