"""Any exception as plain data, fit to cross a process boundary or to answer a caller."""

import errno
import os
import sqlite3
import traceback
from dataclasses import dataclass

import sqlalchemy.exc

from core.errors import InputError, LimitError
from service import errors

_CLASSES: list[type[Exception]] = [InputError, LimitError, *errors.Refusal.__subclasses__()]
_KNOWN = {known.__name__: known for known in _CLASSES}
_POSTGRESQL_DISK_FULL = "53100"


class Crash(Exception):
    """A fault of ours in a subprocess."""

    def __init__(self, trace: str) -> None:
        super().__init__(trace)
        self.trace = trace


@dataclass(frozen=True)
class Failure:
    kind: str  # the name of a class in `_KNOWN`, or "Crash"
    code: str
    detail: str
    trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if not isinstance(error, InputError | errors.Refusal):
            error = _as_refusal(error) or error
        if isinstance(error, InputError | errors.Refusal):
            kind = next(base.__name__ for base in type(error).__mro__ if base.__name__ in _KNOWN)
            return cls(kind, error.code, error.detail)
        detail = "Wardrank met a fault of its own. The service's log says where."
        return cls("Crash", "internal_error", detail, safe_trace(error))

    @property
    def is_outage(self) -> bool:
        return self.kind == errors.Unavailable.__name__

    def exception(self) -> Exception:
        if self.kind == "Crash":
            return Crash(self.trace)
        return _KNOWN[self.kind](self.code, self.detail)


def safe_trace(error: BaseException) -> str:
    """Where an exception arose. Its message is left out, since that may quote a patient's cell."""
    if isinstance(error, Crash):
        return error.trace
    trace = "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__
    return f"{safe_trace(error.__cause__)}\nled to\n{trace}" if error.__cause__ else trace


def disk_full() -> errors.Unavailable:
    return errors.Unavailable("disk_full", "The service's disk is full.")


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, sqlalchemy.exc.DBAPIError):
        return (
            getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(error.orig, "sqlstate", None) == _POSTGRESQL_DISK_FULL
        )
    # Libraries written in Rust give the cause only in the message.
    return any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT))


def _as_refusal(error: BaseException) -> Exception | None:
    if is_disk_full(error):
        return disk_full()
    outages = (
        sqlalchemy.exc.OperationalError,
        sqlalchemy.exc.InterfaceError,
        sqlalchemy.exc.TimeoutError,
    )
    # SQLite calls a faulty statement operational too, and no waiting will mend that.
    if getattr(getattr(error, "orig", None), "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
        return None
    if isinstance(error, outages) or getattr(error, "connection_invalidated", False):
        return errors.Unavailable("database_unavailable", "The database cannot be used just now.")
    if isinstance(error, MemoryError):
        return LimitError("out_of_memory", "This needs more memory than the machine has.")
    return None
