"""One JSON object a line on standard error, from us and from libraries, with no cell's value."""

import logging
import os
import sys
import threading
from contextlib import suppress

import orjson
import structlog
from structlog.typing import EventDict, Processor

from service.failures import safe_trace

log = structlog.get_logger()


def configure_logs() -> None:
    common: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _trace_without_message,
    ]
    structlog.configure(
        processors=[*common, _render],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=_Output,
        cache_logger_on_first_use=True,
    )
    handler = _Output()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(foreign_pre_chain=common, processor=_render)
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # DBOS installs a plain-text handler unless it finds one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False
    # Python's own hooks would print the exception's message.
    sys.excepthook = lambda _, error, __: log.error("process failed", exc_info=error)
    threading.excepthook = lambda fault: log.error("thread failed", exc_info=fault.exc_value)


class _Output(logging.Handler):
    """Writes each line in one call, so that processes' lines never mix. Failures are ignored."""

    def info(self, line: str) -> None:
        with suppress(OSError):
            os.write(sys.stderr.fileno(), f"{line}\n".encode())

    warning = error = exception = info

    def emit(self, record: logging.LogRecord) -> None:
        self.info(self.format(record))


def _render(_logger: object, _method: str, event: EventDict) -> str:
    return orjson.dumps(event, default=repr).decode()


def _trace_without_message(_logger: object, _method: str, event: EventDict) -> EventDict:
    info = event.pop("exc_info", None)
    if info is True:
        info = sys.exc_info()
    error = info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        event["trace"] = safe_trace(error)
    return event
